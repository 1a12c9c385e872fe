//! What each `vkCmd*` call does with its arguments.

use super::tracker::{Access, Tracker, WHOLE};
use crate::{
    error::Result,
    state::{Key, Step, Walk, contents, overwrites, resources::part, structures},
};
use ash::vk::{self, Handle, ImageAspectFlags as Aspects, ImageLayout as Layout};
use rustc_hash::FxHashSet;
use std::{ops::Range, sync::LazyLock};
use vklap_format::{
    codec::{self, Arena, Decoded},
    schema::{
        Command, FormatInfo, HandleKind, Ty, args,
        role::{Cmd, Role, Setting, Work},
    },
    trace::BlockCall,
    view::{AnyView, Observer, View},
};

/// By [`Command`]: whether it names nothing but its command buffer.
static IS_INERT: LazyLock<Vec<bool>> = LazyLock::new(|| {
    let is_inert = |command: &Command| {
        let mut rest = command.info().args.info().fields.iter().skip(1);
        matches!(command.role(), Role::Cmd(Cmd::Action(_) | Cmd::SetState(_)))
            && rest.all(|field| !matches!(field.ty, Ty::Handle(_) | Ty::Struct(_)))
    };
    Command::ALL.iter().map(is_inert).collect()
});

/// Follows the structs that say more than their handles do, and lists all handles.
pub struct Seeing<'t, 'a> {
    pub tracker: &'t mut Tracker<'a>,
    pub handles: Vec<(HandleKind, u64)>,
}

impl Seeing<'_, '_> {
    fn rendering(&mut self, info: View<vk::RenderingInfo<'static>>) {
        let (tracker, colours) = (&mut *self.tracker, info.color_attachments().map(|one| (one, Aspects::COLOR)));
        let others = [(info.depth_attachment(), Aspects::DEPTH), (info.stencil_attachment(), Aspects::STENCIL)];
        for (attachment, aspect) in colours.chain(others.into_iter().filter_map(|(one, aspect)| Some((one?, aspect)))) {
            let loaded = overwrites(attachment.load_op).then_some(attachment.image_view);
            let resolved = (!attachment.resolve_mode.is_empty()).then_some(attachment.resolve_image_view);
            for view in loaded.into_iter().chain(resolved) {
                let Some((image, range)) = tracker.objects.attachments.view(tracker.device, view) else { continue };
                tracker.overwrite((image, range.aspect_mask(aspect)), info.render_area);
            }
        }
    }

    fn pass(&mut self, begin: View<vk::RenderPassBeginInfo<'static>>) {
        let parts = self.tracker.objects.attachments.of_pass(self.tracker.device, begin);
        for &(viewed, treatment) in &parts {
            if treatment.initial == Layout::UNDEFINED {
                self.tracker.discard(viewed);
            } else if treatment.overwrites {
                self.tracker.overwrite(viewed, begin.render_area);
            }
        }
        parts.into_iter().for_each(|((image, _), _)| self.tracker.image(image, Access::ReadAndWrite));
    }
}

impl Observer for Seeing<'_, '_> {
    fn handle(&mut self, kind: HandleKind, handle: u64) {
        self.handles.push((kind, handle));
    }

    fn structure(&mut self, any: AnyView) {
        macro_rules! transition {
            ($($ty:ty),*) => {$(
                if let Some(change) = any.try_view::<$ty>().filter(|change| change.old_layout != change.new_layout) {
                    if change.old_layout == Layout::UNDEFINED {
                        self.tracker.discard((change.image, change.subresource_range));
                    }
                    self.tracker.change_image(change.image);
                }
            )*};
        }
        transition!(vk::ImageMemoryBarrier, vk::ImageMemoryBarrier2, vk::HostImageLayoutTransitionInfoEXT);
        if let Some(write) = any.try_view::<vk::WriteDescriptorSet>() {
            contents(write).for_each(|content| _ = self.tracker.descriptor(write.descriptor_type, content));
        } else if let Some(info) = any.try_view::<vk::RenderingInfo>() {
            self.rendering(info);
        } else if let Some(begin) = any.try_view::<vk::RenderPassBeginInfo>() {
            self.pass(begin);
        }
    }
}

