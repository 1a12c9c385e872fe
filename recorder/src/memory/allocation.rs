//! One host-visible allocation: what is bound to it, what the device may write in it, and what goes into the trace.

use super::{
    backing::{Backing, View},
    diff::{Runs, overlap},
    mirror::{Found, Hazards},
    progress::TransferId,
};
use crate::{os::pages::Live, output::Session};
use ash::vk::{self, Handle};
use rangemap::{RangeMap, RangeSet};
use rustc_hash::FxHashMap;
use std::ops::Range;
use vklap_format::trace::{Expected, MemoryWrite, Note, Place, Record, Resource};

const RECORD_BYTES: usize = 512 << 10;
/// Bytes that the device wrote can equal the old ones by chance. This many do not split an expected output.
const CHANCE_BYTES: usize = 16;

/// What the allocations of one device share.
pub struct Context {
    pub session: &'static Session,
    pub device: vk::Device,
    /// 8 where a word may be a device address, which a replay must see whole; otherwise 4.
    pub word: usize,
    pub busy: bool,
    /// How many more bytes of shared pages may be made private. Each is compared after every wait.
    pub detachable: usize,
    pub scratch: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// A buffer or a linear image.
    Linear,
    /// An image whose bytes mean nothing to the host.
    Opaque,
}

struct Bound {
    range: Range<usize>,
    layout: Layout,
    is_shaded: bool,
}

#[derive(Default)]
struct Ranges {
    /// What any work may write: storage buffers and the like.
    shaded: RangeSet<usize>,
    /// To be added to `shaded` with the next submission.
    announced: Vec<Range<usize>>,
    /// Parts of `shaded` that are best made private, once the device is not writing there.
    to_detach: RangeSet<usize>,
    transferred: RangeMap<usize, TransferId>,
    /// What finished work wrote, and has not been pulled.
    landed: RangeSet<usize>,
    opaque: RangeSet<usize>,
    /// Where an opaque image used to be.
    spoiled: RangeSet<usize>,
    /// For `--digests`: what the device wrote and the trace does not have yet.
    output: RangeSet<usize>,
    /// Query results, which no replay reproduces.
    volatile: RangeSet<usize>,
}

pub struct Allocation {
    handle: vk::DeviceMemory,
    pub backing: Backing,
    bound: FxHashMap<Resource, Bound>,
    ranges: Ranges,
}

impl Ranges {
    fn hazards(&self, context: &Context) -> Hazards<'_> {
        static NOTHING: RangeSet<usize> = RangeSet::new();
        let shaded = if context.busy { &self.shaded } else { &NOTHING };
        Hazards { shaded, transferred: &self.transferred, opaque: &self.opaque, word: context.word }
    }
}

/// `range` in pieces of one record each.
fn pieces(range: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(RECORD_BYTES).map(|start| start..range.end.min(start + RECORD_BYTES))
}

impl Allocation {
    pub fn new(handle: vk::DeviceMemory, backing: Backing) -> Self {
        Self { handle, backing, bound: FxHashMap::default(), ranges: Ranges::default() }
    }

    /// The part of the allocation that these bytes of a resource are, if any.
    pub fn locate(&self, resource: Resource, offset: u64, size: u64) -> Option<Range<usize>> {
        let whole = &self.bound.get(&resource)?.range;
        let start = whole.start.saturating_add(offset as usize);
        Some(overlap(whole, &(start..start.saturating_add(size as usize)))).filter(|range| !range.is_empty())
    }

    pub fn bind(&mut self, resource: Resource, offset: u64, size: u64, layout: Layout) {
        let range = offset as usize..self.backing.size.min(offset.saturating_add(size) as usize);
        if range.is_empty() {
            return;
        }
        if layout == Layout::Opaque {
            self.ranges.opaque.insert(range.clone());
        } else {
            self.ranges.opaque.remove(range.clone());
            // What an image left here is not in the shadow, so the program's zeros would not replace it.
            for spoiled in self.ranges.spoiled.overlapping(&range) {
                self.backing.restore(&overlap(spoiled, &range));
            }
        }
        self.ranges.spoiled.remove(range.clone());
        self.bound.insert(resource, Bound { range, layout, is_shaded: false });
    }

