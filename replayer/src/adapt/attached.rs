//! How many attachments of each kind a pass has.

use ash::vk::{self, Handle};
use vklap_format::{codec::Decoded, results::Attached, schema::args, view::View};

/// Of the last subpass of the render pass that `call` creates.
pub fn to_object(call: &Decoded) -> Option<Attached> {
    macro_rules! of {
        ($info:expr) => {{
            let last = $info.subpasses().last()?;
            let colours =
                last.color_attachments().into_iter().filter(|one| one.attachment != vk::ATTACHMENT_UNUSED).count();
            let deep = last
                .depth_stencil_attachment()
                .and_then(|one| $info.attachments().into_iter().nth(one.attachment as usize));
            Attached::new(colours, deep.is_some_and(|one| one.format != vk::Format::S8_UINT), deep.is_some())
        }};
    }
    Some(match call.try_view::<args::CreateRenderPass>() {
        Some(args) => of!(args.create_info()?),
        None => of!(call.try_view::<args::CreateRenderPass2>()?.create_info()?),
    })
}

/// Of the dynamic rendering that `call` begins.
pub fn to_rendering(call: &Decoded) -> Option<Attached> {
    let info = call.try_view::<args::CmdBeginRendering>()?.rendering_info()?;
    let is_used = |one: View<vk::RenderingAttachmentInfo>| !one.image_view.is_null();
    let [has_depth, has_stencil] =
        [info.depth_attachment(), info.stencil_attachment()].map(|it| it.is_some_and(is_used));
    Some(Attached::new(info.color_attachments().filter(|&one| is_used(one)).count(), has_depth, has_stencil))
}
