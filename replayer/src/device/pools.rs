//! Real command buffers: a pool for each batch, reused when the batch has finished.

use super::{heaps::Intent, open::Device, own_buffer::OwnBuffer, pushed_sets::PushedSets};
use crate::error::Result;
use ash::vk;
use std::{ops::Range, time::Instant};

pub struct CommandPool {
    handle: vk::CommandPool,
    pub family: u32,
    buffers: Vec<vk::CommandBuffer>,
    used: usize,
    usage: vk::CommandBufferUsageFlags,
    pub pushed: PushedSets,
    feedback_counters: Option<OwnBuffer>,
}

impl CommandPool {
    fn new(device: &Device, family: u32) -> Result<Self> {
        // SAFETY: the device has queues of that family.
        let handle = unsafe {
            device.raw.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(family), None)
        }?;
        Ok(Self {
            handle,
            family,
            buffers: Vec::new(),
            used: 0,
            usage: vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT,
            pushed: PushedSets::default(),
            feedback_counters: None,
        })
    }

    /// For transform feedback that the replayer pauses. `size` is always the same.
    pub fn feedback_counters(&mut self, device: &Device, size: u64) -> Result<vk::Buffer> {
        let usage = vk::BufferUsageFlags::TRANSFORM_FEEDBACK_COUNTER_BUFFER_EXT;
        let counters =
            self.feedback_counters.take().map_or_else(|| OwnBuffer::new(device, size, usage, Intent::DEVICE), Ok)?;
        Ok(self.feedback_counters.insert(counters).handle)
    }

    /// One more command buffer, begun.
    pub fn begin(&mut self, device: &Device) -> Result<vk::CommandBuffer> {
        // SAFETY: the pool is this thread's, and its unused buffers are in the initial state.
        unsafe {
            if self.used == self.buffers.len() {
                let one = vk::CommandBufferAllocateInfo::default().command_pool(self.handle).command_buffer_count(1);
                self.buffers.extend(device.raw.allocate_command_buffers(&one)?);
            }
            let buffer = self.buffers[self.used];
            self.used += 1;
            device.raw.begin_command_buffer(buffer, &vk::CommandBufferBeginInfo::default().flags(self.usage))?;
            Ok(buffer)
        }
    }
}

#[derive(Default)]
pub struct CommandPools(Vec<CommandPool>);

impl CommandPools {
    /// Its buffers are for one submission, unless they are `to_keep`.
    pub fn take(&mut self, device: &Device, family: u32, to_keep: bool) -> Result<CommandPool> {
        let free = self.0.iter().rposition(|pool| pool.family == family).map(|index| self.0.swap_remove(index));
        let usage = if to_keep { Default::default() } else { vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT };
        Ok(CommandPool { usage, ..free.map_or_else(|| CommandPool::new(device, family), Ok)? })
    }

    /// Takes back the pool of a finished batch.
    pub fn recycle(&mut self, device: &Device, mut pool: CommandPool) -> Result {
        // SAFETY: none of its buffers is pending.
        unsafe { device.raw.reset_command_pool(pool.handle, vk::CommandPoolResetFlags::empty()) }?;
        pool.pushed.reset(device)?;
        self.0.push(CommandPool { used: 0, ..pool });
        Ok(())
    }

    /// Together with `others`, none of which is pending.
    pub fn destroy(&mut self, device: &Device, others: impl Iterator<Item = CommandPool>) {
        for pool in self.0.drain(..).chain(others) {
            // SAFETY: none of its buffers is pending.
            unsafe { device.raw.destroy_command_pool(pool.handle, None) };
            pool.pushed.destroy(device);
            pool.feedback_counters.into_iter().for_each(|counters| counters.destroy(device));
        }
    }
}

/// Runs commands of the replayer's own and waits for them. Returns when they were submitted and seen finished.
pub fn run_once(
    device: &Device,
    family: u32,
    queue: vk::Queue,
    record: impl FnOnce(vk::CommandBuffer),
) -> Result<Range<Instant>> {
    let mut pool = CommandPool::new(device, family)?;
    let buffer = pool.begin(device)?;
    record(buffer);
    // SAFETY: the queue is of that family and this thread's; the pool and fence go once the work has finished.
    unsafe {
        device.raw.end_command_buffer(buffer)?;
        let fence = device.raw.create_fence(&vk::FenceCreateInfo::default(), None)?;
        let submitted = Instant::now();
        device.raw.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&[buffer])], fence)?;
        device.raw.wait_for_fences(&[fence], true, device.timeout_ns())?;
        let finished = Instant::now();
        device.raw.destroy_fence(fence, None);
        device.raw.destroy_command_pool(pool.handle, None);
        Ok(submitted..finished)
    }
}
