//! Swapchains without a window: ordinary images, acquired in the recorded order.

use super::{queues::Batch, semaphores::Operation};
use crate::{
    engine::{Call, Engine},
    error::{Result, unknown},
};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::pointers,
    results::QueueId,
    schema::{Command, HandleKind, args},
};

pub struct Swapchain {
    /// Without its pointers.
    image: vk::ImageCreateInfo<'static>,
    families: Vec<u32>,
    view_formats: Vec<vk::Format>,
    /// Each image, its recorded handle, and the queue that last presented it.
    images: Vec<(vk::Image, u64, Option<QueueId>)>,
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
    fn new(info: &vk::SwapchainCreateInfoKHR) -> Self {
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
        // SAFETY: the arrays and the chain are decoded.
        let (families, view_formats) = unsafe {
            let list = pointers::find::<vk::ImageFormatListCreateInfo>(info.p_next);
            let formats = list.map(|list| pointers::slice(list.p_view_formats, list.view_format_count));
            (pointers::slice(info.p_queue_family_indices, info.queue_family_index_count), formats.unwrap_or_default())
        };
        Self { image, families: families.into(), view_formats: view_formats.into(), images: Vec::new() }
    }
}

impl Engine {
    /// False if the call is none of this module's.
    pub(crate) fn swapchain_call(&mut self, call: &mut Call) -> Result<bool> {
        let decoded = &mut call.decoded;
        // SAFETY: all pointers are decoded.
        unsafe {
            match decoded.command() {
                Command::CreateSwapchainKHR => {
                    let args = *decoded.args::<args::CreateSwapchainKHR>();
                    self.create_swapchains(
                        call.owner,
                        pointers::slice(args.p_create_info, 1),
                        pointers::slice(args.p_swapchain, 1),
                    );
                }
                Command::CreateSharedSwapchainsKHR => {
                    let args = *decoded.args::<args::CreateSharedSwapchainsKHR>();
                    let count = args.swapchain_count;
                    self.create_swapchains(
                        call.owner,
                        pointers::slice(args.p_create_infos, count),
                        pointers::slice(args.p_swapchains, count),
                    );
                }
                Command::GetSwapchainImagesKHR => {
                    let args = *decoded.args::<args::GetSwapchainImagesKHR>();
                    let count = args.p_swapchain_image_count.as_ref().copied().unwrap_or(0);
                    self.create_images(call.owner, args.swapchain, pointers::slice(args.p_swapchain_images, count))?;
                }
                // A time-out acquires nothing.
                Command::AcquireNextImageKHR | Command::AcquireNextImage2KHR
                    if !matches!(call.returned.result(), vk::Result::SUCCESS | vk::Result::SUBOPTIMAL_KHR) => {}
                Command::AcquireNextImageKHR => {
                    let args = *decoded.args::<args::AcquireNextImageKHR>();
                    self.acquire(args.swapchain, args.p_image_index.as_ref(), args.semaphore, args.fence)?;
                }
                Command::AcquireNextImage2KHR => {
                    let args = *decoded.args::<args::AcquireNextImage2KHR>();
                    let info = args.p_acquire_info.as_ref().ok_or_else(|| unknown("a swapchain"))?;
                    self.acquire(info.swapchain, args.p_image_index.as_ref(), info.semaphore, info.fence)?;
                }
                Command::QueuePresentKHR => {
                    let info = decoded.args::<args::QueuePresentKHR>().p_present_info.as_ref();
                    self.present(self.queue_of(call)?, info.ok_or_else(|| unknown("a swapchain"))?)?;
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn create_swapchains(&mut self, owner: usize, infos: &[vk::SwapchainCreateInfoKHR], recorded: &[vk::SwapchainKHR]) {
        for (info, recorded) in infos.iter().zip(recorded) {
            let swapchain = self.make_up(owner, HandleKind::SwapchainKHR, recorded.as_raw());
            self.lap.swapchains.insert(swapchain, Swapchain::new(info));
        }
    }

    fn create_images(&mut self, owner: usize, swapchain: vk::SwapchainKHR, recorded: &[vk::Image]) -> Result {
        let swapchain = self.lap.swapchains.get_mut(&swapchain).ok_or_else(|| unknown("a swapchain"))?;
        let handles = &mut self.lap.devices[owner];
        for recorded in recorded.iter().skip(swapchain.images.len()).map(|image| image.as_raw()) {
            let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&swapchain.view_formats);
            let mut info = swapchain.image.queue_family_indices(&swapchain.families);
            info.usage = super::rewrite::image_usage(&self.device.plan, &info);
            if !swapchain.view_formats.is_empty()
                && self.device.plan.keeps(vklap_format::schema::StructId::ImageFormatListCreateInfo)
            {
                info = info.push_next(&mut list);
            }
            // SAFETY: the description is whole.
            let image = unsafe { self.device.raw.create_image(&info, None) }?;
            handles.insert(HandleKind::Image, recorded, image.as_raw());
            self.memory.add_image(image, &info);
            self.memory.bind_images(
                &self.device,
                &[(image, None, (vk::DeviceMemory::null(), 0))],
                &handles.physical,
            )?;
            swapchain.images.push((image, recorded, None));
        }
        Ok(())
    }

    /// Signals once the image's last present is through, as a presentation engine with no delay would.
    fn acquire(
        &mut self,
        swapchain: vk::SwapchainKHR,
        index: Option<&u32>,
        semaphore: vk::Semaphore,
        fence: vk::Fence,
    ) -> Result {
        let image = index.and_then(|&index| self.lap.swapchains.get(&swapchain)?.images.get(index as usize));
        let queue = image.and_then(|image| image.2).unwrap_or(self.own_queue());
        self.queues.push(queue, Batch { signals: vec![Operation::new(semaphore, 0)], ..Batch::default() });
        self.flush(queue, &[fence]).map(drop)
    }

    fn present(&mut self, queue: QueueId, info: &vk::PresentInfoKHR) -> Result {
        // SAFETY: the arrays and the chain are decoded.
        let (waits, swapchains, indices, fences) = unsafe {
            let fences = pointers::find::<vk::SwapchainPresentFenceInfoEXT>(info.p_next);
            (
                pointers::slice(info.p_wait_semaphores, info.wait_semaphore_count),
                pointers::slice(info.p_swapchains, info.swapchain_count),
                pointers::slice(info.p_image_indices, info.swapchain_count),
                fences.map(|fences| pointers::slice(fences.p_fences, fences.swapchain_count)).unwrap_or_default(),
            )
        };
        let waits = waits.iter().map(|&semaphore| Operation::new(semaphore, 0)).collect();
        self.queues.push(queue, Batch { waits, ..Batch::default() });
        let ticket = self.flush(queue, fences)?;
        for (position, (&swapchain, &index)) in swapchains.iter().zip(indices).enumerate() {
            let entry = self.lap.swapchains.get_mut(&swapchain).and_then(|known| known.images.get_mut(index as usize));
            let (image, _, presenter) = entry.ok_or_else(|| unknown("a swapchain image"))?;
            *presenter = Some(queue);
            let image = *image;
            self.inspect_present(ticket, swapchain, image, position)?;
        }
        Ok(())
    }

    /// Its images go with it.
    pub(crate) fn remove_swapchain(&mut self, owner: usize, swapchain: vk::SwapchainKHR) -> Result {
        for (image, recorded, _) in self.lap.swapchains.remove(&swapchain).map(|known| known.images).unwrap_or_default()
        {
            // A newer swapchain may have been given the same handle for one of its images.
            if self.lap.devices[owner].live(HandleKind::Image, recorded) == image.as_raw() {
                self.lap.devices[owner].remove(HandleKind::Image, recorded);
            }
            self.retire(owner, HandleKind::Image, image.as_raw())?;
        }
        Ok(())
    }
}
