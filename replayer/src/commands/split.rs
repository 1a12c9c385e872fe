//! A render pass in pieces, so that a draw can be timed alone on a device that works through passes tile by tile.
//!
//! The first piece loads or clears as the program asked, the last stores and resolves as it asked, and between
//! them every attachment is stored and loaded, so the output is the same.

use super::recordings::{Step, Walk};
use crate::{
    device::Device,
    engine::Kept,
    error::{Result, unknown},
};
use ash::vk::{self, AttachmentLoadOp as Load, AttachmentStoreOp as Store};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use vklap_format::{
    codec::{self, Arena, Decoded, Verbatim, pointers},
    schema::{Command, StructId, args},
};

/// Under multiview each piece needs all state set again. Past this many repeated calls the pass is timed whole.
const MOST_REPEATED_CALLS: u64 = 1 << 18;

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
    pub flags: vk::RenderingFlags,
    /// Dynamic rendering only.
    view_mask: u32,
    is_plain: bool,
}

fn begin_info<'a>(call: &mut Decoded<'a>) -> Result<&'a mut vk::RenderPassBeginInfo<'static>> {
    let info = match call.command() {
        Command::CmdBeginRenderPass => call.args::<args::CmdBeginRenderPass>().p_render_pass_begin,
        _ => call.args::<args::CmdBeginRenderPass2>().p_render_pass_begin,
    };
    // SAFETY: the pointer is decoded.
    unsafe { info.as_mut() }.ok_or_else(|| unknown("a render pass"))
}

fn rendering_info<'a>(call: &mut Decoded<'a>) -> Result<&'a mut vk::RenderingInfo<'static>> {
    // SAFETY: the pointer is decoded.
    unsafe { call.args::<args::CmdBeginRendering>().p_rendering_info.as_mut() }.ok_or_else(|| unknown("a render pass"))
}

/// Makes a call that begins a pass or subpass expect its commands inline, as they will be.
pub fn inline_contents(call: &mut Decoded) {
    let info = match call.command() {
        Command::CmdBeginRenderPass => {
            return call.args::<args::CmdBeginRenderPass>().contents = vk::SubpassContents::INLINE;
        }
        Command::CmdNextSubpass => return call.args::<args::CmdNextSubpass>().contents = vk::SubpassContents::INLINE,
        Command::CmdBeginRenderPass2 => call.args::<args::CmdBeginRenderPass2>().p_subpass_begin_info,
        Command::CmdNextSubpass2 => call.args::<args::CmdNextSubpass2>().p_subpass_begin_info,
        _ => return,
    };
    // SAFETY: the pointer is decoded.
    unsafe { info.as_mut() }.into_iter().for_each(|info| info.contents = vk::SubpassContents::INLINE);
}

impl Opening {
    /// Reads `call`, and rewrites it for a pass whose secondaries are inlined and whose suspended parts are joined.
    pub fn take(call: &mut Decoded) -> Result<Self> {
        if call.command() != Command::CmdBeginRendering {
            inline_contents(call);
            let info = begin_info(call)?;
            // SAFETY: the chain is decoded.
            let is_plain = unsafe { has_only(info.p_next, &[StructId::RenderPassAttachmentBeginInfo]) };
            return Ok(Self { area: info.render_area.extent, pass: info.render_pass, is_plain, ..Self::default() });
        }
        let info = rendering_info(call)?;
        let (area, flags, view_mask, is_plain) =
            (info.render_area.extent, info.flags, info.view_mask, info.p_next.is_null());
        use vk::RenderingFlags as Flags;
        info.flags &= !(Flags::CONTENTS_SECONDARY_COMMAND_BUFFERS
            | Flags::CONTENTS_INLINE_EXT
            | Flags::SUSPENDING
            | Flags::RESUMING);
        Ok(Self { area, pass: vk::RenderPass::null(), flags, view_mask, is_plain })
    }
}

/// `chain` is decoded.
unsafe fn has_only(chain: *const std::ffi::c_void, allowed: &[StructId]) -> bool {
    // SAFETY: the caller vouches for the chain.
    unsafe { pointers::chain(chain).all(|node| StructId::of((*node).s_type).is_some_and(|id| allowed.contains(&id))) }
}

