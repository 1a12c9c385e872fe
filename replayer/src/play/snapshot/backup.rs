//! The bytes that one lap spoils for the next, kept where they are quickest to put back: on the host if that can reach
//! them, and otherwise on the device.

use crate::{
    adapt::{Live, stand_in},
    device::{
        full_barrier,
        heaps::{Block, Intent},
        run_once,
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
    /// None while the device has written nothing, and then the ranges become zero.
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
        let mut windows = BTreeMap::<_, Vec<Range<u64>>>::new();
        for (&id, used) in &reach.memory {
            let memory = stand_in(id);
            let Some(allocation) = live.memory.allocations.get_mut(&memory) else { continue };
            for (part, hidden) in used.spoilt().iter().flat_map(|range| allocation.locate(range)).collect::<Vec<_>>() {
                let Some((mirror, at)) = hidden else {
                    let read = |piece: Range<u64>| {
                        let (mut bytes, at) = (vec![0; (piece.end - piece.start) as usize], part.start + piece.start);
                        allocation.copy(&live.device, &mut live.memory.heaps, at, &mut bytes, Direction::ToHost)?;
                        Ok(bytes.iter().any(|&byte| byte != 0).then_some(bytes))
                    };
                    let pieces = pieces(0..part.end - part.start, HOST_PIECE).map(read).collect::<Result<_>>()?;
                    self.on_host.push(OnHost { memory, range: part, pieces });
                    continue;
                };
                for range in pieces(at..at + (part.end - part.start), DEVICE_WINDOW) {
                    windows.entry((memory, mirror, range.start / DEVICE_WINDOW)).or_default().push(range);
                }
            }
        }
        for ((memory, mirror, _), ranges) in windows {
            let (block, all) =
                (live.memory.allocations[&memory].block(mirror), ranges[0].start..ranges[ranges.len() - 1].end);
            let Some((alias, start)) = transfer::lay_over(&live.device, block, all)? else { continue };
            let mut size = 0;
            let region = |range: Range<u64>| {
                let src_offset = size;
                size += range.end - range.start;
                vk::BufferCopy { src_offset, dst_offset: range.start - start, size: size - src_offset }
            };
            let kept = self.on_device.push_mut(OnDevice {
                alias,
                copy: None,
                regions: ranges.into_iter().map(region).collect(),
            });
            if has_device_written {
                kept.copy =
                    Some(transfer::allocate_buffer(&live.device, &mut live.memory.heaps, size, Intent::DEVICE)?);
            }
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
