//! Where submitted work waits for a signal that comes later in the trace. The queues cannot be drained there.

use super::{
    batches::{Signal, SubmittedBatch, batches},
    ids::RecordNumber,
};
use ash::vk::{self, Handle};
use rangemap::RangeSet;
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::Decoded,
    schema::{Command, args},
};

/// With more batches stalled than this, the oldest is taken to wait for a signal from outside the trace.
const MOST_STALLED: usize = 256;

struct Stalled {
    device: vk::Device,
    record: RecordNumber,
    batch: SubmittedBatch,
}

#[derive(Default)]
pub struct Stalls {
    /// The records before which some work is stalled.
    pub found: RangeSet<RecordNumber>,
    /// By submission, the last record that it is stalled before.
    pub releases: FxHashMap<RecordNumber, RecordNumber>,
    /// By queue.
    devices: FxHashMap<u64, vk::Device>,
    /// The value that each will reach with no further call.
    timelines: FxHashMap<(vk::Device, vk::Semaphore), u64>,
    stalled: Vec<Stalled>,
    /// The events that each command buffer waits for.
    waiters: FxHashMap<vk::CommandBuffer, Vec<vk::Event>>,
    /// The first submission that has waited for each event since the host last changed it.
    events: FxHashMap<vk::Event, RecordNumber>,
}

impl Stalls {
    fn add(&mut self, wait: RecordNumber, signal: RecordNumber) {
        if wait < signal {
            self.found.insert(wait.next()..signal.next());
            self.releases.insert(wait, signal);
        }
    }

    fn signal(&mut self, device: vk::Device, signals: &[Signal]) {
        for &(semaphore, value) in signals {
            self.timelines.entry((device, semaphore)).and_modify(|reached| *reached = value.max(*reached));
        }
    }

    /// Lets go of each batch whose waits are met by now. Only then do its own signals count.
    fn release(&mut self, now: RecordNumber) {
        let is_met = |timelines: &FxHashMap<_, u64>, Stalled { device, batch, .. }: &Stalled| {
            batch
                .waits
                .iter()
                .all(|&(semaphore, value)| timelines.get(&(*device, semaphore)).is_none_or(|&reached| reached >= value))
        };
        if self.stalled.len() > MOST_STALLED {
            let Stalled { device, batch, .. } = self.stalled.remove(0);
            self.signal(device, &batch.signals);
        }
        while let Some(at) = self.stalled.iter().position(|stalled| is_met(&self.timelines, stalled)) {
            let Stalled { device, record, batch } = self.stalled.remove(at);
            self.add(record, now);
            self.signal(device, &batch.signals);
        }
    }

    fn submit(&mut self, device: vk::Device, record: RecordNumber, call: &Decoded) {
        for batch in batches(call).0 {
            for &event in batch.primaries.iter().filter_map(|primary| self.waiters.get(primary)).flatten() {
                self.events.entry(event).or_insert(record);
            }
            self.stalled.push(Stalled { device, record, batch });
            self.release(record);
        }
    }

    /// A call on `target` that has not failed.
    pub fn call(&mut self, record: RecordNumber, target: u64, call: &Decoded) -> Option<()> {
        let device = vk::Device::from_raw(target);
        match call.command() {
            Command::GetDeviceQueue | Command::GetDeviceQueue2 => {
                self.devices.insert(*call.outputs()?.1.first()?, device);
            }
            Command::CreateSemaphore => {
                let args = call.view::<args::CreateSemaphore>();
                let key = (device, *args.semaphore()?);
                self.timelines.remove(&key);
                // No batch outlasts its semaphores, so one that still names this handle got its signal from outside.
                self.stalled.retain(|one| one.device != device || one.batch.waits.iter().all(|wait| wait.0 != key.1));
                let typed = args.create_info()?.next::<vk::SemaphoreTypeCreateInfo>()?;
                let is_timeline = typed.semaphore_type == vk::SemaphoreType::TIMELINE;
                self.timelines.extend(is_timeline.then_some((key, typed.initial_value)));
            }
            Command::SignalSemaphore => {
                let info = call.view::<args::SignalSemaphore>().signal_info()?;
                self.signal(device, &[(info.semaphore, info.value)]);
                self.release(record);
            }
            Command::QueueSubmit | Command::QueueSubmit2 | Command::QueueBindSparse => {
                self.submit(*self.devices.get(&target)?, record, call)
            }
            Command::BeginCommandBuffer => _ = self.waiters.remove(&Handle::from_raw(target)),
            Command::SetEvent => {
                let wait = self.events.remove(&call.view::<args::SetEvent>().event)?;
                self.add(wait, record)
            }
            Command::ResetEvent => _ = self.events.remove(&call.view::<args::ResetEvent>().event),
            Command::DestroyEvent => _ = self.events.remove(&call.view::<args::DestroyEvent>().event),
            _ => {}
        }
        Some(())
    }

    /// A `vkCmd*` call of `buffer`.
    #[inline]
    pub fn command(&mut self, buffer: vk::CommandBuffer, call: &Decoded) {
        let events: Vec<_> = match call.command() {
            Command::CmdWaitEvents => call.view::<args::CmdWaitEvents>().events().into(),
            Command::CmdWaitEvents2 => call.view::<args::CmdWaitEvents2>().events().into(),
            Command::CmdExecuteCommands => {
                let secondaries = call.view::<args::CmdExecuteCommands>().command_buffers();
                secondaries.iter().filter_map(|secondary| self.waiters.get(secondary)).flatten().copied().collect()
            }
            _ => return,
        };
        if !events.is_empty() {
            self.waiters.entry(buffer).or_default().extend(events);
        }
    }
}
