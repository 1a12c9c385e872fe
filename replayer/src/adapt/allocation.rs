//! One recorded allocation, and where its bytes live now.
//!
//! Buffers go into a *mirror*: a block with the allocation's size, in which they keep their offsets, and so their
//! aliasing and whatever was stored before they were bound. Buffers that this device wants aligned otherwise, or in
//! another memory type, go into further mirrors, shifted to suit. Each of those covers only a *window*: the buffers that
//! are misaligned alike and touch one another, with those that alias them. A linear image with other pitches has a block
//! of its own. Every byte has one *home* among these, where writes to it go.

use super::pitch::Pitches;
use crate::{
    device::{
        Device,
        heaps::{Block, Heaps, Intent},
        transfer::{self, Direction},
    },
    error::{Fault, Result},
    survey::{ObjectId, Survey},
};
use ash::vk;
use gpu_allocator::vulkan::AllocationScheme;
use rangemap::{RangeMap, RangeSet};
use rustc_hash::FxHashMap;
use std::{ops::Range, sync::Arc};

/// Room for a buffer at the end of an allocation that needs more padding here.
const MIRROR_SLACK: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Mirror(usize),
    Repitched(vk::Image),
}

struct Mirror {
    block: Block,
    /// The first offset of the allocation that it holds, and where that is in the block.
    start: u64,
    shift: u64,
}

impl Mirror {
    fn position(&self, offset: u64) -> u64 {
        self.shift + (offset - self.start)
    }

    fn takes(&self, offset: u64, wanted: &vk::MemoryRequirements) -> bool {
        offset >= self.start && self.block.takes(self.position(offset), wanted)
    }
}

/// An alignment, and how far an offset is past a multiple of it.
type Misalignment = (u64, u64);

/// The windows for one misalignment among all the ranges that buffers are ever bound to.
fn windows(buffers: &[Range<u64>], (alignment, remainder): Misalignment) -> RangeSet<u64> {
    let buffers = || buffers.iter().filter(|buffer| !buffer.is_empty()).cloned();
    let alike: RangeSet<_> = buffers().filter(|buffer| buffer.start % alignment == remainder).collect();
    buffers().filter(|buffer| alike.overlaps(buffer)).collect()
}

/// The further mirrors for one misalignment.
struct Shifted {
    windows: RangeSet<u64>,
    /// By the start of their window. Several have one window if they are of different memory types.
    mirrors: FxHashMap<u64, Vec<usize>>,
}

pub struct Repitched {
    pub block: Block,
    pub recorded: Range<u64>,
    pub pitches: Pitches,
}

pub type Homes = RangeMap<u64, Home>;

pub struct Allocation {
    pub size: u64,
    pub intent: Intent,
    /// The recording device had one kind of memory for everything, so the type says nothing of the intent.
    from_unified_memory: bool,
    pub dedicated: bool,
    /// The program was promised zeros, also where the host cannot write them.
    pub is_zeroed: bool,
    pub id: ObjectId,
    survey: Arc<Survey>,
    /// Its buffers may have capture-replay addresses, which need memory of that kind.
    is_captured: bool,
    /// The mirrors that sparse resources have apart from the host.
    for_pages: Vec<usize>,
    mirrors: Vec<Mirror>,
    shifted: FxHashMap<Misalignment, Shifted>,
    repitched: FxHashMap<vk::Image, Repitched>,
    pub(super) homes: Homes,
}

impl Allocation {
    pub fn new(
        survey: Arc<Survey>,
        id: ObjectId,
        size: u64,
        intent: Intent,
        from_unified_memory: bool,
        dedicated: bool,
    ) -> Self {
        let (mirrors, shifted, repitched, homes, is_zeroed, is_captured, for_pages) = Default::default();
        Self {
            size,
            intent,
            from_unified_memory,
            dedicated,
            is_zeroed,
            id,
            survey,
            is_captured,
            for_pages,
            mirrors,
            shifted,
            repitched,
            homes,
        }
    }

    /// It does not depend on which buffer comes first, so that a trimmed trace gets the same.
    pub fn intent_for_buffers(&self) -> Intent {
        let belongs_to_host = self.from_unified_memory && self.survey.is_staging(self.id);
        Intent { device_local: self.intent.device_local && !belongs_to_host, ..self.intent }
    }

    /// A mirror that takes a resource at `offset`, preferably the one that already holds those bytes.
    pub fn find_mirror(&self, offset: u64, wanted: &vk::MemoryRequirements) -> Option<usize> {
        let homes = self.homes.overlapping(offset..offset + wanted.size.max(1));
        let present = homes.filter_map(|(_, home)| if let Home::Mirror(index) = home { Some(*index) } else { None });
        let shifted = self.shifted.get(&(wanted.alignment, offset % wanted.alignment));
        let shifted = shifted.and_then(|shifted| shifted.mirrors.get(&shifted.windows.get(&offset)?.start));
        (present.chain(self.has_mirror().then_some(0)).chain(shifted.into_iter().flatten().copied()))
            .find(|&index| self.mirrors[index].takes(offset, wanted))
    }

