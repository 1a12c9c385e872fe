//! The program's name, threads, fork, unloading and exit.

use crate::panics;
use std::{cell::Cell, env, mem::MaybeUninit, sync::OnceLock};
use vklap_format::ThreadId;

/// Whether a process's other threads are gone by the time of [`Hooks::at_exit`].
pub const EXITS_ALONE: bool = false;

/// The file name of the program, and not of what runs it.
pub fn program() -> Option<String> {
    let file = env::current_exe().ok()?.file_name()?.to_string_lossy().into_owned();
    // Wine and the dynamic linker both put the program in their own place among the arguments.
    let first = env::args_os().next().filter(|_| is_runner(&file)).unwrap_or_default();
    let first = first.to_string_lossy();
    first.rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).map(String::from).or(Some(file))
}

fn is_runner(file: &str) -> bool {
    let loader = file.trim_end_matches("-preloader").trim_end_matches("64");
    loader == "wine" || file.starts_with("ld-linux")
}

thread_local!(static THREAD: Cell<u32> = const { Cell::new(0) });

pub fn thread() -> ThreadId {
    if THREAD.get() == 0 {
        // SAFETY: the call has no arguments and cannot fail.
        THREAD.set(unsafe { libc::gettid() } as u32);
    }
    ThreadId(THREAD.get())
}

pub struct Hooks {
    /// Runs in a forked child, where it may use atomics and nothing else.
    pub after_fork: fn(),
    /// Runs after the program's `atexit` handlers and static destructors, which may still call Vulkan.
    pub at_exit: fn(),
}

static HOOKS: OnceLock<Hooks> = OnceLock::new();

/// Installs the hooks, and keeps the layer loaded after the last instance, since the program may make another. Only
/// the first call counts.
pub fn install(hooks: Hooks) {
    extern "C" fn in_child() {
        THREAD.set(0);
        if let Some(hooks) = HOOKS.get() {
            (hooks.after_fork)();
        }
    }
    if HOOKS.set(hooks).is_err() {
        return;
    }
    // SAFETY: `dladdr` fills `own` when it succeeds, and the handler only stores to atomics and its own thread.
    unsafe {
        let mut own = MaybeUninit::uninit();
        if libc::dladdr(in_child as *const _, own.as_mut_ptr()) != 0 {
            libc::dlopen(own.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
        libc::pthread_atfork(None, None, Some(in_child));
    }
}

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        if let Some(hooks) = HOOKS.get() {
            panics::catch(hooks.at_exit);
        }
    }
    at_exit
};
