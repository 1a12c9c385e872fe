//! What a call binds or pushes for shaders, whichever command it is.

use ash::vk::{self, PipelineBindPoint as Point, ShaderStageFlags as Stages};
use vklap_format::{
    codec::Decoded,
    schema::{Command, args},
    view::View,
};

/// No device takes more bytes of push constants.
pub const MOST_PUSHED: u32 = 1 << 16;

pub enum Bound<'a> {
    Pipeline(vk::Pipeline),
    /// One for each of the stages, or none for all.
    Objects(&'a [Stages], &'a [vk::ShaderEXT]),
    Sets {
        first: u32,
        sets: &'a [vk::DescriptorSet],
        offsets: &'a [u32],
    },
    Constants {
        offset: u32,
        bytes: &'a [u8],
    },
    Descriptors {
        set: u32,
        writes: Vec<View<'a, vk::WriteDescriptorSet<'static>>>,
    },
}

fn stages_of(point: Point) -> Stages {
    if point == Point::COMPUTE { Stages::COMPUTE } else { Stages::ALL_GRAPHICS }
}

/// With the stages that it is for.
pub fn bound<'a>(call: &'a Decoded) -> Option<(Stages, Bound<'a>)> {
    macro_rules! sets {
        ($bind:expr) => {
            Bound::Sets { first: $bind.first_set, sets: $bind.descriptor_sets(), offsets: $bind.dynamic_offsets() }
        };
    }
    macro_rules! descriptors {
        ($set:expr, $writes:expr) => {
            Bound::Descriptors { set: $set, writes: $writes.descriptor_writes().collect() }
        };
    }
    Some(match call.command() {
        Command::CmdBindPipeline => {
            let bind = call.view::<args::CmdBindPipeline>();
            (stages_of(bind.pipeline_bind_point), Bound::Pipeline(bind.pipeline))
        }
        Command::CmdBindShadersEXT => {
            let bind = call.view::<args::CmdBindShadersEXT>();
            let all = bind.stages().iter().fold(Stages::empty(), |all, &stage| all | stage);
            (all, Bound::Objects(bind.stages(), bind.shaders()))
        }
        Command::CmdBindDescriptorSets => {
            let bind = call.view::<args::CmdBindDescriptorSets>();
            (stages_of(bind.pipeline_bind_point), sets!(bind))
        }
        Command::CmdBindDescriptorSets2 => {
            let bind = call.view::<args::CmdBindDescriptorSets2>().bind_descriptor_sets_info()?;
            (bind.stage_flags, sets!(bind))
        }
        Command::CmdPushConstants => {
            let push = call.view::<args::CmdPushConstants>();
            (push.stage_flags, Bound::Constants { offset: push.offset, bytes: push.values() })
        }
        Command::CmdPushConstants2 => {
            let push = call.view::<args::CmdPushConstants2>().push_constants_info()?;
            (push.stage_flags, Bound::Constants { offset: push.offset, bytes: push.values() })
        }
        Command::CmdPushDescriptorSet => {
            let push = call.view::<args::CmdPushDescriptorSet>();
            (stages_of(push.pipeline_bind_point), descriptors!(push.set, push))
        }
        Command::CmdPushDescriptorSet2 => {
            let push = call.view::<args::CmdPushDescriptorSet2>().push_descriptor_set_info()?;
            (push.stage_flags, descriptors!(push.set, push))
        }
        Command::CmdPushDescriptorSetWithTemplate => {
            let push = call.view::<args::CmdPushDescriptorSetWithTemplate>();
            (stages_of(push.data()?.pipeline_bind_point), descriptors!(push.set, push.data()?))
        }
        Command::CmdPushDescriptorSetWithTemplate2 => {
            let push =
                call.view::<args::CmdPushDescriptorSetWithTemplate2>().push_descriptor_set_with_template_info()?;
            (stages_of(push.data()?.pipeline_bind_point), descriptors!(push.set, push.data()?))
        }
        _ => return None,
    })
}
