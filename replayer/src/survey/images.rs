//! The kinds of image that a trace makes, and what is really done with them.

use super::{
    CallPlace, Need, Tiling,
    scan::{Key, Scanner, view},
};
use ash::vk::{self, FormatFeatureFlags as Features, ImageUsageFlags as Usage};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vklap_format::{
    codec::pointers::{find, slice},
    schema::{FormatInfo, StructId, args},
};

/// All that decides whether a device can make an image, but for its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageKind {
    pub format: vk::Format,
    pub ty: vk::ImageType,
    pub tiling: vk::ImageTiling,
    pub flags: vk::ImageCreateFlags,
    pub usage: Usage,
    pub samples: vk::SampleCountFlags,
}

impl ImageKind {
    pub fn of(info: &vk::ImageCreateInfo) -> Self {
        let tiling = if info.tiling == vk::ImageTiling::LINEAR { info.tiling } else { vk::ImageTiling::OPTIMAL };
        let (format, flags, usage, samples) = (info.format, info.flags, info.usage, info.samples);
        Self { format, ty: info.image_type, tiling, flags, usage, samples }
    }

    pub fn format_tiling(&self) -> Tiling {
        if self.tiling == vk::ImageTiling::LINEAR { Tiling::Linear } else { Tiling::Optimal }
    }
}

#[derive(Clone, Debug)]
pub struct ImageUse {
    pub site: CallPlace,
    /// The greatest width, height, depth, mip levels and layers.
    pub largest: [u32; 5],
    /// The usages that some descriptor, attachment or layout relies on.
    pub exercised: Usage,
    /// Each view's format, with the usage that it has.
    pub views: Vec<(vk::Format, Usage)>,
}

#[derive(Default)]
pub struct Images {
    kinds: FxHashMap<Key, ImageKind>,
    swapchains: FxHashMap<Key, ImageKind>,
    views: FxHashMap<Key, (ImageKind, vk::Format)>,
    /// The formats of each subpass's colour attachments.
    pub passes: FxHashMap<Key, Rc<[Vec<vk::Format>]>>,
}

const ATTACHED: Usage = Usage::from_raw(
    Usage::COLOR_ATTACHMENT.as_raw() | Usage::DEPTH_STENCIL_ATTACHMENT.as_raw() | Usage::INPUT_ATTACHMENT.as_raw(),
);

/// For the two versions of a render pass, whose fields have the same names.
macro_rules! render_pass {
    ($scanner:ident, $args:expr) => {{
        let (info, &pass) = ($args.p_create_info.as_ref()?, $args.p_render_pass.as_ref()?);
        let attachments = slice(info.p_attachments, info.attachment_count);
        let format = |index: u32| attachments.get(index as usize).map_or(vk::Format::UNDEFINED, |used| used.format);
        let mut subpasses = Vec::new();
        for subpass in slice(info.p_subpasses, info.subpass_count) {
            let colours = slice(subpass.p_color_attachments, subpass.color_attachment_count);
            let colours: Vec<_> = colours.iter().map(|colour| format(colour.attachment)).collect();
            let depth = subpass.p_depth_stencil_attachment.as_ref().map(|depth| format(depth.attachment));
            $scanner.attachment_formats(&colours, depth.as_slice());
            subpasses.push(colours);
        }
        $scanner.images.passes.insert($scanner.key(pass), subpasses.into());
    }};
}

impl Scanner {
    fn add_image(&mut self, kind: ImageKind, extent: vk::Extent3D, levels: u32, layers: u32) {
        let site = if self.survey.images.contains_key(&kind) { self.site } else { self.cite() };
        let new = || ImageUse { site, largest: [0; 5], exercised: Usage::empty(), views: Vec::new() };
        let largest = &mut self.survey.images.entry(kind).or_insert_with(new).largest;
        for (largest, size) in largest.iter_mut().zip([extent.width, extent.height, extent.depth, levels, layers]) {
            *largest = size.max(*largest);
        }
    }

    fn add_swapchain(&mut self, info: &vk::SwapchainCreateInfoKHR, swapchain: vk::SwapchainKHR) {
        let mutable = info.flags.contains(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT);
        let mutable_flags = vk::ImageCreateFlags::MUTABLE_FORMAT | vk::ImageCreateFlags::EXTENDED_USAGE;
        let kind = ImageKind {
            format: info.image_format,
            ty: vk::ImageType::TYPE_2D,
            tiling: vk::ImageTiling::OPTIMAL,
            flags: if mutable { mutable_flags } else { vk::ImageCreateFlags::empty() },
            usage: info.image_usage | Usage::TRANSFER_SRC,
            samples: vk::SampleCountFlags::TYPE_1,
        };
        self.add_image(kind, info.image_extent.into(), 1, info.image_array_layers);
        self.images.swapchains.insert(self.key(swapchain), kind);
    }

