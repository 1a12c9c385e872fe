//! Where submitted work waits for a signal that comes later in the trace. The queues cannot be drained there.

use super::{batches::batches, ids::RecordNumber};
use ash::vk::{self, Handle};
use rangemap::RangeSet;
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::Decoded,
    schema::{Command, args},
};

struct Timeline {
    signalled: u64,
    /// Each value that is waited for and not yet signalled, with the record that waits.
    awaited: Vec<(u64, RecordNumber)>,
}

#[derive(Default)]
pub struct Stalls {
    /// The records before which some work is stalled.
    pub found: RangeSet<RecordNumber>,
    /// By queue.
    devices: FxHashMap<u64, vk::Device>,
    timelines: FxHashMap<(vk::Device, vk::Semaphore), Timeline>,
    /// The events that each command buffer waits for.
    waiters: FxHashMap<vk::CommandBuffer, Vec<vk::Event>>,
    /// The first submission that has waited for each event since the host last changed it.
    events: FxHashMap<vk::Event, RecordNumber>,
}

impl Stalls {
    fn add(found: &mut RangeSet<RecordNumber>, wait: RecordNumber, signal: RecordNumber) {
        found.extend((wait < signal).then_some(wait.next()..signal.next()));
    }

    fn signal(&mut self, key: (vk::Device, vk::Semaphore), value: u64, record: RecordNumber) {
        let Some(timeline) = self.timelines.get_mut(&key) else { return };
        timeline.signalled = timeline.signalled.max(value);
        let met = timeline.awaited.extract_if(.., |&mut (awaited, _)| awaited <= value);
        met.for_each(|(_, wait)| Self::add(&mut self.found, wait, record));
    }

    fn submit(&mut self, device: vk::Device, record: RecordNumber, call: &Decoded) {
        for batch in batches(call).0 {
            for (semaphore, value) in batch.waits {
                let unmet = self.timelines.get_mut(&(device, semaphore)).filter(|known| known.signalled < value);
                unmet.into_iter().for_each(|timeline| timeline.awaited.push((value, record)));
            }
            for &event in batch.primaries.iter().filter_map(|primary| self.waiters.get(primary)).flatten() {
                self.events.entry(event).or_insert(record);
            }
            batch.signals.into_iter().for_each(|(semaphore, value)| self.signal((device, semaphore), value, record));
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
                let typed = args.create_info()?.next::<vk::SemaphoreTypeCreateInfo>()?;
                let timeline = Timeline { signalled: typed.initial_value, awaited: Vec::new() };
                self.timelines.extend((typed.semaphore_type == vk::SemaphoreType::TIMELINE).then_some((key, timeline)));
            }
            Command::SignalSemaphore => {
                let info = call.view::<args::SignalSemaphore>().signal_info()?;
                self.signal((device, info.semaphore), info.value, record);
            }
            Command::QueueSubmit | Command::QueueSubmit2 => self.submit(*self.devices.get(&target)?, record, call),
            Command::BeginCommandBuffer => _ = self.waiters.remove(&Handle::from_raw(target)),
            Command::SetEvent => {
                Self::add(&mut self.found, self.events.remove(&call.view::<args::SetEvent>().event)?, record)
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
