//! What ranges of memory hold, where that changes how they are compared.

use crate::adapt::{Handles, Live};
use ash::vk::{self, Handle};
use rangemap::RangeMap;
use rustc_hash::FxHashMap;
use std::ops::Range;
use vklap_format::{
    codec::Decoded,
    schema::{Command, FormatInfo, HandleKind, args},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// Timestamps and statistics, which no replay repeats.
    Measurements,
    /// Texels that are not integers, which another device may round otherwise.
    Texels(vk::Format),
}

type Bytes = (vk::DeviceMemory, Range<u64>);

#[derive(Clone, Default)]
pub struct Holdings(FxHashMap<vk::DeviceMemory, RangeMap<u64, Holds>>);

impl Holdings {
    pub fn within(&self, memory: vk::DeviceMemory, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, Holds)> {
        let parts = self.0.get(&memory).map(|map| map.overlapping(range)).into_iter().flatten();
        parts.map(|(part, &holds)| (part.clone(), holds))
    }

    /// Notes what an action command, as recorded, puts into a buffer.
    pub fn note(&mut self, call: &Decoded, live: &Live, handles: &Handles, repeats_occlusion: bool) -> Option<()> {
        let locate = |buffer: vk::Buffer, part: Range<u64>| {
            let (memory, whole) = live.memory.range_of(handles.get(HandleKind::Buffer, buffer.as_raw()))?;
            Some((memory, whole.start.saturating_add(part.start)..whole.start.saturating_add(part.end).min(whole.end)))
        };
        let sized = |offset: u64, size: u64| offset..offset.saturating_add(size);
        let mut carry = |source, target, (from, to, size)| {
            self.carry(locate(source, sized(from, size))?, locate(target, sized(to, size))?);
            Some(())
        };
        let texels = |image: vk::Image| {
            let format = live.memory.images.get(&handles.get(HandleKind::Image, image.as_raw()))?.format;
            let is_inexact = FormatInfo::of(format)?.components.iter().any(|c| !matches!(c.numeric, "UINT" | "SINT"));
            is_inexact.then_some(Holds::Texels(format))
        };
        let (buffer, part, holds) = match call.command() {
            Command::CmdCopyQueryPoolResults => {
                let copy = call.view::<args::CmdCopyQueryPoolResults>();
                let pool = live.query_pools.get(&handles.get(HandleKind::QueryPool, copy.query_pool.as_raw()));
                let is_repeatable = repeats_occlusion && pool.is_some_and(|pool| pool.ty == vk::QueryType::OCCLUSION);
                // One result is at most eleven statistics and an availability, of eight bytes each.
                let last = if copy.stride == 0 { 96 } else { copy.stride.max(16) };
                let size = copy.stride.saturating_mul(copy.query_count.saturating_sub(1).into()).saturating_add(last);
                let part = copy.dst_offset..copy.dst_offset.saturating_add(size);
                (copy.dst_buffer, part, (!is_repeatable).then_some(Holds::Measurements))
            }
            Command::CmdCopyImageToBuffer => {
                let copy = call.view::<args::CmdCopyImageToBuffer>();
                (copy.dst_buffer, 0..u64::MAX, texels(copy.src_image))
            }
            Command::CmdCopyImageToBuffer2 => {
                let copy = call.view::<args::CmdCopyImageToBuffer2>().copy_image_to_buffer_info()?;
                (copy.dst_buffer, 0..u64::MAX, texels(copy.src_image))
            }
            // Query results often reach the host through a second buffer.
            Command::CmdCopyBuffer => {
                let copy = call.view::<args::CmdCopyBuffer>();
                let mut regions = copy.regions().iter().map(|it| (it.src_offset, it.dst_offset, it.size));
                return regions.try_for_each(|region| carry(copy.src_buffer, copy.dst_buffer, region));
            }
            Command::CmdCopyBuffer2 => {
                let copy = call.view::<args::CmdCopyBuffer2>().copy_buffer_info()?;
                let mut regions = copy.regions().map(|it| (it.src_offset, it.dst_offset, it.size));
                return regions.try_for_each(|region| carry(copy.src_buffer, copy.dst_buffer, region));
            }
            Command::CmdFillBuffer => {
                let fill = call.view::<args::CmdFillBuffer>();
                (fill.dst_buffer, sized(fill.dst_offset, fill.size), None)
            }
            Command::CmdUpdateBuffer => {
                let update = call.view::<args::CmdUpdateBuffer>();
                (update.dst_buffer, sized(update.dst_offset, update.data_size), None)
            }
            _ => return None,
        };
        self.set(locate(buffer, part)?, holds);
        Some(())
    }

    fn set(&mut self, (memory, range): Bytes, holds: Option<Holds>) {
        let map = self.0.entry(memory).or_default();
        match holds {
            _ if range.is_empty() => {}
            Some(holds) => map.insert(range, holds),
            None => map.remove(range),
        }
    }

    /// Each byte of the target comes to hold what its source does.
    fn carry(&mut self, (memory, source): Bytes, (into, target): Bytes) {
        let held: Vec<_> = self.within(memory, source.clone()).collect();
        self.set((into, target.clone()), None);
        let moved = |at: u64| target.start.saturating_add(at.saturating_sub(source.start)).min(target.end);
        held.into_iter().for_each(|(part, holds)| self.set((into, moved(part.start)..moved(part.end)), Some(holds)));
    }
}
