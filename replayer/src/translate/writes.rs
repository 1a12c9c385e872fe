//! What a batch may have written so far, as far as it matters to when records are translated.

use crate::{adapt::Live, survey::DESCRIPTOR_USAGE};
use ash::vk;
use rangemap::RangeMap;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The index of a point in a batch at which jobs can run. The first is its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment(pub usize);

/// A program orders a write before its use by a barrier. So writes are open until the next, and then settled.
#[derive(Default)]
pub struct Writes {
    open: Vec<vk::Buffer>,
    pub has_shaded: bool,
    /// By allocation, the moment after the last transfer to each range.
    settled: FxHashMap<vk::DeviceMemory, RangeMap<u64, Moment>>,
    /// After the last shader, after the last write to anywhere at all, and after the last write of any kind.
    shaded: Moment,
    unknown: Moment,
    pub latest: Moment,
}

impl Writes {
    pub fn add(&mut self, buffer: vk::Buffer) {
        self.open.extend((self.open.last() != Some(&buffer)).then_some(buffer));
    }

    pub fn are_open(&self) -> bool {
        self.has_shaded || !self.open.is_empty()
    }

    /// With `is_unknown`, the host or another queue may have written anything.
    pub fn settle(&mut self, live: &Live, now: Moment, is_unknown: bool) {
        self.latest = now;
        self.shaded = if std::mem::take(&mut self.has_shaded) { now } else { self.shaded };
        self.unknown = if is_unknown { now } else { self.unknown };
        for buffer in self.open.drain(..) {
            match live.memory.range_of(buffer).filter(|(_, range)| !range.is_empty()) {
                Some((memory, range)) => self.settled.entry(memory).or_default().insert(range, now),
                // It is sparse.
                None => self.unknown = now,
            }
        }
    }

    /// From when on a part of a buffer stays as it is now.
    pub fn since(&self, live: &Live, buffer: vk::Buffer, part: Range<u64>) -> Moment {
        let Some((memory, whole)) = live.memory.range_of(buffer) else { return self.latest };
        let range = whole.start + part.start..whole.start + part.end.max(part.start + 1);
        let copied =
            self.settled.get(&memory).into_iter().flat_map(|settled| settled.overlapping(&range)).map(|(_, &at)| at);
        let (survey, id) = (&live.memory.survey, live.memory.allocations.get(&memory).map(|it| it.id));
        // Were the host's descriptors suspect too, whole heaps would be translated again at every barrier.
        let holds_descriptors =
            live.memory.buffers.get(&buffer).is_some_and(|it| it.usage.intersects(DESCRIPTOR_USAGE));
        let is_addressed = |id| survey.stores_at_addresses && !(holds_descriptors && survey.is_mapped(id));
        let is_shaded = id.is_some_and(|id| is_addressed(id) || survey.may_shade(id, &range));
        copied.chain(is_shaded.then_some(self.shaded)).fold(self.unknown, Moment::max)
    }
}
