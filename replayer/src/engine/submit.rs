//! The calls that get queues, manage command buffers and submit them.

use super::{Call, Engine, objects::create_info, translate::Translator};
use crate::{
    adapt::{
        queues::{Batch, RecordedQueue, Ticket},
        semaphores::Operation,
    },
    commands::{Filled, Filler},
    error::{Result, unknown},
};
use ash::vk::{self, Handle};
use std::time::Instant;
use vklap_format::{
    codec::pointers,
    results::{Activity, QueueId},
    schema::{Command, HandleKind, args},
};

/// A batch as recorded, with its command buffers still data.
struct Described {
    waits: Vec<Operation>,
    buffers: Vec<vk::CommandBuffer>,
    signals: Vec<Operation>,
}

impl Described {
    /// `info` is decoded.
    unsafe fn of(info: &vk::SubmitInfo) -> Self {
        // SAFETY: the caller vouches for all pointers.
        unsafe {
            let timeline = pointers::find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
            let operations = |semaphores: &[vk::Semaphore], values: &[u64]| -> Vec<_> {
                semaphores
                    .iter()
                    .zip(values.iter().chain(std::iter::repeat(&0)))
                    .map(|(&s, &value)| Operation::new(s, value))
                    .collect()
            };
            let waits = operations(
                pointers::slice(info.p_wait_semaphores, info.wait_semaphore_count),
                pointers::slice(timeline.p_wait_semaphore_values, timeline.wait_semaphore_value_count),
            );
            let signals = operations(
                pointers::slice(info.p_signal_semaphores, info.signal_semaphore_count),
                pointers::slice(timeline.p_signal_semaphore_values, timeline.signal_semaphore_value_count),
            );
            Self { waits, buffers: pointers::slice(info.p_command_buffers, info.command_buffer_count).into(), signals }
        }
    }

    /// `info` is decoded.
    unsafe fn of2(info: &vk::SubmitInfo2) -> Self {
        let operation = |s: &vk::SemaphoreSubmitInfo| Operation::new(s.semaphore, s.value);
        // SAFETY: the caller vouches for all pointers.
        unsafe {
            Self {
                waits: pointers::slice(info.p_wait_semaphore_infos, info.wait_semaphore_info_count)
                    .iter()
                    .map(operation)
                    .collect(),
                buffers: pointers::slice(info.p_command_buffer_infos, info.command_buffer_info_count)
                    .iter()
                    .map(|b| b.command_buffer)
                    .collect(),
                signals: pointers::slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count)
                    .iter()
                    .map(operation)
                    .collect(),
            }
        }
    }
}

