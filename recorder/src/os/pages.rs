//! Runs of whole pages.

pub use super::{
    live::Live,
    system::mapping::{CAN_SHARE, Pages, Views, is_readable, system_page},
};
use std::{io, ops::Range};

/// The unit in which writes are compared. Systems with larger pages report several at once.
pub const PAGE: usize = 4096;

/// The pages that `range` touches, each cut to `range`.
pub fn split(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    split_by(PAGE, range)
}

/// The same for pages of another size.
pub fn split_by(size: usize, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let pages = if range.is_empty() { 0..0 } else { range.start / size..range.end.div_ceil(size) };
    pages.map(move |page| (page * size).max(range.start)..((page + 1) * size).min(range.end))
}

/// What some memory held when it was last looked at. Only the recorder knows of it.
pub struct Baseline(Pages);

impl Baseline {
    pub fn zeroed(len: usize) -> io::Result<Self> {
        Pages::private(len).map(Self)
    }

    pub fn get(&mut self, range: Range<usize>) -> &mut [u8] {
        // SAFETY: `at` checks the bounds, and the address of these pages never leaves this type.
        unsafe { std::slice::from_raw_parts_mut(self.0.live().at(range.start, range.len()), range.len()) }
    }
}
