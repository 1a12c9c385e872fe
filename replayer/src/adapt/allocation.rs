//! One recorded allocation, and where its bytes live now.
//!
//! Buffers go into a *mirror*: a block with the allocation's size, in which they keep their offsets, and so their
//! aliasing and whatever was stored before they were bound. Buffers that this device wants aligned otherwise, or in
//! another memory type, go into a further mirror, shifted to suit. A linear image with other pitches has a block of
//! its own. Every byte has one *home* among these, where writes to it go.

use super::{
    heaps::{Block, Heaps, Intent},
    pitch::Pitches,
};
use crate::error::{Fault, Result};
use ash::vk;
use gpu_allocator::vulkan::AllocationScheme;
use rangemap::RangeMap;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Room for a buffer at the end of an allocation that needs more padding here.
const MIRROR_SLACK: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Mirror(usize),
    Repitched(vk::Image),
}

struct Mirror {
    block: Block,
    /// Where offset 0 of the allocation is in the block.
    shift: u64,
}

pub struct Repitched {
    pub block: Block,
    pub recorded: Range<u64>,
    pub pitches: Pitches,
}

pub struct Allocation {
    pub size: u64,
    pub intent: Intent,
    /// The recording device had one kind of memory for everything, so the type says nothing of the intent.
    pub from_unified_memory: bool,
    pub dedicated: bool,
    mirrors: Vec<Mirror>,
    repitched: FxHashMap<vk::Image, Repitched>,
    homes: RangeMap<u64, Home>,
}

impl Allocation {
    pub fn new(size: u64, intent: Intent, from_unified_memory: bool, dedicated: bool) -> Self {
        let (mirrors, repitched, homes) = Default::default();
        Self { size, intent, from_unified_memory, dedicated, mirrors, repitched, homes }
    }

    /// A mirror that takes a resource at `offset`, preferably the one that already holds those bytes.
    pub fn find_mirror(&self, offset: u64, wanted: &vk::MemoryRequirements) -> Option<usize> {
        let homes = self.homes.overlapping(offset..offset + wanted.size.max(1));
        let present = homes.filter_map(|(_, home)| if let Home::Mirror(index) = home { Some(*index) } else { None });
        present
            .chain(0..self.mirrors.len())
            .find(|&index| self.mirrors[index].block.takes(self.mirrors[index].shift + offset, wanted))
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
        let shift = offset.wrapping_neg() % wanted.alignment;
        // Later resources may want more alignment than the first, and large allocations can afford it.
        let alignment = wanted.alignment.max(granularity).max(if self.size >= 1 << 20 { 1 << 16 } else { 256 });
        let size = (shift + (self.size + MIRROR_SLACK).max(offset + wanted.size)).next_multiple_of(granularity);
        let block = heaps.allocate(
            vk::MemoryRequirements { size, alignment, ..*wanted },
            intent,
            true,
            AllocationScheme::GpuAllocatorManaged,
        )?;
        self.mirrors.push(Mirror { block, shift });
        Ok(self.mirrors.len() - 1)
    }

    /// Where to bind a resource whose recorded offset is `offset`.
    pub fn binding(&self, mirror: usize, offset: u64) -> (vk::DeviceMemory, u64) {
        let Mirror { block, shift } = &self.mirrors[mirror];
        (block.memory(), block.offset() + shift + offset)
    }

    /// Calls `visit` with the recorded offset and the live bytes of each mappable part of `range`.
    fn visit(&mut self, home: Home, range: Range<u64>, mut visit: impl FnMut(u64, &mut [u8])) {
        match home {
            Home::Mirror(index) => {
                let Mirror { block, shift } = &mut self.mirrors[index];
                block
                    .bytes(*shift + range.start, range.end - range.start)
                    .into_iter()
                    .for_each(|bytes| visit(range.start, bytes));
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
            self.visit(home, gap, |_, bytes| bytes.fill(0));
        }
        for (part, old) in self.parts(&range).into_iter().filter(|&(_, old)| old != home) {
            let mut contents = vec![0; (part.end - part.start) as usize];
            let within = |at: u64, len: usize| (at - part.start) as usize..(at - part.start) as usize + len;
            self.visit(old, part.clone(), |at, bytes| contents[within(at, bytes.len())].copy_from_slice(bytes));
            self.visit(home, part.clone(), |at, bytes| bytes.copy_from_slice(&contents[within(at, bytes.len())]));
        }
        self.homes.insert(range, home);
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
            let intent = Intent { device_local: self.intent.device_local && !self.from_unified_memory, ..self.intent };
            self.add_mirror(heaps, 0, any_buffer, intent, 1)?;
        }
        Ok(())
    }

    pub fn write(
        &mut self,
        heaps: &mut Heaps,
        offset: u64,
        bytes: &[u8],
        any_buffer: &vk::MemoryRequirements,
    ) -> Result {
        let range = offset..offset + bytes.len() as u64;
        if range.end > self.size {
            return Err(Fault::Malformed(vklap_format::Malformed::new("a write runs past the end of its memory")));
        }
        if !range.is_empty() {
            self.house(heaps, &range, any_buffer)?;
            self.visit_homes(range, |at, live| live.copy_from_slice(&bytes[(at - offset) as usize..][..live.len()]));
        }
        Ok(())
    }

    pub fn add_repitched(&mut self, image: vk::Image, repitched: Repitched) {
        let range = repitched.recorded.clone();
        self.repitched.insert(image, repitched);
        self.settle(range, Home::Repitched(image));
    }

    /// Takes back an image's own block, keeping its contents for whatever is bound there next.
    pub fn remove_repitched(
        &mut self,
        heaps: &mut Heaps,
        image: vk::Image,
        any_buffer: &vk::MemoryRequirements,
    ) -> Result<Option<Block>> {
        let Some(range) = self.repitched.get(&image).map(|repitched| repitched.recorded.clone()) else {
            return Ok(None);
        };
        for (part, _) in self.parts(&range).into_iter().filter(|&(_, home)| home == Home::Repitched(image)) {
            self.ensure_mirror(heaps, any_buffer)?;
            self.settle(part, Home::Mirror(0));
        }
        Ok(self.repitched.remove(&image).map(|repitched| repitched.block))
    }

    pub fn into_blocks(self) -> impl Iterator<Item = Block> {
        self.mirrors.into_iter().map(|mirror| mirror.block).chain(self.repitched.into_values().map(|image| image.block))
    }
}
