//! For `--digests`: reads each image back just before it is presented.

use crate::{
    call::Call,
    device::{Device, Driver},
    lock,
    texels::{self, ImageShape},
};
use ash::{
    khr,
    prelude::VkResult,
    vk::{self, Handle},
};
use rustc_hash::FxHashMap;
use std::{ptr, sync::Mutex};
use vklap_format::{
    codec::pointers::slice,
    layer::SetDeviceLoaderData,
    schema::{Returned, args::*},
    trace::{Expected, Note, Place, Record},
};

const FIRST_LAYER: vk::ImageSubresourceLayers = vk::ImageSubresourceLayers {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    mip_level: 0,
    base_array_layer: 0,
    layer_count: 1,
};

struct Swapchain {
    images: Vec<vk::Image>,
    extent: vk::Extent3D,
    bytes: u64,
}

/// One presented image, and its place in the buffer that it is read into.
struct Shot {
    place: Place,
    image: vk::Image,
    extent: vk::Extent3D,
    offset: u64,
    bytes: u64,
}

pub struct Presenter {
    set_loader_data: Option<SetDeviceLoaderData>,
    families: Mutex<FxHashMap<vk::Queue, u32>>,
    /// Those whose images can be read.
    swapchains: Mutex<FxHashMap<vk::SwapchainKHR, Swapchain>>,
}

impl Presenter {
    pub fn new(set_loader_data: Option<SetDeviceLoaderData>) -> Self {
        Self { set_loader_data, families: Mutex::default(), swapchains: Mutex::default() }
    }

    /// True if the call is a present whose semaphores have now been waited for.
    pub fn before(&self, device: &Device, call: &Call) -> bool {
        if let Some(call) = call.get::<DestroySwapchainKHR>() {
            lock(&self.swapchains).remove(&call.swapchain);
        }
        let Some(call) = call.get::<QueuePresentKHR>().filter(|_| device.session.wants_digests()) else { return false };
        let mut readback = Readback::empty(&device.driver);
        // SAFETY: the call is valid, so this thread has the queue and the images are ready to be shown.
        if let Err(error) = unsafe { self.read(device, call, &mut readback) } {
            device.session.warn(&format!("a presented image could not be read for --digests: {error}"));
        }
        readback.was_submitted
    }

    pub fn substitute(&self, device: &Device, call: &Call, has_waited: bool) -> Option<Returned> {
        // SAFETY: the call is valid, and each substituted struct lives through it.
        unsafe {
            if let Some(&args) = call.get::<QueuePresentKHR>().filter(|_| has_waited) {
                let mut info = vk::PresentInfoKHR { wait_semaphore_count: 0, ..*args.p_present_info };
                return Some(call.go_down_with(QueuePresentKHR { p_present_info: &mut info, ..args }));
            }
            let args = *call.get::<CreateSwapchainKHR>().filter(|_| device.session.wants_digests())?;
            let mut info = *args.p_create_info;
            if !can_be_read(&device.driver, &info) {
                device.session.warn("the images of a swapchain cannot be read, so --digests leaves them out");
                return None;
            }
            info.image_usage |= vk::ImageUsageFlags::TRANSFER_SRC;
            let returned = call.go_down_with(CreateSwapchainKHR { p_create_info: &mut info, ..args });
            if returned.result() == vk::Result::SUCCESS {
                let (handle, extent) = (*args.p_swapchain, info.image_extent.into());
                let shape = ImageShape { format: info.image_format, layers: 1 };
                let bytes = texels::copy_bytes(&shape, &FIRST_LAYER, extent, [0; 2]);
                lock(&self.swapchains)
                    .insert(handle, Swapchain { images: images(&device.driver, handle), extent, bytes });
            }
            Some(returned)
        }
    }

    pub fn after(&self, call: &Call) {
        // SAFETY: the call is valid, and has written its queue.
        unsafe {
            if let Some(call) = call.get::<GetDeviceQueue>() {
                lock(&self.families).insert(*call.p_queue, call.queue_family_index);
            } else if let Some(call) = call.get::<GetDeviceQueue2>() {
                lock(&self.families).insert(*call.p_queue, (*call.p_queue_info).queue_family_index);
            }
        }
    }

