//! An image of one sample, into which a multisampled one is resolved so that it can be copied.

use super::{
    barriers::{full_barrier, transition},
    heaps::{Block, Heaps, Intent},
    open::Device,
};
use crate::error::Result;
use ash::vk::{self, Handle, ImageAspectFlags as Aspects, ImageLayout as Layout, ImageUsageFlags as Usage};
use gpu_allocator::vulkan::AllocationScheme;
use vklap_format::schema::FormatInfo;

/// An image, and one layer of it.
type Layer = (vk::Image, vk::ImageSubresourceRange);

pub struct Resolver {
    source: Layer,
    target: Layer,
    block: Block,
    extent: vk::Extent2D,
    /// Only a render pass resolves depth. These are null for colour.
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    views: [vk::ImageView; 2],
}

impl Resolver {
    /// Whether the device can resolve this part of a depth or stencil image.
    pub fn takes_depth(device: &Device, format: &FormatInfo, part: vk::ImageSubresourceRange) -> bool {
        device.gpu.offers("VK_VERSION_1_2")
            && part.aspect_mask.as_raw().count_ones() as usize == format.components.len()
    }

    pub fn new(
        device: &Device,
        heaps: &mut Heaps,
        source: Layer,
        (format, extent, samples): (vk::Format, vk::Extent2D, vk::SampleCountFlags),
    ) -> Result<Self> {
        let is_colour = source.1.aspect_mask == Aspects::COLOR;
        let usage = if is_colour { Usage::COLOR_ATTACHMENT } else { Usage::DEPTH_STENCIL_ATTACHMENT };
        let info =
            (vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).extent(extent.into()))
                .mip_levels(1)
                .array_layers(1)
                .samples(vk::SampleCountFlags::TYPE_1)
                .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        // SAFETY: the device draws to such images, and the block meets this one's requirements.
        let (image, block) = unsafe {
            let image = device.raw.create_image(&info, None)?;
            let wanted = device.raw.get_image_memory_requirements(image);
            let block = heaps.allocate(wanted, Intent::DEVICE, false, AllocationScheme::GpuAllocatorManaged)?;
            device.raw.bind_image_memory(image, block.memory(), block.offset())?;
            (image, block)
        };
        let (target, (pass, framebuffer, views)) = ((image, source.1.base_array_layer(0)), Default::default());
        let mut resolver = Self { source, target, block, extent, pass, framebuffer, views };
        if !is_colour {
            resolver.make_pass(device, format, samples)?;
        }
        Ok(resolver)
    }

    fn make_pass(&mut self, device: &Device, format: vk::Format, samples: vk::SampleCountFlags) -> Result {
        let kept = (vk::AttachmentDescription2::default().format(format).initial_layout(Layout::GENERAL))
            .final_layout(Layout::GENERAL)
            .load_op(vk::AttachmentLoadOp::LOAD)
            .stencil_load_op(vk::AttachmentLoadOp::LOAD)
            .store_op(vk::AttachmentStoreOp::STORE)
            .stencil_store_op(vk::AttachmentStoreOp::STORE);
        let attachments = [samples, vk::SampleCountFlags::TYPE_1].map(|samples| kept.samples(samples));
        let [from, to] =
            [0, 1].map(|index| vk::AttachmentReference2::default().attachment(index).layout(Layout::GENERAL));
        // Every device has this mode.
        let mode = vk::ResolveModeFlags::SAMPLE_ZERO;
        let mut resolve = (vk::SubpassDescriptionDepthStencilResolve::default().depth_stencil_resolve_attachment(&to))
            .depth_resolve_mode(mode)
            .stencil_resolve_mode(mode);
        let subpass = [vk::SubpassDescription2::default().depth_stencil_attachment(&from).push_next(&mut resolve)];
        // SAFETY: the descriptions are whole, and both images are depth attachments of this format and extent.
        unsafe {
            let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpass);
            self.pass = device.raw.create_render_pass2(&info, None)?;
            for (view, (image, part)) in self.views.iter_mut().zip([self.source, self.target]) {
                let info = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D);
                *view = device.raw.create_image_view(&info.format(format).subresource_range(part), None)?;
            }
            let info = vk::FramebufferCreateInfo::default().render_pass(self.pass).attachments(&self.views).layers(1);
            self.framebuffer =
                device.raw.create_framebuffer(&info.width(self.extent.width).height(self.extent.height), None)?;
        }
        Ok(())
    }

    /// The source is in the general layout, and so is the image that is returned. `buffer` is recording, outside a pass.
    pub fn record(&self, device: &Device, buffer: vk::CommandBuffer) -> vk::Image {
        let ((source, part), (target, whole)) = (self.source, self.target);
        transition(device, buffer, target, [(whole, [Layout::UNDEFINED, Layout::GENERAL])].into_iter());
        let layer = vk::ImageSubresourceLayers::default().aspect_mask(Aspects::COLOR).layer_count(1);
        let region = vk::ImageResolve::default().src_subresource(layer.base_array_layer(part.base_array_layer));
        let begin = vk::RenderPassBeginInfo::default().render_pass(self.pass).framebuffer(self.framebuffer);
        // SAFETY: as above.
        unsafe {
            if self.pass.is_null() {
                let regions = [region.dst_subresource(layer).extent(self.extent.into())];
                device.raw.cmd_resolve_image(buffer, source, Layout::GENERAL, target, Layout::GENERAL, &regions);
            } else {
                device.raw.cmd_begin_render_pass(
                    buffer,
                    &begin.render_area(self.extent.into()),
                    vk::SubpassContents::INLINE,
                );
                device.raw.cmd_end_render_pass(buffer);
            }
        }
        full_barrier(device, buffer);
        target
    }

    /// The work that uses it has finished.
    pub fn destroy(self, device: &Device, heaps: &mut Heaps) {
        // SAFETY: each is unused or null.
        unsafe {
            device.raw.destroy_framebuffer(self.framebuffer, None);
            device.raw.destroy_render_pass(self.pass, None);
            self.views.into_iter().for_each(|view| device.raw.destroy_image_view(view, None));
            device.raw.destroy_image(self.target.0, None);
        }
        heaps.free(self.block);
    }
}
