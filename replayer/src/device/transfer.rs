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
use std::ops::Range;

fn create_buffer(device: &Device, size: u64) -> Result<(vk::Buffer, vk::MemoryRequirements)> {
    let info = vk::BufferCreateInfo::default().size(size).usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
    // SAFETY: the description is whole.
    unsafe {
        let buffer = device.raw.create_buffer(&info, None)?;
        Ok((buffer, device.raw.get_buffer_memory_requirements(buffer)))
    }
}

/// A buffer for transfers, with a block of its own.
pub fn allocate_buffer(device: &Device, heaps: &mut Heaps, size: u64, intent: Intent) -> Result<(vk::Buffer, Block)> {
    let (buffer, wanted) = create_buffer(device, size)?;
    bind_new(device, heaps, (buffer, wanted), intent)
}

/// The same with more usage, for all queue families, and with at least this size and alignment.
pub fn allocate_shared(
    device: &Device,
    heaps: &mut Heaps,
    (size, alignment): (u64, u64),
    usage: Usage,
    intent: Intent,
) -> Result<(vk::Buffer, Block)> {
    let families: Vec<_> = device.plan.queues.created().into_iter().map(|(family, _)| family).collect();
    let mut info = vk::BufferCreateInfo::default().size(size).usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
    if families.len() > 1 {
        info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&families);
    }
    // SAFETY: the description is whole.
    let (buffer, wanted) = unsafe {
        let buffer = device.raw.create_buffer(&info, None)?;
        (buffer, device.raw.get_buffer_memory_requirements(buffer))
    };
    bind_new(device, heaps, (buffer, wanted.alignment(wanted.alignment.max(alignment))), intent)
}

fn bind_new(
    device: &Device,
    heaps: &mut Heaps,
    (buffer, wanted): (vk::Buffer, vk::MemoryRequirements),
    intent: Intent,
) -> Result<(vk::Buffer, Block)> {
    let block = heaps.allocate(wanted, intent, true, AllocationScheme::GpuAllocatorManaged);
    // SAFETY: the buffer is unused, and the block meets its requirements.
    unsafe {
        let block = block.inspect_err(|_| device.raw.destroy_buffer(buffer, None))?;
        device.raw.bind_buffer_memory(buffer, block.memory(), block.offset())?;
        Ok((buffer, block))
    }
}

/// A buffer for transfers over `range` of a block, since the program's own may lack that usage. Returns where in the
/// block it starts. None if the block takes no such buffer.
pub fn lay_over(device: &Device, block: &Block, range: Range<u64>) -> Result<Option<(vk::Buffer, u64)>> {
    let (probe, plain) = create_buffer(device, range.end - range.start)?;
    let skipped = (block.offset() + range.start) % plain.alignment;
    let (alias, wanted) = create_buffer(device, skipped + range.end - range.start)?;
    let start = range.start.checked_sub(skipped).filter(|&start| block.takes(start, &wanted));
    // SAFETY: both buffers are unused, and the block takes the alias there.
    unsafe {
        device.raw.destroy_buffer(probe, None);
        match start {
            Some(start) => device.raw.bind_buffer_memory(alias, block.memory(), block.offset() + start)?,
            None => device.raw.destroy_buffer(alias, None),
        }
    }
    match start {
        None if block.has_type_for(&wanted) && !block.is_mapped() => {
            Err(Fault::Unsupported("it cannot lay a buffer over memory in order to copy it".into()))
        }
        _ => Ok(start.map(|start| (alias, start))),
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
    let (staging, mut block) = allocate_buffer(device, heaps, size, Intent::READBACK)?;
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
    let is_for_device = if direction == Direction::ToHost { block.is_for_device(size) } else { !block.is_mapped() };
    let alias = if is_for_device { lay_over(device, block, at..at + size)? } else { None };
    let Some((alias, start)) = alias else {
        block.bytes(at, size).into_iter().for_each(|mapped| direction.copy(bytes, mapped));
        return Ok(());
    };
    through_buffer(device, heaps, device.general_queue(), bytes, |buffer, staging| {
        let ((from, src_offset), (to, dst_offset)) = match direction {
            Direction::ToHost => ((alias, at - start), (staging, 0)),
            Direction::ToDevice => ((staging, 0), (alias, at - start)),
        };
        // SAFETY: both buffers are bound, and the copy lies within them.
        unsafe { raw.cmd_copy_buffer(buffer, from, to, &[vk::BufferCopy { src_offset, dst_offset, size }]) }
    })?;
    // SAFETY: the work has finished.
    unsafe { raw.destroy_buffer(alias, None) };
    Ok(())
}

/// Makes `range` of a block zero, and waits for that. Nothing may be using those bytes. A block of a type that takes
/// no buffer is left alone.
pub fn zero_block(device: &Device, heaps: &mut Heaps, block: &mut Block, range: Range<u64>) -> Result {
    /// Every device allows buffers of twice this size.
    const PIECE: u64 = 512 << 20;
    // A fill takes whole words, and a block begins with one.
    let start = range.start.next_multiple_of(4).min(range.end);
    let end = (range.end / 4 * 4).max(start);
    for edge in [range.start..start, end..range.end].into_iter().filter(|edge| !edge.is_empty()) {
        let zeros = &mut [0; 4][..(edge.end - edge.start) as usize];
        copy_block(device, heaps, (block, edge.start), zeros, Direction::ToDevice)?;
    }
    for first in (start..end).step_by(PIECE as usize) {
        let size = PIECE.min(end - first);
        let Some((alias, start)) = lay_over(device, block, first..first + size)? else { continue };
        let (family, queue) = device.general_queue();
        // SAFETY: the buffer is bound and has those words, and goes once the work has finished.
        unsafe {
            run_once(device, family, queue, |buffer| {
                full_barrier(device, buffer);
                device.raw.cmd_fill_buffer(buffer, alias, first - start, size, 0);
                full_barrier(device, buffer);
            })?;
            device.raw.destroy_buffer(alias, None);
        }
    }
    Ok(())
}
