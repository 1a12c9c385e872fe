//! The calls that get queues, label them and submit to them.

use super::{
    call::{Call, required},
    submitter::Submitter,
};
use crate::{
    adapt::Live,
    error::Result,
    fill::Filled,
    queue::{Batch, Operation, QueueKey, Queues},
    state::{State, Walk, primaries},
    verify::Verifier,
};
use ash::vk::{self, Handle};
use vklap_format::{
    schema::{HandleKind, args, role::Edge},
    trace::CommandTable,
    view::View,
};

/// A batch's semaphores.
type Described = Batch<()>;

fn describe(info: View<vk::SubmitInfo>) -> Described {
    let timeline = info.next::<vk::TimelineSemaphoreSubmitInfo>();
    let operations = |semaphores: &[vk::Semaphore], values: Option<&[u64]>| {
        let values = values.into_iter().flatten().chain(std::iter::repeat(&0));
        semaphores.iter().zip(values).map(|(&semaphore, &value)| Operation::new(semaphore, value)).collect()
    };
    Batch {
        waits: operations(info.wait_semaphores(), timeline.map(|timeline| timeline.wait_semaphore_values())),
        signals: operations(info.signal_semaphores(), timeline.map(|timeline| timeline.signal_semaphore_values())),
        work: (),
    }
}

fn describe2(info: View<vk::SubmitInfo2>) -> Described {
    let operation = |info: View<vk::SemaphoreSubmitInfo>| Operation::new(info.semaphore, info.value);
    Batch {
        waits: info.wait_semaphore_infos().map(operation).collect(),
        signals: info.signal_semaphore_infos().map(operation).collect(),
        work: (),
    }
}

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
    match edge {
        Edge::Begin => {
            let label = required(call.decoded.view::<args::QueueBeginDebugUtilsLabelEXT>().label_info())?;
            labels.follow(naming, true, Some(&label.label_name()))
        }
        Edge::End => labels.follow(naming, true, None),
    };
    Ok(())
}

pub fn submit(
    live: &mut Live,
    submitter: &mut Submitter,
    verifier: &mut Verifier,
    (state, commands): (&State, &CommandTable),
    call: &Call,
) -> Result {
    let (batches, fence): (Vec<_>, _) = match call.decoded.try_view::<args::QueueSubmit>() {
        Some(args) => (args.submits().map(describe).collect(), args.fence),
        None => {
            let args = call.decoded.view::<args::QueueSubmit2>();
            (args.submits().map(describe2).collect(), args.fence)
        }
    };
    let queue = submitter.queue(call.recorded(HandleKind::Queue))?;
    submitter.with_queues(Queues::poll)?;
    super::objects::destroy_finished(live, submitter)?;
    for (Batch { waits, signals, .. }, primaries) in batches.into_iter().zip(primaries(&call.decoded)) {
        let (mut work, mut writes) = (Filled::default(), Vec::new());
        if !primaries.is_empty() {
            let (walk, place) = (
                Walk::new(&state.recordings, commands, &primaries),
                (call.owner, queue, (state.submissions + 1, state.next_call)),
            );
            work = submitter.fill(live, place, walk, verifier.is_active.then_some(&mut writes))?;
            verifier.note_writes(live, call.owner, &writes)?;
        }
        submitter.queues.scheduler.push(queue, Batch { waits, signals, work });
    }
    submitter.flush(queue, &[fence]).map(drop)
}
