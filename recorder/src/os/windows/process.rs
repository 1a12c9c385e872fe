//! The program's name, threads, unloading and exit.

use crate::panics;
use std::{env, ffi::c_void, ptr, sync::OnceLock};
use vklap_format::ThreadId;
use windows_sys::{
    Win32::System::{
        LibraryLoader::{GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW},
        SystemServices::DLL_PROCESS_DETACH,
        Threading::GetCurrentThreadId,
    },
    core::BOOL,
};

/// Whether a process's other threads are gone by the time of [`Hooks::at_exit`].
pub const EXITS_ALONE: bool = true;

/// The file name of the program.
pub fn program() -> Option<String> {
    Some(env::current_exe().ok()?.file_name()?.to_string_lossy().into_owned())
}

pub fn thread() -> ThreadId {
    // SAFETY: the call has no arguments and cannot fail.
    ThreadId(unsafe { GetCurrentThreadId() })
}

pub struct Hooks {
    #[expect(dead_code, reason = "there is no fork")]
    pub after_fork: fn(),
    /// Runs after the program's `atexit` handlers and static destructors, which may still call Vulkan.
    pub at_exit: fn(),
}

static HOOKS: OnceLock<Hooks> = OnceLock::new();

/// Installs the hooks, and keeps the layer loaded after the last instance, since the program may make another. Only
/// the first call counts.
pub fn install(hooks: Hooks) {
    HOOKS.get_or_init(|| hooks);
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the name is an address within the library.
    unsafe { GetModuleHandleExW(flags, DllMain as *const u16, &mut ptr::null_mut()) };
}

#[unsafe(no_mangle)]
extern "system" fn DllMain(_library: *mut c_void, reason: u32, _reserved: *mut c_void) -> BOOL {
    if let Some(hooks) = HOOKS.get().filter(|_| reason == DLL_PROCESS_DETACH) {
        panics::catch(hooks.at_exit);
    }
    1
}
