//! Fences and semaphores that can be waited for outside Vulkan: by `poll`, in another API or in another process.
//!
//! The recorder cannot see such a wait end. So it waits for the work itself, before the call that sets it going
//! returns, and the trace has that wait.

use super::{progress::Point, tracker::Tracker};
use crate::{
    driver::{Call, Driver, Submission},
    output::Session,
    panics::lock,
};
use ash::{prelude::VkResult, vk};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{
    sync::{Arc, Mutex},
    time::Duration,
};
use vklap_format::{
    codec::pointers::find,
    schema::{Command, args::*},
};

/// Work that takes longer is waiting for something that the program has yet to do, such as setting an event.
const PATIENCE: Duration = Duration::from_secs(10);
const UNSEEN: &str = "work that signals an exported fence or semaphore could not be waited for. If the program waits \
                      for it outside Vulkan, it may read old bytes from mapped memory, and a replay may differ";

#[derive(Default)]
struct State {
    fences: FxHashSet<vk::Fence>,
    semaphores: FxHashSet<vk::Semaphore>,
    /// The queues that are still to be waited for: up to where, and the recorder's own fences on the way there.
    owed: FxHashMap<vk::Queue, (Point, Vec<vk::Fence>)>,
    /// Own fences that were not signalled in time. After one, nothing more is waited for.
    abandoned: Vec<vk::Fence>,
}

pub struct Outside {
    session: &'static Session,
    driver: Arc<Driver>,
    state: Mutex<State>,
}

impl Outside {
    pub fn new(session: &'static Session, driver: Arc<Driver>) -> Self {
        Self { session, driver, state: Mutex::default() }
    }

    pub fn before(&self, call: &Call) {
        if let Some(call) = call.get::<DestroyFence>() {
            lock(&self.state).fences.remove(&call.fence);
        } else if let Some(call) = call.get::<DestroySemaphore>() {
            lock(&self.state).semaphores.remove(&call.semaphore);
        }
    }

    /// The call has not failed.
    pub fn after(&self, call: &Call) {
        // SAFETY: the call is valid, and has written its handle.
        unsafe {
            if let Some(call) = call.get::<CreateFence>()
                && find::<vk::ExportFenceCreateInfo>((*call.p_create_info).p_next)
                    .is_some_and(|export| !export.handle_types.is_empty())
            {
                lock(&self.state).fences.insert(*call.p_fence);
            } else if let Some(call) = call.get::<CreateSemaphore>()
                && find::<vk::ExportSemaphoreCreateInfo>((*call.p_create_info).p_next)
                    .is_some_and(|export| !export.handle_types.is_empty())
            {
                lock(&self.state).semaphores.insert(*call.p_semaphore);
            // A sync file is a copy, so its other holders do not see later signals.
            } else if let Some(info) = call.get::<ImportFenceFdKHR>().map(|call| &*call.p_import_fence_fd_info)
                && info.handle_type != vk::ExternalFenceHandleTypeFlags::SYNC_FD
            {
                lock(&self.state).fences.insert(info.fence);
            } else if let Some(info) = call.get::<ImportSemaphoreFdKHR>().map(|call| &*call.p_import_semaphore_fd_info)
                && info.handle_type != vk::ExternalSemaphoreHandleTypeFlags::SYNC_FD
            {
                lock(&self.state).semaphores.insert(info.semaphore);
            } else if let Some(call) = call.get::<ImportFenceWin32HandleKHR>() {
                lock(&self.state).fences.insert((*call.p_import_fence_win32_handle_info).fence);
            } else if let Some(call) = call.get::<ImportSemaphoreWin32HandleKHR>() {
                lock(&self.state).semaphores.insert((*call.p_import_semaphore_win32_handle_info).semaphore);
            }
        }
    }

