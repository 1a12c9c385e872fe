//! The calls that get queues, label them and submit to them.

use super::{
    call::{Call, required},
    submitter::Submitter,
};
use crate::{
    adapt::Live,
    error::Result,
    fill::Filled,
    measure::{BatchId, Label},
    queue::{Batch, Operation, QueueKey, Queues, Ticket},
    state::{State, Walk, binds_of},
    survey::{SubmittedBatch, batches},
    verify::Verifier,
};
use ash::vk::{self, Handle};
use vklap_format::{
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

pub fn submit(
    live: &mut Live,
    submitter: &mut Submitter,
    verifier: &mut Verifier,
    (state, commands): (&State, &CommandTable),
    call: &Call,
) -> Result<Ticket> {
    let (batches, fence) = batches(&call.decoded);
    let queue = submitter.queue(call.recorded(HandleKind::Queue))?;
    submitter.with_queues(Queues::poll)?;
    if submitter.filler.translating.is_crowded() {
        submitter.with_queues(Queues::drain)?;
    }
    super::endings::destroy_finished(live, submitter)?;
    let mut id = BatchId { submit: state.next_call, index: 0 };
    for SubmittedBatch { waits, primaries, signals } in batches {
        let (mut work, mut writes) = (Filled::default(), Vec::new());
        if !primaries.is_empty() {
            let (walk, place) =
                (Walk::new(&state.recordings, commands, &primaries), (call.owner, queue, (state.submissions + 1, id)));
            work = submitter.fill(
                live,
                place,
                walk,
                (verifier.is_active || verifier.notes_writes).then_some(&mut writes),
            )?;
            verifier.note_writes(live, call.owner, &writes)?;
            id.index += 1;
        }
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
