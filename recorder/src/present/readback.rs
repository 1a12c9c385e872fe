//! Copies images that are about to be presented into host memory.

use crate::driver::Driver;
use ash::{
    prelude::VkResult,
    vk::{self, Handle},
};
use vklap_format::{layer::SetDeviceLoaderData, trace::Place};

pub const FIRST_LAYER: vk::ImageSubresourceLayers = vk::ImageSubresourceLayers {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    mip_level: 0,
    base_array_layer: 0,
    layer_count: 1,
};

/// One presented image, and its place in the buffer that it is read into.
pub struct Shot {
    pub place: Place,
    pub image: vk::Image,
    pub extent: vk::Extent3D,
    pub offset: u64,
    pub bytes: u64,
}

/// Leaves the image as it found it, ready to be presented.
unsafe fn copy(calls: &ash::Device, commands: vk::CommandBuffer, shot: &Shot, buffer: vk::Buffer) {
    use vk::{AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
    let memory = vk::MemoryBarrier::default()
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_access_mask(Access::MEMORY_READ | Access::HOST_READ);
    let range = vk::ImageSubresourceRange::default().aspect_mask(FIRST_LAYER.aspect_mask).level_count(1).layer_count(1);
    let image = vk::ImageMemoryBarrier::default().image(shot.image).subresource_range(range);
    let image = image.src_access_mask(Access::MEMORY_WRITE).dst_access_mask(Access::MEMORY_READ);
    let image = image.src_queue_family_index(vk::QUEUE_FAMILY_IGNORED).dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED);
    let region = vk::BufferImageCopy::default()
        .buffer_offset(shot.offset)
        .image_subresource(FIRST_LAYER)
        .image_extent(shot.extent);
    // SAFETY: the caller vouches for the handles.
    unsafe {
        let change = |old, new| {
            let (all, images) = (Stage::ALL_COMMANDS, [image.old_layout(old).new_layout(new)]);
            calls.cmd_pipeline_barrier(
                commands,
                all,
                all | Stage::HOST,
                vk::DependencyFlags::empty(),
                &[memory],
                &[],
                &images,
            );
        };
        change(Layout::PRESENT_SRC_KHR, Layout::TRANSFER_SRC_OPTIMAL);
        calls.cmd_copy_image_to_buffer(commands, shot.image, Layout::TRANSFER_SRC_OPTIMAL, buffer, &[region]);
        change(Layout::TRANSFER_SRC_OPTIMAL, Layout::PRESENT_SRC_KHR);
    }
}

/// The recorder's own objects for one present. Those that were not made are null.
pub struct Readback<'a> {
    driver: &'a Driver,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pool: vk::CommandPool,
    fence: vk::Fence,
    pub was_submitted: bool,
}

impl<'a> Readback<'a> {
    pub fn empty(driver: &'a Driver) -> Self {
        let (buffer, memory, pool, fence) = Default::default();
        Self { driver, buffer, memory, pool, fence, was_submitted: false }
    }

    /// Returns where the buffer is mapped.
    pub fn create(&mut self, size: u64, family: u32) -> VkResult<*const u8> {
        use vk::MemoryPropertyFlags as F;
        let (driver, calls) = (self.driver, &self.driver.calls);
        // SAFETY: the calls only create objects, which `drop` destroys.
        unsafe {
            self.buffer = calls.create_buffer(
                &vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::TRANSFER_DST),
                None,
            )?;
            let needs = calls.get_buffer_memory_requirements(self.buffer);
            let fits = |&index: &u32| {
                needs.memory_type_bits >> index & 1 == 1
                    && driver.memory_flags(index).contains(F::HOST_VISIBLE | F::HOST_COHERENT)
            };
            let best = (0..driver.memory.memory_type_count)
                .filter(fits)
                .min_by_key(|&index| !driver.memory_flags(index).contains(F::HOST_CACHED));
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            self.memory = calls
                .allocate_memory(&info.memory_type_index(best.ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?), None)?;
            calls.bind_buffer_memory(self.buffer, self.memory, 0)?;
            self.pool =
                calls.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(family), None)?;
            self.fence = calls.create_fence(&vk::FenceCreateInfo::default(), None)?;
            Ok(calls.map_memory(self.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast())
        }
    }

    /// Copies the images once `waits` are signalled, and waits for that.
    ///
    /// # Safety
    /// This thread has `queue`, the images are ready to be presented on it, and `create` has made room for them.
    pub unsafe fn run(
        &mut self,
        queue: vk::Queue,
        waits: &[vk::Semaphore],
        shots: &[Shot],
        set_loader_data: SetDeviceLoaderData,
    ) -> VkResult<()> {
        let calls = &self.driver.calls;
        // SAFETY: as for this function. The objects used here are this thread's, and outlive the work.
        unsafe {
            let allocation = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
            let commands = calls.allocate_command_buffers(&allocation)?;
            set_loader_data(calls.handle(), commands[0].as_raw() as _).result()?;
            calls.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default())?;
            shots.iter().for_each(|shot| copy(calls, commands[0], shot, self.buffer));
            calls.end_command_buffer(commands[0])?;

            let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()];
            let submit = vk::SubmitInfo::default()
                .wait_semaphores(waits)
                .wait_dst_stage_mask(&stages)
                .command_buffers(&commands);
            calls.queue_submit(queue, &[submit], self.fence)?;
            self.was_submitted = true;
            calls.wait_for_fences(&[self.fence], true, u64::MAX)
        }
    }
}

impl Drop for Readback<'_> {
    fn drop(&mut self) {
        let calls = &self.driver.calls;
        // SAFETY: the work has finished, or the device is lost; null handles may be destroyed.
        unsafe {
            calls.destroy_fence(self.fence, None);
            calls.destroy_command_pool(self.pool, None);
            calls.destroy_buffer(self.buffer, None);
            calls.free_memory(self.memory, None);
        }
    }
}
