//! What one frame may leave for the next to wait for: semaphores, events and queries.

use crate::{
    adapt::{Live, QueryPool},
    device::{Device, full_barrier, run_once},
    error::Result,
    play::submitter::Submitter,
    queue::{Batch, Operation},
};
use ash::vk::{self, Handle};
use vklap_format::schema::HandleKind;

/// The recorded handles of a device and of one of its objects.
type Recorded = (vk::Device, u64);

/// No query has more values than pipeline statistics do, and one more word says whether it is available.
type QueryResult = [u64; 16];

#[derive(Default)]
pub struct Signals {
    semaphores: Vec<(Recorded, u64)>,
    set_events: Vec<Recorded>,
    available_queries: Vec<(Recorded, u32)>,
}

fn is_available(device: &Device, pool: vk::QueryPool, query: u32) -> Result<bool> {
    let flags = vk::QueryResultFlags::TYPE_64;
    // SAFETY: the query was reset when its pool was made, and the result has room for any kind.
    match unsafe { device.raw.get_query_pool_results(pool, query, &mut [QueryResult::default()], flags) } {
        Ok(()) => Ok(true),
        Err(vk::Result::NOT_READY) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

impl Signals {
    /// The device must be idle.
    pub fn read(live: &Live, submitter: &Submitter) -> Result<Self> {
        let mut signals = Self::default();
        for handles in live.devices.indices().map(|index| &live.devices[index]) {
            let all = |kind| handles.all(kind).map(|(recorded, handle)| ((handles.recorded_device, recorded), handle));
            for (recorded, semaphore) in all(HandleKind::Semaphore) {
                let value = submitter.queues.scheduler.semaphores.standing_signal(Handle::from_raw(semaphore));
                signals.semaphores.extend(value.map(|value| (recorded, value)));
            }
            for (recorded, event) in all(HandleKind::Event) {
                // SAFETY: the event is alive, and was made so that the host can see it.
                let is_set = unsafe { live.device.raw.get_event_status(Handle::from_raw(event)) }?;
                signals.set_events.extend(is_set.then_some(recorded));
            }
            for (recorded, pool) in
                all(HandleKind::QueryPool).map(|(recorded, pool)| (recorded, Handle::from_raw(pool)))
            {
                for query in 0..live.query_pools[&pool].count {
                    signals
                        .available_queries
                        .extend(is_available(&live.device, pool, query)?.then_some((recorded, query)));
                }
            }
        }
        Ok(signals)
    }

    /// For objects that have just been made. A query becomes available, with a new value.
    pub fn write(&self, live: &Live, submitter: &mut Submitter) -> Result {
        let find = |kind, (device, recorded): Recorded| {
            live.devices.of(device.as_raw()).map(|handles| handles.live(kind, recorded))
        };
        let (device, mut events, mut queries, mut signals) = (&*live.device, Vec::new(), Vec::new(), Vec::new());
        for &recorded in &self.set_events {
            events.push(vk::Event::from_raw(find(HandleKind::Event, recorded)?));
        }
        for &(recorded, query) in &self.available_queries {
            queries.push((vk::QueryPool::from_raw(find(HandleKind::QueryPool, recorded)?), query));
        }
        let ((family, queue), all) = (device.general_queue(), vk::PipelineStageFlags::ALL_COMMANDS);
        // SAFETY: the objects are alive, and the queries are reset.
        run_once(device, family, queue, |buffer| unsafe {
            events.iter().for_each(|&event| device.raw.cmd_set_event(buffer, event, all));
            for (pool, query) in queries {
                if let QueryPool { ty: vk::QueryType::TIMESTAMP, .. } = live.query_pools[&pool] {
                    device.raw.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query);
                } else {
                    device.raw.cmd_begin_query(buffer, pool, query, vk::QueryControlFlags::empty());
                    device.raw.cmd_end_query(buffer, pool, query);
                }
            }
            full_barrier(device, buffer);
        })?;
        for &(recorded, value) in &self.semaphores {
            let (signal, known) = (
                Operation::new(Handle::from_raw(find(HandleKind::Semaphore, recorded)?), value),
                &submitter.queues.scheduler.semaphores,
            );
            // A timeline may still be at the value that it was made with.
            signals.extend((!known.is_timeline(signal.semaphore) || !known.is_signalled(&signal)).then_some(signal));
        }
        let own = submitter.queues.own();
        submitter.queues.scheduler.push(own, Batch { signals, ..Batch::default() });
        let ticket = submitter.flush(own, &[])?;
        submitter.wait(ticket)
    }
}
