//! Runs of whole pages from the system.

use super::disk;
use crate::os::live::Live;
use std::{
    fs::File,
    io,
    mem::ManuallyDrop,
    ops::Range,
    os::fd::{AsRawFd, FromRawFd, RawFd},
    ptr,
};
use vklap_format::os::past_standard_streams;

/// Whether there are [`Views`].
pub const CAN_SHARE: bool = true;

/// Whether these bytes can be read, found out without touching them.
pub fn is_readable(start: *const u8, len: usize) -> bool {
    let mut copy = vec![0u8; len];
    let to = libc::iovec { iov_base: copy.as_mut_ptr().cast(), iov_len: len };
    let from = libc::iovec { iov_base: start.cast_mut().cast(), iov_len: len };
    // SAFETY: the kernel checks the source, and `copy` has room.
    unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) == len as isize }
}

/// Zeroed pages, which take no memory until they are written.
pub struct Pages(Live);

/// The system's page size: 4 KiB or a multiple.
pub fn system_page() -> usize {
    // SAFETY: the call only reads a constant of the system.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Three views of one run of pages.
pub struct Views {
    pub program: Pages,
    pub device: Pages,
    /// Copy-on-write, for [`Pages::detach`].
    pub spare: Pages,
}

impl Views {
    pub fn new(len: usize) -> io::Result<Self> {
        if len as u64 > disk::file_size_limit() {
            // Sizing the file would raise SIGXFSZ in the program.
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        // SAFETY: the name is a C string.
        let file = past_standard_streams(|| unsafe { libc::memfd_create(c"vklap".as_ptr(), libc::MFD_CLOEXEC) });
        if file < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new. It is closed on return, as the program may need all that it has.
        let file = unsafe { File::from_raw_fd(file) };
        file.set_len(len as u64)?;
        let view = |sharing| Pages::map(len, sharing, file.as_raw_fd());
        Ok(Self { program: view(libc::MAP_SHARED)?, device: view(libc::MAP_SHARED)?, spare: view(libc::MAP_PRIVATE)? })
    }
}

impl Pages {
    pub fn private(len: usize) -> io::Result<Self> {
        Self::map(len, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1)
    }

    /// The same, for a program to write.
    pub fn watchable(len: usize) -> io::Result<Self> {
        Self::private(len)
    }

    /// Of the same kind as [`Views`], for a trial import.
    pub fn shared(len: usize) -> io::Result<Self> {
        Self::map(len, libc::MAP_SHARED | libc::MAP_ANONYMOUS, -1)
    }

    /// Addresses for other pages to [move](Self::move_into) to.
    pub fn reserve(len: usize) -> io::Result<Self> {
        Self::map_for(libc::PROT_NONE, len, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1)
    }

    fn map(len: usize, flags: libc::c_int, file: RawFd) -> io::Result<Self> {
        Self::map_for(libc::PROT_READ | libc::PROT_WRITE, len, flags, file)
    }

    fn map_for(access: libc::c_int, len: usize, flags: libc::c_int, file: RawFd) -> io::Result<Self> {
        let len = len.max(1).checked_next_multiple_of(system_page()).ok_or(io::ErrorKind::OutOfMemory)?;
        // SAFETY: a new mapping at an address of the system's choice disturbs nothing.
        Self::own(unsafe { libc::mmap(ptr::null_mut(), len, access, flags | libc::MAP_NORESERVE, file, 0) }, len)
    }

    /// Replaces the pages from `offset` of `other` with these, or gives them back. The result is a part of `other`.
    ///
    /// # Safety
    /// Nobody uses the pages in either place.
    pub unsafe fn move_into(self, other: &Self, offset: usize) -> Result<ManuallyDrop<Self>, Self> {
        let (to, len) = (other.0.at(offset, self.0.len()), self.0.len());
        // SAFETY: both ranges are the recorder's own, and the old one is forgotten.
        unsafe {
            let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
            if libc::mremap(self.0.start().cast(), len, len, flags, to) == libc::MAP_FAILED {
                return Err(self);
            }
            std::mem::forget(self);
            Ok(ManuallyDrop::new(Self(Live::new(to, len))))
        }
    }

    /// Turns whole pages of a shared view into a private copy, in one step, so that no thread's write is lost.
    pub fn detach(&self, range: Range<usize>, spare: &Self) -> io::Result<()> {
        let (from, to, len) = (spare.0.at(range.start, range.len()), self.0.at(range.start, range.len()), range.len());
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED | libc::MREMAP_DONTUNMAP;
        // SAFETY: both ranges are the recorder's own, show the same bytes, and stay mapped.
        if unsafe { libc::mremap(from.cast(), len, len, flags, to) } == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the advice makes the copy and changes no contents.
        unsafe { libc::madvise(to.cast(), len, libc::MADV_POPULATE_WRITE) };
        Ok(())
    }

    fn own(start: *mut libc::c_void, len: usize) -> io::Result<Self> {
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // A huge page would be reported as written all over, and takes memory for bytes that nobody touched.
        // SAFETY: the advice changes no contents.
        unsafe { libc::madvise(start, len, libc::MADV_NOHUGEPAGE) };
        // SAFETY: the mapping lasts until the value is dropped.
        Ok(Self(unsafe { Live::new(start.cast(), len) }))
    }

    /// Valid until `self` is dropped.
    pub fn live(&self) -> Live {
        self.0
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own.
        unsafe { libc::munmap(self.0.start().cast(), self.0.len()) };
    }
}
