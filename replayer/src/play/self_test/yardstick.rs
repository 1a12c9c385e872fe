//! A fixed piece of work, whose time tells how fast the machine is.

use super::{rig::Rig, stopwatch::Stopwatch};
use crate::{device::Device, error::Result};
use ash::vk;
use gpu_allocator::vulkan::AllocationScheme;
use std::{mem::ManuallyDrop, sync::Arc};
use vklap_format::Nanos;

const MOST_PIECES: u64 = 1024;

/// The workgroups in one piece, which fill a device of its kind, and how long a reading should last. A scheduler lets
/// shorter work through at once, however busy the machine is.
fn measures(device: &Device) -> (u32, Nanos) {
    match device.gpu.properties.device_type {
        vk::PhysicalDeviceType::DISCRETE_GPU => (16_384, Nanos(5_000_000)),
        vk::PhysicalDeviceType::CPU => (64, Nanos(25_000_000)),
        _ => (1024, Nanos(5_000_000)),
    }
}

pub struct Yardstick {
    /// After a fault nothing is cleaned up: the device may be lost, or still be running.
    rig: ManuallyDrop<Rig>,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    set: vk::DescriptorSet,
    stopwatch: Stopwatch,
    /// In one reading.
    pieces: u32,
}

impl Yardstick {
    /// The device must be idle. Its general queue has compute, and must have timestamps.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let (mut rig, raw, ty) =
            (ManuallyDrop::new(Rig::new(device)?), &device.raw, vk::DescriptorType::STORAGE_BUFFER);
        let (buffer, stage) = (vk::BufferCreateInfo::default().size(4), vk::ShaderStageFlags::COMPUTE);
        let bindings =
            [vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(1).stage_flags(stage)];
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 1 }];
        // SAFETY: each description is whole, and needs no optional feature.
        let mut yardstick = unsafe {
            let buffer = rig.keep(raw.create_buffer(&buffer.usage(vk::BufferUsageFlags::STORAGE_BUFFER), None)?);
            let wanted = raw.get_buffer_memory_requirements(buffer);
            raw.bind_buffer_memory(buffer, rig.allocate(AllocationScheme::DedicatedBuffer(buffer), wanted)?, 0)?;
            let set_layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layouts = [rig.keep(raw.create_descriptor_set_layout(&set_layout, None)?)];
            let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = rig.keep(raw.create_descriptor_pool(&pool, None)?);
            let set = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
            let (set, sink) =
                (raw.allocate_descriptor_sets(&set)?[0], [vk::DescriptorBufferInfo { buffer, offset: 0, range: 4 }]);
            raw.update_descriptor_sets(
                &[vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(ty).buffer_info(&sink)],
                &[],
            );
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
            let layout = rig.keep(raw.create_pipeline_layout(&layout, None)?);
            let shader = vk::PipelineShaderStageCreateInfo::default().stage(stage).module(rig.shader_module()?);
            let pipeline = vk::ComputePipelineCreateInfo::default().stage(shader.name(c"yardstick")).layout(layout);
            let pipelines = raw.create_compute_pipelines(vk::PipelineCache::null(), &[pipeline], None);
            let pipeline = rig.keep(pipelines.map_err(|(_, error)| error)?[0]);
            Self { layout, pipeline, set, stopwatch: Stopwatch::new(&mut rig)?, rig, pieces: 1 }
        };
        // The first run also pays for compiling the shader.
        yardstick.time()?;
        if let Some(piece) = yardstick.time()? {
            yardstick.pieces = measures(device).1.0.div_ceil(piece.0).min(MOST_PIECES) as u32;
        }
        Ok(yardstick)
    }

    /// How much of a replay its readings may take. Those of a software driver are noisier, so it needs more.
    pub fn share_of_time(&self) -> f64 {
        if self.rig.live.device.gpu.is_software() { 0.03 } else { 0.01 }
    }

    /// What one piece takes, or none where the stamps cannot be true. The device must be idle.
    pub fn time(&self) -> Result<Option<Nanos>> {
        let (device, point) = (&*self.rig.live.device, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the buffer is recording, and the objects fit one another.
        let time = self.stopwatch.time(device, |buffer| unsafe {
            device.raw.cmd_bind_pipeline(buffer, point, self.pipeline);
            device.raw.cmd_bind_descriptor_sets(buffer, point, self.layout, 0, &[self.set], &[]);
            // Programs seldom use this command, so a layer that counts their dispatches is not misled.
            device.raw.cmd_dispatch_base(buffer, 0, 0, 0, measures(device).0, self.pieces, 1);
        })?;
        Ok(time.map(|time| Nanos(time.0.div_ceil(self.pieces.into()))))
    }

    pub fn destroy(self) -> Result {
        ManuallyDrop::into_inner(self.rig).destroy()
    }
}