    /// What the next mirror covers, if it is for a resource at `offset`.
    fn claim_window(&mut self, offset: u64, alignment: u64) -> Range<u64> {
        if self.mirrors.is_empty() {
            return 0..self.size;
        }
        let shifted = self.shifted.entry((alignment, offset % alignment)).or_insert_with_key(|&misalignment| {
            let buffers: Vec<_> = self.survey.buffer_ranges(self.id).collect();
            Shifted { windows: windows(&buffers, misalignment), mirrors: FxHashMap::default() }
        });
        // A linear image may be where no buffer is.
        let window = shifted.windows.get(&offset).cloned().unwrap_or(offset..offset);
        shifted.mirrors.entry(window.start).or_default().push(self.mirrors.len());
        window.start..window.end.min(self.size)
    }

    pub fn has_mirror(&self) -> bool {
        !self.mirrors.is_empty()
    }

    /// Makes a mirror that takes a resource at `offset`. `granularity` keeps its images apart from its neighbours.
    pub fn add_mirror(
        &mut self,
        heaps: &mut Heaps,
        offset: u64,
        wanted: &vk::MemoryRequirements,
        intent: Intent,
        granularity: u64,
    ) -> Result<usize> {
        let window = self.claim_window(offset, wanted.alignment);
        self.cover(heaps, (window, offset), wanted, intent, granularity)
    }

    /// The same for a window that is given.
    fn cover(
        &mut self,
        heaps: &mut Heaps,
        (Range { start, end }, offset): (Range<u64>, u64),
        wanted: &vk::MemoryRequirements,
        intent: Intent,
        granularity: u64,
    ) -> Result<usize> {
        let shift = (offset - start).wrapping_neg() % wanted.alignment;
        // Later resources may want more alignment than the first, and large mirrors can afford it.
        let alignment = wanted.alignment.max(granularity).max(if end >= start + (1 << 20) { 1 << 16 } else { 256 });
        let size = (shift + (end + MIRROR_SLACK).max(offset + wanted.size) - start).next_multiple_of(granularity);
        let wanted = vk::MemoryRequirements { size, alignment, ..*wanted };
        let block = match self.is_captured {
            true => heaps.allocate_captured(size, (intent, &[wanted.memory_type_bits]), 0)?,
            false => heaps.allocate(wanted, intent, true, AllocationScheme::GpuAllocatorManaged)?,
        };
        self.mirrors.push(Mirror { block, start, shift });
        Ok(self.mirrors.len() - 1)
    }

    /// Makes the first mirror just as the program made its memory, unless an earlier lap has.
    pub fn capture(&mut self, heaps: &mut Heaps, memory_type: u32, opaque: u64) -> Result {
        if self.mirrors.is_empty() {
            let types = [1u32.checked_shl(memory_type).unwrap_or(0), u32::MAX];
            let block = heaps.allocate_captured(self.size, (self.intent, &types), opaque)?;
            self.mirrors.push(Mirror { block, start: 0, shift: 0 });
        }
        self.is_captured = true;
        Ok(())
    }

    /// Where to bind a resource whose recorded offset is `offset`.
    pub fn binding(&self, mirror: usize, offset: u64) -> (vk::DeviceMemory, u64) {
        let mirror = &self.mirrors[mirror];
        (mirror.block.memory(), mirror.block.offset() + mirror.position(offset))
    }

    /// Calls `visit` with the recorded offset and the live bytes of each mappable part of `range`.
    fn visit(&mut self, home: Home, range: Range<u64>, mut visit: impl FnMut(u64, &mut [u8])) {
        match home {
            Home::Mirror(index) => {
                let mirror = &mut self.mirrors[index];
                let bytes = mirror.block.bytes(mirror.position(range.start), range.end - range.start);
                bytes.into_iter().for_each(|bytes| visit(range.start, bytes));
            }
            Home::Repitched(image) => {
                let Some(Repitched { block, recorded, pitches }) = self.repitched.get_mut(&image) else { return };
                for (span, live) in pitches.spans(range.start - recorded.start..range.end - recorded.start) {
                    block
                        .bytes(live, span.end - span.start)
                        .into_iter()
                        .for_each(|bytes| visit(recorded.start + span.start, bytes));
                }
            }
        }
    }

