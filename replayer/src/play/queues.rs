//! The calls that get queues, label them and submit to them.

use super::{
    call::{Call, required},
    submitter::Submitter,
};
use crate::{
    adapt::{DeviceIndex, Live},
    error::Result,
    fill::{Draft, Filled},
    measure::{BatchId, Label},
    queue::{Batch, Operation, QueueKey, Queues, Ticket},
    state::{Moment, Recordings, State, Walk, binds_of},
    survey::{SubmittedBatch, batches},
    verify::Verifier,
};
use ash::vk::{self, Handle};
use std::time::Instant;
use vklap_format::{
    results::{Activity, QueueId},
    schema::{HandleKind, args, role::Edge},
    trace::CommandTable,
};

pub fn get(live: &mut Live, submitter: &mut Submitter, call: &Call) -> Result {
    let (family, index) = match call.decoded.try_view::<args::GetDeviceQueue>() {
        Some(args) => (args.queue_family_index, args.queue_index),
        None => {
            let info = required(call.decoded.view::<args::GetDeviceQueue2>().queue_info())?;
            (info.queue_family_index, info.queue_index)
        }
    };
    let key = QueueKey { device: live.devices[call.owner].recorded_device, family, index };
    for &recorded in call.outputs().iter().filter(|&&recorded| submitter.name_queue(key, recorded)) {
        live.devices.adopt(call.owner, vk::Queue::from_raw(recorded));
    }
    Ok(())
}

pub fn label(submitter: &mut Submitter, call: &Call, edge: Edge) -> Result {
    let queue = submitter.queue(call.recorded(HandleKind::Queue))?;
    let (labels, naming) = (&mut submitter.labels[queue.index()], &mut submitter.filler.naming);
    if edge == Edge::Begin {
        required(call.decoded.view::<args::QueueBeginDebugUtilsLabelEXT>().label_info())?;
    }
    labels.follow(naming, true, (edge == Edge::Begin).then(|| Label::of(&call.decoded)).as_ref());
    Ok(())
}

/// The state before a record, as far as a submission needs it.
#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub moment: Moment,
    pub recordings: &'a Recordings,
    /// What the numbers in those stand for.
    pub commands: &'a CommandTable,
}

impl<'a> Before<'a> {
    pub fn of(state: &'a State, commands: &'a CommandTable) -> Self {
        Self { moment: state.moment(), recordings: &state.recordings, commands }
    }
}

/// Of the batch that has `index` others with command buffers before it in its call.
pub fn draft<'a>(
    live: &mut Live,
    submitter: &mut Submitter,
    verifier: &mut Verifier,
    Before { moment, recordings, commands }: Before<'a>,
    (owner, queue): (DeviceIndex, QueueId),
    (index, primaries): (usize, &[vk::CommandBuffer]),
) -> Result<Draft<'a>> {
    let place = (owner, queue, (moment.submissions + 1, BatchId { submit: moment.call, index }));
    let (walk, mut writes) = (Walk::new(recordings, commands, primaries), Vec::new());
    let draft =
        submitter.draft(live, place, walk, (verifier.is_active || verifier.notes_writes).then_some(&mut writes))?;
    verifier.note_writes(live, owner, &writes).map(|()| draft)
}

pub fn submit(
    live: &mut Live,
    submitter: &mut Submitter,
    verifier: &mut Verifier,
    before: Before,
    call: &Call,
) -> Result<Ticket> {
    let (batches, fence) = batches(&call.decoded);
    let queue = submitter.queue(call.recorded(HandleKind::Queue))?;
    submitter.with_queues(Queues::poll)?;
    if submitter.filler.translating.is_crowded() {
        submitter.with_queues(Queues::drain)?;
    }
    super::endings::destroy_finished(live, submitter)?;
    let mut index = 0;
    for SubmittedBatch { waits, primaries, signals } in batches {
        let work = if primaries.is_empty() {
            Filled::default()
        } else if let Some(filled) = submitter.filled_ahead.pop_front().transpose()? {
            filled.last_action().into_iter().for_each(|action| submitter.filler.progress.set_action(action));
            filled
        } else {
            let began = Instant::now();
            let draft = draft(live, submitter, verifier, before, (call.owner, queue), (index, &primaries))?;
            let filled = submitter.filler.encode(live, draft)?;
            submitter.host_span(Activity::Record, began);
            filled
        };
        index += usize::from(!primaries.is_empty());
        submitter.push(queue, batch([waits, signals], work))?;
    }
    submitter.flush(queue, &[fence])
}

fn batch(sides: [Vec<(vk::Semaphore, u64)>; 2], work: Filled) -> Batch<Filled> {
    let [waits, signals] =
        sides.map(|side| side.into_iter().map(|(semaphore, value)| Operation::new(semaphore, value)).collect());
    Batch { waits, signals, work }
}

pub fn bind_sparse(live: &mut Live, submitter: &mut Submitter, call: &Call) -> Result {
    let ((batches, fence), queue) = (batches(&call.decoded), submitter.queue(call.recorded(HandleKind::Queue))?);
    for (SubmittedBatch { waits, signals, .. }, binds) in
        batches.into_iter().zip(binds_of(live.device.handle(), &call.decoded))
    {
        let binds = live.sparse.place(&live.device, &mut live.memory, binds)?;
        submitter.push(queue, batch([waits, signals], Filled::binding(binds)))?;
    }
    submitter.flush(queue, &[fence]).map(drop)
}
