//! The replayer's own barriers. In each, `buffer` is recording, outside a render pass.

use super::open::Device;
use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};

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

/// A barrier from an old layout to a new one, for all stages.
pub fn layout_change(
    image: vk::Image,
    part: vk::ImageSubresourceRange,
    [old, new]: [Layout; 2],
) -> vk::ImageMemoryBarrier<'static> {
    let access = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
    (vk::ImageMemoryBarrier::default().image(image).subresource_range(part).old_layout(old).new_layout(new))
        .src_access_mask(access)
        .dst_access_mask(access)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
}

/// `buffer` is recording, and the parts are the image's.
pub fn transition(
    device: &Device,
    buffer: vk::CommandBuffer,
    image: vk::Image,
    parts: impl Iterator<Item = (vk::ImageSubresourceRange, [Layout; 2])>,
) {
    let all = vk::PipelineStageFlags::ALL_COMMANDS;
    let barriers: Vec<_> = parts.map(|(part, layouts)| layout_change(image, part, layouts)).collect();
    // SAFETY: as above.
    unsafe { device.raw.cmd_pipeline_barrier(buffer, all, all, vk::DependencyFlags::empty(), &[], &[], &barriers) }
}
