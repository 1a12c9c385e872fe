//! The batches of a call that submits, in either of its forms, or that binds sparse memory.

use ash::vk;
use vklap_format::{codec::Decoded, schema::args, view::View};

/// A semaphore, and its value if it is a timeline.
pub type Signal = (vk::Semaphore, u64);

pub struct SubmittedBatch {
    pub waits: Vec<Signal>,
    pub primaries: Vec<vk::CommandBuffer>,
    pub signals: Vec<Signal>,
}

/// Each side is the semaphores that are waited for, and those that are signalled.
fn valued(
    [waits, signals]: [&[vk::Semaphore]; 2],
    timeline: Option<View<vk::TimelineSemaphoreSubmitInfo>>,
    primaries: &[vk::CommandBuffer],
) -> SubmittedBatch {
    let side = |semaphores: &[vk::Semaphore], values: Option<&[u64]>| {
        semaphores.iter().copied().zip(values.into_iter().flatten().copied().chain(std::iter::repeat(0))).collect()
    };
    SubmittedBatch {
        waits: side(waits, timeline.map(|timeline| timeline.wait_semaphore_values())),
        primaries: primaries.into(),
        signals: side(signals, timeline.map(|timeline| timeline.signal_semaphore_values())),
    }
}

fn describe2(info: View<vk::SubmitInfo2>) -> SubmittedBatch {
    let signal = |info: View<vk::SemaphoreSubmitInfo>| (info.semaphore, info.value);
    SubmittedBatch {
        waits: info.wait_semaphore_infos().map(signal).collect(),
        primaries: info.command_buffer_infos().map(|info| info.command_buffer).collect(),
        signals: info.signal_semaphore_infos().map(signal).collect(),
    }
}

/// With the fence that follows them.
pub fn batches(call: &Decoded) -> (Vec<SubmittedBatch>, vk::Fence) {
    if let Some(args) = call.try_view::<args::QueueSubmit>() {
        let all = args
            .submits()
            .map(|it| valued([it.wait_semaphores(), it.signal_semaphores()], it.next(), it.command_buffers()));
        (all.collect(), args.fence)
    } else if let Some(args) = call.try_view::<args::QueueBindSparse>() {
        (
            args.bind_info().map(|it| valued([it.wait_semaphores(), it.signal_semaphores()], it.next(), &[])).collect(),
            args.fence,
        )
    } else {
        let args = call.view::<args::QueueSubmit2>();
        (args.submits().map(describe2).collect(), args.fence)
    }
}
