//! The bytes that one lap spoils for the next, kept where they are quickest to put back: on the host if they are in its
//! cached memory, and otherwise on the device.

use crate::{
    adapt::{Live, stand_in},
    device::{
        full_barrier,
        heaps::{Block, Intent},
        host_barrier, run_once,
        transfer::{self, Direction},
    },
    error::{Result, unknown},
    reach::Reach,
};
use ash::vk;
use rayon::prelude::*;
use std::{collections::BTreeMap, ops::Range};

/// On the host, pieces of this size are kept unless they are all zero.
const HOST_PIECE: u64 = 1 << 20;
/// On the device, a buffer serves one such part of a block. Every device allows buffers of twice the size.
const DEVICE_WINDOW: u64 = 512 << 20;

struct OnHost {
    memory: vk::DeviceMemory,
    range: Range<u64>,
    /// From the start of the range.
    pieces: Vec<Option<Vec<u8>>>,
}

impl OnHost {
    fn read(live: &mut Live, memory: vk::DeviceMemory, range: Range<u64>) -> Result<Self> {
        let allocation = live.memory.allocations.get_mut(&memory).ok_or_else(|| unknown("memory"))?;
        let read = |piece: Range<u64>| {
            let (mut bytes, at) = (vec![0; (piece.end - piece.start) as usize], range.start + piece.start);
            allocation.copy(&live.device, &mut live.memory.heaps, at, &mut bytes, Direction::ToHost)?;
            Ok(bytes.iter().any(|&byte| byte != 0).then_some(bytes))
        };
        let pieces = pieces(0..range.end - range.start, HOST_PIECE).map(read).collect::<Result<_>>()?;
        Ok(Self { memory, range, pieces })
    }

    /// Gives `mapped` the bytes from `at` on. One core alone is several times slower than the memory.
    fn write(&self, at: u64, mapped: &mut [u8]) {
        let (first, skipped) = ((at / HOST_PIECE) as usize, (at % HOST_PIECE) as usize);
        let put = |mapped: &mut [u8], piece: &Option<Vec<u8>>, skipped: usize| match piece {
            Some(bytes) => mapped.copy_from_slice(&bytes[skipped..][..mapped.len()]),
            None => mapped.fill(0),
        };
        let (head, rest) = mapped.split_at_mut(mapped.len().min(HOST_PIECE as usize - skipped));
        put(head, &self.pieces[first], skipped);
        if !rest.is_empty() {
            rest.par_chunks_mut(HOST_PIECE as usize)
                .zip(&self.pieces[first + 1..])
                .for_each(|(mapped, piece)| put(mapped, piece, 0));
        }
    }
}

struct OnDevice {
    alias: vk::Buffer,
    /// None if nothing has been written there yet, and then the ranges become zero.
    copy: Option<(vk::Buffer, Block)>,
    /// From the copy to the alias.
    regions: Vec<vk::BufferCopy>,
}

#[derive(Default)]
pub struct Backup {
    on_host: Vec<OnHost>,
    on_device: Vec<OnDevice>,
}

/// `range`, cut at the multiples of `size`.
pub fn pieces(range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    (range.start / size..range.end.div_ceil(size))
        .map(move |at| (at * size).max(range.start)..(at * size + size).min(range.end))
}

