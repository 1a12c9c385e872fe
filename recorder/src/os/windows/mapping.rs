//! Runs of whole pages from the system.

use crate::os::live::Live;
use std::{io, mem::ManuallyDrop, ops::Range, ptr};
use windows_sys::Win32::System::{
    Diagnostics::Debug::ReadProcessMemory,
    Memory::{MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree},
    SystemServices::MEM_WRITE_WATCH,
    Threading::GetCurrentProcess,
};

/// Whether there are [`Views`]. Windows watches private pages only.
pub const CAN_SHARE: bool = false;

/// Whether these bytes can be read, found out without touching them.
pub fn is_readable(start: *const u8, len: usize) -> bool {
    let mut copy = vec![0u8; len];
    // SAFETY: the system checks the source, and `copy` has room.
    unsafe { ReadProcessMemory(GetCurrentProcess(), start.cast(), copy.as_mut_ptr().cast(), len, ptr::null_mut()) != 0 }
}

pub fn system_page() -> usize {
    4096
}

/// Zeroed pages, which take no memory until they are written, though they count against the commit limit.
pub struct Pages(Live);

pub struct Views {
    pub program: Pages,
    pub device: Pages,
    pub spare: Pages,
}

impl Views {
    pub fn new(_len: usize) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Pages {
    pub fn private(len: usize) -> io::Result<Self> {
        Self::allocate(len, 0)
    }

    /// The same, for a program to write.
    pub fn watchable(len: usize) -> io::Result<Self> {
        Self::allocate(len, MEM_WRITE_WATCH)
    }

    pub fn shared(len: usize) -> io::Result<Self> {
        Views::new(len).map(|views| views.device)
    }

    /// Windows cannot move pages.
    pub fn reserve(_len: usize) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// # Safety
    /// As on Linux.
    pub unsafe fn move_into(self, _other: &Self, _offset: usize) -> Result<ManuallyDrop<Self>, Self> {
        Err(self)
    }

    fn allocate(len: usize, flags: u32) -> io::Result<Self> {
        let len = len.max(1).checked_next_multiple_of(system_page()).ok_or(io::ErrorKind::OutOfMemory)?;
        // SAFETY: new pages at an address of the system's choice disturb nothing, and last until the value is dropped.
        unsafe {
            let start = VirtualAlloc(ptr::null(), len, MEM_RESERVE | MEM_COMMIT | flags, PAGE_READWRITE);
            if start.is_null() { Err(io::Error::last_os_error()) } else { Ok(Self(Live::new(start.cast(), len))) }
        }
    }

    pub fn detach(&self, _range: Range<usize>, _spare: &Self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Valid until `self` is dropped.
    pub fn live(&self) -> Live {
        self.0
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the pages are this value's own.
        unsafe { VirtualFree(self.0.start().cast(), 0, MEM_RELEASE) };
    }
}
