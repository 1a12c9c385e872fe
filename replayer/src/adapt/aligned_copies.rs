//! Buffers that shaders read at offsets which this device forbids. The plan's [`AlignedCopies`] say how each is laid out.

use super::memory::Memory;
use crate::{
    device::{
        Device, full_barrier,
        heaps::{Block, Intent},
    },
    error::Result,
    plan::AlignedCopies,
    survey::{BufferKey, TexelOffset},
};
use ash::vk::{self, BufferUsageFlags as Usage, DescriptorType as Type};
use gpu_allocator::vulkan::AllocationScheme;
use rustc_hash::FxHashMap;
use vklap_format::{codec::pointers, schema::StructId};

struct AlignedBuffer {
    key: BufferKey,
    buffer: vk::Buffer,
    block: Block,
}

/// One recorded device's copies, by the live handle of the original.
#[derive(Default)]
pub struct LiveAlignedCopies(FxHashMap<vk::Buffer, AlignedBuffer>);

/// Which copies may no longer be what their originals are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stale {
    None,
    /// After a barrier: those that the device can write.
    Written,
    /// At the start of a batch, and after the host has set an event.
    All,
}

/// Lets a buffer be copied from, if it will have copies.
pub fn prepare(device: &Device, key: BufferKey, info: &mut vk::BufferCreateInfo) {
    if device.plan.changes.aligned_copies.buffers.contains_key(&key) {
        info.usage |= Usage::TRANSFER_SRC;
        // SAFETY: the chain is decoded.
        if let Some(wide) = unsafe { pointers::find_mut::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next) } {
            wide.usage |= vk::BufferUsageFlags2KHR::TRANSFER_SRC;
        }
    }
}

impl LiveAlignedCopies {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives `original`, just made from `info`, its copies if the plan has any for it.
    pub fn add(
        &mut self,
        device: &Device,
        memory: &mut Memory,
        key: BufferKey,
        original: vk::Buffer,
        info: &vk::BufferCreateInfo,
    ) -> Result {
        let plan = &device.plan.changes.aligned_copies;
        let Some(layout) = plan.buffers.get(&key) else { return Ok(()) };
        let usage = info.usage & (Usage::UNIFORM_BUFFER | Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_BUFFER)
            | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo {
            p_next: std::ptr::null(),
            flags: Default::default(),
            size: plan.size(layout),
            usage,
            ..*info
        };
        // SAFETY: the description is whole, and the block meets the buffer's requirements.
        unsafe {
            let buffer = device.raw.create_buffer(&info, None)?;
            let wanted = device.raw.get_buffer_memory_requirements(buffer);
            let block = memory.heaps.allocate(wanted, Intent::DEVICE, true, AllocationScheme::GpuAllocatorManaged)?;
            device.raw.bind_buffer_memory(buffer, block.memory(), block.offset())?;
            self.0.insert(original, AlignedBuffer { key, buffer, block });
        }
        Ok(())
    }

    /// What to destroy with the original.
    pub fn remove(&mut self, original: vk::Buffer) -> Option<(vk::Buffer, Block)> {
        self.0.remove(&original).map(|live| (live.buffer, live.block))
    }

    fn point_into(
        &self,
        plan: &AlignedCopies,
        alignment: u64,
        buffer: &mut vk::Buffer,
        offset: &mut u64,
        range: &mut u64,
    ) {
        let Some(live) = self.0.get(buffer) else { return };
        if *range == vk::WHOLE_SIZE {
            *range = live.key.size.saturating_sub(*offset);
        }
        (*buffer, *offset) = (live.buffer, plan.offset(plan.buffers[&live.key].stride, alignment, *offset));
    }

    /// # Safety
    /// `at` is a decoded `id`, whose handles are translated.
    pub unsafe fn redirect(&self, plan: &AlignedCopies, id: StructId, at: *mut u8) {
        // SAFETY: `at` is a writable `id`, and its pointers are decoded.
        unsafe {
            match id {
                _ if self.0.is_empty() => {}
                StructId::WriteDescriptorSet => {
                    let write = &*at.cast::<vk::WriteDescriptorSet>();
                    for info in pointers::slice_mut(write.p_buffer_info, write.descriptor_count) {
                        let copy = || self.0.get(&info.buffer).map(|live| &plan.buffers[&live.key]);
                        let moves = match write.descriptor_type {
                            Type::UNIFORM_BUFFER => info.offset % plan.uniform_alignment != 0,
                            Type::STORAGE_BUFFER => info.offset % plan.storage_alignment != 0,
                            Type::STORAGE_BUFFER_DYNAMIC => copy().is_some_and(|copy| copy.takes_dynamic_storage),
                            ty => ty == Type::UNIFORM_BUFFER_DYNAMIC,
                        };
                        if moves {
                            self.point_into(
                                plan,
                                plan.uniform_alignment,
                                &mut info.buffer,
                                &mut info.offset,
                                &mut info.range,
                            );
                        }
                    }
                }
                StructId::BufferViewCreateInfo => {
                    let info = &mut *at.cast::<vk::BufferViewCreateInfo>();
                    let copy = self.0.get(&info.buffer).map(|live| &plan.buffers[&live.key]);
                    if copy.zip(TexelOffset::of(info)).is_some_and(|(copy, start)| copy.moved_views.contains(&start)) {
                        self.point_into(
                            plan,
                            plan.texel_alignment,
                            &mut info.buffer,
                            &mut info.offset,
                            &mut info.range,
                        );
                    }
                }
                _ => {}
            }
        }
    }

    /// Copies the stale ones anew. `buffer` is recording, outside a render pass.
    pub fn refresh(&self, device: &Device, memory: &Memory, buffer: vk::CommandBuffer, stale: Stale) {
        let plan = &device.plan.changes.aligned_copies;
        let mut any = false;
        for (&original, live) in &self.0 {
            let layout = &plan.buffers[&live.key];
            if stale < if layout.written { Stale::Written } else { Stale::All } || memory.range_of(original).is_none() {
                continue;
            }
            if !std::mem::replace(&mut any, true) {
                full_barrier(device, buffer);
            }
            let copy = |&shift: &u64| {
                let size = live.key.size.checked_sub(shift).filter(|&size| size > 0)?;
                Some(vk::BufferCopy { src_offset: shift, dst_offset: plan.start(layout.stride, shift), size })
            };
            let copies: Vec<_> = layout.shifts.iter().filter_map(copy).collect();
            // SAFETY: both buffers are bound, and each copy lies within them.
            unsafe { device.raw.cmd_copy_buffer(buffer, original, live.buffer, &copies) };
        }
        if any {
            full_barrier(device, buffer);
        }
    }
}
