//! What earlier frames left for these to wait for, and the labels that they left open.

use super::{cut::Cut, scribe::pointer, uploader::Uploader};
use crate::{
    error::Result,
    play::{NamedQueue, Queries, Signals},
    state::Key,
};
use ash::vk::{self, Handle, PipelineStageFlags as Stage};
use std::{ffi::CString, slice};
use vklap_format::{
    schema::args,
    trace::{Cue, Record},
};

fn queries(uploader: &mut Uploader, Queries { pool, like, available }: &Queries) -> Result {
    let (command_buffer, query_pool) = (uploader.buffer, Handle::from_raw(pool.handle));
    // SAFETY: these calls have no pointers.
    unsafe {
        uploader.command(args::CmdResetQueryPool {
            command_buffer,
            query_pool,
            first_query: 0,
            query_count: like.count,
        })?;
        for &(query, _) in available {
            if like.ty == vk::QueryType::TIMESTAMP {
                let pipeline_stage = Stage::BOTTOM_OF_PIPE;
                uploader.command(args::CmdWriteTimestamp { command_buffer, pipeline_stage, query_pool, query })?;
            } else {
                uploader.command(args::CmdBeginQuery {
                    command_buffer,
                    query_pool,
                    query,
                    flags: Default::default(),
                })?;
                uploader.command(args::CmdEndQuery { command_buffer, query_pool, query })?;
            }
        }
    }
    if like.ty == vk::QueryType::OCCLUSION {
        // The counts come after the reset, which would undo them.
        uploader.flush()?;
        for &(query, samples) in available {
            let cue = Cue::Occlusion { device: pool.device, pool: query_pool, query, samples };
            uploader.scribe.write(&Record::Note(cue.note()))?;
        }
    }
    Ok(())
}

pub fn write(uploader: &mut Uploader, cut: &Cut, signals: &Signals) -> Result {
    let (device, queue) = (uploader.device, uploader.queue);
    let is_kept = |key: Key| key.device == device && cut.keeps(key);
    signals.queries.iter().filter(|one| is_kept(one.pool)).try_for_each(|one| queries(uploader, one))?;
    for &(event, _) in signals.events.iter().filter(|&&(key, is_set)| is_set && is_kept(key)) {
        match cut.objects().events.setter(event, is_kept) {
            Some(call) => uploader.commands.copy(call),
            // SAFETY: the call has no pointers.
            None => unsafe { uploader.scribe.call(args::SetEvent { device, event: Handle::from_raw(event.handle) }) }?,
        }
    }
    for &(semaphore, value) in signals.semaphores.iter().filter(|&&(key, _)| is_kept(key)) {
        let semaphore = Handle::from_raw(semaphore.handle);
        let signal = value.map(|value| vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(value));
        let submit = vk::SubmitInfo::default().signal_semaphores(slice::from_ref(&semaphore));
        let (p_submits, fence) = (pointer(&submit), vk::Fence::null());
        // SAFETY: each pointer leads to a local.
        unsafe {
            match &signal {
                Some(signal) => uploader.scribe.call(args::SignalSemaphore { device, p_signal_info: pointer(signal) }),
                None => uploader.scribe.call(args::QueueSubmit { queue, submit_count: 1, p_submits, fence }),
            }
        }?;
    }
    Ok(())
}

/// `uploader` is the queue's.
pub fn open_labels(uploader: &mut Uploader, queue: &NamedQueue) -> Result {
    for (is_on_queue, labels) in [true, false].into_iter().zip(queue.labels.open()) {
        for (name, colour) in labels.iter().filter_map(|label| Some((CString::new(&*label.text).ok()?, label.colour))) {
            let label = vk::DebugUtilsLabelEXT::default().label_name(&name).color(colour);
            let (command_buffer, p_label_info) = (uploader.buffer, pointer(&label));
            // SAFETY: the pointer leads to a local.
            unsafe {
                match is_on_queue {
                    true => {
                        uploader.scribe.call(args::QueueBeginDebugUtilsLabelEXT { queue: queue.handle, p_label_info })
                    }
                    false => uploader.command(args::CmdBeginDebugUtilsLabelEXT { command_buffer, p_label_info }),
                }
            }?;
        }
    }
    Ok(())
}
