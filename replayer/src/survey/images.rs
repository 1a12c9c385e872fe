//! The kinds of image that a trace makes, and what is really done with them.

use super::{
    context::{Context, Key},
    needs::{CallPlace, ImageKind, Need, Tiling},
};
use ash::vk::{self, FormatFeatureFlags as Features, ImageUsageFlags as Usage};
use rustc_hash::FxHashMap;
use vklap_format::{
    schema::{FormatInfo, StructId, args},
    view::{AnyView, View},
};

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
    pub uses: FxHashMap<ImageKind, ImageUse>,
    /// Some attachment passes from one queue family to another.
    pub transfers_attachments: bool,
    /// A trimmed trace has announced depth texels, which a replay converts to any format.
    pub uploads_depth: bool,
    kinds: FxHashMap<Key, ImageKind>,
    swapchains: FxHashMap<Key, ImageKind>,
    views: FxHashMap<Key, (ImageKind, vk::Format)>,
}

/// The first layout of an image whose memory is all zero. ash does not have it.
pub const ZERO_INITIALIZED: vk::ImageLayout = vk::ImageLayout::from_raw(1_000_620_000);

pub const ATTACHED: Usage = Usage::from_raw(
    Usage::COLOR_ATTACHMENT.as_raw() | Usage::DEPTH_STENCIL_ATTACHMENT.as_raw() | Usage::INPUT_ATTACHMENT.as_raw(),
);

/// What a conversion asks of its format (VUID-VkSamplerYcbcrConversionCreateInfo-xChromaOffset-01651 to -01657).
fn convert(context: &mut Context, info: View<vk::SamplerYcbcrConversionCreateInfo>) -> Option<()> {
    let name = FormatInfo::of(info.format)?.name;
    let halved = [(info.x_chroma_offset, name.contains("_42")), (info.y_chroma_offset, name.contains("_420"))];
    let sited = |place| halved.contains(&(place, true));
    let wanted = [
        (sited(vk::ChromaLocation::COSITED_EVEN), Features::COSITED_CHROMA_SAMPLES),
        (sited(vk::ChromaLocation::MIDPOINT), Features::MIDPOINT_CHROMA_SAMPLES),
        (info.chroma_filter == vk::Filter::LINEAR, Features::SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER),
        (
            info.force_explicit_reconstruction != 0,
            Features::SAMPLED_IMAGE_YCBCR_CONVERSION_CHROMA_RECONSTRUCTION_EXPLICIT_FORCEABLE,
        ),
    ];
    for (_, feature) in wanted.into_iter().filter(|&(is_wanted, _)| is_wanted) {
        context.need(Need::Format(info.format, Tiling::Any, feature));
    }
    Some(())
}

impl Images {
    pub fn kind(&self, image: Key) -> Option<ImageKind> {
        self.kinds.get(&image).copied()
    }

    fn add_kind(&mut self, context: &mut Context, kind: ImageKind, extent: vk::Extent3D, levels: u32, layers: u32) {
        let new = || ImageUse { site: context.cite(), largest: [0; 5], exercised: Usage::empty(), views: Vec::new() };
        let largest = &mut self.uses.entry(kind).or_insert_with(new).largest;
        for (largest, size) in largest.iter_mut().zip([extent.width, extent.height, extent.depth, levels, layers]) {
            *largest = size.max(*largest);
        }
    }

    fn add_image(&mut self, context: &mut Context, args: View<args::CreateImage>) -> Option<()> {
        let (info, &image) = (args.create_info()?, args.image()?);
        let kind = ImageKind::of(&info);
        let shared = info.next::<vk::ImageSwapchainCreateInfoKHR>().map(|shared| context.key(shared.swapchain));
        // Such an image gives way to the swapchain's own, which must have what it is used for.
        let kind = shared.and_then(|swapchain| self.swapchains.get(&swapchain).copied()).unwrap_or(kind);
        self.add_kind(context, kind, info.extent, info.mip_levels, info.array_layers);
        self.kinds.insert(context.key(image), kind);
        // A driver need not heed this flag
        // when it is asked about an image (VUID-VkImageCreateInfo-imageCreateFormatFeatures-02260).
        if kind.flags.contains(vk::ImageCreateFlags::DISJOINT) && !FormatInfo::of(kind.format)?.planes.is_empty() {
            context.need(Need::Format(kind.format, kind.format_tiling(), Features::DISJOINT));
        }
        Some(())
    }

