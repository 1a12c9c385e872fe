//! A render pass in pieces, so that a draw can be timed alone on a device that works through passes tile by tile.
//!
//! The first piece loads or clears as the program asked, the last stores and resolves as it asked, and between
//! them every attachment is stored and loaded, so the output is the same. Each piece steps through all subpasses.

use super::attached;
use crate::{
    device::Device,
    error::{Result, unknown},
};
use ash::vk::{self, AttachmentLoadOp as Load, AttachmentStoreOp as Store};
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::{self, Arena, Decoded, Verbatim, pointers},
    results::Attached,
    schema::{Command, StructId, args},
    view::AnyView,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    First,
    Middle,
    Last,
}

/// What the call that begins a pass says about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Opening {
    pub area: vk::Extent2D,
    /// Null for dynamic rendering.
    pub pass: vk::RenderPass,
    /// Dynamic rendering only.
    view_mask: u32,
    /// Whether it has no extension that may forbid a split.
    is_plain: bool,
}

fn has_only(extended: AnyView, allowed: &[StructId]) -> bool {
    extended.chain().all(|node| allowed.contains(&node.id()))
}

impl Opening {
    /// `call` is translated.
    pub fn of(call: &Decoded) -> Result<Self> {
        let begin = match call.command() {
            Command::CmdBeginRenderPass => call.view::<args::CmdBeginRenderPass>().render_pass_begin(),
            Command::CmdBeginRenderPass2 => call.view::<args::CmdBeginRenderPass2>().render_pass_begin(),
            _ => {
                let info =
                    call.view::<args::CmdBeginRendering>().rendering_info().ok_or_else(|| unknown("a render pass"))?;
                let (area, is_plain) = (info.render_area.extent, info.p_next.is_null());
                return Ok(Self { area, pass: vk::RenderPass::null(), view_mask: info.view_mask, is_plain });
            }
        };
        let begin = begin.ok_or_else(|| unknown("a render pass"))?;
        let is_plain = has_only(begin.erase(), &[StructId::RenderPassAttachmentBeginInfo]);
        Ok(Self { area: begin.render_area.extent, pass: begin.render_pass, view_mask: 0, is_plain })
    }
}

/// Makes a call that begins a pass or subpass expect all its commands inline, as they will be: secondaries are
/// inlined, and suspended parts are joined.
pub fn inline_contents(call: &mut Decoded) {
    use vk::{RenderingFlags as Flags, SubpassContents as Contents};
    // SAFETY: the pointers are decoded, and only plain fields change.
    unsafe {
        let subpass = match call.command() {
            Command::CmdBeginRenderPass => {
                return call.args_mut::<args::CmdBeginRenderPass>().contents = Contents::INLINE;
            }
            Command::CmdNextSubpass => return call.args_mut::<args::CmdNextSubpass>().contents = Contents::INLINE,
            Command::CmdBeginRenderPass2 => call.args_mut::<args::CmdBeginRenderPass2>().p_subpass_begin_info,
            Command::CmdNextSubpass2 => call.args_mut::<args::CmdNextSubpass2>().p_subpass_begin_info,
            _ => {
                let apart = Flags::CONTENTS_SECONDARY_COMMAND_BUFFERS
                    | Flags::CONTENTS_INLINE_EXT
                    | Flags::SUSPENDING
                    | Flags::RESUMING;
                let info = call.args_mut::<args::CmdBeginRendering>().p_rendering_info.as_mut();
                return info.into_iter().for_each(|info| info.flags &= !apart);
            }
        };
        subpass.as_mut().into_iter().for_each(|info| info.contents = Contents::INLINE);
    }
}

/// Changes one attachment's operations for `piece`.
fn carry_over(piece: Piece, load: &mut Load, store: &mut Store, is_read_only: bool) {
    let keeps_by_not_storing = *store == Store::NONE;
    if piece != Piece::First || (keeps_by_not_storing && *load == Load::NONE_KHR) {
        *load = Load::LOAD;
    }
    if piece != Piece::Last && !(keeps_by_not_storing && is_read_only) {
        *store = Store::STORE;
    }
}

/// Whether a layout forbids writing depth, and stencil.
fn read_only(layout: vk::ImageLayout) -> [bool; 2] {
    use vk::ImageLayout as L;
    match layout {
        L::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL => [true, false],
        L::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL => [false, true],
        L::DEPTH_STENCIL_READ_ONLY_OPTIMAL
        | L::DEPTH_READ_ONLY_OPTIMAL
        | L::STENCIL_READ_ONLY_OPTIMAL
        | L::READ_ONLY_OPTIMAL
        | L::SHADER_READ_ONLY_OPTIMAL => [true; 2],
        _ => [false; 2],
    }
}

