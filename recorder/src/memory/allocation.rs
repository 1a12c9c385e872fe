//! One host-visible allocation: what the device may write in it, and what goes into the trace.

use super::{
    backing::{Backing, View},
    diff::{Runs, overlap, update},
    mirror::{Found, Hazards},
    occupants::{Layout, Occupants, within},
    progress::TransferId,
    roads::Roads,
};
use crate::{os::pages::Live, output::Session};
use ash::vk::{self, Handle};
use rangemap::{RangeMap, RangeSet};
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

#[derive(Default)]
struct Ranges {
    /// What any work may write: storage buffers and the like.
    shaded: RangeSet<usize>,
    /// By which roads.
    roads: RangeMap<usize, Roads>,
    /// All that have ever been among those.
    any_road: Roads,
    /// To be added to both with the next submission.
    announced: Vec<(Range<usize>, Roads)>,
    /// Parts of `shaded` that are best made private, once the device is not writing there.
    to_detach: RangeSet<usize>,
    transferred: RangeMap<usize, TransferId>,
    /// What finished work wrote, and has not been pulled.
    landed: RangeSet<usize>,
    /// What an opaque image may have written while it was not aliased or not mapped, and has not been pulled.
    painted: RangeSet<usize>,
    /// What the program was shown of opaque images. A replay keeps those apart, so the trace gets it as writes.
    spilled: RangeSet<usize>,
    /// For `--digests`: what the device wrote and the trace does not have yet.
    output: RangeSet<usize>,
    /// Query results and acceleration structures, which no replay reproduces.
    volatile: RangeSet<usize>,
}

pub struct Allocation {
    pub handle: vk::DeviceMemory,
    pub backing: Backing,
    pub occupants: Occupants,
    ranges: Ranges,
}

impl Ranges {
    fn hazards<'a>(&'a self, occupants: &'a Occupants, context: &Context) -> Hazards<'a> {
        static NOTHING: RangeSet<usize> = RangeSet::new();
        let shaded = if context.busy { &self.shaded } else { &NOTHING };
        let Occupants { opaque, aliased, .. } = occupants;
        Hazards { shaded, transferred: &self.transferred, opaque, aliased, word: context.word }
    }
}

/// `range` in pieces of one record each.
fn pieces(range: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(RECORD_BYTES).map(|start| start..range.end.min(start + RECORD_BYTES))
}

fn record_write(session: &Session, (device, memory): (vk::Device, vk::DeviceMemory), offset: usize, bytes: &[u8]) {
    session.write(&Record::MemoryWrite(MemoryWrite { device, memory, offset: offset as u64, bytes }));
}

impl Allocation {
    pub fn new(handle: vk::DeviceMemory, backing: Backing) -> Self {
        Self { handle, backing, occupants: Occupants::default(), ranges: Ranges::default() }
    }

    /// True if it shares bytes with an opaque image for the first time, which must then be pulled.
    pub fn bind(&mut self, resource: Resource, offset: u64, size: u64, layout: Layout) -> bool {
        let range = offset as usize..self.backing.size.min(offset.saturating_add(size) as usize);
        if range.is_empty() {
            return false;
        }
        let unaliased: Vec<_> = self.occupants.aliased.gaps(&range).collect();
        let spoiled = self.occupants.bind(resource, range, layout);
        if layout == Layout::Opaque {
            return false;
        }
        // What an image left here is not in the shadow, so the program's zeros would not replace it.
        spoiled.iter().for_each(|spoiled| self.backing.restore(spoiled));
        self.ranges.painted.extend(unaliased.iter().flat_map(|part| within(&self.occupants.aliased, part)));
        !self.ranges.painted.is_empty()
    }

    pub fn unbind(&mut self, resource: Resource) {
        let Some((gone, aliased)) = self.occupants.unbind(resource) else { return };
        let ranges = &mut self.ranges;
        ranges.output.remove(gone.range.clone());
        ranges.volatile.remove(gone.range.clone());
        if gone.layout == Layout::Opaque {
            ranges.painted.extend(aliased);
        } else if gone.is_shaded {
            ranges.landed.extend(within(&ranges.shaded, &gone.range));
            let aliases = self.occupants.all().filter(|other| !overlap(&other.range, &gone.range).is_empty());
            let kept: RangeSet<_> = aliases.filter(|alias| alias.is_shaded).map(|alias| alias.range.clone()).collect();
            for range in kept.gaps(&gone.range) {
                ranges.shaded.remove(range.clone());
                ranges.roads.remove(range.clone());
                ranges.to_detach.remove(range);
            }
        }
    }

    /// Says that work submitted from now on may write `range` of `resource` anywhere. True if that is news.
    pub fn announce(&mut self, resource: Resource, range: Range<usize>, road: Roads) -> bool {
        self.occupants.get_mut(resource).into_iter().for_each(|bound| bound.is_shaded = true);
        let Ranges { roads, announced, to_detach, .. } = &mut self.ranges;
        let is_known =
            roads.gaps(&range).next().is_none() && roads.overlapping(&range).all(|(_, open)| open.contains(road));
        let is_new = !is_known && announced.last() != Some(&(range.clone(), road));
        if is_new {
            to_detach.insert(range.clone());
            announced.push((range, road));
        }
        is_new
    }

