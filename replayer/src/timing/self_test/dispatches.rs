//! Dispatches that are small enough to overlap, on a device that lets them.

use super::{Ladder, shader_module};
use crate::{
    adapt::heaps::{Block, Heaps, Intent},
    device::Device,
    error::Result,
};
use ash::vk;
use gpu_allocator::vulkan::AllocationScheme;

const GROUPS: u32 = 8;
/// A word for each invocation of each rung, so that no dispatch depends on another.
const RUNG_BYTES: u32 = GROUPS * 64 * 4;
const RUNGS: u32 = super::WEIGHTS.len() as u32;

pub struct Dispatches {
    buffer: vk::Buffer,
    block: Block,
    set_layout: vk::DescriptorSetLayout,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    calls: std::cell::Cell<u32>,
}

impl Dispatches {
    pub fn new(device: &Device, heaps: &mut Heaps) -> Result<Self> {
        let (raw, ty, stage) = (&device.raw, vk::DescriptorType::STORAGE_BUFFER_DYNAMIC, vk::ShaderStageFlags::COMPUTE);
        let buffer = vk::BufferCreateInfo::default()
            .size((RUNGS * RUNG_BYTES).into())
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let bindings =
            [vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(1).stage_flags(stage)];
        let (sizes, constants) = (
            [vk::DescriptorPoolSize { ty, descriptor_count: 1 }],
            [vk::PushConstantRange { stage_flags: stage, offset: 0, size: 4 }],
        );
        // SAFETY: each description is whole, and needs no optional feature.
        unsafe {
            let buffer = raw.create_buffer(&buffer, None)?;
            let block = heaps.allocate(
                raw.get_buffer_memory_requirements(buffer),
                Intent::DEVICE,
                true,
                AllocationScheme::DedicatedBuffer(buffer),
            )?;
            raw.bind_buffer_memory(buffer, block.memory(), block.offset())?;
            let set_layouts = [raw.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?];
            let pool = raw.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
                None,
            )?;
            let set = raw.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts),
            )?[0];
            let window = [vk::DescriptorBufferInfo { buffer, offset: 0, range: RUNG_BYTES.into() }];
            raw.update_descriptor_sets(
                &[vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(ty).buffer_info(&window)],
                &[],
            );
            let layout =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&constants);
            let (layout, module) = (raw.create_pipeline_layout(&layout, None)?, shader_module(raw)?);
            let shader = vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"word");
            let info = vk::ComputePipelineCreateInfo::default().stage(shader).layout(layout);
            let pipeline =
                raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).map_err(|(_, error)| error)?[0];
            raw.destroy_shader_module(module, None);
            Ok(Self { buffer, block, set_layout: set_layouts[0], pool, set, layout, pipeline, calls: 0.into() })
        }
    }
}

impl Ladder for Dispatches {
    fn bind(&self, raw: &ash::Device, buffer: vk::CommandBuffer) {
        // SAFETY: the buffer is recording.
        unsafe { raw.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, self.pipeline) }
    }

    fn enclose(&self, _: &ash::Device, _: vk::CommandBuffer, calls: &mut dyn FnMut()) {
        calls();
    }

    fn call(&self, raw: &ash::Device, buffer: vk::CommandBuffer, rounds: u32) {
        let offset = self.calls.replace(self.calls.get() + 1) % RUNGS * RUNG_BYTES;
        // SAFETY: the pipeline is bound, and the offset is aligned for any device.
        unsafe {
            raw.cmd_bind_descriptor_sets(
                buffer,
                vk::PipelineBindPoint::COMPUTE,
                self.layout,
                0,
                &[self.set],
                &[offset],
            );
            raw.cmd_push_constants(buffer, self.layout, vk::ShaderStageFlags::COMPUTE, 0, &rounds.to_ne_bytes());
            raw.cmd_dispatch(buffer, GROUPS, 1, 1);
        }
    }

    fn destroy(self: Box<Self>, raw: &ash::Device, heaps: &mut Heaps) {
        // SAFETY: every run has been waited for.
        unsafe {
            raw.destroy_pipeline(self.pipeline, None);
            raw.destroy_pipeline_layout(self.layout, None);
            raw.destroy_descriptor_pool(self.pool, None);
            raw.destroy_descriptor_set_layout(self.set_layout, None);
            raw.destroy_buffer(self.buffer, None);
        }
        heaps.free(self.block);
    }
}
