//! What a render pass draws to.

use super::{
    reader::Scene,
    resources::{Resource, creation},
};
use crate::{measure::Target, state::Key};
use ash::vk;
use serde::Serialize;
use vklap_format::{
    codec::{Arena, Decoded},
    results::Attached,
    schema::args,
    view::View,
};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Attachment {
    /// `colour-0`, `colour-1` and so on, `depth`, or `stencil` where that is alone.
    pub role: String,
    #[serde(flatten)]
    pub resource: Resource,
    #[serde(skip)]
    pub(crate) target: Target,
}

/// A role, a view, and the layout that it is in between two pieces of its pass.
type Used = (String, vk::ImageView, vk::ImageLayout);

fn colour(index: usize) -> String {
    format!("colour-{index}")
}

fn of_rendering(info: View<vk::RenderingInfo>) -> Vec<Used> {
    let deep = [("depth", info.depth_attachment()), ("stencil", info.stencil_attachment())];
    let deep = deep
        .into_iter()
        .find_map(|(role, one)| Some((role.into(), one.filter(|it| it.image_view != vk::ImageView::null())?)));
    let colours = info.color_attachments().enumerate().map(|(index, one)| (colour(index), one));
    colours.chain(deep).map(|(role, one)| (role, one.image_view, one.image_layout)).collect()
}

fn of_object(
    scene: &Scene,
    device: vk::Device,
    begin: View<vk::RenderPassBeginInfo>,
    subpass: usize,
) -> Option<Vec<Used>> {
    let (arena, views) = (Arena::new(), scene.objects.attachments.views_of(device, begin));
    let (made, _) = creation(scene.objects, Key::of(device, begin.render_pass), &arena)?;
    macro_rules! used {
        ($info:expr) => {{
            let (own, last) = ($info.subpasses().nth(subpass)?, $info.subpasses().last()?);
            let colours = (0..).zip(own.color_attachments()).map(|(index, one)| (colour(index), one.attachment));
            let used = |(role, index): (String, u32)| {
                let kept = [last.color_attachments(), last.resolve_attachments()].into_iter().flatten();
                let mut kept = kept.chain(last.depth_stencil_attachment()).chain(last.input_attachments());
                let layout = kept.find(|one| one.attachment == index).map(|one| one.layout);
                let last = (0..).zip($info.attachments()).find(|&(at, _)| index == at)?.1.final_layout;
                Some((role, *views.get(index as usize)?, layout.unwrap_or(last)))
            };
            let depth = own.depth_stencil_attachment().map(|one| ("depth".into(), one.attachment));
            Some(colours.chain(depth).filter_map(used).collect())
        }};
    }
    match made.try_view::<args::CreateRenderPass>() {
        Some(args) => used!(args.create_info()?),
        None => used!(made.try_view::<args::CreateRenderPass2>()?.create_info()?),
    }
}

/// Those of one subpass of the pass that `call` begins.
pub fn of(scene: &Scene, device: vk::Device, call: &Decoded, subpass: usize) -> Vec<Attachment> {
    let older = call.try_view::<args::CmdBeginRenderPass>().and_then(|args| args.render_pass_begin());
    let used = match older.or_else(|| call.try_view::<args::CmdBeginRenderPass2>()?.render_pass_begin()) {
        Some(begin) => of_object(scene, device, begin, subpass),
        None => call.try_view::<args::CmdBeginRendering>().and_then(|args| args.rendering_info()).map(of_rendering),
    };
    let attachment = |(role, view, layout): Used| {
        let (resource, target) = Resource::image(scene, Key::of(device, view), layout)?;
        Some(Attachment { target: Target { name: role.clone(), ..target }, role, resource })
    };
    used.into_iter().flatten().filter_map(attachment).collect()
}

/// Like `1920x1080, 2 colour + depth`.
pub fn title(size: &str, attachments: &[Attachment]) -> String {
    let count = |role| attachments.iter().filter(|one| one.role.starts_with(role)).count();
    format!("{size}, {}", Attached::new(count("colour"), count("depth") > 0, count("stencil") > 0))
}