/// Rewrites the description of a render pass, of either version, for `piece`. False if it cannot be split.
macro_rules! rewrite_pass {
    ($info:expr, $piece:expr, $is_extended:expr) => {{
        let (info, piece) = ($info, $piece);
        let attachments = pointers::slice_mut(info.p_attachments, info.attachment_count);
        let [earlier @ .., subpass] = pointers::slice(info.p_subpasses, info.subpass_count) else { return Ok(false) };
        // Every piece resolves, and would overwrite what a later subpass has made of the result.
        if earlier.iter().any(|subpass| !subpass.p_resolve_attachments.is_null()) {
            return Ok(false);
        }
        let references = [
            pointers::slice(subpass.p_color_attachments, subpass.color_attachment_count),
            pointers::slice(subpass.p_resolve_attachments, subpass.color_attachment_count),
            pointers::slice(subpass.p_depth_stencil_attachment, 1),
            pointers::slice(subpass.p_input_attachments, subpass.input_attachment_count),
        ];
        for (index, attachment) in (0..).zip(attachments) {
            if attachment.flags.contains(vk::AttachmentDescriptionFlags::MAY_ALIAS) || $is_extended(&*attachment) {
                return Ok(false);
            }
            // Staying in the subpass's layout between pieces spares two transitions for each draw.
            let reference = references.into_iter().flatten().find(|reference| reference.attachment == index);
            let between = reference.map_or(attachment.final_layout, |reference| reference.layout);
            let [depth, stencil] = read_only(between).map(|is_read_only| is_read_only && earlier.is_empty());
            carry_over(piece, &mut attachment.load_op, &mut attachment.store_op, depth);
            carry_over(piece, &mut attachment.stencil_load_op, &mut attachment.stencil_store_op, stencil);
            if piece != Piece::First {
                attachment.initial_layout = between;
            }
            if piece != Piece::Last {
                attachment.final_layout = between;
            }
        }
    }};
}

/// `call` creates a render pass.
fn rewrite_description(call: &mut Decoded, piece: Piece) -> Result<bool> {
    use StructId::*;
    let missing = || unknown("a render pass");
    if let Some(args) = call.try_view::<args::CreateRenderPass>() {
        let info = args.create_info().ok_or_else(missing)?;
        let is_plain =
            has_only(info.erase(), &[RenderPassMultiviewCreateInfo, RenderPassInputAttachmentAspectCreateInfo]);
        // SAFETY: all pointers are decoded, and no view of the attachments is in use.
        unsafe { rewrite_pass!(*info, piece, |_| false) };
        return Ok(is_plain);
    }
    let info = call.view::<args::CreateRenderPass2>().create_info().ok_or_else(missing)?;
    let extensions = [SubpassDescriptionDepthStencilResolve, FragmentShadingRateAttachmentInfoKHR];
    // Between pieces an attachment keeps its subpass's layout, which says nothing of a stencil that has its own.
    let has_stencil_layouts = info.subpasses().any(|subpass| {
        let mut references = subpass.input_attachments().chain(subpass.depth_stencil_attachment());
        references.any(|reference| !reference.p_next.is_null())
    });
    let is_plain = info.p_next.is_null()
        && !has_stencil_layouts
        && info
            .subpasses()
            .rev()
            .enumerate()
            .all(|(later, subpass)| has_only(subpass.erase(), &extensions[later.min(1)..]));
    // SAFETY: as above.
    unsafe { rewrite_pass!(*info, piece, |attachment: &vk::AttachmentDescription2| !attachment.p_next.is_null()) };
    Ok(is_plain)
}

/// The view mask of each subpass of the render pass that `call` creates.
fn view_masks(call: &Decoded) -> Option<Vec<u32>> {
    if let Some(args) = call.try_view::<args::CreateRenderPass2>() {
        return Some(args.create_info()?.subpasses().map(|subpass| subpass.view_mask).collect());
    }
    let info = call.view::<args::CreateRenderPass>().create_info()?;
    let masks = info.next::<vk::RenderPassMultiviewCreateInfo>().map(|multiview| multiview.view_masks());
    Some((0..info.subpasses().len()).map(|at| masks.and_then(|masks| masks.get(at).copied()).unwrap_or(0)).collect())
}

struct PassObject {
    /// The call that made it, translated.
    command: Command,
    inputs: Vec<u8>,
    view_masks: Vec<u32>,
    attached: Attached,
    can_split: bool,
    /// Compatible passes for the three pieces, once they are needed.
    pieces: Vec<vk::RenderPass>,
}

/// What is known about render pass objects. They last for all laps, and so does this.
#[derive(Default)]
pub struct Passes(FxHashMap<vk::RenderPass, PassObject>);