impl Engine {
    /// False if the call is none of this module's.
    pub(super) fn queue_call(&mut self, call: &mut Call) -> Result<bool> {
        let (owner, buffer) = (call.owner, vk::CommandBuffer::from_raw(call.recorded(HandleKind::CommandBuffer)));
        let (device, pool) = (self.lap.devices[owner].recorded_device, call.recorded(HandleKind::CommandPool));
        // SAFETY: all pointers are decoded, and each description has its command's type.
        unsafe {
            match call.decoded.command() {
                Command::GetDeviceQueue => {
                    let args = call.decoded.args::<args::GetDeviceQueue>();
                    self.add_queue(owner, args.queue_family_index, args.queue_index, args.p_queue.as_ref());
                }
                Command::GetDeviceQueue2 => {
                    let info = create_info::<vk::DeviceQueueInfo2>(&call.decoded)?;
                    self.add_queue(
                        owner,
                        info.queue_family_index,
                        info.queue_index,
                        call.decoded.args::<args::GetDeviceQueue2>().p_queue.as_ref(),
                    );
                }
                Command::AllocateCommandBuffers => {
                    let count = create_info::<vk::CommandBufferAllocateInfo>(&call.decoded)?.command_buffer_count;
                    for &buffer in
                        pointers::slice(call.decoded.args::<args::AllocateCommandBuffers>().p_command_buffers, count)
                    {
                        // Command buffers are data here, and go by their recorded handles.
                        self.lap.devices[owner].insert(HandleKind::CommandBuffer, buffer.as_raw(), buffer.as_raw());
                        self.lap.owners.insert(buffer.as_raw(), owner);
                        self.lap.recordings.allocate(device, pool, buffer);
                    }
                }
                Command::FreeCommandBuffers => {
                    let args = call.decoded.args::<args::FreeCommandBuffers>();
                    pointers::slice(args.p_command_buffers, args.command_buffer_count)
                        .iter()
                        .for_each(|&buffer| self.lap.recordings.free(buffer));
                }
                Command::BeginCommandBuffer => self.lap.recordings.begin(buffer),
                Command::EndCommandBuffer => {
                    self.lap.recordings.end(buffer, self.lap.devices[owner].snapshot(HandleKind::PipelineLayout))
                }
                Command::QueueSubmit => {
                    let args = *call.decoded.args::<args::QueueSubmit>();
                    self.submit(
                        call,
                        pointers::slice(args.p_submits, args.submit_count).iter().map(|info| Described::of(info)),
                        args.fence,
                    )?;
                }
                Command::QueueSubmit2 => {
                    let args = *call.decoded.args::<args::QueueSubmit2>();
                    self.submit(
                        call,
                        pointers::slice(args.p_submits, args.submit_count).iter().map(|info| Described::of2(info)),
                        args.fence,
                    )?;
                }
                Command::QueueBeginDebugUtilsLabelEXT => {
                    let (queue, label) = (self.queue_of(call)?, create_info::<vk::DebugUtilsLabelEXT>(&call.decoded)?);
                    self.queues.all[queue.index()]
                        .labels
                        .begin_on_queue(&mut self.timing.sites, &pointers::text(label.p_label_name));
                }
                Command::QueueEndDebugUtilsLabelEXT => {
                    let queue = self.queue_of(call)?;
                    self.queues.all[queue.index()].labels.end_on_queue(&mut self.timing.sites);
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn add_queue(&mut self, owner: usize, family: u32, index: u32, recorded: Option<&vk::Queue>) {
        let device = self.lap.devices[owner].recorded_device;
        let position =
            self.queues.all.iter().position(|queue| queue.recorded == Some(RecordedQueue { device, family, index }));
        if let (Some(recorded), Some(position)) = (recorded, position) {
            self.lap.owners.insert(recorded.as_raw(), owner);
            self.lap.queue_ids.insert(recorded.as_raw(), QueueId(position as u32));
        }
    }

    pub(crate) fn queue_of(&self, call: &Call) -> Result<QueueId> {
        self.lap.queue_ids.get(&call.recorded(HandleKind::Queue)).copied().ok_or_else(|| unknown("a queue"))
    }

    fn submit(&mut self, call: &Call, batches: impl Iterator<Item = Described>, fence: vk::Fence) -> Result {
        let queue = self.queue_of(call)?;
        self.lap.submissions += 1;
        self.with_queues(|queues, to| queues.poll(to))?;
        self.bury()?;
        for Described { waits, buffers, signals } in batches {
            let filled = if buffers.is_empty() { Filled::default() } else { self.fill(call.owner, queue, &buffers)? };
            self.queues.push(queue, Batch { waits, signals, filled });
        }
        self.flush(queue, &[fence]).map(drop)
    }

    fn fill(&mut self, owner: usize, queue: QueueId, buffers: &[vk::CommandBuffer]) -> Result<Filled> {
        let (began, frame) = (Instant::now(), self.frame());
        let target = &mut self.queues.all[queue.index()];
        let mut translator = Translator::new(&self.device, &self.lap.devices[owner], &self.lap.addresses);
        translator.running_family = target.recorded.map_or(vk::QUEUE_FAMILY_IGNORED, |queue| queue.family);
        let filler = Filler {
            device: &self.device,
            trace: &self.trace,
            recordings: &self.lap.recordings,
            kept: &self.durable.kept,
            passes: &mut self.passes,
            query_types: &self.lap.query_types,
            memory: &self.memory,
            inspector: &mut self.inspector,
            breadcrumb: &self.breadcrumb,
            translator,
            stamper: self.timing.stamper(
                &self.device,
                &mut target.labels,
                target.family,
                queue,
                frame,
                self.lap.submissions,
            ),
        };
        let filled = filler.fill(self.pools.take(&self.device, target.family)?, buffers)?;
        self.timing.host_span(Activity::Record, frame, began);
        Ok(filled)
    }

    /// Submits what can go, and has `fences` stand for all that the queue has been given.
    pub(crate) fn flush(&mut self, queue: QueueId, fences: &[vk::Fence]) -> Result<Ticket> {
        let ticket = self.queues.ticket(queue);
        self.lap.fences.extend(fences.iter().filter(|fence| !fence.is_null()).map(|&fence| (fence, ticket)));
        self.with_queues(|queues, to| queues.pump(to)).map(|()| ticket)
    }
}