    pub(super) fn swapchain_images(&mut self, args: &args::GetSwapchainImagesKHR) -> Option<()> {
        let kind = *self.images.swapchains.get(&self.key(args.swapchain))?;
        // SAFETY: decoded pointers are null or valid.
        for &image in unsafe { slice(args.p_swapchain_images, *args.p_swapchain_image_count.as_ref()?) } {
            self.images.kinds.insert(self.key(image), kind);
        }
        Some(())
    }

    fn exercise(&mut self, kind: ImageKind, usage: Usage) -> Option<()> {
        self.survey.images.get_mut(&kind).map(|used| used.exercised |= usage)
    }

    /// Gives the image's kind and the view's format.
    pub(super) fn exercise_view(&mut self, view: vk::ImageView, usage: Usage) -> Option<(ImageKind, vk::Format)> {
        let viewed = *self.images.views.get(&self.key(view))?;
        self.exercise(viewed.0, usage).map(|()| viewed)
    }

    fn transition(
        &mut self,
        image: vk::Image,
        layouts: [vk::ImageLayout; 2],
        aspects: vk::ImageAspectFlags,
    ) -> Option<()> {
        let kind = *self.images.kinds.get(&self.key(image))?;
        let is_pair = |format: &FormatInfo| format.components.iter().map(|part| part.name).eq(['D', 'S']);
        let alone = matches!(aspects, vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL);
        self.feature_if(alone && FormatInfo::of(kind.format).is_some_and(is_pair), "separateDepthStencilLayouts");
        let usage = layouts.map(|layout| match layout {
            vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL | vk::ImageLayout::ATTACHMENT_OPTIMAL => ATTACHED,
            vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL if !kind.usage.contains(Usage::SAMPLED) => ATTACHED,
            _ => Usage::empty(),
        });
        self.exercise(kind, usage[0] | usage[1])
    }

    fn image_feature(&mut self, image: vk::Image, features: Features) -> Option<()> {
        let kind = self.images.kinds.get(&self.key(image))?;
        self.need(Need::Format(kind.format, kind.format_tiling(), features));
        Some(())
    }

    fn blit(&mut self, source: vk::Image, target: vk::Image, filter: vk::Filter) {
        let linear =
            if filter == vk::Filter::LINEAR { Features::SAMPLED_IMAGE_FILTER_LINEAR } else { Features::empty() };
        self.image_feature(source, Features::BLIT_SRC | linear);
        self.image_feature(target, Features::BLIT_DST);
    }

    fn copy_texels(
        &mut self,
        image: vk::Image,
        mut parts: impl Iterator<Item = vk::ImageSubresourceLayers>,
    ) -> Option<()> {
        parts.any(|part| part.aspect_mask.contains(vk::ImageAspectFlags::DEPTH)).then_some(())?;
        self.need(Need::DepthBytes(self.images.kinds.get(&self.key(image))?.format));
        Some(())
    }

    pub(super) fn attachment_formats(&mut self, colours: &[vk::Format], depths: &[vk::Format]) {
        self.limit("maxColorAttachments", colours.len() as u64);
        for (formats, feature) in [(colours, Features::COLOR_ATTACHMENT), (depths, Features::DEPTH_STENCIL_ATTACHMENT)]
        {
            for &format in formats.iter().filter(|&&format| format != vk::Format::UNDEFINED) {
                self.need(Need::Format(format, Tiling::Optimal, feature));
            }
        }
    }

    fn attach(&mut self, views: &[vk::ImageView]) {
        for &view in views {
            self.exercise_view(view, ATTACHED);
        }
    }

    fn target_size(&mut self, width: u32, height: u32, layers: u32) {
        self.limit("maxFramebufferWidth", width);
        self.limit("maxFramebufferHeight", height);
        self.limit("maxFramebufferLayers", layers);
    }

    unsafe fn add_view(&mut self, info: &vk::ImageViewCreateInfo, view: vk::ImageView) -> Option<()> {
        let kind = *self.images.kinds.get(&self.key(info.image))?;
        // SAFETY: the chain is a decoded one.
        let usage = unsafe { find::<vk::ImageViewUsageCreateInfo>(info.p_next) }.map_or(kind.usage, |own| own.usage);
        self.images.views.insert(self.key(view), (kind, info.format));
        let views = &mut self.survey.images.get_mut(&kind)?.views;
        if !views.contains(&(info.format, usage)) {
            views.push((info.format, usage));
        }
        Some(())
    }