    pub fn apply_announced(&mut self) {
        for (range, road) in self.ranges.announced.drain(..) {
            update(&mut self.ranges.roads, &range, |_, open| open | road);
            self.ranges.shaded.insert(range);
            self.ranges.any_road |= road;
        }
    }

    /// `volatile` are the parts of `range` that get query results.
    pub fn begin_transfer(&mut self, range: Range<usize>, id: TransferId, volatile: Vec<Range<usize>>) {
        self.ranges.volatile.remove(range.clone());
        self.ranges.volatile.extend(volatile);
        self.ranges.transferred.insert(range, id);
    }

    pub fn add_volatile(&mut self, range: Range<usize>) {
        self.ranges.volatile.insert(range);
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

    /// Those that may lead to bytes which the program can see.
    pub fn roads(&self) -> Roads {
        self.ranges.any_road | if self.occupants.aliased.is_empty() { Roads::empty() } else { Roads::IMAGES }
    }

    /// Whether there is nothing to do until the program writes to it, or work takes one of its roads.
    pub fn is_at_rest(&self) -> bool {
        let Ranges { to_detach, transferred, landed, painted, spilled, output, .. } = &self.ranges;
        transferred.is_empty() && [to_detach, landed, painted, spilled, output].iter().all(|ranges| ranges.is_empty())
    }

    /// The shared pages to make private now.
    fn choose_detached(&mut self, context: &mut Context) -> Vec<Range<usize>> {
        let View::Mirrored(mirror) = &self.backing.view else { return Vec::new() };
        let mut chosen = RangeSet::new();
        for range in std::mem::take(&mut self.ranges.to_detach) {
            let pages = mirror.shared_pages(&range);
            let bytes = pages.iter().map(Range::len).sum();
            let hazards = self.ranges.hazards(&self.occupants, context);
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
        let hazards = self.ranges.hazards(&self.occupants, context);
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
        let (handle, device, session) = (self.handle, context.device, context.session);
        let write = |offset, bytes: &[u8]| record_write(session, (device, handle), offset, bytes);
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

    /// Takes in what opaque images may have written where the program can see it.
    fn pull_painted(&mut self, roads: Roads) {
        let (mut painted, mut changed) = (std::mem::take(&mut self.ranges.painted), Runs::default());
        if roads.contains(Roads::IMAGES) {
            painted.extend(self.occupants.aliased.iter().cloned());
        }
        for range in painted {
            self.backing.pull(&range, true, &mut |run| changed.push(run, CHANCE_BYTES));
        }
        changed.0.iter().for_each(|run| self.ranges.output.remove(run.clone()));
        self.ranges.spilled.extend(changed.0);
    }

    /// Lets the program see what the device has written, by transfers and by `roads`. `unfinished` includes the
    /// transfers still in flight.
    pub fn pull(&mut self, context: &Context, roads: Roads, unfinished: bool) {
        self.pull_painted(roads);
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
        let reached = self.ranges.roads.iter().filter(|(_, open)| open.intersects(roads));
        let reached: RangeSet<_> = reached.map(|(range, _)| range.clone()).collect();
        for range in transfers.iter().flat_map(|range| reached.gaps(range)) {
            self.backing.pull(&range, false, &mut on_change);
        }
        for range in reached.iter() {
            self.backing.pull(range, true, &mut on_change);
        }
        self.ranges.output.extend(changed.0);
        if !self.ranges.output.is_empty() || !self.ranges.spilled.is_empty() {
            let hazards = self.ranges.hazards(&self.occupants, context);
            let mut open = hazards.shaded.clone();
            open.extend(hazards.transferred.iter().map(|(range, _)| range.clone()));
            self.record_spilled(context, &open);
            self.record_output(context, &open);
        }
    }

    /// Leaves for later what is `open` to the work in flight.
    fn record_spilled(&mut self, context: &Context, open: &RangeSet<usize>) {
        let spilled = std::mem::take(&mut self.ranges.spilled);
        for settled in spilled.iter().flat_map(|range| open.gaps(range)) {
            for piece in pieces(&settled) {
                let place = (context.device, self.handle);
                record_write(context.session, place, piece.start, self.backing.view.known(piece));
            }
        }
        self.ranges.spilled = spilled.intersection(open).collect();
    }

    /// Records the output that is not `open` to the work in flight.
    fn record_output(&mut self, context: &Context, open: &RangeSet<usize>) {
        let output = std::mem::take(&mut self.ranges.output);
        let settled = output.iter().flat_map(|range| open.gaps(range));
        let settled: RangeSet<_> =
            settled.flat_map(|range| self.ranges.volatile.gaps(&range).collect::<Vec<_>>()).collect();
        let mut readable: Vec<_> = self.occupants.all().filter(|bound| bound.layout == Layout::Linear).collect();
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
        self.ranges.output = output.intersection(open).collect();
    }
}
