//! Batches as the driver is given them. One with breaks goes in several calls, which a kernel runs as several jobs.

use super::{
    scheduler::Batch,
    semaphores::{Operation, Semaphores},
};
use crate::state::{Binds, Key};
use ash::{
    prelude::VkResult,
    vk::{self, Handle},
};
use vklap_format::schema::HandleKind;

/// A batch, or its buffers from one break to the next.
pub struct Part<'a> {
    waits: &'a [Operation],
    buffers: &'a [vk::CommandBuffer],
    signals: &'a [Operation],
    begins_call: bool,
}

impl<'a> Part<'a> {
    /// A wait holds back all later work of its queue, and a signal follows all earlier work, so each is needed once.
    pub fn all<W>(
        batch: &'a Batch<W>,
        buffers: &'a [vk::CommandBuffer],
        breaks: &'a [usize],
    ) -> impl Iterator<Item = Self> {
        let inner = breaks.iter().copied().filter(|&at| at > 0);
        let bounds = [0].into_iter().chain(inner.clone()).zip(inner.chain([buffers.len()]));
        bounds.map(move |(start, end)| Self {
            waits: if start == 0 { &batch.waits } else { &[] },
            buffers: &buffers[start..end],
            signals: if end == buffers.len() { &batch.signals } else { &[] },
            begins_call: start > 0 || breaks.first() == Some(&0),
        })
    }
}

fn column<T>(operations: &[Operation], part: impl Fn(&Operation) -> T) -> Vec<T> {
    operations.iter().map(part).collect()
}

/// `fence` follows the last of them.
///
/// # Safety
/// The fence is not signalled, the buffers are ended, and none of them is in another submission.
pub unsafe fn submit(
    device: &ash::Device,
    queue: vk::Queue,
    parts: &[Part],
    semaphores: &Semaphores,
    fence: vk::Fence,
) -> VkResult<()> {
    let mut calls = parts.chunk_by(|_, next| !next.begins_call).peekable();
    while let Some(parts) = calls.next() {
        let columns: Vec<_> = (parts.iter())
            .map(|&Part { waits, signals, .. }| {
                let sides = [waits, signals];
                (
                    sides.map(|side| column(side, |o| o.semaphore)),
                    sides.map(|side| column(side, |o| o.value)),
                    // Every stage waits: the batch's first stamp does so anyway, and a narrower mask leaves
                    // races that the recording device happened to win.
                    column(waits, |_| vk::PipelineStageFlags::ALL_COMMANDS),
                )
            })
            .collect();
        let mut values: Vec<_> = (columns.iter())
            .map(|(_, [waits, signals], _)| {
                vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(waits).signal_semaphore_values(signals)
            })
            .collect();
        let infos: Vec<_> = (parts.iter().zip(&columns).zip(&mut values))
            .map(|((part, ([waits, signals], _, stages)), values)| {
                let info = vk::SubmitInfo::default()
                    .wait_semaphores(waits)
                    .wait_dst_stage_mask(stages)
                    .signal_semaphores(signals)
                    .command_buffers(part.buffers);
                let is_timeline = |&semaphore: &vk::Semaphore| semaphores.is_timeline(semaphore);
                if waits.iter().chain(signals).any(is_timeline) { info.push_next(values) } else { info }
            })
            .collect();
        // SAFETY: the caller's promise.
        unsafe { device.queue_submit(queue, &infos, if calls.peek().is_none() { fence } else { vk::Fence::null() }) }?;
    }
    Ok(())
}

/// Gives `take` the binds as one batch without semaphores.
pub fn with_bind_info<T>(all: &[(Key, Binds)], take: impl FnOnce(vk::BindSparseInfo) -> T) -> T {
    let with_bytes = |kind| all.iter().filter(move |(key, binds)| key.kind == kind && !binds.bytes.is_empty());
    let buffers: Vec<_> = with_bytes(HandleKind::Buffer)
        .map(|(key, it)| {
            vk::SparseBufferMemoryBindInfo::default().buffer(Handle::from_raw(key.handle)).binds(&it.bytes)
        })
        .collect();
    let opaque: Vec<_> = with_bytes(HandleKind::Image)
        .map(|(key, it)| {
            vk::SparseImageOpaqueMemoryBindInfo::default().image(Handle::from_raw(key.handle)).binds(&it.bytes)
        })
        .collect();
    let tiled = all.iter().filter(|(_, binds)| !binds.tiles.is_empty());
    let tiled: Vec<_> = tiled
        .map(|(key, binds)| {
            vk::SparseImageMemoryBindInfo::default().image(Handle::from_raw(key.handle)).binds(&binds.tiles)
        })
        .collect();
    take(vk::BindSparseInfo::default().buffer_binds(&buffers).image_opaque_binds(&opaque).image_binds(&tiled))
}

/// # Safety
/// The fence is not signalled, the queue binds sparse memory, and the binds are valid on this device.
pub unsafe fn bind(
    device: &ash::Device,
    queue: vk::Queue,
    (part, binds): (&Part, &[(Key, Binds)]),
    semaphores: &Semaphores,
    fence: vk::Fence,
) -> VkResult<()> {
    let [waits, signals] =
        [part.waits, part.signals].map(|side| (column(side, |o| o.semaphore), column(side, |o| o.value)));
    let mut values =
        vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&waits.1).signal_semaphore_values(&signals.1);
    let has_timeline = waits.0.iter().chain(&signals.0).any(|&semaphore| semaphores.is_timeline(semaphore));
    with_bind_info(binds, |info| {
        let info = info.wait_semaphores(&waits.0).signal_semaphores(&signals.0);
        // SAFETY: the caller's promise.
        unsafe {
            device.queue_bind_sparse(queue, &[if has_timeline { info.push_next(&mut values) } else { info }], fence)
        }
    })
}
