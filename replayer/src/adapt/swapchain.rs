//! Swapchains without a window: ordinary images, acquired in the recorded order.

use super::{handles::Handles, memory::Memory, rewrite};
use crate::{device::Device, error::Result, plan::Plan, queue::Ticket, survey::ZERO_INITIALIZED};
use ash::vk::{self, Handle};
use std::collections::{BTreeMap, VecDeque};
use vklap_format::{
    schema::{HandleKind, StructId},
    view::View,
};

/// Far more presents than can be unfinished at once.
const REMEMBERED_PRESENTS: usize = 256;

#[derive(Clone)]
pub struct SwapchainImage {
    pub live: vk::Image,
    /// The program's handles for it: the swapchain's own, and those of images that it has bound to it.
    pub recorded: Vec<u64>,
    pub last_present: Option<Ticket>,
}

#[derive(Clone)]
pub struct Swapchain {
    /// By index, those that the program has had a handle for.
    pub images: BTreeMap<u32, SwapchainImage>,
    /// Without its pointers.
    image: vk::ImageCreateInfo<'static>,
    /// What the program asked for.
    usage: vk::ImageUsageFlags,
    families: Vec<u32>,
    view_formats: Vec<vk::Format>,
    /// The last presents that had an id, which rises from one to the next.
    presents: VecDeque<(u64, Ticket)>,
}

/// The layouts of presentation exist only with the swapchain extension, and the replay zeroes images itself.
#[inline]
pub fn plain_layout(layout: vk::ImageLayout) -> vk::ImageLayout {
    match layout {
        vk::ImageLayout::PRESENT_SRC_KHR | vk::ImageLayout::SHARED_PRESENT_KHR | ZERO_INITIALIZED => {
            vk::ImageLayout::GENERAL
        }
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
        Self {
            images: BTreeMap::new(),
            image,
            usage: info.image_usage,
            families,
            view_formats,
            presents: VecDeque::new(),
        }
    }

    fn make_image(&self, device: &Device, memory: &mut Memory, handles: &Handles) -> Result<vk::Image> {
        let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&self.view_formats);
        let mut info = self.image.queue_family_indices(&self.families);
        info.usage = rewrite::image_usage(&device.plan, &info);
        if !self.view_formats.is_empty() && device.plan.takes(StructId::ImageFormatListCreateInfo) {
            info = info.push_next(&mut list);
        }
        // SAFETY: the description is whole.
        let live = unsafe { device.raw.create_image(&info, None) }?;
        memory.add_image(live, &info);
        memory.bind_images(device, &[(live, None, (vk::DeviceMemory::null(), 0))], &handles.physical)?;
        Ok(live)
    }

    /// Has `recorded` stand for the image with this index, which is made if it is not there yet.
    pub fn name_image(
        &mut self,
        device: &Device,
        memory: &mut Memory,
        handles: &mut Handles,
        (index, recorded): (u32, u64),
    ) -> Result {
        if !self.images.contains_key(&index) {
            let live = self.make_image(device, memory, handles)?;
            self.images.insert(index, SwapchainImage { live, recorded: Vec::new(), last_present: None });
        }
        let image = self.images.get_mut(&index).expect("it is there now");
        if !image.recorded.contains(&recorded) {
            image.recorded.push(recorded);
        }
        if handles.live(HandleKind::Image, recorded) != image.live.as_raw() {
            handles.insert(HandleKind::Image, recorded, image.live.as_raw());
        }
        Ok(())
    }

    pub fn has(&self, live: vk::Image) -> bool {
        self.images.values().any(|image| image.live == live)
    }

    /// What a view of `live` must be limited to, if that is one of its images and they have more usage than the program
    /// gave them. A framebuffer without images states a view's usage (VUID-VkRenderPassBeginInfo-framebuffer-04627).
    pub fn view_usage(&self, plan: &Plan, live: vk::Image) -> Option<vk::ImageUsageFlags> {
        let added = self.image.usage & !self.usage;
        (!added.is_empty() && !plan.changes.copies_images() && self.has(live))
            .then(|| rewrite::image_usage(plan, &self.image) & !added)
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
