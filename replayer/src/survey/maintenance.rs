//! Plain arguments that only a maintenance feature allows, though the call names nothing of its extension.

use super::{context::Context, images::Images};
use ash::vk::{self, Handle, ImageAspectFlags as Aspects, ImageType};
use vklap_format::{
    schema::{StructId, args},
    view::AnyView,
};

/// The source's and the target's.
type Parts = [vk::ImageSubresourceLayers; 2];

const DEPTH_OR_STENCIL: Aspects = Aspects::from_raw(Aspects::DEPTH.as_raw() | Aspects::STENCIL.as_raw());

/// With the feature, layers are slices here. Without it, the one layer is the whole image
/// (VUID-VkImageMemoryBarrier-subresourceRange-01488).
fn transition(context: &mut Context, images: &Images, image: vk::Image, part: vk::ImageSubresourceRange) {
    let has_slices = images.kind(context.key(image)).is_some_and(|kind| kind.has_slices());
    let is_whole = (part.base_array_layer, part.layer_count) == (0, vk::REMAINING_ARRAY_LAYERS);
    context.feature_if(has_slices && !is_whole, "maintenance9");
}

/// VUID-VkImageSubresourceLayers-layerCount-09243
fn layers(context: &mut Context, part: vk::ImageSubresourceLayers) {
    context.feature_if(part.layer_count == vk::REMAINING_ARRAY_LAYERS, "maintenance5");
}

/// VUID-vkCmdCopyImage-srcImage-07743 and -01551
fn copy(context: &mut Context, types: [ImageType; 2], [from, to]: Parts) {
    context.feature_if(types[0] != types[1] && types.contains(&ImageType::TYPE_1D), "maintenance5");
    let is_mixed =
        from.aspect_mask != to.aspect_mask && (from.aspect_mask | to.aspect_mask).intersects(DEPTH_OR_STENCIL);
    context.feature_if(is_mixed, "maintenance8");
}

/// VUID-vkCmdBlitImage-srcImage-00240
fn blit(context: &mut Context, types: [ImageType; 2], parts: Parts) {
    let has_layers = parts.iter().any(|part| (part.base_array_layer, part.layer_count) != (0, 1));
    context.feature_if(types.contains(&ImageType::TYPE_3D) && has_layers, "maintenance8");
}

/// VUID-VkImageResolve2-maintenance10-10994
fn resolve(context: &mut Context, _: [ImageType; 2], [from, _]: Parts) {
    context.feature_if(from.aspect_mask.intersects(DEPTH_OR_STENCIL), "maintenance10");
}

#[inline]
pub fn see(context: &mut Context, any: AnyView, images: &Images) -> Option<()> {
    macro_rules! barrier {
        ($ty:ty) => {{
            let barrier = any.view::<$ty>();
            transition(context, images, barrier.image, barrier.subresource_range)
        }};
    }
    macro_rules! between {
        ($ty:ty, $rule:ident) => {{
            let call = any.view::<$ty>();
            let types = [images.kind(context.key(call.src_image))?.ty, images.kind(context.key(call.dst_image))?.ty];
            for region in call.regions() {
                let parts = [region.src_subresource, region.dst_subresource];
                parts.into_iter().for_each(|part| layers(context, part));
                $rule(context, types, parts);
            }
        }};
    }
    macro_rules! with_buffer {
        ($ty:ty) => {
            any.view::<$ty>().regions().into_iter().for_each(|region| layers(context, region.image_subresource))
        };
    }
    match any.id() {
        StructId::ImageMemoryBarrier => barrier!(vk::ImageMemoryBarrier),
        StructId::ImageMemoryBarrier2 => barrier!(vk::ImageMemoryBarrier2),
        StructId::HostImageLayoutTransitionInfo => barrier!(vk::HostImageLayoutTransitionInfoEXT),
        StructId::CmdCopyImageArgs => between!(args::CmdCopyImage, copy),
        StructId::CopyImageInfo2 => between!(vk::CopyImageInfo2, copy),
        StructId::CmdBlitImageArgs => between!(args::CmdBlitImage, blit),
        StructId::BlitImageInfo2 => between!(vk::BlitImageInfo2, blit),
        StructId::CmdResolveImageArgs => between!(args::CmdResolveImage, resolve),
        StructId::ResolveImageInfo2 => between!(vk::ResolveImageInfo2, resolve),
        StructId::CmdCopyBufferToImageArgs => with_buffer!(args::CmdCopyBufferToImage),
        StructId::CmdCopyImageToBufferArgs => with_buffer!(args::CmdCopyImageToBuffer),
        StructId::CopyBufferToImageInfo2 => with_buffer!(vk::CopyBufferToImageInfo2),
        StructId::CopyImageToBufferInfo2 => with_buffer!(vk::CopyImageToBufferInfo2),
        // VUID-vkCmdBindIndexBuffer2-None-09493
        StructId::CmdBindIndexBuffer2Args => {
            context.feature_if(any.view::<args::CmdBindIndexBuffer2>().buffer.is_null(), "maintenance6")
        }
        _ => {}
    }
    Some(())
}
