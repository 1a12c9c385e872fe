//! The command buffers of a device, from their allocation until they or their pool are freed.

use super::command_buffer::CommandBuffer;
use crate::{driver::Call, panics::lock};
use ash::vk;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Mutex;
use vklap_format::{codec::pointers::slice, schema::args::*};

#[derive(Default)]
pub struct Pools(Mutex<FxHashMap<vk::CommandPool, FxHashSet<vk::CommandBuffer>>>);

fn forget(handle: vk::CommandBuffer) {
    // SAFETY: the program is freeing the command buffer.
    unsafe { CommandBuffer::unregister(handle) };
}

impl Pools {
    pub fn clear(&self) {
        lock(&self.0).drain().flat_map(|(_, buffers)| buffers).for_each(forget);
    }

    pub fn before(&self, call: &Call) {
        // SAFETY: the call is valid, and this thread has its command buffers to itself.
        unsafe {
            if let Some(call) = call.get::<EndCommandBuffer>() {
                CommandBuffer::find(call.command_buffer).into_iter().for_each(CommandBuffer::end);
            } else if let Some(call) = call.get::<FreeCommandBuffers>() {
                let mut pools = lock(&self.0);
                let pool = pools.entry(call.command_pool).or_default();
                slice(call.p_command_buffers, call.command_buffer_count)
                    .iter()
                    .filter(|it| pool.remove(it))
                    .for_each(|&it| forget(it));
            } else if let Some(call) = call.get::<DestroyCommandPool>() {
                lock(&self.0).remove(&call.command_pool).into_iter().flatten().for_each(forget);
            }
        }
    }

    pub fn after(&self, call: &Call, new_buffer: impl Fn(vk::CommandBuffer, vk::CommandBufferLevel) -> CommandBuffer) {
        // SAFETY: the call is valid and has succeeded, and this thread has its command buffers to itself.
        unsafe {
            if let Some(call) = call.get::<BeginCommandBuffer>() {
                CommandBuffer::find(call.command_buffer).into_iter().for_each(CommandBuffer::begin);
            } else if let Some(call) = call.get::<AllocateCommandBuffers>() {
                let info = &*call.p_allocate_info;
                let handles = slice(call.p_command_buffers, info.command_buffer_count);
                lock(&self.0).entry(info.command_pool).or_default().extend(handles);
                handles.iter().for_each(|&handle| new_buffer(handle, info.level).register());
            }
        }
    }
}
