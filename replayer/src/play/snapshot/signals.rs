//! What one frame may leave for the next to wait for: semaphores, events and queries.

use crate::{
    adapt::{Live, QueryPool, Translator},
    device::{full_barrier, run_once},
    error::Result,
    play::{polls::QueryResult, submitter::Submitter},
    queue::{Batch, Operation},
    state::{Key, Objects},
};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::{self, Arena},
    schema::HandleKind,
};

/// A query pool, as the program names it.
pub struct Queries {
    pub pool: Key,
    pub like: QueryPool,
    /// Each with the first value of its result.
    pub available: Vec<(u32, u64)>,
}

#[derive(Default)]
pub struct Signals {
    /// Those that are not as they were made. A timeline comes with its value.
    pub semaphores: Vec<(Key, Option<u64>)>,
    /// Each with whether it is set.
    pub events: Vec<(Key, bool)>,
    pub queries: Vec<Queries>,
}

/// None unless the query is available.
fn first_value(live: &Live, pool: vk::QueryPool, query: u32) -> Result<Option<u64>> {
    let (mut result, flags) = ([QueryResult::default()], vk::QueryResultFlags::TYPE_64);
    // SAFETY: the query was reset when its pool was made, and the result has room for any kind.
    match unsafe { live.device.raw.get_query_pool_results(pool, query, &mut result, flags) } {
        Ok(()) => Ok(live.carried_counts.get(pool, query).or(Some(result[0][0]))),
        Err(vk::Result::NOT_READY) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// In the way that the program did.
fn set_event(live: &Live, objects: &Objects, event: Key) -> Result {
    let (device, owner, arena) = (&*live.device, live.devices.owner(event.device.as_raw())?, Arena::new());
    let Some(call) = objects.events.setter(event, |key| objects.id(key).is_some()) else {
        // SAFETY: the event is alive, and was made so that the host can change it.
        return Ok(unsafe { device.raw.set_event(live.devices[owner].get(event.kind, event.handle)) }?);
    };
    let mut call = codec::decode(call.spelling.command(), call.payload, &arena, &mut Translator::new(live, owner))?;
    let ((family, queue), mut recorded) = (device.general_queue(), Ok(()));
    run_once(device, family, queue, |buffer| recorded = device.forward(buffer, &mut call))?;
    recorded
}

impl Signals {
    /// The device must be idle. Unless the plan allows snapshots, it must not have done anything yet.
    pub fn read(live: &Live, submitter: &Submitter, is_wanted: impl Fn(Key) -> bool) -> Result<Self> {
        let (mut signals, can_ask) = (Self::default(), live.device.plan.changes.allows_snapshots);
        for handles in live.devices.indices().map(|index| &live.devices[index]) {
            let all = |kind| {
                let keyed = move |(recorded, handle)| (Key::new(handles.recorded_device, kind, recorded), handle);
                handles.all(kind).map(keyed).filter(|&(key, _)| is_wanted(key))
            };
            for (key, semaphore) in all(HandleKind::Semaphore).map(|(key, handle)| (key, Handle::from_raw(handle))) {
                let known = &submitter.queues.scheduler.semaphores;
                let standing = known.standing_signal(semaphore);
                signals.semaphores.extend(standing.map(|value| (key, known.is_timeline(semaphore).then_some(value))));
            }
            for (key, event) in all(HandleKind::Event) {
                // SAFETY: the event is alive, and was made so that the host can see it.
                signals
                    .events
                    .push((key, can_ask && unsafe { live.device.raw.get_event_status(Handle::from_raw(event)) }?));
            }
            for (key, pool) in all(HandleKind::QueryPool).map(|(key, handle)| (key, Handle::from_raw(handle))) {
                let (like, mut available) = (live.query_pools[&pool], Vec::new());
                for query in (0..like.count).take_while(|_| can_ask) {
                    available.extend(first_value(live, pool, query)?.map(|value| (query, value)));
                }
                signals.queries.push(Queries { pool: key, like, available });
            }
        }
        Ok(signals)
    }

    /// The semaphores must have just been made. A query becomes available with a new value, but a copy of an occlusion
    /// query gets the old one.
    pub fn write(&self, live: &Live, objects: &Objects, submitter: &mut Submitter) -> Result {
        let find = |key: Key| live.devices.of(key.device.as_raw()).map(|handles| handles.live(key.kind, key.handle));
        let events: Vec<_> = self.events.iter().map(|&(key, _)| find(key)).collect::<Result<_>>()?;
        let pools: Vec<_> = self.queries.iter().map(|queries| find(queries.pool)).collect::<Result<_>>()?;
        let (device, mut signals) = (&*live.device, Vec::new());
        let ((family, queue), all) = (device.general_queue(), vk::PipelineStageFlags::ALL_COMMANDS);
        // SAFETY: the objects are alive, and each query is reset before it is used.
        let record = |buffer| unsafe {
            events.iter().for_each(|&event| device.raw.cmd_reset_event(buffer, Handle::from_raw(event), all));
            for (&pool, Queries { like, available, .. }) in pools.iter().zip(&self.queries) {
                let pool = Handle::from_raw(pool);
                device.raw.cmd_reset_query_pool(buffer, pool, 0, like.count);
                for &(query, value) in available {
                    if like.ty == vk::QueryType::TIMESTAMP {
                        device.raw.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query);
                    } else {
                        device.raw.cmd_begin_query(buffer, pool, query, vk::QueryControlFlags::empty());
                        device.raw.cmd_end_query(buffer, pool, query);
                    }
                    if like.ty == vk::QueryType::OCCLUSION {
                        live.carried_counts.set(pool, query, value);
                    }
                }
            }
            full_barrier(device, buffer);
        };
        if !(events.is_empty() && pools.is_empty()) {
            run_once(device, family, queue, record)?;
        }
        self.events.iter().filter(|(_, is_set)| *is_set).try_for_each(|&(event, _)| set_event(live, objects, event))?;
        for &(key, value) in &self.semaphores {
            let signal = Operation::new(Handle::from_raw(find(key)?), value.unwrap_or(0));
            match value {
                // Mesa can hang when the host's next signal closely follows one from a queue.
                Some(_) => submitter.signal_from_host(signal)?,
                None => signals.push(signal),
            }
        }
        if signals.is_empty() {
            return Ok(());
        }
        let own = submitter.queues.own();
        submitter.queues.scheduler.push(own, Batch { signals, ..Batch::default() });
        let ticket = submitter.flush(own, &[])?;
        submitter.wait(ticket)
    }
}