    fn parts(&self, range: &Range<u64>) -> Vec<(Range<u64>, Home)> {
        let clipped =
            |(part, home): (&Range<u64>, &Home)| (part.start.max(range.start)..part.end.min(range.end), *home);
        self.homes.overlapping(range).map(clipped).collect()
    }

    /// Whether some of `range` lives in another home than this.
    pub fn is_elsewhere(&self, range: Range<u64>, home: Home) -> bool {
        self.homes.overlapping(range).any(|(_, &other)| other != home)
    }

    /// Calls `visit` with the recorded offset and the live bytes of each part of `range`, in whichever home it has.
    pub fn visit_homes(&mut self, range: Range<u64>, mut visit: impl FnMut(u64, &mut [u8])) {
        for (part, home) in self.parts(&range) {
            self.visit(home, part, &mut visit);
        }
    }

    /// Moves `range` to `home` with its contents; bytes that had no home yet are zero.
    pub fn settle(&mut self, range: Range<u64>, home: Home) {
        if range.is_empty() {
            return;
        }
        for gap in self.homes.gaps(&range).collect::<Vec<_>>() {
            match home {
                Home::Mirror(index) => {
                    let mirror = &mut self.mirrors[index];
                    mirror.block.zero(mirror.position(gap.start), gap.end - gap.start)
                }
                Home::Repitched(_) => self.visit(home, gap, |_, bytes| bytes.fill(0)),
            }
        }
        for (part, old) in self.parts(&range).into_iter().filter(|&(_, old)| old != home) {
            let mut contents = vec![0; (part.end - part.start) as usize];
            let within = |at: u64, len: usize| (at - part.start) as usize..(at - part.start) as usize + len;
            self.visit(old, part.clone(), |at, bytes| contents[within(at, bytes.len())].copy_from_slice(bytes));
            self.visit(home, part.clone(), |at, bytes| bytes.copy_from_slice(&contents[within(at, bytes.len())]));
        }
        self.homes.insert(range, home);
    }

    /// The same for a mirror that need not be mapped.
    pub fn settle_in_mirror(&mut self, device: &Device, heaps: &mut Heaps, range: Range<u64>, index: usize) -> Result {
        let mirror = &mut self.mirrors[index];
        if self.is_zeroed && !mirror.block.is_mapped() {
            for gap in self.homes.gaps(&range) {
                let within = mirror.position(gap.start)..mirror.position(gap.end);
                transfer::zero_block(device, heaps, &mut mirror.block, within)?;
            }
        }
        self.settle(range, Home::Mirror(index));
        Ok(())
    }

    /// Moves the bytes from `offset` to a mirror that a sparse resource can have. Where the program has mapped them, this
    /// device may have only memory for it that cannot be, and tiles mean nothing to the host. Both get a mirror of their
    /// own, to which goes what the host has written so far.
    pub fn settle_pages(
        &mut self,
        (device, heaps): (&Device, &mut Heaps),
        (offset, is_tile): (u64, bool),
        [wanted, any_buffer]: [&vk::MemoryRequirements; 2],
    ) -> Result<usize> {
        let range = offset..self.size.min(offset + wanted.size);
        let is_apart =
            self.intent.mapped && (is_tile || self.intent.rank(&device.gpu.memory, wanted.memory_type_bits).is_empty());
        let known = match is_apart {
            true => self.for_pages.iter().copied().find(|&index| self.mirrors[index].takes(offset, wanted)),
            false => self.find_mirror(offset, wanted),
        };
        let mirror = match known {
            Some(mirror) => mirror,
            None if is_apart => {
                self.ensure_mirror(heaps, any_buffer)?;
                let mirror = self.cover(heaps, (0..self.size, offset), wanted, Intent::DEVICE, wanted.alignment)?;
                *self.for_pages.push_mut(mirror)
            }
            None => self.add_mirror(heaps, offset, wanted, self.intent, wanted.alignment)?,
        };
        let mut written = Vec::new();
        if is_apart && !self.mirrors[mirror].block.is_mapped() {
            self.visit_homes(range.clone(), |at, bytes| {
                written.extend(bytes.iter().any(|&byte| byte != 0).then(|| (at, bytes.to_vec())))
            });
        }
        self.settle_in_mirror(device, heaps, range, mirror)?;
        for (at, mut bytes) in written {
            self.copy(device, heaps, at, &mut bytes, Direction::ToDevice)?;
        }
        Ok(mirror)
    }

    /// Gives the bytes of `range` that have no home one in the first mirror. `any_buffer` says what that needs.
    fn house(&mut self, heaps: &mut Heaps, range: &Range<u64>, any_buffer: &vk::MemoryRequirements) -> Result {
        for gap in self.homes.gaps(range).collect::<Vec<_>>() {
            self.ensure_mirror(heaps, any_buffer)?;
            self.settle(gap, Home::Mirror(0));
        }
        Ok(())
    }

