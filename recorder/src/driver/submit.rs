//! `vkQueueSubmit`, `vkQueueSubmit2` and `vkQueueBindSparse` in one form.

use super::call::Call;
use ash::vk::{self, Handle};
use std::{ffi::c_void, iter};
use vklap_format::{
    codec::pointers::{find, slice},
    schema::args::{QueueBindSparse, QueueSubmit, QueueSubmit2},
};

/// A semaphore and its value, which is 0 for a binary one.
pub type Signal = (vk::Semaphore, u64);

pub struct Submission {
    pub queue: vk::Queue,
    pub batches: Vec<SubmitInfo>,
    pub fence: vk::Fence,
}

pub struct SubmitInfo {
    pub waits: Vec<Signal>,
    pub command_buffers: Vec<vk::CommandBuffer>,
    pub signals: Vec<Signal>,
    pub ends_frame: bool,
}

impl Submission {
    pub fn of(call: &Call) -> Option<Self> {
        // SAFETY: the call is valid.
        unsafe {
            if let Some(call) = call.get::<QueueSubmit>() {
                let batches = slice(call.p_submits, call.submit_count).iter().map(|info| SubmitInfo::first(info));
                Some(Self { queue: call.queue, batches: batches.collect(), fence: call.fence })
            } else if let Some(call) = call.get::<QueueBindSparse>() {
                let batches = slice(call.p_bind_info, call.bind_info_count).iter().map(|info| SubmitInfo::sparse(info));
                // Binds keep no order with a queue's other work, and so count as another queue's.
                Some(Self {
                    queue: Handle::from_raw(!call.queue.as_raw()),
                    batches: batches.collect(),
                    fence: call.fence,
                })
            } else {
                let call = call.get::<QueueSubmit2>()?;
                let batches = slice(call.p_submits, call.submit_count).iter().map(|info| SubmitInfo::second(info));
                Some(Self { queue: call.queue, batches: batches.collect(), fence: call.fence })
            }
        }
    }
}

impl SubmitInfo {
    unsafe fn first(info: &vk::SubmitInfo) -> Self {
        let valued = |semaphores: &[vk::Semaphore], values: &[u64]| {
            semaphores.iter().copied().zip(values.iter().copied().chain(iter::repeat(0))).collect()
        };
        // SAFETY: the caller vouches for `info`.
        unsafe {
            let values = find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
            let waits = slice(info.p_wait_semaphores, info.wait_semaphore_count);
            let signals = slice(info.p_signal_semaphores, info.signal_semaphore_count);
            Self {
                waits: valued(waits, slice(values.p_wait_semaphore_values, values.wait_semaphore_value_count)),
                command_buffers: slice(info.p_command_buffers, info.command_buffer_count).into(),
                signals: valued(signals, slice(values.p_signal_semaphore_values, values.signal_semaphore_value_count)),
                ends_frame: ends_frame(info.p_next),
            }
        }
    }

    unsafe fn sparse(info: &vk::BindSparseInfo) -> Self {
        let alike = vk::SubmitInfo {
            p_next: info.p_next,
            wait_semaphore_count: info.wait_semaphore_count,
            p_wait_semaphores: info.p_wait_semaphores,
            signal_semaphore_count: info.signal_semaphore_count,
            p_signal_semaphores: info.p_signal_semaphores,
            ..Default::default()
        };
        // SAFETY: the caller vouches for `info`.
        Self { ends_frame: false, ..unsafe { Self::first(&alike) } }
    }

    unsafe fn second(info: &vk::SubmitInfo2) -> Self {
        let valued = |infos: &[vk::SemaphoreSubmitInfo]| infos.iter().map(|it| (it.semaphore, it.value)).collect();
        // SAFETY: the caller vouches for `info`.
        unsafe {
            let buffers = slice(info.p_command_buffer_infos, info.command_buffer_info_count);
            Self {
                waits: valued(slice(info.p_wait_semaphore_infos, info.wait_semaphore_info_count)),
                command_buffers: buffers.iter().map(|it| it.command_buffer).collect(),
                signals: valued(slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count)),
                ends_frame: ends_frame(info.p_next),
            }
        }
    }
}

/// # Safety
/// The chain is valid.
pub unsafe fn ends_frame(next: *const c_void) -> bool {
    // SAFETY: the caller vouches for the chain.
    let mark = unsafe { find::<vk::FrameBoundaryEXT>(next) };
    mark.is_some_and(|mark| mark.flags.contains(vk::FrameBoundaryFlagsEXT::FRAME_END))
}
