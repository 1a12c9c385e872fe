//! The staged files of this process, which go with it if it ends at once.

use super::signals::{STOP_SIGNALS, handle};
use std::{
    ffi::{CString, c_int},
    io,
    os::unix::ffi::OsStrExt,
    path::Path,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicI32, Ordering::SeqCst},
    },
};

pub struct Drafts(Vec<CString>);

static DRAFTS: Mutex<Drafts> = Mutex::new(Drafts(Vec::new()));
/// A signal that came while the list was in use.
static PENDING: AtomicI32 = AtomicI32::new(0);

impl Drafts {
    /// No signal ends the process during `change`, so that files and the list change together.
    pub fn change<T>(change: impl FnOnce(&mut Self) -> T) -> T {
        let changed = change(&mut DRAFTS.lock().unwrap_or_else(PoisonError::into_inner));
        if let signal @ 1.. = PENDING.load(SeqCst) {
            end_by(signal);
        }
        changed
    }

    pub fn add(&mut self, path: &Path) -> io::Result<()> {
        CString::new(path.as_os_str().as_bytes()).map(|path| self.0.push(path)).map_err(io::Error::from)
    }

    pub fn forget(&mut self, path: &Path) {
        self.0.retain(|draft| draft.as_bytes() != path.as_os_str().as_bytes());
    }

    fn remove_all(&self) {
        // SAFETY: each is a C string.
        self.0.iter().for_each(|draft| _ = unsafe { libc::unlink(draft.as_ptr()) });
    }
}

extern "C" fn end_by(signal: c_int) {
    PENDING.store(signal, SeqCst);
    let Ok(drafts) = DRAFTS.try_lock() else { return };
    drafts.remove_all();
    // SAFETY: all three may be called in a handler. The first process of a container outlives its own signal.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::_exit(128 + signal);
    }
}

/// A request to stop that nothing catches still ends the process, but leaves no staged file behind.
pub fn remove_drafts_on_signals() {
    // SAFETY: the handler neither waits for a lock nor allocates.
    STOP_SIGNALS.into_iter().for_each(|signal| _ = unsafe { handle(signal, end_by) });
}

/// Removes the staged files, and ends the process without exit handlers. It does not allocate.
pub fn end_at_once(status: u8) -> ! {
    let drafts = DRAFTS.try_lock();
    drafts.iter().for_each(|drafts| drafts.remove_all());
    // SAFETY: touches no memory.
    unsafe { libc::_exit(status.into()) }
}
