//! Keeps the recorder's work from raising or taking the program's signals.

use super::disk::limits_file_size;
use std::{mem::MaybeUninit, ptr};

/// Runs `work` with every signal blocked. A thread that it starts takes none of the program's signals, and a write
/// past the limit on file size fails instead of killing the program.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    let (mut set, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read.
    unsafe {
        libc::sigfillset(set.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, set.as_ptr(), before.as_mut_ptr());
    }
    let result = work();
    // SAFETY: as above.
    unsafe {
        if limits_file_size() {
            libc::sigemptyset(set.as_mut_ptr());
            libc::sigaddset(set.as_mut_ptr(), libc::SIGXFSZ);
            libc::sigtimedwait(set.as_ptr(), ptr::null_mut(), &libc::timespec { tv_sec: 0, tv_nsec: 0 });
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
    }
    result
}
