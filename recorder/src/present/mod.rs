//! For `--digests`: puts each image into the trace just before it is presented. `readback` copies it to the host,
//! and `usage` keeps the program from noticing that it can be copied.

mod readback;
mod usage;

use crate::{
    driver::{
        Call, Driver,
        texels::{self, ImageShape},
    },
    output::Session,
    panics::lock,
};
use ash::{
    khr,
    prelude::VkResult,
    vk::{self, Handle},
};
use readback::{FIRST_LAYER, Readback, Shot};
use rustc_hash::FxHashMap;
use std::{
    ptr,
    sync::{Arc, Mutex},
};
use usage::Widened;
use vklap_format::{
    codec::pointers::slice,
    layer::SetDeviceLoaderData,
    schema::{Returned, args::*},
    trace::{Expected, Note, Place, Record},
};

struct Swapchain {
    images: Vec<vk::Image>,
    extent: vk::Extent3D,
    bytes: u64,
}

pub struct Presenter {
    session: &'static Session,
    driver: Arc<Driver>,
    set_loader_data: Option<SetDeviceLoaderData>,
    families: Mutex<FxHashMap<vk::Queue, u32>>,
    /// Those whose images can be read.
    swapchains: Mutex<FxHashMap<vk::SwapchainKHR, Swapchain>>,
    widened: Widened,
}

impl Presenter {
    /// `has_view_usage` says that the device takes `VkImageViewUsageCreateInfo`.
    pub fn new(
        session: &'static Session,
        driver: Arc<Driver>,
        set_loader_data: Option<SetDeviceLoaderData>,
        has_view_usage: bool,
    ) -> Self {
        let widened = Widened::new(has_view_usage);
        Self { session, driver, set_loader_data, families: Mutex::default(), swapchains: Mutex::default(), widened }
    }

    /// True if the call is a present whose semaphores have now been waited for.
    pub fn before(&self, call: &Call) -> bool {
        if self.session.settings.digests {
            self.widened.before(call);
        }
        if let Some(call) = call.get::<DestroySwapchainKHR>() {
            lock(&self.swapchains).remove(&call.swapchain);
        }
        let Some(call) = call.get::<QueuePresentKHR>().filter(|_| self.session.wants_digests()) else { return false };
        let mut readback = Readback::empty(&self.driver);
        // SAFETY: the call is valid, so this thread has the queue and the images are ready to be shown.
        if let Err(error) = unsafe { self.read(call, &mut readback) } {
            self.session.warn(&format!("a presented image could not be read for --digests: {error}"));
        }
        readback.was_submitted
    }

    pub fn substitute(&self, call: &Call) -> Option<Returned> {
        if self.session.settings.digests
            && let Some(returned) = self.widened.substitute(call)
        {
            return Some(returned);
        }
        // SAFETY: the call is valid, and each substituted struct lives through it.
        unsafe {
            let args = *call.get::<CreateSwapchainKHR>().filter(|_| self.session.wants_digests())?;
            let mut info = *args.p_create_info;
            if !can_be_read(&self.driver, &info) {
                self.session.warn("the images of a swapchain cannot be read, so --digests leaves them out");
                return None;
            }
            info.image_usage |= vk::ImageUsageFlags::TRANSFER_SRC;
            let returned = call.go_down_with(CreateSwapchainKHR { p_create_info: &mut info, ..args });
            if returned.result() == vk::Result::SUCCESS {
                let (handle, extent) = (*args.p_swapchain, info.image_extent.into());
                let shape = ImageShape { format: info.image_format, layers: 1 };
                let bytes = texels::copy_bytes(&shape, &FIRST_LAYER, extent, [0; 2]);
                let images = images(&self.driver, handle);
                self.widened.add(handle, &images, (*args.p_create_info).image_usage);
                lock(&self.swapchains).insert(handle, Swapchain { images, extent, bytes });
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

    unsafe fn read(&self, call: &QueuePresentKHR, readback: &mut Readback) -> VkResult<()> {
        let unsupported = vk::Result::ERROR_FEATURE_NOT_PRESENT;
        // SAFETY: the caller vouches for the call.
        unsafe {
            let info = &*call.p_present_info;
            let shots = self.shots(info);
            let Some(last) = shots.last() else { return Ok(()) };
            let family = *lock(&self.families).get(&call.queue).ok_or(unsupported)?;
            let mapped = readback.create(last.offset + last.bytes, family)?;
            let waits = slice(info.p_wait_semaphores, info.wait_semaphore_count);
            readback.run(call.queue, waits, &shots, self.set_loader_data.ok_or(unsupported)?)?;
            let device = self.driver.calls.handle().as_raw();
            for Shot { place, offset, bytes, .. } in shots {
                let bytes = std::slice::from_raw_parts(mapped.add(offset as usize), bytes as usize);
                self.session.write(&Record::Note(Note::Expected(Expected { device, place, bytes })));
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