/// What lies between the start of a pass and its end.
pub struct Contents {
    pub timed: u64,
    state_calls: u64,
    /// Something in it must begin and end in the same pass, or holds only until the pass ends.
    is_tied: bool,
}

impl Contents {
    pub fn ahead(mut walk: Walk, opening: &Opening) -> Result<Self> {
        use Command::*;
        let mut contents = Self { timed: 0, state_calls: 0, is_tied: false };
        let mut suspends = opening.flags.contains(vk::RenderingFlags::SUSPENDING);
        while let Some(step) = walk.step()? {
            let Step::Call(call) = step else { continue };
            match call.spelling.command() {
                CmdEndRenderPass | CmdEndRenderPass2 | CmdEndRendering | CmdEndRendering2KHR if !suspends => break,
                CmdBeginRendering => {
                    let arena = Arena::new();
                    let resumed =
                        Opening::take(&mut codec::decode(CmdBeginRendering, call.payload, &arena, &mut Verbatim)?)?;
                    suspends = resumed.flags.contains(vk::RenderingFlags::SUSPENDING);
                }
                CmdBeginQuery
                | CmdBeginQueryIndexedEXT
                | CmdBeginTransformFeedbackEXT
                | CmdBeginConditionalRenderingEXT
                | CmdNextSubpass
                | CmdNextSubpass2
                | CmdSetRenderingAttachmentLocations
                | CmdSetRenderingInputAttachmentIndices
                | CmdBeginCustomResolveEXT
                | CmdBeginPerTileExecutionQCOM => contents.is_tied = true,
                command => {
                    contents.timed += u64::from(command.info().timed);
                    contents.state_calls += u64::from(command.info().only_sets_state);
                }
            }
        }
        Ok(contents)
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
        let [subpass] = pointers::slice(info.p_subpasses, info.subpass_count) else { return Ok(false) };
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
            let [depth, stencil] = read_only(between);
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
    // SAFETY: all pointers are decoded.
    unsafe {
        if call.command() == Command::CreateRenderPass {
            let info =
                call.args::<args::CreateRenderPass>().p_create_info.as_ref().ok_or_else(|| unknown("a render pass"))?;
            rewrite_pass!(info, piece, |_| false);
            return Ok(has_only(
                info.p_next,
                &[RenderPassMultiviewCreateInfo, RenderPassInputAttachmentAspectCreateInfo],
            ));
        }
        let info =
            call.args::<args::CreateRenderPass2>().p_create_info.as_ref().ok_or_else(|| unknown("a render pass"))?;
        rewrite_pass!(info, piece, |attachment: &vk::AttachmentDescription2| !attachment.p_next.is_null());
        let extensions = [SubpassDescriptionDepthStencilResolve, FragmentShadingRateAttachmentInfoKHR];
        Ok(info.p_next.is_null() && has_only((*info.p_subpasses).p_next, &extensions))
    }
}

/// The view mask of each subpass of the render pass that `call` creates.
fn view_masks(call: &mut Decoded) -> Vec<u32> {
    // SAFETY: all pointers are decoded.
    unsafe {
        if call.command() == Command::CreateRenderPass2 {
            let info = call.args::<args::CreateRenderPass2>().p_create_info.as_ref();
            return info
                .iter()
                .flat_map(|info| pointers::slice(info.p_subpasses, info.subpass_count))
                .map(|s| s.view_mask)
                .collect();
        }
        let info = call.args::<args::CreateRenderPass>().p_create_info.as_ref();
        let multiview = info.and_then(|info| pointers::find::<vk::RenderPassMultiviewCreateInfo>(info.p_next));
        multiview.map(|info| pointers::slice(info.p_view_masks, info.subpass_count).to_vec()).unwrap_or_default()
    }
}

/// What has been worked out about render pass objects. They last for all laps, and so does this.
#[derive(Default)]
pub struct Passes {
    view_masks: FxHashMap<vk::RenderPass, Vec<u32>>,
    /// Compatible passes for the three pieces; none where there can be none.
    pieces: FxHashMap<vk::RenderPass, Option<[vk::RenderPass; 3]>>,
}

fn description<'a>(kept: &Kept, pass: vk::RenderPass, arena: &'a Arena) -> Result<Decoded<'a>> {
    let (command, payload) = kept.passes.get(&pass).ok_or_else(|| unknown("a render pass"))?;
    Ok(codec::decode(*command, payload, arena, &mut Verbatim)?)
}

