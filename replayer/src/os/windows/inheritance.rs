//! A file that a worker gets from its supervisor.

use memmap2::MmapRaw;
use serde::{Deserialize, Serialize};
use std::{
    fs::File,
    io,
    os::windows::io::{AsRawHandle, RawHandle},
    process::Command,
};
use vklap_format::os::handles::check;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

/// An empty file that goes with its last handle, and that every process started while it is open inherits.
pub fn scratch_file(_command: &mut Command) -> io::Result<File> {
    let file = tempfile::tempfile()?;
    // SAFETY: the call takes a handle and numbers.
    check(unsafe { SetHandleInformation(file.as_raw_handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) })
        .map(|()| file)
}

/// The number by which a child knows a file of its parent's.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Inherited(usize);

impl Inherited {
    pub fn of(file: &File) -> Self {
        Self(file.as_raw_handle() as usize)
    }

    pub fn map(self) -> io::Result<MmapRaw> {
        MmapRaw::map_raw(self.0 as RawHandle)
    }
}
