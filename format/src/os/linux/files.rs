//! What the standard library cannot do with a file in one way on every system.

use memmap2::{MmapRaw, UncheckedAdvice};
use std::{
    fs::{self, File, TryLockError},
    io,
    ops::Range,
    os::{
        fd::AsRawFd,
        unix::fs::{FileExt, MetadataExt},
    },
    path::Path,
};

/// It takes all that is written to it.
pub const NOWHERE: &str = "/dev/null";
/// What a file's name cannot hold, besides slashes and control characters.
pub const NOT_IN_NAMES: &str = "";

/// Here only its metadata tells.
pub fn is_named_as_a_device(_absolute: &Path) -> bool {
    false
}

/// Opens an output, empty.
pub fn create(path: &Path) -> io::Result<File> {
    File::create(path)
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    fs::metadata(a).is_ok_and(|a| fs::metadata(b).is_ok_and(|b| (a.dev(), a.ino()) == (b.dev(), b.ino())))
}

/// Several threads may do so at once.
pub fn read_exact_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(into, offset)
}

/// Lets the system take back the pages of `range`.
///
/// # Safety
/// The mapping is shared and read-only, so that dropped pages come back from the file.
pub unsafe fn release(map: &MmapRaw, range: Range<usize>) {
    // SAFETY: as for this function.
    let _ = unsafe { map.unchecked_advise_range(UncheckedAdvice::DontNeed, range.start, range.len()) };
}

/// Locks a file until it is closed, and leaves it readable. Unlike `flock`, the lock does not pass to a forked child.
pub fn try_lock(file: &File) -> bool {
    // SAFETY: zeros are a valid `flock`, and mean the whole file.
    let mut whole: libc::flock = unsafe { std::mem::zeroed() };
    whole.l_type = libc::F_WRLCK as _;
    // SAFETY: `whole` outlives the call.
    let refused = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLK, &whole) } != 0;
    // A file system without locks has no holders either.
    !refused || !matches!(io::Error::last_os_error().raw_os_error(), Some(libc::EAGAIN | libc::EACCES))
}

/// Keeps others who ask the same out of `folder`, until the file is closed. None if another has it.
pub fn hold_folder(folder: &Path) -> io::Result<Option<File>> {
    let held = File::open(folder)?;
    Ok((!matches!(held.try_lock(), Err(TryLockError::WouldBlock))).then_some(held))
}