    fn add_swapchain(&mut self, context: &mut Context, args: View<args::CreateSwapchainKHR>) -> Option<()> {
        let (info, &swapchain) = (args.create_info()?, args.swapchain()?);
        let kind = ImageKind::presented(&info);
        self.add_kind(context, kind, info.image_extent.into(), 1, info.image_array_layers);
        self.swapchains.insert(context.key(swapchain), kind);
        Some(())
    }

    pub fn add_swapchain_images(&mut self, context: &Context, args: View<args::GetSwapchainImagesKHR>) {
        if let Some(&kind) = self.swapchains.get(&context.key(args.swapchain)) {
            self.kinds.extend(args.swapchain_images().iter().map(|&image| (context.key(image), kind)));
        }
    }

    fn add_view(&mut self, context: &Context, args: View<args::CreateImageView>) -> Option<()> {
        let (info, &view) = (args.create_info()?, args.view()?);
        let kind = *self.kinds.get(&context.key(info.image))?;
        let usage = info.next::<vk::ImageViewUsageCreateInfo>().map_or(kind.usage, |own| own.usage);
        self.views.insert(context.key(view), (kind, info.format));
        let views = &mut self.uses.get_mut(&kind)?.views;
        if !views.contains(&(info.format, usage)) {
            views.push((info.format, usage));
        }
        Some(())
    }

    fn exercise(&mut self, kind: ImageKind, usage: Usage) -> Option<()> {
        self.uses.get_mut(&kind).map(|used| used.exercised |= usage)
    }

    /// Gives the image's kind and the view's format.
    pub fn exercise_view(&mut self, view: Key, usage: Usage) -> Option<(ImageKind, vk::Format)> {
        let viewed = *self.views.get(&view)?;
        self.exercise(viewed.0, usage).map(|()| viewed)
    }

    fn attach(&mut self, context: &Context, views: &[vk::ImageView], usage: Usage) {
        for &view in views {
            self.exercise_view(context.key(view), usage);
        }
    }

    fn transition(
        &mut self,
        context: &mut Context,
        image: vk::Image,
        layouts: [vk::ImageLayout; 2],
        aspects: vk::ImageAspectFlags,
    ) -> Option<()> {
        let kind = *self.kinds.get(&context.key(image))?;
        let is_pair = |format: &FormatInfo| format.components.iter().map(|part| part.name).eq(['D', 'S']);
        let alone = matches!(aspects, vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL);
        context.feature_if(alone && FormatInfo::of(kind.format).is_some_and(is_pair), "separateDepthStencilLayouts");
        let usage = layouts.map(|layout| match layout {
            vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL | vk::ImageLayout::ATTACHMENT_OPTIMAL => ATTACHED,
            vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL if !kind.usage.contains(Usage::SAMPLED) => ATTACHED,
            _ => Usage::empty(),
        });
        self.exercise(kind, usage[0] | usage[1])
    }

    fn blit(&self, context: &mut Context, source: vk::Image, target: vk::Image, filter: vk::Filter) {
        let linear =
            if filter == vk::Filter::LINEAR { Features::SAMPLED_IMAGE_FILTER_LINEAR } else { Features::empty() };
        for (image, features) in [(source, Features::BLIT_SRC | linear), (target, Features::BLIT_DST)] {
            if let Some(kind) = self.kinds.get(&context.key(image)) {
                context.need(Need::Format(kind.format, kind.format_tiling(), features));
            }
        }
    }