impl Passes {
    /// How many views a subpass renders, and so how many queries each stamp in it takes.
    pub fn views(&mut self, kept: &Kept, opening: &Opening, subpass: usize) -> Result<u32> {
        if opening.pass == vk::RenderPass::null() {
            return Ok(opening.view_mask.count_ones().max(1));
        }
        if let Entry::Vacant(unknown) = self.view_masks.entry(opening.pass) {
            unknown.insert(view_masks(&mut description(kept, opening.pass, &Arena::new())?));
        }
        Ok(self.view_masks[&opening.pass].get(subpass).map_or(1, |mask| mask.count_ones().max(1)))
    }

    pub fn is_multiview(&self, opening: &Opening) -> bool {
        opening.view_mask != 0
            || self.view_masks.get(&opening.pass).is_some_and(|masks| masks.iter().any(|&mask| mask != 0))
    }

    pub fn can_split(&mut self, device: &Device, kept: &Kept, opening: &Opening, contents: &Contents) -> Result<bool> {
        let repeats_too_much =
            self.is_multiview(opening) && contents.timed * contents.state_calls > MOST_REPEATED_CALLS;
        if contents.is_tied || !opening.is_plain || repeats_too_much {
            return Ok(false);
        }
        if opening.pass != vk::RenderPass::null() && !self.pieces.contains_key(&opening.pass) {
            self.pieces.insert(opening.pass, create_pieces(device, kept, opening.pass)?);
        }
        Ok(self.pieces.get(&opening.pass).is_none_or(Option::is_some))
    }

    /// Turns the call that begins a splittable pass into one that begins `piece` of it.
    pub fn rewrite_opening(&self, call: &mut Decoded, piece: Piece) -> Result {
        let opening = Opening::take(call)?;
        if let Some(Some(pieces)) = self.pieces.get(&opening.pass) {
            begin_info(call)?.render_pass = pieces[piece as usize];
            return Ok(());
        }
        let info = rendering_info(call)?;
        let lists = [
            (info.p_color_attachments, info.color_attachment_count, 0),
            (info.p_depth_attachment, 1, 0),
            (info.p_stencil_attachment, 1, 1),
        ];
        for (first, count, aspect) in lists {
            // SAFETY: the attachments are decoded, each into memory of its own.
            for attachment in unsafe { pointers::slice_mut(first, count) } {
                carry_over(
                    piece,
                    &mut attachment.load_op,
                    &mut attachment.store_op,
                    read_only(attachment.image_layout)[aspect],
                );
                if piece != Piece::Last {
                    (attachment.resolve_mode, attachment.resolve_image_view) = Default::default();
                }
            }
        }
        Ok(())
    }

    pub fn destroy(&mut self, device: &Device) {
        // SAFETY: the device is idle.
        self.pieces
            .drain()
            .filter_map(|(_, pieces)| pieces)
            .flatten()
            .for_each(|pass| unsafe { device.raw.destroy_render_pass(pass, None) });
    }
}

fn create_pieces(device: &Device, kept: &Kept, pass: vk::RenderPass) -> Result<Option<[vk::RenderPass; 3]>> {
    let (arena, mut pieces) = (Arena::new(), [vk::RenderPass::null(); 3]);
    for (piece, made) in [Piece::First, Piece::Middle, Piece::Last].into_iter().zip(&mut pieces) {
        let mut call = description(kept, pass, &arena)?;
        if !rewrite_description(&mut call, piece)? {
            return Ok(None);
        }
        match call.command() {
            Command::CreateRenderPass => call.args::<args::CreateRenderPass>().p_render_pass = made,
            _ => call.args::<args::CreateRenderPass2>().p_render_pass = made,
        }
        device.forward(device.handle(), &mut call)?;
    }
    Ok(Some(pieces))
}