    pub fn unbind(&mut self, resource: Resource) {
        let Some(gone) = self.bound.remove(&resource) else { return };
        let ranges = &mut self.ranges;
        let aliases = || self.bound.values().filter(|other| !overlap(&other.range, &gone.range).is_empty());
        ranges.output.remove(gone.range.clone());
        ranges.volatile.remove(gone.range.clone());
        if gone.layout == Layout::Opaque {
            ranges.opaque.remove(gone.range.clone());
            ranges.spoiled.insert(gone.range.clone());
            for alias in aliases() {
                let shared = overlap(&alias.range, &gone.range);
                ranges.spoiled.remove(shared.clone());
                (if alias.layout == Layout::Opaque { &mut ranges.opaque } else { &mut ranges.landed }).insert(shared);
            }
        } else if gone.is_shaded {
            ranges.landed.extend(ranges.shaded.overlapping(&gone.range).map(|shaded| overlap(shaded, &gone.range)));
            let kept: RangeSet<_> =
                aliases().filter(|alias| alias.is_shaded).map(|alias| alias.range.clone()).collect();
            for range in kept.gaps(&gone.range) {
                ranges.shaded.remove(range.clone());
                ranges.to_detach.remove(range);
            }
        }
    }

    /// Says that work submitted from now on may write `range` of `resource` anywhere. True if that is news.
    pub fn announce(&mut self, resource: Resource, range: Range<usize>) -> bool {
        self.bound.entry(resource).and_modify(|bound| bound.is_shaded = true);
        let is_new = self.ranges.shaded.gaps(&range).next().is_some() && self.ranges.announced.last() != Some(&range);
        if is_new {
            self.ranges.to_detach.insert(range.clone());
            self.ranges.announced.push(range);
        }
        is_new
    }

    pub fn apply_announced(&mut self) {
        self.ranges.shaded.extend(self.ranges.announced.drain(..));
    }

    pub fn begin_transfer(&mut self, range: Range<usize>, id: TransferId, is_volatile: bool) {
        if is_volatile {
            self.ranges.volatile.insert(range.clone());
        } else {
            self.ranges.volatile.remove(range.clone());
        }
        self.ranges.transferred.insert(range, id);
    }

    pub fn end_transfer(&mut self, range: Range<usize>, id: TransferId) {
        let own = self.ranges.transferred.overlapping(&range).filter(|&(_, &writer)| writer == id);
        for part in own.map(|(part, _)| part.clone()).collect::<Vec<_>>() {
            self.ranges.transferred.remove(part);
        }
        if range.end <= self.backing.size {
            self.ranges.landed.insert(range);
        }
    }

    /// The shared pages to make private now.
    fn choose_detached(&mut self, context: &mut Context) -> Vec<Range<usize>> {
        let View::Mirrored(mirror) = &self.backing.view else { return Vec::new() };
        let mut chosen = RangeSet::new();
        for range in std::mem::take(&mut self.ranges.to_detach) {
            let pages = mirror.shared_pages(&range);
            let bytes = pages.iter().map(Range::len).sum();
            let hazards = self.ranges.hazards(context);
            if pages.iter().any(|pages| hazards.in_flight(pages) || (context.busy && hazards.opaque.overlaps(pages))) {
                self.ranges.to_detach.insert(range);
            } else if let Some(left) = context.detachable.checked_sub(bytes) {
                context.detachable = left;
                self.backing.detached += bytes;
                chosen.extend(pages);
            }
        }
        chosen.into_iter().collect()
    }