    fn copy_texels(
        &self,
        context: &mut Context,
        image: vk::Image,
        mut parts: impl Iterator<Item = vk::ImageSubresourceLayers>,
    ) -> Option<()> {
        (!self.uploads_depth && parts.any(|part| part.aspect_mask.contains(vk::ImageAspectFlags::DEPTH)))
            .then_some(())?;
        context.need(Need::DepthBytes(self.kinds.get(&context.key(image))?.format));
        Some(())
    }

    #[inline]
    pub fn see(&mut self, context: &mut Context, any: AnyView) -> Option<()> {
        macro_rules! copy {
            ($ty:ty, $image:ident) => {{
                let copy = any.view::<$ty>();
                let parts = copy.regions().into_iter().map(|region| region.image_subresource);
                self.copy_texels(context, copy.$image, parts)?
            }};
        }
        macro_rules! barrier {
            ($ty:ty) => {{
                let barrier = any.view::<$ty>();
                let layouts = [barrier.old_layout, barrier.new_layout];
                self.transfers_attachments |= barrier.src_queue_family_index != barrier.dst_queue_family_index
                    && self.kinds.get(&context.key(barrier.image))?.usage.intersects(ATTACHED);
                self.transition(context, barrier.image, layouts, barrier.subresource_range.aspect_mask)?
            }};
        }
        match any.id() {
            StructId::CreateImageArgs => self.add_image(context, any.view())?,
            StructId::CreateSwapchainKHRArgs => self.add_swapchain(context, any.view())?,
            StructId::CreateImageViewArgs => self.add_view(context, any.view())?,
            StructId::SamplerYcbcrConversionCreateInfo => convert(context, any.view())?,
            StructId::DestroyImageArgs => _ = self.kinds.remove(&context.key(any.view::<args::DestroyImage>().image)),
            StructId::DestroyImageViewArgs => {
                self.views.remove(&context.key(any.view::<args::DestroyImageView>().image_view));
            }
            StructId::FramebufferCreateInfo => {
                self.attach(context, any.view::<vk::FramebufferCreateInfo>().attachments(), ATTACHED);
            }
            StructId::RenderPassAttachmentBeginInfo => {
                // The framebuffer names the usage that its images will have, so none of it can be dropped.
                let views = any.view::<vk::RenderPassAttachmentBeginInfo>().attachments();
                self.attach(context, views, Usage::from_raw(!0));
            }
            StructId::RenderingAttachmentInfo => {
                let info = any.view::<vk::RenderingAttachmentInfo>();
                self.attach(context, &[info.image_view, info.resolve_image_view], ATTACHED);
            }
            StructId::ImageMemoryBarrier => barrier!(vk::ImageMemoryBarrier),
            StructId::ImageMemoryBarrier2 => barrier!(vk::ImageMemoryBarrier2),
            StructId::CmdBlitImageArgs => {
                let args = any.view::<args::CmdBlitImage>();
                self.blit(context, args.src_image, args.dst_image, args.filter);
            }
            StructId::BlitImageInfo2 => {
                let info = any.view::<vk::BlitImageInfo2>();
                self.blit(context, info.src_image, info.dst_image, info.filter);
            }
            StructId::CmdCopyBufferToImageArgs => copy!(args::CmdCopyBufferToImage, dst_image),
            StructId::CmdCopyImageToBufferArgs => copy!(args::CmdCopyImageToBuffer, src_image),
            StructId::CopyBufferToImageInfo2 => copy!(vk::CopyBufferToImageInfo2, dst_image),
            StructId::CopyImageToBufferInfo2 => copy!(vk::CopyImageToBufferInfo2, src_image),
            StructId::CopyMemoryToImageInfo => copy!(vk::CopyMemoryToImageInfoEXT, dst_image),
            _ => {}
        }
        Some(())
    }
}
