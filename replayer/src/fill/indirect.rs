//! What indirect calls really draw or dispatch. In one lap their arguments are copied to the host just after their use.

use super::subjects::{Subject, What};
use crate::{
    adapt::{DeviceIndex, Live, Translator},
    device::{Device, OwnBuffer, full_barrier, heaps::Intent, host_barrier},
    error::Result,
    measure::{ItemKind, Op, Outline, Script},
    roster::sizes::{self, Records},
};
use ash::vk::{self, BufferUsageFlags as Usage};
use rustc_hash::FxHashMap;
use std::ops::Range;
use vklap_format::{
    codec::{self, Arena, pointers},
    schema::role::Edge,
};

/// In one batch. Later calls keep the size that their own arguments tell.
const MOST_BYTES: u64 = 64 << 20;

/// Lets a buffer be copied from, if it may hold such arguments.
pub fn prepare(info: &mut vk::BufferCreateInfo) {
    // SAFETY: the chain is decoded.
    match unsafe { pointers::find_mut::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next) } {
        Some(wide) if wide.usage.contains(vk::BufferUsageFlags2KHR::INDIRECT_BUFFER) => {
            wide.usage |= vk::BufferUsageFlags2KHR::TRANSFER_SRC
        }
        _ if info.usage.contains(Usage::INDIRECT_BUFFER) => info.usage |= Usage::TRANSFER_SRC,
        _ => {}
    }
}

pub struct Readback {
    target: OwnBuffer,
    copies: Vec<(vk::Buffer, vk::BufferCopy)>,
    /// By the number in [`Op::ReadBack`]: its copies.
    groups: Vec<Range<usize>>,
    /// Each call's item, and where in the target its records are, and then its count.
    calls: Vec<(usize, Records, u64)>,
}

impl Readback {
    /// Adds the copies to `script`. None if the batch has no indirect call.
    pub fn plan(
        live: &Live,
        owner: DeviceIndex,
        (outline, subjects): (&Outline, &[Subject]),
        script: &mut Script,
    ) -> Result<Option<Self>> {
        let (mut copies, mut groups, mut calls, mut bytes) = (Vec::new(), Vec::<Range<usize>>::new(), Vec::new(), 0);
        for boundary in outline.boundaries.iter().filter(|boundary| boundary.edge == Edge::End) {
            let (item, arena) = (outline.item(boundary.item), Arena::new());
            if let (ItemKind::Action { .. }, What::Call(call)) = (item.kind, subjects[boundary.item.index()].what)
                && sizes::is_indirect(call.spelling.command())
            {
                let mut translator = Translator::new(live, owner);
                let call = codec::decode(call.spelling.command(), call.payload, &arena, &mut translator)?;
                let place =
                    |address| live.relocation.to_live.reached(address).map(|it| (it.buffer, address - it.start));
                let records = Records::of(&call).or_else(|| Records::of_rays(&call, place));
                if let Some(records) = records.filter(|records| bytes + records.bytes() <= MOST_BYTES) {
                    calls.push((boundary.item.index(), records, bytes));
                    let count = records.count.map(|count| (count, 4));
                    for ((buffer, src_offset), size) in [(records.start, records.bytes())].into_iter().chain(count) {
                        copies.extend(
                            (size > 0).then_some((buffer, vk::BufferCopy { src_offset, dst_offset: bytes, size })),
                        );
                        bytes += size;
                    }
                }
            }
            // No copy may be in a pass, and nothing in one may change its arguments.
            let copied = groups.last().map_or(0, |group| group.end);
            if item.pass.is_none()
                && item.kind != ItemKind::Unlisted
                && boundary.views.is_none()
                && copies.len() > copied
            {
                script.add(boundary.at, Op::ReadBack(groups.len() as u32));
                groups.push(copied..copies.len());
            }
        }
        if copies.is_empty() {
            return Ok(None);
        }
        script.ops.sort_by_key(|&(at, _)| at);
        Ok(Some(Self {
            target: OwnBuffer::new(&live.device, bytes, Usage::TRANSFER_DST, Intent::READBACK)?,
            copies,
            groups,
            calls,
        }))
    }

    /// `buffer` is recording, outside a render pass.
    pub fn record(&self, device: &Device, buffer: vk::CommandBuffer, group: u32) {
        full_barrier(device, buffer);
        for &(source, region) in &self.copies[self.groups[group as usize].clone()] {
            // SAFETY: a valid indirect call has all its records in its buffer, and the target has room for them.
            unsafe { device.raw.cmd_copy_buffer(buffer, source, self.target.handle, &[region]) }
        }
        host_barrier(device, buffer);
        full_barrier(device, buffer);
    }

    /// By item. The batch must have finished.
    pub fn finish<T>(self, device: &Device, read: impl Fn(Records, &[u8]) -> T) -> Result<FxHashMap<usize, T>> {
        let bytes = self.target.into_bytes(device)?;
        Ok(self.calls.into_iter().map(|(item, records, at)| (item, read(records, &bytes[at as usize..]))).collect())
    }
}