    unsafe fn shots(&self, info: &vk::PresentInfoKHR) -> Vec<Shot> {
        let (swapchains, mut end) = (lock(&self.swapchains), 0u64);
        // SAFETY: the caller vouches for `info`.
        let shown = unsafe {
            slice(info.p_swapchains, info.swapchain_count).iter().zip(slice(info.p_image_indices, info.swapchain_count))
        };
        let shot = |(handle, &index): (&vk::SwapchainKHR, &u32)| {
            let Swapchain { images, extent, bytes } = swapchains.get(handle)?;
            // A multiple of every texel size.
            let offset = end.next_multiple_of(48);
            end = offset + bytes;
            let place = Place::Presented { swapchain: handle.as_raw(), index };
            Some(Shot { place, image: *images.get(index as usize)?, extent: *extent, offset, bytes: *bytes })
        };
        shown.filter_map(shot).collect()
    }

    unsafe fn read(&self, device: &Device, call: &QueuePresentKHR, readback: &mut Readback) -> VkResult<()> {
        let (calls, unsupported) = (&device.driver.calls, vk::Result::ERROR_FEATURE_NOT_PRESENT);
        // SAFETY: the caller vouches for the call. The objects made here are this thread's, and outlive the work.
        unsafe {
            let info = &*call.p_present_info;
            let shots = self.shots(info);
            let Some(last) = shots.last() else { return Ok(()) };
            let family = *lock(&self.families).get(&call.queue).ok_or(unsupported)?;
            let mapped = readback.create(last.offset + last.bytes, family)?;
            let allocation =
                vk::CommandBufferAllocateInfo::default().command_pool(readback.pool).command_buffer_count(1);
            let commands = calls.allocate_command_buffers(&allocation)?;
            self.set_loader_data.ok_or(unsupported)?(calls.handle(), commands[0].as_raw() as _).result()?;
            calls.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default())?;
            shots.iter().for_each(|shot| copy(calls, commands[0], shot, readback.buffer));
            calls.end_command_buffer(commands[0])?;

            let waits = slice(info.p_wait_semaphores, info.wait_semaphore_count);
            let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()];
            let submit = vk::SubmitInfo::default()
                .wait_semaphores(waits)
                .wait_dst_stage_mask(&stages)
                .command_buffers(&commands);
            calls.queue_submit(call.queue, &[submit], readback.fence)?;
            readback.was_submitted = true;
            calls.wait_for_fences(&[readback.fence], true, u64::MAX)?;
            for Shot { place, offset, bytes, .. } in shots {
                let bytes = std::slice::from_raw_parts(mapped.add(offset as usize), bytes as usize);
                device.session.write(&Record::Note(Note::Expected(Expected {
                    device: calls.handle().as_raw(),
                    place,
                    bytes,
                })));
            }
            Ok(())
        }
    }
}

unsafe fn can_be_read(driver: &Driver, info: &vk::SwapchainCreateInfoKHR) -> bool {
    use vk::PresentModeKHR as Mode;
    let mut surface = vk::SurfaceCapabilitiesKHR::default();
    let (physical_device, p_surface_capabilities) = (driver.physical, &raw mut surface);
    // SAFETY: the caller vouches for the surface.
    unsafe {
        driver.instance.functions.call(GetPhysicalDeviceSurfaceCapabilitiesKHR {
            physical_device,
            surface: info.surface,
            p_surface_capabilities,
        })
    };
    surface.supported_usage_flags.contains(vk::ImageUsageFlags::TRANSFER_SRC)
        && !info.flags.contains(vk::SwapchainCreateFlagsKHR::PROTECTED)
        && ![Mode::SHARED_DEMAND_REFRESH, Mode::SHARED_CONTINUOUS_REFRESH].contains(&info.present_mode)
}

unsafe fn images(driver: &Driver, swapchain: vk::SwapchainKHR) -> Vec<vk::Image> {
    let get = khr::swapchain::DeviceFn::load(|name| driver.address_of(name)).get_swapchain_images_khr;
    let mut count = 0;
    // SAFETY: the caller vouches for the swapchain, and the second call has the room that the first asks for.
    unsafe {
        let _ = get(driver.calls.handle(), swapchain, &mut count, ptr::null_mut());
        let mut images = vec![vk::Image::null(); count as usize];
        get(driver.calls.handle(), swapchain, &mut count, images.as_mut_ptr())
            .result_with_success(images)
            .unwrap_or_default()
    }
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
struct Readback<'a> {
    driver: &'a Driver,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pool: vk::CommandPool,
    fence: vk::Fence,
    was_submitted: bool,
}

impl<'a> Readback<'a> {
    fn empty(driver: &'a Driver) -> Self {
        let (buffer, memory, pool, fence) = Default::default();
        Self { driver, buffer, memory, pool, fence, was_submitted: false }
    }

    /// Returns where the buffer is mapped.
    fn create(&mut self, size: u64, family: u32) -> VkResult<*const u8> {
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
