//! The batches of a call that submits, in either of its forms.

use ash::vk;
use vklap_format::{codec::Decoded, schema::args, view::View};

/// A semaphore, and its value if it is a timeline.
pub type Signal = (vk::Semaphore, u64);

pub struct SubmittedBatch {
    pub waits: Vec<Signal>,
    pub primaries: Vec<vk::CommandBuffer>,
    pub signals: Vec<Signal>,
}

fn describe(info: View<vk::SubmitInfo>) -> SubmittedBatch {
    let timeline = info.next::<vk::TimelineSemaphoreSubmitInfo>();
    let side = |semaphores: &[vk::Semaphore], values: Option<&[u64]>| {
        semaphores.iter().copied().zip(values.into_iter().flatten().copied().chain(std::iter::repeat(0))).collect()
    };
    SubmittedBatch {
        waits: side(info.wait_semaphores(), timeline.map(|timeline| timeline.wait_semaphore_values())),
        primaries: info.command_buffers().into(),
        signals: side(info.signal_semaphores(), timeline.map(|timeline| timeline.signal_semaphore_values())),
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
    match call.try_view::<args::QueueSubmit>() {
        Some(args) => (args.submits().map(describe).collect(), args.fence),
        None => {
            let args = call.view::<args::QueueSubmit2>();
            (args.submits().map(describe2).collect(), args.fence)
        }
    }
}
