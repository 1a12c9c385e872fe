//! Swapchains without a window: ordinary images, acquired in the recorded order.

use super::{handles::Handles, memory::Memory, rewrite};
use crate::{device::Device, error::Result, queue::Ticket};
use ash::vk::{self, Handle};
use std::collections::VecDeque;
use vklap_format::{
    results::QueueId,
    schema::{HandleKind, StructId},
    view::View,
};

/// Far more presents than can be unfinished at once.
const REMEMBERED_PRESENTS: usize = 256;

#[derive(Clone)]
pub struct SwapchainImage {
    pub live: vk::Image,
    pub recorded: u64,
    /// The queue that last presented it.
    pub presenter: Option<QueueId>,
}

#[derive(Clone)]
pub struct Swapchain {
    pub images: Vec<SwapchainImage>,
    /// Without its pointers.
    image: vk::ImageCreateInfo<'static>,
    families: Vec<u32>,
    view_formats: Vec<vk::Format>,
    /// The last presents that had an id, which rises from one to the next.
    presents: VecDeque<(u64, Ticket)>,
}

/// The layouts of presentation exist only with the swapchain extension.
#[inline]
pub fn plain_layout(layout: vk::ImageLayout) -> vk::ImageLayout {
    match layout {
        vk::ImageLayout::PRESENT_SRC_KHR | vk::ImageLayout::SHARED_PRESENT_KHR => vk::ImageLayout::GENERAL,
        other => other,
    }
}

impl Swapchain {
    pub fn new(info: View<vk::SwapchainCreateInfoKHR>) -> Self {
        let mutable = info.flags.contains(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT);
        let image = vk::ImageCreateInfo::default()
            .flags(if mutable {
                vk::ImageCreateFlags::MUTABLE_FORMAT | vk::ImageCreateFlags::EXTENDED_USAGE
            } else {
                vk::ImageCreateFlags::empty()
            })
            .image_type(vk::ImageType::TYPE_2D)
            .format(info.image_format)
            .extent(info.image_extent.into())
            .mip_levels(1)
            .array_layers(info.image_array_layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(info.image_usage | vk::ImageUsageFlags::TRANSFER_SRC)
            .sharing_mode(info.image_sharing_mode);
        let view_formats = info.next::<vk::ImageFormatListCreateInfo>().map(|list| list.view_formats());
        let (families, view_formats) = (info.queue_family_indices().into(), view_formats.unwrap_or_default().into());
        Self { images: Vec::new(), image, families, view_formats, presents: VecDeque::new() }
    }

    /// Makes those of the `recorded` images that it does not have yet.
    pub fn add_images(
        &mut self,
        device: &Device,
        memory: &mut Memory,
        handles: &mut Handles,
        recorded: &[vk::Image],
    ) -> Result {
        for recorded in recorded.iter().skip(self.images.len()).map(|image| image.as_raw()) {
            let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&self.view_formats);
            let mut info = self.image.queue_family_indices(&self.families);
            info.usage = rewrite::image_usage(&device.plan, &info);
            if !self.view_formats.is_empty() && device.plan.keeps(StructId::ImageFormatListCreateInfo) {
                info = info.push_next(&mut list);
            }
            // SAFETY: the description is whole.
            let live = unsafe { device.raw.create_image(&info, None) }?;
            handles.insert(HandleKind::Image, recorded, live.as_raw());
            memory.add_image(live, &info);
            memory.bind_images(device, &[(live, None, (vk::DeviceMemory::null(), 0))], &handles.physical)?;
            self.images.push(SwapchainImage { live, recorded, presenter: None });
        }
        Ok(())
    }

    /// An id of 0 is none.
    pub fn note_present(&mut self, id: u64, ticket: Ticket) {
        if id != 0 {
            self.presents.drain(..(self.presents.len() + 1).saturating_sub(REMEMBERED_PRESENTS));
            self.presents.push_back((id, ticket));
        }
    }

    /// The first present whose id is at least this.
    pub fn present(&self, id: u64) -> Option<Ticket> {
        self.presents.iter().find(|present| present.0 >= id).map(|present| present.1)
    }
}
