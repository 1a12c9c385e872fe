//! The commands, other than submissions, after which the device may read what the program wrote, or the program what
//! the device wrote.

use super::tracker::Tracker;
use crate::{
    driver::{Call, Signal},
    output::Session,
    panics::lock,
};
use ash::vk;
use std::sync::Mutex;
use vklap_format::{
    codec::pointers::{self, slice},
    schema::{Command, Returned, args::*},
};

pub fn before(session: &Session, tracker: &Mutex<Tracker>, call: &Call) {
    let tracker = || lock(tracker);
    // SAFETY: the call is valid.
    unsafe {
        match call.command() {
            Command::SignalSemaphore | Command::SetEvent | Command::CopyImageToImage | Command::CopyImageToMemory => {
                tracker().collect()
            }
            Command::DestroyFence => tracker().progress.forget_fence(call.args::<DestroyFence>().fence),
            Command::DestroySemaphore => tracker().progress.forget_semaphore(call.args::<DestroySemaphore>().semaphore),
            Command::ResetFences => {
                let (call, mut tracker) = (call.args::<ResetFences>(), tracker());
                slice(call.p_fences, call.fence_count).iter().for_each(|&fence| tracker.progress.forget_fence(fence));
            }
            Command::ImportSemaphoreFdKHR
            | Command::ImportFenceFdKHR
            | Command::ImportSemaphoreWin32HandleKHR
            | Command::ImportFenceWin32HandleKHR => {
                session
                    .warn("the program imports a semaphore or fence; work that others signal it for is not recorded");
            }
            _ => {}
        }
    }
}

/// `all` is false if only one of the fences need be signalled, which may be another in a replay.
fn saw_fences(tracker: &mut Tracker, fences: &[vk::Fence], all: bool) {
    let points: Vec<_> = fences.iter().filter_map(|&fence| tracker.progress.before_fence(fence)).collect();
    // A fence that no submission signals, such as an acquire's or a present's, may follow any work.
    let is_exact = points.len() == fences.len() && (all || fences.len() == 1);
    if all || fences.len() == 1 {
        tracker.finished(points);
    }
    if !is_exact {
        tracker.advanced();
    }
}

fn saw_values(tracker: &mut Tracker, signals: impl Iterator<Item = Signal>) {
    let points = signals.flat_map(|signal| tracker.progress.take_before_value(signal)).collect();
    tracker.finished(points);
}

/// The call is in the trace by now, so what is recorded here comes after it.
pub fn after(tracker: &Mutex<Tracker>, call: &Call, returned: Returned) {
    let tracker = || lock(tracker);
    // SAFETY: the call is valid, and has not failed.
    unsafe {
        match call.command() {
            Command::GetEventStatus if returned.result() == vk::Result::EVENT_SET => tracker().advanced(),
            // Some of the queries may be ready when the call is not.
            Command::GetQueryPoolResults
                if call.args::<GetQueryPoolResults>().flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY) =>
            {
                tracker().advanced()
            }
            _ if returned.result() != vk::Result::SUCCESS => {}
            Command::GetQueryPoolResults
            | Command::InvalidateMappedMemoryRanges
            | Command::WaitForPresentKHR
            | Command::WaitForPresent2KHR => tracker().advanced(),
            Command::CopyMemoryToImage | Command::CopyImageToImage | Command::TransitionImageLayout => {
                tracker().copied_on_host()
            }
            Command::GetFenceStatus => saw_fences(&mut tracker(), &[call.args::<GetFenceStatus>().fence], true),
            Command::WaitForFences => {
                let call = call.args::<WaitForFences>();
                saw_fences(&mut tracker(), slice(call.p_fences, call.fence_count), call.wait_all != vk::FALSE);
            }
            Command::GetSemaphoreCounterValue => {
                let call = call.args::<GetSemaphoreCounterValue>();
                saw_values(&mut tracker(), [(call.semaphore, *call.p_value)].into_iter());
            }
            Command::WaitSemaphores => {
                let info = &*call.args::<WaitSemaphores>().p_wait_info;
                if info.flags.contains(vk::SemaphoreWaitFlags::ANY) && info.semaphore_count > 1 {
                    return tracker().advanced();
                }
                let semaphores = slice(info.p_semaphores, info.semaphore_count).iter().copied();
                saw_values(&mut tracker(), semaphores.zip(slice(info.p_values, info.semaphore_count).iter().copied()));
            }
            Command::QueueWaitIdle | Command::DeviceWaitIdle => {
                let mut tracker = tracker();
                let one = call.get::<QueueWaitIdle>().map(|call| vec![tracker.progress.end_of(call.queue)]);
                let points = one.unwrap_or_else(|| tracker.progress.ends());
                tracker.finished(points);
            }
            Command::SignalSemaphore => {
                let info = &*call.args::<SignalSemaphore>().p_signal_info;
                tracker().progress.promise((info.semaphore, info.value));
            }
            Command::CreateSemaphore => {
                let call = call.args::<CreateSemaphore>();
                let kind = pointers::find::<vk::SemaphoreTypeCreateInfo>((*call.p_create_info).p_next);
                if let Some(kind) = kind.filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE) {
                    tracker().progress.add_timeline((*call.p_semaphore, kind.initial_value));
                }
            }
            _ => {}
        }
    }
}