/// At least the bytes of a buffer that a copy to an image of this format reads.
fn texel_bytes(
    format: &FormatInfo,
    offset: u64,
    [row, rows]: [u32; 2],
    extent: vk::Extent3D,
    layers: u32,
) -> Range<u64> {
    let sizes = [row.max(extent.width), rows.max(extent.height), extent.depth];
    let blocks = sizes.into_iter().zip(format.block_extent).map(|(size, block)| size.div_ceil(block));
    part(offset, blocks.chain([layers, format.block_bytes]).map(u64::from).fold(1, u64::saturating_mul))
}

/// Follows the transfers that use only parts of their buffers, which may be large rings. None for any other call.
fn transfer(tracker: &mut Tracker, call: &Decoded) -> Option<()> {
    macro_rules! copy {
        ($copy:expr) => {{
            let copy = $copy;
            for region in copy.regions() {
                tracker.buffer(copy.src_buffer, part(region.src_offset, region.size), Access::Read);
                tracker.buffer(copy.dst_buffer, part(region.dst_offset, region.size), Access::Overwrite);
            }
        }};
    }
    macro_rules! upload {
        ($copy:expr) => {{
            let copy = $copy;
            let image = tracker.objects.resources.images.get(&Key::of(tracker.device, copy.dst_image))?;
            let format = FormatInfo::of(image.kind.format)?;
            for region in copy.regions() {
                let (pitches, layers) =
                    ([region.buffer_row_length, region.buffer_image_height], region.image_subresource.layer_count);
                let bytes = texel_bytes(format, region.buffer_offset, pitches, region.image_extent, layers);
                tracker.buffer(copy.src_buffer, bytes, Access::Read);
            }
            tracker.image(copy.dst_image, Access::ReadAndWrite);
        }};
    }
    match call.command() {
        Command::CmdCopyBuffer => copy!(call.view::<args::CmdCopyBuffer>()),
        Command::CmdCopyBuffer2 => copy!(call.view::<args::CmdCopyBuffer2>().copy_buffer_info()?),
        Command::CmdCopyBufferToImage => upload!(call.view::<args::CmdCopyBufferToImage>()),
        Command::CmdCopyBufferToImage2 => {
            upload!(call.view::<args::CmdCopyBufferToImage2>().copy_buffer_to_image_info()?)
        }
        Command::CmdFillBuffer => {
            let fill = call.view::<args::CmdFillBuffer>();
            tracker.buffer(fill.dst_buffer, part(fill.dst_offset, fill.size), Access::Overwrite);
        }
        Command::CmdUpdateBuffer => {
            let update = call.view::<args::CmdUpdateBuffer>();
            tracker.buffer(update.dst_buffer, part(update.dst_offset, update.data_size), Access::Overwrite);
        }
        _ => return None,
    }
    Some(())
}

fn command(tracker: &mut Tracker, call: BlockCall, arena: &Arena) -> Result {
    let command = call.spelling.command();
    let mut seeing = Seeing { tracker, handles: Vec::new() };
    let call = codec::decode_observed(command, call.payload, arena, &mut seeing)?;
    let (Seeing { tracker, handles }, Role::Cmd(role)) = (seeing, command.role()) else { return Ok(()) };
    if let Some(clear) = call.try_view::<args::CmdClearColorImage>() {
        clear.ranges().iter().for_each(|&range| tracker.discard((clear.image, range)));
    } else if let Some(clear) = call.try_view::<args::CmdClearDepthStencilImage>() {
        clear.ranges().iter().for_each(|&range| tracker.discard((clear.image, range)));
    }
    for target in structures::targets(&call) {
        let old = tracker.old(Key::of(tracker.device, target));
        tracker.tracked.reach.structures.extend(old);
    }
    let is_followed = transfer(tracker, &call).is_some()
        || matches!(role, Cmd::Barrier | Cmd::WaitEvents | Cmd::SetState(Setting::PushDescriptors));
    for (index, &(kind, handle)) in handles.iter().enumerate() {
        let is_last = || handles[index + 1..].iter().all(|later| later.0 != kind);
        let access = match role {
            Cmd::Action(Work::WriteImage) if kind == HandleKind::Image && is_last() => Access::ReadAndWrite,
            Cmd::Action(Work::WriteBuffer) if kind == HandleKind::Buffer && is_last() => Access::Overwrite,
            _ if command == Command::CmdBindTransformFeedbackBuffersEXT => Access::ReadAndWrite,
            Cmd::Action(_) | Cmd::SetState(_) => Access::Read,
            _ => Access::ReadAndWrite,
        };
        tracker.name(Key::new(tracker.device, kind, handle));
        match kind {
            _ if is_followed => {}
            HandleKind::Buffer => _ = tracker.buffer(Handle::from_raw(handle), WHOLE, access),
            HandleKind::Image => tracker.image(Handle::from_raw(handle), access),
            HandleKind::ImageView => _ = tracker.view(Handle::from_raw(handle), access),
            HandleKind::DescriptorSet => tracker.bind_set(handle),
            _ => {}
        }
    }
    Ok(())
}