    /// After a call that has not failed, waits for the work that others can see end, if it can end. Returns each
    /// queue that has then reached its point.
    pub fn wait(&self, tracker: &Mutex<Tracker>, call: &Call) -> Vec<(vk::Queue, Point)> {
        if !call.command().is_submit() && call.command() != Command::SignalSemaphore {
            return Vec::new();
        }
        let mut state = lock(&self.state);
        if (state.fences.is_empty() && state.semaphores.is_empty()) || !state.abandoned.is_empty() {
            return Vec::new();
        }
        if Submission::of(call).is_some_and(|it| self.follow(&mut state, tracker, &it).is_err()) {
            self.session.warn(UNSEEN);
        }
        if state.owed.is_empty() {
            return Vec::new();
        }
        let unsignalled = lock(tracker).progress.unsignalled();
        if unsignalled.iter().any(|semaphore| state.semaphores.contains(semaphore)) {
            self.session.warn(UNSEEN);
        }
        let patience = if unsignalled.is_empty() { PATIENCE } else { Duration::ZERO };
        let owed = std::mem::take(&mut state.owed);
        drop(state);
        owed.into_iter().filter_map(|(queue, owed)| Some((queue, self.settle(queue, owed, patience)?))).collect()
    }

    /// Puts a fence behind the submission, if it or an earlier one on its queue is to be waited for.
    fn follow(&self, state: &mut State, tracker: &Mutex<Tracker>, submission: &Submission) -> VkResult<()> {
        let Submission { queue, batches, fence } = submission;
        let mut signals = batches.iter().flat_map(|batch| &batch.signals);
        if state.owed.contains_key(queue)
            || state.fences.contains(fence)
            || signals.any(|(semaphore, _)| state.semaphores.contains(semaphore))
        {
            let calls = &self.driver.calls;
            // SAFETY: this thread has the queue until the program's call returns.
            let own = unsafe {
                let own = calls.create_fence(&vk::FenceCreateInfo::default(), None)?;
                calls.queue_submit(*queue, &[], own).map(|()| own).inspect_err(|_| calls.destroy_fence(own, None))?
            };
            let end = lock(tracker).progress.end_of(*queue);
            let (point, fences) = state.owed.entry(*queue).or_insert((end, Vec::new()));
            *point = end;
            fences.push(own);
            // Those before the last that is signalled are of no more use.
            // SAFETY: the fences are the recorder's own.
            let is_signalled = |&fence: &vk::Fence| unsafe { calls.get_fence_status(fence) } == Ok(true);
            let done = fences[..fences.len() - 1].partition_point(is_signalled);
            self.destroy(fences.drain(..done));
        }
        Ok(())
    }

    fn settle(&self, queue: vk::Queue, (point, fences): (Point, Vec<vk::Fence>), patience: Duration) -> Option<Point> {
        // SAFETY: the fences are the recorder's own, and submitted.
        match unsafe { self.driver.calls.wait_for_fences(&fences, true, patience.as_nanos() as u64) } {
            Ok(()) => {
                self.destroy(fences);
                return Some(point);
            }
            Err(vk::Result::TIMEOUT) if patience.is_zero() => {
                drop(lock(&self.state).owed.entry(queue).or_insert((point, Vec::new())).1.splice(..0, fences))
            }
            Err(_) => {
                lock(&self.state).abandoned.extend(fences);
                self.session.warn(UNSEEN);
            }
        }
        None
    }

    fn destroy(&self, fences: impl IntoIterator<Item = vk::Fence>) {
        // SAFETY: the callers pass fences of the recorder's whose work has finished.
        fences.into_iter().for_each(|fence| unsafe { self.driver.calls.destroy_fence(fence, None) });
    }

    /// The program is about to destroy the device, whose work it has seen end.
    pub fn close(&self) {
        let State { owed, mut abandoned, .. } = std::mem::take(&mut *lock(&self.state));
        abandoned.extend(owed.into_values().flat_map(|(_, fences)| fences));
        if !abandoned.is_empty() {
            // SAFETY: the fences are the recorder's own, and submitted.
            let _ = unsafe { self.driver.calls.wait_for_fences(&abandoned, true, PATIENCE.as_nanos() as u64) };
            self.destroy(abandoned);
        }
    }
}
