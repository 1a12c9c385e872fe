//! Small watched mappings side by side, so that one question to the system covers them all.

use super::{
    pages::{Live, Pages},
    system::scanner::Scanner,
};
use rangemap::RangeSet;
use std::{mem::ManuallyDrop, ops::Range};

/// A 32-bit program has few addresses to spare.
const FIELD_BYTES: usize = if cfg!(target_pointer_width = "64") { 64 << 20 } else { 8 << 20 };
/// Looking through the pages of a larger mapping takes longer than asking does.
const LARGEST_MAPPING: usize = FIELD_BYTES / 8;

struct Field {
    pages: Pages,
    /// All before this is watched, whether or not it is free.
    used: usize,
    free: RangeSet<usize>,
}

impl Field {
    fn new() -> Option<Self> {
        let free = RangeSet::from_iter(Some(0..FIELD_BYTES));
        Some(Self { pages: Pages::reserve(FIELD_BYTES).ok()?, used: 0, free })
    }

    fn start(&self) -> usize {
        self.pages.live().start().addr()
    }

    fn room(&self, len: usize) -> Option<Range<usize>> {
        self.free.iter().find(|free| free.len() >= len).map(|free| free.start..free.start + len)
    }

    /// Drops the pages in `range`, which nobody uses. A gap in the watch would make every question fail.
    fn clear(&mut self, scanner: &Scanner, range: Range<usize>) {
        // SAFETY: the new pages are nobody's either.
        let replace = |blank: Pages| unsafe { blank.move_into(&self.pages, range.start) }.is_ok();
        if Pages::watchable(range.len()).is_ok_and(replace) {
            let _ = scanner.start(&self.pages, range.clone());
        }
        self.free.insert(range);
    }
}

#[derive(Default)]
pub struct Fields(Vec<Field>);

impl Fields {
    /// Moves pages whose address nobody has, and starts to watch them. They come back if that cannot be.
    pub fn take_in(&mut self, scanner: &Scanner, pages: Pages) -> Result<ManuallyDrop<Pages>, Pages> {
        let len = pages.live().len();
        if len > LARGEST_MAPPING {
            return Err(pages);
        }
        if self.0.iter().all(|field| field.room(len).is_none()) {
            self.0.extend(Field::new());
        }
        let Some((range, field)) = self.0.iter_mut().find_map(|field| Some((field.room(len)?, field))) else {
            return Err(pages);
        };
        // SAFETY: the range is free.
        let moved = unsafe { pages.move_into(&field.pages, range.start) }?;
        // Should this fail, so do the scans, and then all counts as written.
        let _ = scanner.start(&field.pages, range.clone());
        field.used = field.used.max(range.end);
        field.free.remove(range);
        Ok(moved)
    }

    /// Nobody uses the pages any more.
    pub fn give_back(&mut self, scanner: &Scanner, pages: Live) {
        for field in &mut self.0 {
            if let Some(offset) = pages.start().addr().checked_sub(field.start()).filter(|&it| it < FIELD_BYTES) {
                field.clear(scanner, offset..offset + pages.len());
            }
        }
        self.0.retain(|field| field.room(FIELD_BYTES).is_none());
    }

    /// The addresses that may have been written since their mappings were last scanned.
    pub fn written(&self, scanner: &Scanner) -> Vec<Range<usize>> {
        let written = |field: &Field| {
            let (all, start) = (|_| Vec::from_iter(Some(0..field.used)), field.start());
            let ranges = scanner.peek(&field.pages, field.used).unwrap_or_else(all);
            ranges.into_iter().map(move |range| start + range.start..start + range.end)
        };
        self.0.iter().flat_map(written).collect()
    }
}