    /// Records what the program has written, and lets the device see it.
    pub fn collect(&mut self, context: &mut Context) {
        let detach = self.choose_detached(context);
        let hazards = self.ranges.hazards(context);
        let Found { exact, whole, contested } = match &mut self.backing.view {
            View::Mirrored(mirror) => mirror.collect(&hazards, &detach),
            View::Foreign(foreign) => foreign.collect(&hazards),
            View::Unmapped => return,
        };
        self.backing.flush(&exact.0);
        if contested && !context.session.is_stopped() {
            context.session.warn(
                "the program wrote pages of a large storage buffer while work was in flight. If that work writes the \
                 same pages, a replay may differ; VKLAP_TRACKING=shadow is exact there",
            );
        }
        let write = |offset: usize, bytes: &[u8]| {
            let write = MemoryWrite { device: context.device, memory: self.handle, offset: offset as u64, bytes };
            context.session.write(&Record::MemoryWrite(write));
        };
        for piece in exact.0.iter().flat_map(pieces) {
            self.ranges.output.remove(piece.clone());
            write(piece.start, self.backing.view.known(piece));
        }
        if let Some(view) = self.backing.view.live().filter(|_| !context.session.is_stopped()) {
            for piece in whole.0.iter().flat_map(pieces) {
                context.scratch.resize(context.scratch.len().max(piece.len()), 0);
                Live::read(view, piece.start, &mut context.scratch[..piece.len()]);
                write(piece.start, &context.scratch[..piece.len()]);
            }
        }
    }

    /// Lets the program see what the device has written. `unfinished` includes the transfers still in flight.
    pub fn pull(&mut self, context: &Context, unfinished: bool) {
        let (digests, mut changed) = (context.session.wants_digests(), Runs::default());
        let size = self.backing.size;
        let mut on_change = |run: Range<usize>| {
            if digests {
                changed.push(run.start / 4 * 4..run.end.next_multiple_of(4).min(size), CHANCE_BYTES);
            }
        };
        let mut transfers = std::mem::take(&mut self.ranges.landed);
        if unfinished {
            transfers.extend(self.ranges.transferred.iter().map(|(range, _)| range.clone()));
        }
        for range in transfers.iter().flat_map(|range| self.ranges.shaded.gaps(range)) {
            self.backing.pull(&range, false, &mut on_change);
        }
        for range in self.ranges.shaded.iter() {
            self.backing.pull(range, true, &mut on_change);
        }
        self.ranges.output.extend(changed.0);
        if !self.ranges.output.is_empty() {
            self.record_output(context);
        }
    }

    /// Records the output that no work in flight can change any more.
    fn record_output(&mut self, context: &Context) {
        let output = std::mem::take(&mut self.ranges.output);
        let hazards = self.ranges.hazards(context);
        let mut open = hazards.shaded.clone();
        open.extend(hazards.transferred.iter().map(|(range, _)| range.clone()));
        let settled = output.iter().flat_map(|range| open.gaps(range));
        let settled: RangeSet<_> =
            settled.flat_map(|range| self.ranges.volatile.gaps(&range).collect::<Vec<_>>()).collect();
        let mut readable: Vec<_> = self.bound.values().filter(|bound| bound.layout == Layout::Linear).collect();
        readable.sort_by_key(|bound| bound.range.start);
        let mut done = 0;
        for bound in readable {
            let rest = bound.range.start.max(done)..bound.range.end;
            done = done.max(rest.end);
            let parts = settled.overlapping(&bound.range).map(|range| overlap(range, &rest));
            for piece in parts.flat_map(|part| pieces(&part).collect::<Vec<_>>()) {
                let place = Place::Memory { memory: self.handle.as_raw(), offset: piece.start as u64 };
                let expected =
                    Expected { device: context.device.as_raw(), place, bytes: self.backing.view.known(piece) };
                context.session.write(&Record::Note(Note::Expected(expected)));
            }
        }
        self.ranges.output = output.intersection(&open).collect();
    }
}
