//! A swapchain whose images are read back has `TRANSFER_SRC` added to its usage. An image that is bound to it must have
//! that too, while a view must have the usage that an imageless framebuffer states for it.

use crate::{driver::Call, panics::lock};
use ash::vk;
use rustc_hash::FxHashMap;
use std::sync::Mutex;
use vklap_format::{
    codec::pointers::find,
    schema::{Returned, args::*},
};

#[derive(Default)]
struct Objects {
    /// Each with its own images.
    swapchains: FxHashMap<vk::SwapchainKHR, Vec<vk::Image>>,
    /// Each with the usage that the program asked for.
    images: FxHashMap<vk::Image, vk::ImageUsageFlags>,
}

pub struct Widened {
    has_view_usage: bool,
    objects: Mutex<Objects>,
}

impl Widened {
    pub fn new(has_view_usage: bool) -> Self {
        Self { has_view_usage, objects: Mutex::default() }
    }

    pub fn add(&self, swapchain: vk::SwapchainKHR, images: &[vk::Image], asked: vk::ImageUsageFlags) {
        let mut objects = lock(&self.objects);
        objects.images.extend(images.iter().map(|&image| (image, asked)));
        objects.swapchains.insert(swapchain, images.into());
    }

    pub fn before(&self, call: &Call) {
        if let Some(call) = call.get::<DestroyImage>() {
            lock(&self.objects).images.remove(&call.image);
        } else if let Some(call) = call.get::<DestroySwapchainKHR>() {
            let Objects { swapchains, images } = &mut *lock(&self.objects);
            swapchains.remove(&call.swapchain).iter().flatten().for_each(|image| _ = images.remove(image));
        }
    }

    /// Runs the call, if it makes an image or a view of such a swapchain.
    pub fn substitute(&self, call: &Call) -> Option<Returned> {
        // SAFETY: the call is valid, and each substituted struct lives through it.
        unsafe {
            if let Some(&args) = call.get::<CreateImage>() {
                let asked = *args.p_create_info;
                let swapchain = find::<vk::ImageSwapchainCreateInfoKHR>(asked.p_next)?.swapchain;
                lock(&self.objects).swapchains.get(&swapchain)?;
                let mut info = asked.usage(asked.usage | vk::ImageUsageFlags::TRANSFER_SRC);
                let returned = call.go_down_with(CreateImage { p_create_info: &mut info, ..args });
                if returned.result() == vk::Result::SUCCESS {
                    lock(&self.objects).images.insert(*args.p_image, asked.usage);
                }
                return Some(returned);
            }
            let args = *call.get::<CreateImageView>().filter(|_| self.has_view_usage)?;
            let mut info = *args.p_create_info;
            let usage = *lock(&self.objects).images.get(&info.image)?;
            if find::<vk::ImageViewUsageCreateInfo>(info.p_next).is_some() {
                return None;
            }
            let own = vk::ImageViewUsageCreateInfo { p_next: info.p_next, usage, ..Default::default() };
            info.p_next = (&raw const own).cast();
            Some(call.go_down_with(CreateImageView { p_create_info: &mut info, ..args }))
        }
    }
}
