//! Pushed descriptors, however they were recorded.

use super::fallback_commands::bind_points;
use crate::{
    error::{Result, unknown},
    state::stages_of,
};
use ash::vk;
use vklap_format::{
    codec::{Decoded, TemplateData},
    schema::{Command, args},
};

/// The same call as ordinary pushes, one for each bind point. The recorder has turned templates' data into writes.
pub fn as_plain(
    buffer: vk::CommandBuffer,
    call: &mut Decoded,
) -> Result<impl Iterator<Item = args::CmdPushDescriptorSet>> {
    // SAFETY: all pointers are decoded, and a template's data is a `TemplateData`.
    let parts = unsafe {
        let template = |layout, set, data: *const TemplateData<'static>| {
            let data = data.as_ref()?;
            Some((
                stages_of(data.pipeline_bind_point),
                layout,
                set,
                data.descriptor_write_count,
                data.p_descriptor_writes,
            ))
        };
        match call.command() {
            Command::CmdPushDescriptorSetWithTemplate => {
                let push = call.args_mut::<args::CmdPushDescriptorSetWithTemplate>();
                template(push.layout, push.set, push.p_data)
            }
            Command::CmdPushDescriptorSetWithTemplate2 => {
                let push =
                    call.args_mut::<args::CmdPushDescriptorSetWithTemplate2>().p_push_descriptor_set_with_template_info;
                push.as_ref().and_then(|push| template(push.layout, push.set, push.p_data.cast()))
            }
            Command::CmdPushDescriptorSet2 => {
                let push = call.args_mut::<args::CmdPushDescriptorSet2>().p_push_descriptor_set_info.as_ref();
                push.map(|push| {
                    (push.stage_flags, push.layout, push.set, push.descriptor_write_count, push.p_descriptor_writes)
                })
            }
            _ => {
                let push = call.args_mut::<args::CmdPushDescriptorSet>();
                let writes = push.p_descriptor_writes.cast_const();
                Some((stages_of(push.pipeline_bind_point), push.layout, push.set, push.descriptor_write_count, writes))
            }
        }
    };
    let (stages, layout, set, descriptor_write_count, writes) = parts.ok_or_else(|| unknown("pushed descriptors"))?;
    Ok(bind_points(stages).map(move |pipeline_bind_point| args::CmdPushDescriptorSet {
        command_buffer: buffer,
        pipeline_bind_point,
        layout,
        set,
        descriptor_write_count,
        p_descriptor_writes: writes.cast_mut(),
    }))
}