    fn ensure_mirror(&mut self, heaps: &mut Heaps, any_buffer: &vk::MemoryRequirements) -> Result {
        if self.mirrors.is_empty() {
            self.add_mirror(heaps, 0, any_buffer, self.intent_for_buffers(), 1)?;
        }
        Ok(())
    }

    pub fn write(
        &mut self,
        (device, heaps): (&Device, &mut Heaps),
        offset: u64,
        bytes: &[u8],
        any_buffer: &vk::MemoryRequirements,
    ) -> Result {
        let range = offset..offset + bytes.len() as u64;
        if range.end > self.size {
            return Err(Fault::Malformed(vklap_format::Malformed::new("a write runs past the end of its memory")));
        }
        if range.is_empty() {
            return Ok(());
        }
        self.house(heaps, &range, any_buffer)?;
        let put = |at: u64, live: &mut [u8]| live.copy_from_slice(&bytes[(at - offset) as usize..][..live.len()]);
        if self.for_pages.is_empty() {
            self.visit_homes(range, put);
        } else {
            // A buffer over the whole allocation stays in the first mirror, while pages come and go.
            self.visit(Home::Mirror(0), range, put);
            self.copy(device, heaps, offset, &mut bytes.to_vec(), Direction::ToDevice)?;
        }
        Ok(())
    }

    /// The ranges that have a home.
    pub fn housed(&self) -> RangeSet<u64> {
        self.homes.iter().map(|(range, _)| range.clone()).collect()
    }

    /// The parts of `range` that have a home. One in a mirror comes with that, and where it starts in its
    /// [`block`](Self::block).
    pub fn locate(&self, range: &Range<u64>) -> impl Iterator<Item = (Range<u64>, Option<(usize, u64)>)> {
        self.parts(range).into_iter().map(|(part, home)| match home {
            Home::Mirror(index) => {
                let position = self.mirrors[index].position(part.start);
                (part, Some((index, position)))
            }
            Home::Repitched(_) => (part, None),
        })
    }

    pub fn block(&self, mirror: usize) -> &Block {
        &self.mirrors[mirror].block
    }

    /// Copies between `bytes` and the housed ones at `offset`, mapped or not. The device must be idle.
    pub fn copy(
        &mut self,
        device: &Device,
        heaps: &mut Heaps,
        offset: u64,
        bytes: &mut [u8],
        direction: Direction,
    ) -> Result {
        for (part, home) in self.parts(&(offset..offset + bytes.len() as u64)) {
            let bytes = &mut bytes[(part.start - offset) as usize..(part.end - offset) as usize];
            if let Home::Mirror(index) = home {
                let at = self.mirrors[index].position(part.start);
                transfer::copy_block(device, heaps, (&mut self.mirrors[index].block, at), bytes, direction)?;
            } else {
                self.visit(home, part.clone(), |at, live| {
                    direction.copy(&mut bytes[(at - part.start) as usize..][..live.len()], live)
                });
            }
        }
        Ok(())
    }

    pub fn add_repitched(&mut self, image: vk::Image, repitched: Repitched) {
        let range = repitched.recorded.clone();
        self.repitched.insert(image, repitched);
        self.settle(range, Home::Repitched(image));
    }

    /// Moves what is in an image's own block out of it, for whatever is bound there next.
    pub fn vacate(&mut self, heaps: &mut Heaps, image: vk::Image, any_buffer: &vk::MemoryRequirements) -> Result {
        let Some(range) = self.repitched.get(&image).map(|repitched| repitched.recorded.clone()) else { return Ok(()) };
        for (part, _) in self.parts(&range).into_iter().filter(|&(_, home)| home == Home::Repitched(image)) {
            self.ensure_mirror(heaps, any_buffer)?;
            self.settle(part, Home::Mirror(0));
        }
        Ok(())
    }

    /// Takes back an image's own block, once that is vacated.
    pub fn remove_repitched(&mut self, image: vk::Image) -> Option<Block> {
        self.repitched.remove(&image).map(|repitched| repitched.block)
    }

    pub fn into_blocks(self) -> impl Iterator<Item = Block> {
        self.mirrors.into_iter().map(|mirror| mirror.block).chain(self.repitched.into_values().map(|image| image.block))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_holds_the_buffers_that_are_misaligned_alike_and_their_aliases() {
        let buffers = [0..16, 16..272, 272..300, 288..400, 400..500, 1040..1100];
        assert_eq!(Vec::from_iter(windows(&buffers, (256, 16))), [16..400, 1040..1100]);
        assert_eq!(Vec::from_iter(windows(&buffers, (256, 144))), Vec::from_iter(std::iter::once(400..500)));
    }
}
