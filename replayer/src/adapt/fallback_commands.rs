//! Commands that the device lacks, replayed by older ones that do exactly the same.

use crate::{
    device::Device,
    error::{Result, unknown},
};
use ash::vk;
use vklap_format::{
    codec::{Decoded, pointers::slice},
    schema::{Command, args},
};

/// The bind points that a newer command means by its shader stages.
pub fn bind_points(stages: vk::ShaderStageFlags) -> impl Iterator<Item = vk::PipelineBindPoint> {
    crate::state::POINTS.into_iter().filter(move |point| stages.intersects(point.1)).map(|point| point.0)
}

/// Whether a call of this command may be one that [`sets_nothing`].
pub fn may_set_nothing(command: Command) -> bool {
    use Command::*;
    matches!(command, CmdSetColorBlendEnableEXT | CmdSetColorBlendEquationEXT | CmdSetColorWriteMaskEXT)
}

/// Zink sets the state of zero attachments, which is invalid and has no effect.
pub fn sets_nothing(call: &Decoded) -> bool {
    match call.command() {
        Command::CmdSetColorBlendEnableEXT => call.view::<args::CmdSetColorBlendEnableEXT>().attachment_count == 0,
        Command::CmdSetColorBlendEquationEXT => call.view::<args::CmdSetColorBlendEquationEXT>().attachment_count == 0,
        Command::CmdSetColorWriteMaskEXT => call.view::<args::CmdSetColorWriteMaskEXT>().attachment_count == 0,
        _ => false,
    }
}

/// `buffer` is recording, and `call` is one that the plan emulates, other than a push of descriptors.
pub fn record(device: &Device, buffer: vk::CommandBuffer, call: &mut Decoded) -> Result {
    let raw = &device.raw;
    // SAFETY: all pointers are decoded, with their elements adjacent, and each call is valid where the recorded one was.
    unsafe {
        match call.command() {
            Command::CmdDrawMultiEXT => {
                let all = call.args_mut::<args::CmdDrawMultiEXT>();
                for draw in slice(all.p_vertex_info, all.draw_count) {
                    raw.cmd_draw(buffer, draw.vertex_count, all.instance_count, draw.first_vertex, all.first_instance);
                }
            }
            Command::CmdDrawMultiIndexedEXT => {
                let all = call.args_mut::<args::CmdDrawMultiIndexedEXT>();
                for draw in slice(all.p_index_info, all.draw_count) {
                    let offset = all.p_vertex_offset.as_ref().copied().unwrap_or(draw.vertex_offset);
                    raw.cmd_draw_indexed(
                        buffer,
                        draw.index_count,
                        all.instance_count,
                        draw.first_index,
                        offset,
                        all.first_instance,
                    );
                }
            }
            // The size only bounds indices that a valid draw does not read.
            Command::CmdBindIndexBuffer2 => {
                let bind = call.args_mut::<args::CmdBindIndexBuffer2>();
                raw.cmd_bind_index_buffer(buffer, bind.buffer, bind.offset, bind.index_type);
            }
            Command::CmdBindDescriptorSets2 => {
                let bind = call.args_mut::<args::CmdBindDescriptorSets2>().p_bind_descriptor_sets_info.as_ref();
                let bind = bind.ok_or_else(|| unknown("a description"))?;
                let sets = slice(bind.p_descriptor_sets, bind.descriptor_set_count);
                let offsets = slice(bind.p_dynamic_offsets, bind.dynamic_offset_count);
                for point in bind_points(bind.stage_flags) {
                    raw.cmd_bind_descriptor_sets(buffer, point, bind.layout, bind.first_set, sets, offsets);
                }
            }
            Command::CmdPushConstants2 => {
                let push = call.args_mut::<args::CmdPushConstants2>().p_push_constants_info.as_ref();
                let push = push.ok_or_else(|| unknown("a description"))?;
                let values = slice(push.p_values.cast(), push.size);
                raw.cmd_push_constants(buffer, push.layout, push.stage_flags, push.offset, values);
            }
            _ => device.forward(buffer, call)?,
        }
    }
    Ok(())
}
