//! The replayer's own barriers. In each, `buffer` is recording, outside a render pass.

use super::open::Device;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};

fn barrier(device: &Device, buffer: vk::CommandBuffer, stage: Stage, access: Access) {
    let barrier = vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE).dst_access_mask(access);
    let flags = vk::DependencyFlags::empty();
    // SAFETY: these barriers are valid on any queue.
    unsafe { device.raw.cmd_pipeline_barrier(buffer, Stage::ALL_COMMANDS, stage, flags, &[barrier], &[], &[]) }
}

/// Orders all that comes before against all that comes after.
pub fn full_barrier(device: &Device, buffer: vk::CommandBuffer) {
    barrier(device, buffer, Stage::ALL_COMMANDS, Access::MEMORY_READ | Access::MEMORY_WRITE);
}

/// Lets the host read what has been written, once it has waited for the batch.
pub fn host_barrier(device: &Device, buffer: vk::CommandBuffer) {
    barrier(device, buffer, Stage::HOST, Access::HOST_READ);
}
