//! Render passes and dynamic rendering: the formats, sizes and views of what is drawn to.

use super::{
    context::{Context, Key},
    needs::{Need, Tiling},
};
use ash::vk::{self, FormatFeatureFlags as Features};
use rustc_hash::FxHashMap;
use vklap_format::{
    schema::{StructId, args},
    view::{AnyView, View},
};

#[derive(Default)]
pub struct Passes {
    /// The formats of each subpass's colour attachments.
    colours: FxHashMap<Key, Vec<Vec<vk::Format>>>,
}

pub fn attachment_formats(context: &mut Context, colours: &[vk::Format], depths: &[vk::Format]) {
    context.limit("maxColorAttachments", colours.len() as u64);
    for (formats, feature) in [(colours, Features::COLOR_ATTACHMENT), (depths, Features::DEPTH_STENCIL_ATTACHMENT)] {
        for &format in formats.iter().filter(|&&format| format != vk::Format::UNDEFINED) {
            context.need(Need::Format(format, Tiling::Optimal, feature));
        }
    }
}

fn target_size(context: &mut Context, width: u32, height: u32, layers: u32) {
    context.limit("maxFramebufferWidth", width);
    context.limit("maxFramebufferHeight", height);
    context.limit("maxFramebufferLayers", layers);
}

fn view_mask(context: &mut Context, mask: u32) {
    context.feature_if(mask != 0, "multiview");
    context.limit("maxMultiviewViewCount", u32::BITS - mask.leading_zeros());
}

/// Of depth and of stencil.
fn resolve_modes(context: &mut Context, modes: [Option<vk::ResolveModeFlags>; 2]) {
    for (name, mode) in ["supportedDepthResolveModes", "supportedStencilResolveModes"].into_iter().zip(modes) {
        mode.into_iter()
            .filter(|mode| !mode.is_empty())
            .for_each(|mode| context.need(Need::Property(name, mode.as_raw())));
    }
}

impl Passes {
    /// The formats of each subpass's colour attachments.
    pub fn colours(&self, pass: Key) -> Option<&[Vec<vk::Format>]> {
        self.colours.get(&pass).map(Vec::as_slice)
    }

    #[inline]
    pub fn see(&mut self, context: &mut Context, any: AnyView) -> Option<()> {
        /// For the two versions of a render pass, whose fields have the same names.
        macro_rules! add_pass {
            ($args:ty) => {{
                let args = any.view::<$args>();
                let (info, &pass) = (args.create_info()?, args.render_pass()?);
                let attachments: Vec<_> = info.attachments().into_iter().map(|used| used.format).collect();
                let format = |index| attachments.get(index as usize).copied().unwrap_or(vk::Format::UNDEFINED);
                let mut subpasses = Vec::new();
                for subpass in info.subpasses() {
                    let colours = subpass.color_attachments().into_iter().map(|colour| format(colour.attachment));
                    let colours: Vec<_> = colours.collect();
                    let depth = subpass.depth_stencil_attachment().map(|depth| format(depth.attachment));
                    attachment_formats(context, &colours, depth.as_slice());
                    subpasses.push(colours);
                }
                self.colours.insert(context.key(pass), subpasses);
            }};
        }
        match any.id() {
            StructId::CreateRenderPassArgs => add_pass!(args::CreateRenderPass),
            StructId::CreateRenderPass2Args => add_pass!(args::CreateRenderPass2),
            StructId::DestroyRenderPassArgs => {
                self.colours.remove(&context.key(any.view::<args::DestroyRenderPass>().render_pass));
            }
            StructId::FramebufferCreateInfo => {
                let info = any.view::<vk::FramebufferCreateInfo>();
                target_size(context, info.width, info.height, info.layers);
            }
            StructId::RenderingInfo => {
                let info = any.view::<vk::RenderingInfo>();
                let vk::Extent2D { width, height } = info.render_area.extent;
                target_size(context, width, height, if info.view_mask == 0 { info.layer_count } else { 0 });
                context.limit("maxColorAttachments", info.color_attachment_count);
                view_mask(context, info.view_mask);
                let mode = |attachment: Option<View<vk::RenderingAttachmentInfo>>| Some(attachment?.resolve_mode);
                resolve_modes(context, [info.depth_attachment(), info.stencil_attachment()].map(mode));
            }
            StructId::RenderPassMultiviewCreateInfo => {
                let masks = any.view::<vk::RenderPassMultiviewCreateInfo>().view_masks();
                masks.iter().for_each(|&mask| view_mask(context, mask));
            }
            StructId::SubpassDescription2 => view_mask(context, any.view::<vk::SubpassDescription2>().view_mask),
            StructId::SubpassDescriptionDepthStencilResolve => {
                let resolve = any.view::<vk::SubpassDescriptionDepthStencilResolve>();
                resolve.depth_stencil_resolve_attachment()?;
                resolve_modes(context, [Some(resolve.depth_resolve_mode), Some(resolve.stencil_resolve_mode)]);
            }
            _ => {}
        }
        Some(())
    }
}
