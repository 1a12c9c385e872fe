//! How fast a device copies its own memory.

use super::{
    rig::{Rig, with_rig},
    stopwatch::Stopwatch,
};
use crate::{
    device::Device,
    error::{Fault, Result},
};
use ash::vk::{self, BufferUsageFlags as Usage};
use gpu_allocator::vulkan::AllocationScheme;
use std::sync::Arc;

/// Of the source and of the target, which together are larger than a device's caches.
const BYTES: u64 = 128 << 20;
const COPIES: usize = 4;

fn fastest(rig: &mut Rig, device: &Device) -> Result<Option<f64>> {
    let info = vk::BufferCreateInfo::default().size(2 * BYTES).usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
    let (raw, stopwatch) = (&device.raw, Stopwatch::new(rig)?);
    // SAFETY: the description is whole, and the two halves of the buffer do not overlap.
    unsafe {
        let own = rig.keep(raw.create_buffer(&info, None)?);
        let memory = match rig.allocate(AllocationScheme::DedicatedBuffer(own), raw.get_buffer_memory_requirements(own))
        {
            Err(Fault::Unsupported(_)) => return Ok(None),
            other => other?,
        };
        raw.bind_buffer_memory(own, memory, 0)?;
        stopwatch.time(device, |buffer| raw.cmd_fill_buffer(buffer, own, 0, vk::WHOLE_SIZE, 0x1234_5678))?;
        let region = [vk::BufferCopy { src_offset: 0, dst_offset: BYTES, size: BYTES }];
        let copy = |_| stopwatch.time(device, |buffer| raw.cmd_copy_buffer(buffer, own, own, &region));
        let times = (0..COPIES).map(copy).collect::<Result<Vec<_>>>()?;
        Ok(times.into_iter().flatten().min().map(|time| 2e9 * BYTES as f64 / time.0 as f64))
    }
}

/// The bytes that it reads and writes in a second, or none if it has no room. It is idle, and has timestamps.
pub fn copy_rate(device: &Arc<Device>) -> Result<Option<f64>> {
    with_rig(device, |rig| fastest(rig, device))
}
