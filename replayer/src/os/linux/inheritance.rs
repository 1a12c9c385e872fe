//! A file that a worker gets from its supervisor.

use memmap2::MmapRaw;
use serde::{Deserialize, Serialize};
use std::{
    fs::File,
    io,
    os::{
        fd::{AsRawFd, FromRawFd, RawFd},
        unix::process::CommandExt,
    },
    process::Command,
};

/// An empty file without a name, which the process that `command` starts inherits.
pub fn scratch_file(command: &mut Command) -> io::Result<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"vklap".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and the closure makes one system call, which is safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::fcntl(descriptor, libc::F_SETFD, 0);
            Ok(())
        });
        Ok(File::from_raw_fd(descriptor))
    }
}

/// The number by which a child knows a file of its parent's.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Inherited(RawFd);

impl Inherited {
    pub fn of(file: &File) -> Self {
        Self(file.as_raw_fd())
    }

    pub fn map(self) -> io::Result<MmapRaw> {
        MmapRaw::map_raw(self.0)
    }
}
