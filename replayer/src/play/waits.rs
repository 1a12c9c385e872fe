//! The program's waits and host signals. A wait that timed out is skipped.

use super::{
    call::{Call, required},
    submitter::Submitter,
};
use crate::{
    adapt::Live,
    error::Result,
    queue::{Operation, Queues},
};
use ash::vk;
use std::time::Instant;
use vklap_format::{
    results::Activity,
    schema::{HandleKind, args, role::Awaited},
};

pub fn wait(live: &Live, submitter: &mut Submitter, call: &Call, awaited: Awaited) -> Result {
    match awaited {
        Awaited::Queue => {
            let queue = submitter.queue(call.recorded(HandleKind::Queue))?;
            submitter.wait(submitter.queues.scheduler.ticket(queue))
        }
        Awaited::Device => {
            submitter.wait_for_device(live.devices[call.owner].recorded_device)?;
            // It has no time-out, so it is called only once nothing is left to wait for.
            if !submitter.with_queues(Queues::poll)? {
                // SAFETY: only this thread uses the queues.
                unsafe { live.device.raw.device_wait_idle() }?;
            }
            Ok(())
        }
        Awaited::Fences | Awaited::Semaphores | Awaited::Present if call.returned.result() == vk::Result::TIMEOUT => {
            Ok(())
        }
        Awaited::Fences => {
            let args = call.decoded.view::<args::WaitForFences>();
            wait_for_fences(submitter, args.fences(), args.wait_all != 0)
        }
        Awaited::Semaphores => {
            let info = required(call.decoded.view::<args::WaitSemaphores>().wait_info())?;
            let waits = info.semaphores().iter().zip(info.values());
            let waits = waits.map(|(&semaphore, &value)| Operation::new(semaphore, value));
            wait_for_semaphores(submitter, waits.collect(), info.flags)
        }
        Awaited::Present => super::presents::wait(live, submitter, call),
    }
}

pub fn reset_fences(submitter: &mut Submitter, call: &Call) {
    call.decoded.view::<args::ResetFences>().fences().iter().for_each(|fence| _ = submitter.fences.remove(fence));
}

pub fn signal_semaphore(submitter: &mut Submitter, call: &Call) -> Result {
    let info = required(call.decoded.view::<args::SignalSemaphore>().signal_info())?;
    submitter.signal_from_host(Operation::new(info.semaphore, info.value))
}

/// A fence without a ticket was created signalled, or signalled from outside the trace.
pub fn wait_for_fences(submitter: &mut Submitter, fences: &[vk::Fence], all: bool) -> Result {
    let mut tickets: Vec<_> = fences.iter().filter_map(|fence| submitter.fences.get(fence).copied()).collect();
    if !all {
        let scheduler = &submitter.queues.scheduler;
        tickets.sort_by_key(|&ticket| (scheduler.is_held(ticket), ticket.serial));
        tickets.truncate(usize::from(tickets.first().is_some_and(|&first| !scheduler.is_held(first))));
    }
    tickets.into_iter().try_for_each(|ticket| submitter.wait(ticket))
}

pub fn wait_for_semaphores(
    submitter: &mut Submitter,
    mut waits: Vec<Operation>,
    flags: vk::SemaphoreWaitFlags,
) -> Result {
    if !flags.contains(vk::SemaphoreWaitFlags::ANY) {
        submitter.with_queues(|queues| waits.iter().try_for_each(|wait| queues.release(wait)))?;
    }
    let (device, semaphores) = (&submitter.device, &submitter.queues.scheduler.semaphores);
    waits.retain(|wait| semaphores.is_timeline(wait.semaphore) && semaphores.is_signalled(wait));
    if waits.is_empty() {
        return Ok(());
    }
    let (semaphores, values): (Vec<_>, Vec<_>) = waits.iter().map(|wait| (wait.semaphore, wait.value)).unzip();
    let (mut info, began) =
        (vk::SemaphoreWaitInfo::default().flags(flags).semaphores(&semaphores).values(&values), Instant::now());
    let args = args::WaitSemaphores {
        device: device.handle(),
        p_wait_info: (&raw mut info).cast(),
        timeout: device.timeout_ns(),
    };
    // SAFETY: the semaphores are live timelines.
    unsafe { device.call(args) }?.result()?;
    submitter.host_span(Activity::Wait, began);
    submitter.with_queues(Queues::poll).map(drop)
}
