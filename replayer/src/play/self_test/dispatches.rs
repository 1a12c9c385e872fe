//! Dispatches that are small enough to overlap, on a device that lets them.

use super::rig::{Calls, Ladder, Rig};
use crate::error::Result;
use ash::vk;
use gpu_allocator::vulkan::AllocationScheme;
use vklap_format::schema::args;

pub const DISPATCH: args::CmdDispatch = args::CmdDispatch {
    command_buffer: vk::CommandBuffer::null(),
    group_count_x: 8,
    group_count_y: 1,
    group_count_z: 1,
};
/// A word for each invocation of each rung, so that no dispatch depends on another. It is aligned for any device.
const RUNG_BYTES: u32 = DISPATCH.group_count_x * 64 * 4;
const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

pub struct Dispatches {
    set: vk::DescriptorSet,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl Dispatches {
    pub fn new(rig: &mut Rig, rungs: u32) -> Result<Self> {
        let (device, ty) = (rig.live.device.clone(), vk::DescriptorType::STORAGE_BUFFER_DYNAMIC);
        let buffer = vk::BufferCreateInfo::default()
            .size((rungs * RUNG_BYTES).into())
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let bindings =
            [vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(1).stage_flags(STAGE)];
        let set_layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 1 }];
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let (raw, constants) = (&device.raw, [vk::PushConstantRange { stage_flags: STAGE, offset: 0, size: 4 }]);
        // SAFETY: each description is whole, and needs no optional feature.
        unsafe {
            let buffer = rig.keep(raw.create_buffer(&buffer, None)?);
            let memory =
                rig.allocate(raw.get_buffer_memory_requirements(buffer), AllocationScheme::DedicatedBuffer(buffer))?;
            raw.bind_buffer_memory(buffer, memory, 0)?;
            let set_layouts = [rig.keep(raw.create_descriptor_set_layout(&set_layout, None)?)];
            let pool = rig.keep(raw.create_descriptor_pool(&pool, None)?);
            let sets = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
            let set = rig.keep(raw.allocate_descriptor_sets(&sets)?[0]);
            let window = [vk::DescriptorBufferInfo { buffer, offset: 0, range: RUNG_BYTES.into() }];
            raw.update_descriptor_sets(
                &[vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(ty).buffer_info(&window)],
                &[],
            );
            let layout =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&constants);
            let layout = rig.keep(raw.create_pipeline_layout(&layout, None)?);
            let shader =
                vk::PipelineShaderStageCreateInfo::default().stage(STAGE).module(rig.shader_module()?).name(c"word");
            let info = vk::ComputePipelineCreateInfo::default().stage(shader).layout(layout);
            let pipelines =
                raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).map_err(|(_, error)| error)?;
            Ok(Self { set, layout, pipeline: rig.keep(pipelines[0]) })
        }
    }
}

impl Ladder for Dispatches {
    fn calls(&self, rounds: &[u32]) -> Calls {
        let (mut calls, &Self { mut set, layout, pipeline }) = (Calls::default(), self);
        let (command_buffer, pipeline_bind_point) = (vk::CommandBuffer::null(), vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the objects fit one another, and each pointer leads to one value.
        unsafe {
            calls.push(args::CmdBindPipeline { command_buffer, pipeline_bind_point, pipeline });
            for (rung, mut rounds) in (0..).zip(rounds.iter().copied()) {
                calls.push(args::CmdBindDescriptorSets {
                    command_buffer,
                    pipeline_bind_point,
                    layout,
                    first_set: 0,
                    descriptor_set_count: 1,
                    p_descriptor_sets: &mut set,
                    dynamic_offset_count: 1,
                    p_dynamic_offsets: &mut (rung * RUNG_BYTES),
                });
                let p_values = (&raw mut rounds).cast();
                calls.push(args::CmdPushConstants {
                    command_buffer,
                    layout,
                    stage_flags: STAGE,
                    offset: 0,
                    size: 4,
                    p_values,
                });
                calls.push(DISPATCH);
            }
        }
        calls
    }
}
