//! The staged files of this process, which go with it if it ends at once.

use super::{handles::wide, signals};
use std::{
    io,
    path::Path,
    sync::{Mutex, PoisonError},
};
use windows_sys::Win32::{
    Storage::FileSystem::DeleteFileW,
    System::Threading::{GetCurrentProcess, TerminateProcess},
};

pub struct Drafts(Vec<Vec<u16>>);

static DRAFTS: Mutex<Drafts> = Mutex::new(Drafts(Vec::new()));

impl Drafts {
    /// No request to stop ends the process during `change`, so that files and the list change together.
    pub fn change<T>(change: impl FnOnce(&mut Self) -> T) -> T {
        change(&mut DRAFTS.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn add(&mut self, path: &Path) -> io::Result<()> {
        self.0.push(wide(path));
        Ok(())
    }

    pub fn forget(&mut self, path: &Path) {
        self.0.retain(|draft| *draft != wide(path));
    }
}

/// Unlike `exit`, it lets no library clean up.
fn end(drafts: Option<&Drafts>, status: u8) -> ! {
    // SAFETY: each name ends with a zero, and ending the process is always sound.
    unsafe {
        drafts.iter().flat_map(|drafts| &drafts.0).for_each(|draft| _ = DeleteFileW(draft.as_ptr()));
        TerminateProcess(GetCurrentProcess(), status.into());
    }
    std::process::abort()
}

/// A request to stop that nothing catches still ends the process, but leaves no staged file behind.
pub fn remove_drafts_on_signals() {
    signals::end_uncaught_with(|signal| end(DRAFTS.lock().ok().as_deref(), 128 + signal));
}

/// Removes the staged files, and ends the process without exit handlers. It does not allocate.
pub fn end_at_once(status: u8) -> ! {
    end(DRAFTS.try_lock().ok().as_deref(), status)
}