/// At least the part of a call's arguments that names objects. It leaves out what differs from draw to draw: push
/// constants, which follow their layout, and dynamic offsets, which come last.
fn naming(command: Command, payload: &[u8]) -> &[u8] {
    /// After a bind point, a layout, the first set and the number of sets.
    const OFFSET_COUNT: usize = 20;
    let length = match command {
        Command::CmdPushConstants => Some(size_of::<vk::PipelineLayout>()),
        Command::CmdBindDescriptorSets => (payload.get(OFFSET_COUNT..).and_then(<[u8]>::first_chunk))
            .and_then(|&count| payload.len().checked_sub(4 * u32::from_le_bytes(count) as usize)),
        _ => None,
    };
    length.and_then(|length| payload.get(..length)).unwrap_or(payload)
}

/// Follows a batch. `begun` are the command buffers that the span has begun.
pub fn batch(tracker: &mut Tracker, mut walk: Walk, begun: &FxHashSet<vk::CommandBuffer>) -> Result {
    // A call that names the same as the last one of its command reaches nothing new.
    let (mut recent, mut arena, is_inert) = (vec![None; Command::COUNT], Arena::new(), &IS_INERT[..]);
    while let Some((_, step)) = walk.step()? {
        match step {
            Step::Enter { recording, .. } => {
                tracker.device = recording.device;
                tracker.name(Key::of(recording.device, recording.handle));
                tracker
                    .tracked
                    .reach
                    .recordings
                    .extend((!begun.contains(&recording.handle)).then_some(recording.handle));
            }
            Step::Call(call) => {
                command(tracker, call, &arena)?;
                arena.reset();
                if matches!(call.spelling.command().role(), Role::Cmd(Cmd::Action(_) | Cmd::SetState(_))) {
                    recent[call.spelling.command() as usize] = Some(naming(call.spelling.command(), call.payload));
                }
            }
            Step::Leave { .. } => {}
        }
        walk.take_while(|spelling, payload| {
            let command = spelling.command();
            Ok(is_inert[command as usize] || recent[command as usize] == Some(naming(command, payload)))
        })?;
    }
    Ok(())
}

#[cfg(test)]
#[allow(unsafe_code)]
mod tests {
    use super::*;
    use vklap_format::{
        codec::Verbatim,
        schema::Spelling,
        trace::{BlockCalls, BlockWriter, CommandTable},
    };

    #[test]
    fn binds_name_the_same_just_when_they_differ_only_in_their_offsets() {
        let named = |set: u64, mut offsets: [u32; 2]| {
            let (mut block, mut set) = (BlockWriter::default(), vk::DescriptorSet::from_raw(set));
            let bind = args::CmdBindDescriptorSets {
                command_buffer: vk::CommandBuffer::null(),
                pipeline_bind_point: vk::PipelineBindPoint::COMPUTE,
                layout: Handle::from_raw(7),
                first_set: 3,
                descriptor_set_count: 1,
                p_descriptor_sets: &raw mut set,
                dynamic_offset_count: 2,
                p_dynamic_offsets: offsets.as_mut_ptr(),
            };
            // SAFETY: the pointers lead to that many values.
            unsafe { block.push(Spelling::named("vkCmdBindDescriptorSets").unwrap(), &bind, &mut Verbatim) }.unwrap();
            let call = BlockCalls::new(block.bytes(), CommandTable::current()).next().unwrap().unwrap();
            naming(Command::CmdBindDescriptorSets, call.payload).to_vec()
        };
        assert_eq!(named(1, [0, 256]), named(1, [512, 0]));
        assert_ne!(named(1, [0, 256]), named(1 | 1 << 63, [0, 256]));
    }
}
