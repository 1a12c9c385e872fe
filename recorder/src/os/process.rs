//! Threads, fork, unloading and exit.

use crate::panics;
use std::{cell::Cell, mem::MaybeUninit, sync::OnceLock};
use vklap_format::ThreadId;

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
