//! What a call binds or pushes for shaders, whichever command it is.

use ash::vk::{self, PipelineBindPoint as Point, ShaderStageFlags as Stages};
use vklap_format::{
    codec::Decoded,
    schema::{Command, args, role::Work},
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
    /// The addresses of descriptor buffers, for all stages.
    Buffers(Vec<vk::DeviceAddress>),
    /// Sets in those, each as the index of a buffer and an offset.
    Offsets {
        layout: vk::PipelineLayout,
        first: u32,
        places: Vec<(u32, u64)>,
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

/// From ray generation to callable shaders.
const RAY_STAGES: u32 = 0x3f00;

/// Each bind point, with the stages that it serves.
pub const POINTS: [(Point, Stages); 3] = [
    (
        Point::GRAPHICS,
        Stages::from_raw(Stages::ALL_GRAPHICS.as_raw() | Stages::TASK_EXT.as_raw() | Stages::MESH_EXT.as_raw()),
    ),
    (Point::COMPUTE, Stages::COMPUTE),
    (Point::RAY_TRACING_KHR, Stages::from_raw(RAY_STAGES)),
];

/// The index in [`POINTS`] of the one whose shaders the work runs.
pub fn point_of(work: Work) -> Option<usize> {
    [work.is_draw(), work == Work::Dispatch, work == Work::Trace].iter().position(|&is_own| is_own)
}

pub fn stages_of(point: Point) -> Stages {
    POINTS.iter().find(|known| known.0 == point).unwrap_or(&POINTS[0]).1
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
    macro_rules! offsets {
        ($set:expr) => {{
            let places = $set.buffer_indices().iter().copied().zip($set.offsets().iter().copied()).collect();
            Bound::Offsets { layout: $set.layout, first: $set.first_set, places }
        }};
    }
    Some(match call.command() {
        Command::CmdBindDescriptorBuffersEXT => {
            let infos = call.view::<args::CmdBindDescriptorBuffersEXT>().binding_infos();
            (Stages::ALL, Bound::Buffers(infos.map(|info| info.address).collect()))
        }
        Command::CmdSetDescriptorBufferOffsetsEXT => {
            let set = call.view::<args::CmdSetDescriptorBufferOffsetsEXT>();
            (stages_of(set.pipeline_bind_point), offsets!(set))
        }
        Command::CmdSetDescriptorBufferOffsets2EXT => {
            let set = call.view::<args::CmdSetDescriptorBufferOffsets2EXT>().set_descriptor_buffer_offsets_info()?;
            (set.stage_flags, offsets!(set))
        }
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

/// Those of a trace, for ray generation, misses, hits and callable shaders. None if they are in memory.
pub fn binding_tables(call: &Decoded) -> Option<[vk::StridedDeviceAddressRegionKHR; 4]> {
    macro_rules! tables {
        ($ty:ident) => {
            call.try_view::<args::$ty>().map(|trace| {
                [
                    trace.raygen_shader_binding_table(),
                    trace.miss_shader_binding_table(),
                    trace.hit_shader_binding_table(),
                    trace.callable_shader_binding_table(),
                ]
            })
        };
    }
    Some(tables!(CmdTraceRaysKHR).or(tables!(CmdTraceRaysIndirectKHR))?.map(|table| table.copied().unwrap_or_default()))
}
