//! Bytes between the host and the device, by way of a buffer of the replayer's own.

use super::{
    barriers::{full_barrier, host_barrier},
    heaps::{Block, Heaps, Intent},
    open::Device,
    pools::run_once,
};
use crate::error::{Fault, Result};
use ash::vk::{self, BufferUsageFlags as Usage};
use gpu_allocator::vulkan::AllocationScheme;

fn create_buffer(device: &Device, size: u64) -> Result<(vk::Buffer, vk::MemoryRequirements)> {
    let info = vk::BufferCreateInfo::default().size(size).usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
    // SAFETY: the description is whole.
    unsafe {
        let buffer = device.raw.create_buffer(&info, None)?;
        Ok((buffer, device.raw.get_buffer_memory_requirements(buffer)))
    }
}

/// Fills a mapped buffer with `bytes`, runs the commands that `record` gives for it, and reads it back into `bytes`.
/// `queue` is of `family`, and has nothing to wait for.
pub fn through_buffer(
    device: &Device,
    heaps: &mut Heaps,
    (family, queue): (u32, vk::Queue),
    bytes: &mut [u8],
    record: impl FnOnce(vk::CommandBuffer, vk::Buffer),
) -> Result {
    let (raw, size) = (&device.raw, bytes.len() as u64);
    let (staging, wanted) = create_buffer(device, size)?;
    let mut block = heaps.allocate(wanted, Intent::READBACK, true, AllocationScheme::GpuAllocatorManaged)?;
    // SAFETY: the block meets the buffer's requirements.
    unsafe { raw.bind_buffer_memory(staging, block.memory(), block.offset()) }?;
    block.bytes(0, size).expect("the block is mapped").copy_from_slice(bytes);
    run_once(device, family, queue, |buffer| {
        full_barrier(device, buffer);
        record(buffer, staging);
        host_barrier(device, buffer);
        full_barrier(device, buffer);
    })?;
    bytes.copy_from_slice(block.bytes(0, size).expect("the block is mapped"));
    // SAFETY: the work has finished.
    unsafe { raw.destroy_buffer(staging, None) };
    heaps.free(block);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToHost,
    ToDevice,
}

impl Direction {
    pub fn copy(self, host: &mut [u8], mapped: &mut [u8]) {
        match self {
            Self::ToHost => host.copy_from_slice(mapped),
            Self::ToDevice => mapped.copy_from_slice(host),
        }
    }
}

/// Copies between `bytes` and those `at` that far into `block`, which need not be mapped. The device must be idle. A
/// block of a type that takes no buffer holds only images, and is left alone.
pub fn copy_block(
    device: &Device,
    heaps: &mut Heaps,
    (block, at): (&mut Block, u64),
    bytes: &mut [u8],
    direction: Direction,
) -> Result {
    let (raw, size) = (&device.raw, bytes.len() as u64);
    if let Some(mapped) = block.bytes(at, size) {
        direction.copy(bytes, mapped);
        return Ok(());
    }
    // The program's own buffers may lack the usage for a copy, so one more is laid over them.
    let (probe, plain) = create_buffer(device, size)?;
    let skipped = (block.offset() + at) % plain.alignment;
    let (alias, wanted) = create_buffer(device, skipped + size)?;
    let copied = match at.checked_sub(skipped).filter(|&start| block.takes(start, &wanted)) {
        None if !block.has_type_for(&wanted) => Ok(()),
        None => Err(Fault::Unsupported("it cannot lay a buffer over memory in order to copy it".into())),
        Some(start) => {
            // SAFETY: the block takes the buffer there.
            unsafe { raw.bind_buffer_memory(alias, block.memory(), block.offset() + start) }?;
            through_buffer(device, heaps, device.general_queue(), bytes, |buffer, staging| {
                let ((from, src_offset), (to, dst_offset)) = match direction {
                    Direction::ToHost => ((alias, skipped), (staging, 0)),
                    Direction::ToDevice => ((staging, 0), (alias, skipped)),
                };
                // SAFETY: both buffers are bound, and the copy lies within them.
                unsafe { raw.cmd_copy_buffer(buffer, from, to, &[vk::BufferCopy { src_offset, dst_offset, size }]) }
            })?;
            Ok(())
        }
    };
    // SAFETY: the work has finished.
    [probe, alias].into_iter().for_each(|buffer| unsafe { raw.destroy_buffer(buffer, None) });
    copied
}
