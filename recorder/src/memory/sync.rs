//! The commands after which the device may read what the program wrote, or the program what the device wrote.

use super::{
    effects::Effect,
    progress::{Batch, Signal},
};
use crate::{call::Call, command_buffer, device::Device};
use ash::vk;
use vklap_format::{
    codec::pointers::{self, slice},
    schema::{Command, Returned, args::*},
};

/// # Safety
/// The command buffers are ready to be submitted.
unsafe fn batch<'a>(
    device: &Device,
    waits: Vec<Signal>,
    buffers: impl Iterator<Item = vk::CommandBuffer>,
    signals: Vec<Signal>,
) -> (Batch, Vec<&'a [Effect]>) {
    // SAFETY: nobody records into a command buffer while it is submitted.
    let buffers: Vec<_> = buffers.filter_map(|handle| unsafe { command_buffer::finished(handle) }).collect();
    device.session.add_work(buffers.iter().map(|buffer| buffer.work).sum());
    let batch = Batch { waits, signals, transfers: Vec::new(), works: !buffers.is_empty() };
    (batch, buffers.iter().map(|buffer| buffer.effects).collect())
}

unsafe fn submit(device: &Device, call: &QueueSubmit) {
    let valued = |semaphores: &[vk::Semaphore], values: &[u64]| {
        semaphores.iter().copied().zip(values.iter().copied().chain(std::iter::repeat(0))).collect()
    };
    // SAFETY: the call is valid.
    let batches = unsafe {
        slice(call.p_submits, call.submit_count).iter().map(|info| {
            let values = pointers::find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
            let waits = slice(info.p_wait_semaphores, info.wait_semaphore_count);
            let signals = slice(info.p_signal_semaphores, info.signal_semaphore_count);
            batch(
                device,
                valued(waits, slice(values.p_wait_semaphore_values, values.wait_semaphore_value_count)),
                slice(info.p_command_buffers, info.command_buffer_count).iter().copied(),
                valued(signals, slice(values.p_signal_semaphore_values, values.signal_semaphore_value_count)),
            )
        })
    };
    let batches = batches.collect();
    device.memory.tracker().submit(call.queue, batches, call.fence);
}

unsafe fn submit2(device: &Device, call: &QueueSubmit2) {
    let valued = |infos: &[vk::SemaphoreSubmitInfo]| infos.iter().map(|info| (info.semaphore, info.value)).collect();
    // SAFETY: the call is valid.
    let batches = unsafe {
        slice(call.p_submits, call.submit_count).iter().map(|info| {
            batch(
                device,
                valued(slice(info.p_wait_semaphore_infos, info.wait_semaphore_info_count)),
                slice(info.p_command_buffer_infos, info.command_buffer_info_count)
                    .iter()
                    .map(|info| info.command_buffer),
                valued(slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count)),
            )
        })
    };
    let batches = batches.collect();
    device.memory.tracker().submit(call.queue, batches, call.fence);
}

pub fn before(device: &Device, call: &Call) {
    let tracker = || device.memory.tracker();
    // SAFETY: the call is valid.
    unsafe {
        match call.command() {
            Command::QueueSubmit => submit(device, call.args()),
            Command::QueueSubmit2 => submit2(device, call.args()),
            Command::SignalSemaphore | Command::SetEvent | Command::CopyImageToImage | Command::CopyImageToMemory => {
                tracker().collect()
            }
            Command::DestroyFence => tracker().progress.forget_fence(call.args::<DestroyFence>().fence),
            Command::DestroySemaphore => tracker().progress.forget_semaphore(call.args::<DestroySemaphore>().semaphore),
            Command::ResetFences => {
                let (call, mut tracker) = (call.args::<ResetFences>(), tracker());
                slice(call.p_fences, call.fence_count).iter().for_each(|&fence| tracker.progress.forget_fence(fence));
            }
            Command::ImportSemaphoreFdKHR | Command::ImportFenceFdKHR => device
                .session
                .warn("the program imports a semaphore or fence; work that others signal it for is not recorded"),
            _ => {}
        }
    }
}

/// `all` is false if only one of the fences need be signalled, which may be another in a replay.
fn saw_fences(device: &Device, fences: &[vk::Fence], all: bool) {
    let mut tracker = device.memory.tracker();
    let points: Vec<_> = fences.iter().filter_map(|&fence| tracker.progress.before_fence(fence)).collect();
    if all || fences.len() == 1 { tracker.finished(points) } else { tracker.advanced() }
}

fn saw_values(device: &Device, signals: impl Iterator<Item = Signal>) {
    let mut tracker = device.memory.tracker();
    let points = signals.flat_map(|signal| tracker.progress.take_before_value(signal)).collect();
    tracker.finished(points);
}

/// The call is in the trace by now, so what is recorded here comes after it.
pub fn after(device: &Device, call: &Call, returned: Returned) {
    let tracker = || device.memory.tracker();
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
            Command::CopyMemoryToImage | Command::CopyImageToImage => tracker().copied_on_host(),
            Command::GetFenceStatus => saw_fences(device, &[call.args::<GetFenceStatus>().fence], true),
            Command::WaitForFences => {
                let call = call.args::<WaitForFences>();
                saw_fences(device, slice(call.p_fences, call.fence_count), call.wait_all != vk::FALSE);
            }
            Command::GetSemaphoreCounterValue => {
                let call = call.args::<GetSemaphoreCounterValue>();
                saw_values(device, [(call.semaphore, *call.p_value)].into_iter());
            }
            Command::WaitSemaphores => {
                let info = &*call.args::<WaitSemaphores>().p_wait_info;
                if info.flags.contains(vk::SemaphoreWaitFlags::ANY) && info.semaphore_count > 1 {
                    return tracker().advanced();
                }
                let semaphores = slice(info.p_semaphores, info.semaphore_count).iter().copied();
                saw_values(device, semaphores.zip(slice(info.p_values, info.semaphore_count).iter().copied()));
            }
            Command::QueueWaitIdle | Command::DeviceWaitIdle => {
                let mut tracker = tracker();
                let one = call.get::<QueueWaitIdle>().map(|call| vec![tracker.progress.end_of(call.queue)]);
                let points = one.unwrap_or_else(|| tracker.progress.ends());
                tracker.finished(points);
            }
            Command::CreateSemaphore => {
                let call = call.args::<CreateSemaphore>();
                let kind = pointers::find::<vk::SemaphoreTypeCreateInfo>((*call.p_create_info).p_next);
                if kind.is_some_and(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE) {
                    tracker().progress.add_timeline(*call.p_semaphore);
                }
            }
            _ => {}
        }
    }
}