impl Passes {
    pub fn add(&mut self, pass: vk::RenderPass, command: Command, inputs: Vec<u8>) -> Result {
        let arena = Arena::new();
        let mut call = codec::decode(command, &inputs, &arena, &mut Verbatim)?;
        let (view_masks, can_split) =
            (view_masks(&call).unwrap_or_default(), rewrite_description(&mut call, Piece::Middle)?);
        let (attached, pieces) = (attached::to_object(&call).unwrap_or_default(), Vec::new());
        self.0.entry(pass).or_insert(PassObject { command, inputs, view_masks, attached, can_split, pieces });
        Ok(())
    }

    /// What the last subpass draws to. `call` begins the pass, whose object is `pass` unless it is dynamic rendering.
    pub fn attached(&self, call: &Decoded, pass: vk::RenderPass) -> Option<Attached> {
        self.0.get(&pass).map(|object| object.attached).or_else(|| attached::to_rendering(call))
    }

    /// None for dynamic rendering.
    fn object(&self, opening: &Opening) -> Option<&PassObject> {
        self.0.get(&opening.pass)
    }

    /// How many views a subpass renders, and so how many queries each stamp in it takes.
    pub fn views(&self, opening: &Opening, subpass: usize) -> u32 {
        let mask = self.object(opening).and_then(|object| object.view_masks.get(subpass).copied());
        mask.unwrap_or(opening.view_mask).count_ones().max(1)
    }

    pub fn subpasses(&self, opening: &Opening) -> usize {
        self.object(opening).map_or(1, |object| object.view_masks.len())
    }

    pub fn is_multiview(&self, opening: &Opening) -> bool {
        opening.view_mask != 0
            || self.object(opening).is_some_and(|object| object.view_masks.iter().any(|&mask| mask != 0))
    }

    /// Whether its description allows it. What is in it may not.
    pub fn can_split(&self, opening: &Opening) -> bool {
        opening.is_plain && self.object(opening).is_none_or(|object| object.can_split)
    }

    /// Makes what a split of `pass` needs, the first time.
    pub fn prepare_split(&mut self, device: &Device, pass: vk::RenderPass) -> Result {
        let Some(object) = self.0.get_mut(&pass) else { return Ok(()) };
        for piece in [Piece::First, Piece::Middle, Piece::Last].into_iter().skip(object.pieces.len()) {
            let (arena, mut made) = (Arena::new(), vk::RenderPass::null());
            let mut call = codec::decode(object.command, &object.inputs, &arena, &mut Verbatim)?;
            rewrite_description(&mut call, piece)?;
            // SAFETY: `made` outlives the call's last use.
            unsafe {
                match object.command {
                    Command::CreateRenderPass => call.args_mut::<args::CreateRenderPass>().p_render_pass = &mut made,
                    _ => call.args_mut::<args::CreateRenderPass2>().p_render_pass = &mut made,
                }
            }
            device.forward(device.handle(), &mut call)?;
            object.pieces.push(made);
        }
        Ok(())
    }

    /// Turns the call that begins a pass, whose split is prepared, into one that begins `piece` of it.
    pub fn rewrite_opening(&self, call: &mut Decoded, piece: Piece) -> Result {
        let made = self.object(&Opening::of(call)?).map(|object| object.pieces[piece as usize]).unwrap_or_default();
        // SAFETY: the opening has been read, so its pointer is not null. Each attachment is decoded into memory of its own.
        unsafe {
            match call.command() {
                Command::CmdBeginRenderPass => {
                    (*call.args_mut::<args::CmdBeginRenderPass>().p_render_pass_begin).render_pass = made
                }
                Command::CmdBeginRenderPass2 => {
                    (*call.args_mut::<args::CmdBeginRenderPass2>().p_render_pass_begin).render_pass = made
                }
                _ => {
                    let info = *call.args_mut::<args::CmdBeginRendering>().p_rendering_info;
                    let colours = (info.p_color_attachments, info.color_attachment_count, 0);
                    for (first, count, aspect) in
                        [colours, (info.p_depth_attachment, 1, 0), (info.p_stencil_attachment, 1, 1)]
                    {
                        pointers::slice_mut(first, count)
                            .iter_mut()
                            .for_each(|one| rewrite_attachment(one, aspect, piece));
                    }
                }
            }
        }
        Ok(())
    }

    /// The device must be idle.
    pub fn destroy(self, device: &Device) {
        for piece in self.0.into_values().flat_map(|object| object.pieces) {
            // SAFETY: nothing runs that could use it.
            unsafe { device.raw.destroy_render_pass(piece, None) }
        }
    }
}

/// `aspect` is an index into [`read_only`].
fn rewrite_attachment(attachment: &mut vk::RenderingAttachmentInfo, aspect: usize, piece: Piece) {
    carry_over(piece, &mut attachment.load_op, &mut attachment.store_op, read_only(attachment.image_layout)[aspect]);
    if piece != Piece::Last {
        (attachment.resolve_mode, attachment.resolve_image_view) = Default::default();
    }
}
