//! The shader that translates records, and what it is told to do. `shaders/translate.comp` is its source.

use crate::{
    adapt::dictionary::{KeyKind, words},
    device::Device,
    error::Result,
};
use ash::vk::{self, DeviceAddress};

const CODE: &[u8] = include_bytes!("../../shaders/translate.spv");
/// The records of one workgroup.
const SLICE: u32 = 256;
/// Every device allows this many workgroups in a dispatch.
const MOST_GROUPS: usize = 65_535;

/// Each record of the source is an address, and what is translated lies there.
pub const POINTERS: u32 = 1;
/// The target counts from the start of the batch's descriptor buffer.
pub const INTO_SETS: u32 = 2;
/// The eight bytes before the source say how many records there are.
pub const COUNTED: u32 = 4;
/// The source is a `VkTraceRaysIndirectCommand2KHR`, and the count is the room at the target in bytes.
pub const COMMAND: u32 = 8;
/// An address that is neither zero nor known is reported.
pub const WARNS: u32 = 16;
/// A key that is not known is reported, and gets the fallback.
pub const REQUIRED: u32 = 32;

/// What the shader reports, one word each.
#[derive(Clone, Copy, Default)]
pub struct Status {
    pub unknown_structure: bool,
    pub unknown_handle: bool,
    pub unknown_table: bool,
}

impl Status {
    pub const CLEAR: [u32; 3] = [0; 3];

    pub fn of(bytes: &[u8]) -> Self {
        let is_set = |index| words(bytes).nth(index) != Some(0);
        Self { unknown_structure: is_set(0), unknown_handle: is_set(1), unknown_table: is_set(2) }
    }
}

/// Each record is `head` words, a key and `tail` words. The key is replaced with `value` words, which are zeros unless the
/// dictionary has it as one of `keys`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Job {
    pub source: DeviceAddress,
    pub target: DeviceAddress,
    pub dictionary: DeviceAddress,
    /// Ranges of addresses in order: the start, the end of the buffer, and what is added.
    pub buffers: DeviceAddress,
    pub fallback: DeviceAddress,
    pub source_stride: u32,
    pub target_stride: u32,
    pub count: u32,
    /// How much of the last record may be read.
    pub last_bytes: u32,
    pub head: u32,
    pub value: u32,
    pub tail: u32,
    pub flags: u32,
    pub entries: u32,
    pub buffer_count: u32,
    pub record_alignment: u32,
    pub table_alignment: u32,
    pub keys: [KeyKind; 10],
}

impl Job {
    /// Copies whole words as they are.
    pub fn copy(source: DeviceAddress, target: DeviceAddress, bytes: u64) -> Self {
        const RECORD: u32 = 64;
        let count = bytes.div_ceil(RECORD.into()) as u32;
        let last_bytes = (bytes - u64::from(count.saturating_sub(1)) * u64::from(RECORD)) as u32;
        Self {
            source,
            target,
            source_stride: RECORD,
            target_stride: RECORD,
            count,
            last_bytes,
            tail: RECORD / 4,
            ..Self::default()
        }
    }

    /// The same work, for several workgroups.
    pub fn slices(self) -> impl Iterator<Item = Self> {
        let step = if self.flags & (COUNTED | COMMAND) == 0 { SLICE } else { u32::MAX };
        (0..self.count).step_by(step as usize).map(move |first| Self {
            source: self.source + u64::from(first) * u64::from(self.source_stride),
            target: self.target + u64::from(first) * u64::from(self.target_stride),
            count: step.min(self.count - first),
            last_bytes: if self.count - first > step { self.source_stride } else { self.last_bytes },
            ..self
        })
    }
}

#[derive(Clone, Copy)]
pub struct Shader {
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl Shader {
    pub fn new(device: &Device) -> Result<Self> {
        let (raw, code) = (&device.raw, Vec::from_iter(words(CODE)));
        let constants = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(24)];
        // SAFETY: the descriptions are whole, and a device with any of these records has device addresses.
        unsafe {
            let layout = raw.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&constants),
                None,
            )?;
            let module = raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
            let stage =
                vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).module(module);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.name(c"main")).layout(layout);
            let made = raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            raw.destroy_shader_module(module, None);
            Ok(Self { layout, pipeline: made.map_err(|(_, error)| error)?[0] })
        }
    }

    /// `buffer` is recording, outside a render pass. It loses its compute pipeline and its push constants.
    pub fn run(
        self,
        device: &Device,
        buffer: vk::CommandBuffer,
        (jobs, count): (DeviceAddress, usize),
        [sets, status]: [DeviceAddress; 2],
    ) {
        // SAFETY: the caller's promise, and each job reads and writes only within its buffers.
        unsafe {
            device.raw.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, self.pipeline);
            for first in (0..count).step_by(MOST_GROUPS) {
                let constants = [jobs + (first * size_of::<Job>()) as u64, sets, status].map(u64::to_le_bytes);
                device.raw.cmd_push_constants(
                    buffer,
                    self.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    constants.as_flattened(),
                );
                device.raw.cmd_dispatch(buffer, MOST_GROUPS.min(count - first) as u32, 1, 1);
            }
        }
    }

    /// The device is idle.
    pub fn destroy(self, device: &Device) {
        // SAFETY: nothing uses them.
        unsafe {
            device.raw.destroy_pipeline(self.pipeline, None);
            device.raw.destroy_pipeline_layout(self.layout, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shader_was_compiled_from_its_source_and_takes_these_jobs() {
        let source = include_bytes!("../../shaders/translate.comp");
        assert!(CODE.windows(source.len()).any(|held| held == source), "compile it again, as its first lines say");
        assert_eq!(size_of::<Job>(), 128);
    }
}
