//! What the standard library cannot do with a file in one way on every system.

use super::handles::check;
use memmap2::MmapRaw;
use std::{
    fs::File,
    io,
    ops::Range,
    os::windows::{
        fs::{FileExt, OpenOptionsExt},
        io::AsRawHandle,
    },
    path::{Component, Path, Prefix},
};
use windows_sys::Win32::{
    Foundation::{ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION},
    Storage::FileSystem::{FILE_FLAG_DELETE_ON_CLOSE, LockFile},
    System::Memory::VirtualUnlock,
};

/// It takes all that is written to it.
pub const NOWHERE: &str = "NUL";
/// What a file's name cannot hold, besides slashes and control characters.
pub const NOT_IN_NAMES: &str = "<>:\"|?*";

/// Such as `NUL` or a pipe, which must not be opened just to look at them.
pub fn is_named_as_a_device(absolute: &Path) -> bool {
    matches!(absolute.components().next(), Some(Component::Prefix(start)) if matches!(start.kind(), Prefix::DeviceNS(_)))
}

/// Opens an output, empty. A device refuses to be emptied.
pub fn create(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(!is_named_as_a_device(&std::path::absolute(path)?)).open(path)
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    same_file::is_same_file(a, b).unwrap_or(false)
}

/// Several threads may do so at once.
pub fn read_exact_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<()> {
    // A read from a file is short only at its end.
    if file.seek_read(into, offset)? == into.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// Lets the system take back the pages of `range`.
///
/// # Safety
/// The mapping is shared and read-only, so that dropped pages come back from the file.
pub unsafe fn release(map: &MmapRaw, range: Range<usize>) {
    // SAFETY: for pages that are not locked, the call only takes them out of the working set.
    unsafe { VirtualUnlock(map.as_ptr().wrapping_add(range.start).cast(), range.len()) };
}

/// Locks a file until it is closed, and leaves it readable.
pub fn try_lock(file: &File) -> bool {
    // Locked bytes cannot be read, so the lock is on one far past the end.
    // SAFETY: the call takes a handle and numbers.
    let locked = check(unsafe { LockFile(file.as_raw_handle(), 0, 1 << 30, 1, 0) });
    // A file system without locks has no holders either.
    !locked.is_err_and(|error| error.raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32))
}

/// Keeps others who ask the same out of `folder`, until the file is closed. None if another has it.
pub fn hold_folder(folder: &Path) -> io::Result<Option<File>> {
    // A folder cannot be locked. The system removes this file however the process ends.
    let mut options = File::options();
    options.write(true).create(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    match options.open(folder.join(".vklap-lock")) {
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
        opened => opened.map(Some),
    }
}
