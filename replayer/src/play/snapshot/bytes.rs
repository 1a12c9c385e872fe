//! The contents of buffers and of mapped memory.

use crate::{
    adapt::{Addresses, Live, Relocation},
    device::transfer::Direction,
    error::{Result, unknown},
};
use ash::vk;
use rangemap::RangeSet;
use rustc_hash::FxHashMap;

struct Stretch {
    /// A stand-in, which the same allocation has in every lap.
    memory: vk::DeviceMemory,
    offset: u64,
    bytes: Vec<u8>,
}

pub struct Bytes {
    stretches: Vec<Stretch>,
    /// From this device's addresses when the bytes were read to the recorded ones.
    to_recorded: Addresses,
}

fn copy(live: &mut Live, (memory, offset): (vk::DeviceMemory, u64), bytes: &mut [u8], direction: Direction) -> Result {
    let allocation = live.memory.allocations.get_mut(&memory).ok_or_else(|| unknown("memory"))?;
    allocation.copy(&live.device, &mut live.memory.heaps, offset, bytes, direction)
}

impl Bytes {
    /// The device must be idle.
    pub fn read(live: &mut Live) -> Result<Self> {
        let mapped = live.memory.allocations.iter().filter(|(_, allocation)| allocation.intent.mapped);
        let mut ranges: FxHashMap<_, RangeSet<u64>> =
            mapped.map(|(&memory, allocation)| (memory, allocation.housed())).collect();
        for (memory, range) in live.memory.buffers.keys().filter_map(|&buffer| live.memory.range_of(buffer)) {
            // A buffer may outlive its memory.
            if !range.is_empty() && live.memory.allocations.contains_key(&memory) {
                ranges.entry(memory).or_default().insert(range);
            }
        }
        let mut stretches = Vec::new();
        for (memory, range) in
            ranges.into_iter().flat_map(|(memory, all)| all.into_iter().map(move |range| (memory, range)))
        {
            let mut bytes = vec![0; (range.end - range.start) as usize];
            copy(live, (memory, range.start), &mut bytes, Direction::ToHost)?;
            stretches.push(Stretch { memory, offset: range.start, bytes });
        }
        Ok(Self { stretches, to_recorded: live.relocation.to_recorded.clone() })
    }

    /// Into the memory that they were read from.
    pub fn write_back(&mut self, live: &mut Live) -> Result {
        self.stretches.iter_mut().try_for_each(|s| copy(live, (s.memory, s.offset), &mut s.bytes, Direction::ToDevice))
    }

    /// Into memory that has been made anew, where buffers have other addresses.
    pub fn write_anew(&self, live: &mut Live) -> Result {
        for &Stretch { memory, offset, ref bytes } in &self.stretches {
            let (mut bytes, Relocation { to_live, mends, .. }) = (bytes.clone(), &live.relocation);
            let id = live.memory.allocations.get(&memory).ok_or_else(|| unknown("memory"))?.id;
            self.to_recorded.move_all(&mut bytes, |at, recorded| {
                to_live.get(recorded).filter(|_| mends.is_address(id, offset + at as u64, recorded))
            });
            if live.memory.allocations.get(&memory).is_some_and(|allocation| allocation.intent.mapped) {
                live.memory.write(&live.device, memory, offset, &bytes)?;
            } else {
                copy(live, (memory, offset), &mut bytes, Direction::ToDevice)?;
            }
        }
        Ok(())
    }
}