    pub(super) unsafe fn image_rules(&mut self, id: StructId, at: *const u8) -> Option<()> {
        macro_rules! copy {
            ($ty:ty, $image:ident) => {{
                let copy: &$ty = view(at);
                let regions = slice(copy.p_regions, copy.region_count);
                self.copy_texels(copy.$image, regions.iter().map(|region| region.image_subresource))?
            }};
        }
        // SAFETY: `at` is an `id`, and decoded pointers are null or valid.
        unsafe {
            match id {
                StructId::CreateImageArgs => {
                    let args: &args::CreateImage = view(at);
                    let (info, &image) = (args.p_create_info.as_ref()?, args.p_image.as_ref()?);
                    self.add_image(ImageKind::of(info), info.extent, info.mip_levels, info.array_layers);
                    self.images.kinds.insert(self.key(image), ImageKind::of(info));
                }
                StructId::CreateSwapchainKHRArgs => {
                    let args: &args::CreateSwapchainKHR = view(at);
                    self.add_swapchain(args.p_create_info.as_ref()?, *args.p_swapchain.as_ref()?);
                }
                StructId::CreateImageViewArgs => {
                    let args: &args::CreateImageView = view(at);
                    self.add_view(args.p_create_info.as_ref()?, *args.p_view.as_ref()?)?;
                }
                StructId::DestroyImageArgs => {
                    self.images.kinds.remove(&self.key(view::<args::DestroyImage>(at).image));
                }
                StructId::DestroyImageViewArgs => {
                    self.images.views.remove(&self.key(view::<args::DestroyImageView>(at).image_view));
                }
                StructId::CreateRenderPassArgs => render_pass!(self, view::<args::CreateRenderPass>(at)),
                StructId::CreateRenderPass2Args => render_pass!(self, view::<args::CreateRenderPass2>(at)),
                StructId::DestroyRenderPassArgs => {
                    self.images.passes.remove(&self.key(view::<args::DestroyRenderPass>(at).render_pass));
                }
                StructId::FramebufferCreateInfo => {
                    let info: &vk::FramebufferCreateInfo = view(at);
                    self.target_size(info.width, info.height, info.layers);
                    self.attach(slice(info.p_attachments, info.attachment_count));
                }
                StructId::RenderPassAttachmentBeginInfo => {
                    let info: &vk::RenderPassAttachmentBeginInfo = view(at);
                    let views = slice(info.p_attachments, info.attachment_count);
                    // The framebuffer names the usage that its images will have, so none of it can be dropped.
                    views.iter().for_each(|&view| _ = self.exercise_view(view, Usage::from_raw(!0)));
                }
                StructId::RenderingAttachmentInfo => {
                    let info: &vk::RenderingAttachmentInfo = view(at);
                    self.attach(&[info.image_view, info.resolve_image_view]);
                }
                StructId::RenderingInfo => {
                    let info: &vk::RenderingInfo = view(at);
                    let vk::Extent2D { width, height } = info.render_area.extent;
                    self.target_size(width, height, if info.view_mask == 0 { info.layer_count } else { 0 });
                    self.limit("maxColorAttachments", info.color_attachment_count);
                    self.view_mask(info.view_mask);
                }
                StructId::ImageMemoryBarrier => {
                    let barrier: &vk::ImageMemoryBarrier = view(at);
                    let layouts = [barrier.old_layout, barrier.new_layout];
                    self.transition(barrier.image, layouts, barrier.subresource_range.aspect_mask)?;
                }
                StructId::ImageMemoryBarrier2 => {
                    let barrier: &vk::ImageMemoryBarrier2 = view(at);
                    let layouts = [barrier.old_layout, barrier.new_layout];
                    self.transition(barrier.image, layouts, barrier.subresource_range.aspect_mask)?;
                }
                StructId::CmdBlitImageArgs => {
                    let args: &args::CmdBlitImage = view(at);
                    self.blit(args.src_image, args.dst_image, args.filter);
                }
                StructId::BlitImageInfo2 => {
                    let info: &vk::BlitImageInfo2 = view(at);
                    self.blit(info.src_image, info.dst_image, info.filter);
                }
                StructId::CmdCopyBufferToImageArgs => copy!(args::CmdCopyBufferToImage, dst_image),
                StructId::CmdCopyImageToBufferArgs => copy!(args::CmdCopyImageToBuffer, src_image),
                StructId::CopyBufferToImageInfo2 => copy!(vk::CopyBufferToImageInfo2, dst_image),
                StructId::CopyImageToBufferInfo2 => copy!(vk::CopyImageToBufferInfo2, src_image),
                StructId::CopyMemoryToImageInfo => copy!(vk::CopyMemoryToImageInfoEXT, dst_image),
                _ => {}
            }
        }
        Some(())
    }
}
