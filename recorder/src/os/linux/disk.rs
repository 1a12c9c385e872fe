//! How much may still be written.

use std::{fs::File, mem::MaybeUninit, os::fd::AsRawFd};

/// The size past which writing a file raises `SIGXFSZ`.
pub fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit64 { rlim_cur: libc::RLIM64_INFINITY, rlim_max: 0 };
    // SAFETY: `limit` outlives the call.
    unsafe { libc::getrlimit64(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}

pub fn limits_file_size() -> bool {
    file_size_limit() != libc::RLIM64_INFINITY
}

/// The free bytes on the file system that holds `file`, if it says.
pub fn room_beside(file: &File) -> Option<u64> {
    let mut system = MaybeUninit::uninit();
    // SAFETY: the call fills `system` when it succeeds.
    let system =
        unsafe { (libc::fstatvfs64(file.as_raw_fd(), system.as_mut_ptr()) == 0).then(|| system.assume_init())? };
    (system.f_blocks > 0).then(|| system.f_bavail.saturating_mul(system.f_frsize as _))
}
