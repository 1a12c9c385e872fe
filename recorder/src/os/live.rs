//! Bytes that somebody else may be writing.

use std::ptr;

/// Memory that the program or the device may write at any moment, so it is copied and never borrowed.
#[derive(Clone, Copy)]
pub struct Live {
    start: *mut u8,
    len: usize,
}

// SAFETY: the bytes belong to no thread, and every access is a plain copy.
unsafe impl Send for Live {}

impl Live {
    /// # Safety
    /// `len` bytes at `start` stay mapped for as long as the value or a copy of it is used.
    pub unsafe fn new(start: *mut u8, len: usize) -> Self {
        Self { start, len }
    }

    pub fn start(self) -> *mut u8 {
        self.start
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub(super) fn at(self, offset: usize, count: usize) -> *mut u8 {
        assert!(offset <= self.len && count <= self.len - offset);
        self.start.wrapping_add(offset)
    }

    pub fn read(self, offset: usize, into: &mut [u8]) {
        // SAFETY: `at` checks the bounds, and `into` is the recorder's own memory.
        unsafe { ptr::copy_nonoverlapping(self.at(offset, into.len()), into.as_mut_ptr(), into.len()) }
    }

    pub fn write(self, offset: usize, bytes: &[u8]) {
        // SAFETY: as in `read`.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.at(offset, bytes.len()), bytes.len()) }
    }

    pub fn equals(self, offset: usize, bytes: &[u8]) -> bool {
        // SAFETY: as in `read`.
        unsafe { libc::memcmp(self.at(offset, bytes.len()).cast(), bytes.as_ptr().cast(), bytes.len()) == 0 }
    }
}
