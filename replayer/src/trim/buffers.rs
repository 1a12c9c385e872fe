//! The bytes that the frames read before they write them, with the recorded addresses in them.

use super::{
    cut::Cut,
    scribe::{Scribe, pointer},
    uploader::{self, STAGING_BYTES, Uploader},
};
use crate::{
    adapt::{ADDRESS_BYTES, Live, stand_in},
    device::transfer::Direction,
    error::{Result, unknown},
    play::pieces,
    state::Key,
    survey::ObjectId,
};
use ash::vk::{self, Handle};
use rangemap::RangeSet;
use std::ops::Range;
use vklap_format::{
    schema::{HandleKind, args},
    trace::{MemoryWrite, Record},
};

/// Ranges are widened to this, so that scattered writes of the host do not shred them.
const GRAIN: u64 = 256;

/// An allocation that the set-up makes.
pub struct Allocation {
    key: Key,
    id: ObjectId,
    is_mapped: bool,
    needed: RangeSet<u64>,
}

pub fn allocations(cut: &Cut, live: &Live, device: vk::Device) -> Vec<Allocation> {
    let describe = |key: Key| {
        let id = cut.objects().id(key)?;
        let (allocation, needed) = (live.memory.allocations.get(&stand_in(id))?, cut.reach.memory.get(&id));
        let widen =
            |range: &Range<u64>| range.start / GRAIN * GRAIN..range.end.min(allocation.size).next_multiple_of(GRAIN);
        let widened =
            needed.into_iter().flat_map(|reach| reach.needed.iter()).map(widen).filter(|range| !range.is_empty());
        let needed = widened.collect::<RangeSet<_>>().intersection(&allocation.housed()).collect();
        Some(Allocation { key, id, is_mapped: allocation.intent.mapped, needed })
    };
    cut.kept(HandleKind::DeviceMemory).into_iter().filter(|key| key.device == device).filter_map(describe).collect()
}

impl Allocation {
    fn read(&self, live: &mut Live, range: Range<u64>) -> Result<Vec<u8>> {
        let allocation = live.memory.allocations.get_mut(&stand_in(self.id)).ok_or_else(|| unknown("memory"))?;
        // An address may lie across either end.
        let wide = range.start.saturating_sub(ADDRESS_BYTES)..range.end + ADDRESS_BYTES;
        let mut bytes = vec![0; (wide.end - wide.start) as usize];
        allocation.copy(&live.device, &mut live.memory.heaps, wide.start, &mut bytes, Direction::ToHost)?;
        live.relocation.undo((self.id, wide.start), &mut bytes);
        bytes.truncate((range.end - wide.start) as usize);
        Ok(bytes.split_off((range.start - wide.start) as usize))
    }

    /// If the host can reach it.
    pub fn write(&self, scribe: &mut Scribe, live: &mut Live) -> Result {
        let (device, memory) = (self.key.device, Handle::from_raw(self.key.handle));
        if !self.is_mapped {
            return Ok(());
        }
        uploader::map(scribe, device, memory)?;
        for range in self.needed.iter().flat_map(|range| pieces(range.clone(), STAGING_BYTES)) {
            let (offset, bytes) = (range.start, self.read(live, range)?);
            scribe.write(&Record::MemoryWrite(MemoryWrite { device, memory, offset, bytes: &bytes }))?;
        }
        Ok(())
    }

    /// If it cannot. Each copy goes to a buffer just where one of the program's lies, which any device places alike.
    pub fn upload(&self, uploader: &mut Uploader, cut: &Cut, live: &mut Live) -> Result {
        let Some(reach) = cut.reach.memory.get(&self.id).filter(|_| !self.is_mapped) else { return Ok(()) };
        let mut left = self.needed.clone();
        for &(start, end) in &reach.buffers {
            let parts: Vec<_> =
                left.overlapping(start..end).map(|part| part.start.max(start)..part.end.min(end)).collect();
            if parts.is_empty() {
                continue;
            }
            left.remove(start..end);
            let dst_buffer = uploader.lay_over(Handle::from_raw(self.key.handle), start, end - start)?;
            for range in parts.into_iter().flat_map(|part| pieces(part, STAGING_BYTES / 2)) {
                let (skew, size) = (range.start % ADDRESS_BYTES, range.end - range.start);
                let (src_buffer, offset) = uploader.reserve(skew + size, ADDRESS_BYTES)?;
                let region = vk::BufferCopy { src_offset: offset + skew, dst_offset: range.start - start, size };
                uploader.stage(region.src_offset, &self.read(live, range)?)?;
                let (command_buffer, p_regions) = (uploader.buffer, pointer(&region));
                // SAFETY: the pointer leads to one region.
                unsafe {
                    uploader.command(args::CmdCopyBuffer {
                        command_buffer,
                        src_buffer,
                        dst_buffer,
                        region_count: 1,
                        p_regions,
                    })
                }?;
            }
        }
        Ok(())
    }
}
