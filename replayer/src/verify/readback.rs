//! Copies a presented image to the host.

use super::picture::Picture;
use crate::{
    adapt::{heaps::Intent, memory::Memory, queues::Queue},
    commands::{full_barrier, run_once},
    device::Device,
    error::{Result, unknown},
};
use ash::vk;
use gpu_allocator::vulkan::AllocationScheme;
use vklap_format::schema::FormatInfo;

/// The first layer of `image`, which is in the general layout and which `queue` has finished with.
pub fn read(device: &Device, memory: &mut Memory, queue: &Queue, image: vk::Image) -> Result<Picture> {
    let known = memory.images.get(&image).ok_or_else(|| unknown("an image"))?;
    let (format, extent) = (FormatInfo::of(known.format).ok_or_else(|| unknown("a format"))?, known.extent);
    let (raw, size) = (&device.raw, u64::from(extent.width) * u64::from(extent.height) * u64::from(format.block_bytes));
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
    let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent);
    let to_host = vk::MemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
        .dst_access_mask(vk::AccessFlags::HOST_READ);
    // SAFETY: the buffer has room for the layer, and goes only after the wait.
    unsafe {
        let target = raw.create_buffer(
            &vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::TRANSFER_DST),
            None,
        )?;
        let mut block = memory.heaps.allocate(
            raw.get_buffer_memory_requirements(target),
            Intent::READBACK,
            true,
            AllocationScheme::GpuAllocatorManaged,
        )?;
        raw.bind_buffer_memory(target, block.memory(), block.offset())?;
        run_once(device, queue.family, queue.live, |buffer| {
            full_barrier(device, buffer);
            raw.cmd_copy_image_to_buffer(buffer, image, vk::ImageLayout::GENERAL, target, &[region]);
            raw.cmd_pipeline_barrier(
                buffer,
                vk::PipelineStageFlags::TRANSFER,
                vk::PipelineStageFlags::HOST,
                Default::default(),
                &[to_host],
                &[],
                &[],
            );
            full_barrier(device, buffer);
        })?;
        let bytes = block.bytes(0, size).map(|bytes| bytes.to_vec()).unwrap_or_default();
        raw.destroy_buffer(target, None);
        memory.heaps.free(block);
        Ok(Picture { format, width: extent.width, height: extent.height, bytes })
    }
}