impl Backup {
    /// The device must be idle. After an error it holds what it has got so far.
    pub fn fill(&mut self, live: &mut Live, reach: &Reach, has_device_written: bool) -> Result {
        // Each range of a block, with where it starts in its allocation.
        let (mut windows, mut for_host) = (BTreeMap::<_, Vec<(Range<u64>, u64)>>::new(), Vec::new());
        for (memory, used) in reach.memory.iter().map(|(&id, used)| (stand_in(id), used)) {
            let Some(allocation) = live.memory.allocations.get(&memory) else { continue };
            for (part, place) in used.spoilt().iter().flat_map(|range| allocation.locate(range)) {
                let size = part.end - part.start;
                let Some((mirror, at)) = place.filter(|&(mirror, _)| allocation.block(mirror).is_for_device(size))
                else {
                    for_host.push((memory, part));
                    continue;
                };
                for range in pieces(at..at + size, DEVICE_WINDOW) {
                    let (window, offset) = (range.start / DEVICE_WINDOW, part.start + (range.start - at));
                    windows.entry((memory, mirror, window)).or_default().push((range, offset));
                }
            }
        }
        for ((memory, mirror, _), ranges) in windows {
            let (allocation, all) =
                (&live.memory.allocations[&memory], ranges[0].0.start..ranges[ranges.len() - 1].0.end);
            let Some((alias, start)) = transfer::lay_over(&live.device, allocation.block(mirror), all)? else {
                for_host.extend(
                    ranges.into_iter().map(|(range, offset)| (memory, offset..offset + (range.end - range.start))),
                );
                continue;
            };
            let (mut size, has_contents) = (0, has_device_written || allocation.intent.mapped);
            let region = |(range, _): (Range<u64>, u64)| {
                let src_offset = size;
                size += range.end - range.start;
                vk::BufferCopy { src_offset, dst_offset: range.start - start, size: size - src_offset }
            };
            let regions = ranges.into_iter().map(region).collect();
            let kept = self.on_device.push_mut(OnDevice { alias, copy: None, regions });
            if has_contents {
                kept.copy =
                    Some(transfer::allocate_buffer(&live.device, &mut live.memory.heaps, size, Intent::DEVICE)?);
            }
        }
        for (memory, range) in for_host {
            self.on_host.push(OnHost::read(live, memory, range)?);
        }
        self.run(live, |buffer, OnDevice { alias, copy, regions }| {
            let back = |one: &vk::BufferCopy| one.src_offset(one.dst_offset).dst_offset(one.src_offset);
            if let Some((copy, _)) = copy {
                // SAFETY: both buffers are bound, and the regions lie within them.
                unsafe {
                    live.device.raw.cmd_copy_buffer(buffer, *alias, *copy, &Vec::from_iter(regions.iter().map(back)))
                }
            }
        })
    }

    fn run(&self, live: &Live, record: impl Fn(vk::CommandBuffer, &OnDevice)) -> Result {
        let (device, (family, queue)) = (&*live.device, live.device.general_queue());
        if !self.on_device.is_empty() {
            run_once(device, family, queue, |buffer| {
                full_barrier(device, buffer);
                self.on_device.iter().for_each(|kept| record(buffer, kept));
                host_barrier(device, buffer);
                full_barrier(device, buffer);
            })?;
        }
        Ok(())
    }

    pub fn write(&self, live: &mut Live) -> Result {
        // SAFETY: the buffers are bound, and the regions lie within them.
        self.run(live, |buffer, OnDevice { alias, copy, regions }| unsafe {
            if let Some((copy, _)) = copy {
                return live.device.raw.cmd_copy_buffer(buffer, *copy, *alias, regions);
            }
            for region in regions {
                // A fill takes whole words.
                let (start, end) = (region.dst_offset.next_multiple_of(4), (region.dst_offset + region.size) & !3);
                if start < end {
                    live.device.raw.cmd_fill_buffer(buffer, *alias, start, end - start, 0);
                }
            }
        })?;
        for kept in &self.on_host {
            let allocation = live.memory.allocations.get_mut(&kept.memory).ok_or_else(|| unknown("memory"))?;
            allocation.visit_homes(kept.range.clone(), |at, mapped| kept.write(at - kept.range.start, mapped));
        }
        Ok(())
    }

    /// The device must be idle.
    pub fn destroy(self, live: &mut Live) {
        for OnDevice { alias, copy, .. } in self.on_device {
            let (copy, block) = copy.unzip();
            // SAFETY: all work with them has been waited for.
            copy.into_iter().chain([alias]).for_each(|buffer| unsafe { live.device.raw.destroy_buffer(buffer, None) });
            block.into_iter().for_each(|block| live.memory.heaps.free(block));
        }
    }
}
