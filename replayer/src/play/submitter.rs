//! The queues, with what fills their batches and what times them.

use crate::{
    adapt::{DeviceIndex, Live},
    device::Device,
    error::{Result, unknown},
    fill::{Draft, Filled, Filler, Measuring, Order},
    measure::{BatchId, Labels},
    queue::{Batch, Happened, Operation, QueueKey, Queues, Ticket},
    state::{Frames, Walk},
    survey::RecordNumber,
    timing::Timing,
};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use std::{collections::VecDeque, ops::Range, sync::Arc, time::Instant};
use vklap_format::{
    FrameNumber,
    results::{Activity, QueueId},
    schema::args,
    trace::BlockCall,
};

pub struct Submitter {
    pub device: Arc<Device>,
    pub queues: Queues<Filled>,
    pub filler: Filler,
    /// The next batches of the trace that have command buffers, if they are filled already.
    pub filled_ahead: VecDeque<Result<Filled>>,
    /// None while nothing is measured.
    pub timing: Option<Timing>,
    /// Of the call in hand.
    pub frames: Frames,
    /// By queue.
    pub labels: Vec<Labels>,
    /// The batch that signals each fence, if any does.
    pub fences: FxHashMap<vk::Fence, Ticket>,
    /// The present that each semaphore of an acquire stands for, until it is waited for.
    pub acquired: FxHashMap<vk::Semaphore, Ticket>,
    /// The submissions that some poll waits for.
    pub polled: FxHashMap<RecordNumber, Ticket>,
    /// By recorded handle.
    pub queue_ids: FxHashMap<u64, QueueId>,
}

impl Submitter {
    pub fn new(device: Arc<Device>, recorded: impl Iterator<Item = QueueKey>, filler: Filler) -> Self {
        let queues = Queues::new(device.clone(), recorded);
        let (labels, (fences, acquired, polled, queue_ids, filled_ahead)) =
            (queues.ids().map(|_| Labels::default()).collect(), Default::default());
        let frames = Frames { current: FrameNumber(1), awaited: FrameNumber(1) };
        Self { device, queues, filler, filled_ahead, timing: None, frames, labels, fences, acquired, polled, queue_ids }
    }

    /// Forgets the last lap, whose batches have all finished.
    pub fn begin_lap(&mut self) {
        (self.fences, self.acquired, self.polled, self.queue_ids, self.queues.scheduler.dropped_waits) =
            Default::default();
        self.labels.fill(Labels::default());
        self.filler.begin_lap();
    }

    /// Goes back to earlier ones, whose paths may have been named for other results.
    pub fn set_labels(&mut self, labels: &[Labels]) {
        self.labels.clone_from_slice(labels);
        self.labels.iter_mut().for_each(|labels| labels.rename(&mut self.filler.naming));
    }

    /// False if the program created no such queue.
    pub fn name_queue(&mut self, key: QueueKey, recorded: u64) -> bool {
        let id = self.queues.ids().find(|&id| self.queues.get(id).recorded == Some(key));
        self.queue_ids.extend(id.map(|id| (recorded, id)));
        id.is_some()
    }

    pub fn queue(&self, recorded: u64) -> Result<QueueId> {
        self.queue_ids.get(&recorded).copied().ok_or_else(|| unknown("a queue"))
    }

    /// Notes what this thread has been doing since `began`.
    pub fn host_span(&mut self, activity: Activity, began: Instant) {
        note_span(&mut self.timing, self.frames, activity, began..Instant::now());
    }

    /// Acts on the queues, and then takes back the batches that have finished.
    pub fn with_queues<T>(&mut self, act: impl FnOnce(&mut Queues<Filled>) -> Result<T>) -> Result<T> {
        let outcome = act(&mut self.queues);
        for happened in self.queues.happened.drain(..) {
            match happened {
                Happened::Submitted(time) => note_span(&mut self.timing, self.frames, Activity::Submit, time),
                Happened::Waited(time) => note_span(&mut self.timing, self.frames, Activity::Wait, time),
                Happened::Finished(filled, window) => {
                    let (queries, buffers) = self.filler.finish(&self.device, filled)?;
                    if let Some(timing) = &mut self.timing {
                        timing.collect(&mut self.filler.naming.sites, queries, window)?;
                    }
                    // After a failure the device is left alone.
                    if outcome.is_ok() {
                        self.filler.take_back(&self.device, buffers)?;
                    }
                }
            }
        }
        outcome
    }

    /// False while a software driver has work, which would be timed with its cores taken away.
    pub fn has_cores_to_spare(&mut self) -> Result<bool> {
        Ok(!(self.with_queues(Queues::poll)? && self.device.gpu.is_software()))
    }

    /// `count` is that of the submission, as in [`Measuring`].
    pub fn draft<'a>(
        &mut self,
        live: &mut Live,
        (owner, queue, (count, id)): (DeviceIndex, QueueId, (u32, BatchId)),
        walk: Walk<'a>,
        buffer_writes: Option<&mut Vec<BlockCall<'a>>>,
    ) -> Result<Draft<'a>> {
        let (frame, target) = (self.frames.current, self.queues.get(queue));
        let method = self.timing.as_ref().and_then(|timing| timing.method(frame));
        let order = Order {
            walk,
            id,
            frame,
            owner,
            family: target.family,
            recorded_family: target.recorded.map_or(vk::QUEUE_FAMILY_IGNORED, |key| key.family),
            labels: &mut self.labels[queue.index()],
            measuring: method.map(|(method, kind)| Measuring { method, kind, submission: (count, id.submit), queue }),
            buffer_writes,
        };
        self.filler.draft(live, order)
    }

    /// Gives a queue one of the program's batches. A present holds back all that follows it on its own queue, so only
    /// a batch of another has to wait for an image that it has acquired.
    pub fn push(&mut self, queue: QueueId, batch: Batch<Filled>) -> Result {
        for wait in &batch.waits {
            match self.acquired.remove(&wait.semaphore).filter(|present| present.queue != queue) {
                Some(present) if self.queues.scheduler.is_held(present) => {
                    self.queues.scheduler.push(present.queue, Batch { signals: vec![*wait], ..Batch::default() })
                }
                Some(present) => self.wait(present)?,
                None => {}
            }
        }
        self.queues.scheduler.push(queue, batch);
        Ok(())
    }

    /// Submits what can go, and has `fences` stand for all that the queue has been given.
    pub fn flush(&mut self, queue: QueueId, fences: &[vk::Fence]) -> Result<Ticket> {
        let ticket = self.queues.scheduler.ticket(queue);
        self.fences.extend(fences.iter().filter(|fence| !fence.is_null()).map(|&fence| (fence, ticket)));
        self.with_queues(Queues::pump)?;
        self.filler.trial.iter_mut().for_each(|trial| trial.flush(self.queues.scheduler.oldest_held().is_some()));
        Ok(ticket)
    }

    /// `signal` is of a timeline, and above its value.
    pub fn signal_from_host(&mut self, signal: Operation) -> Result {
        let mut info = vk::SemaphoreSignalInfo::default().semaphore(signal.semaphore).value(signal.value);
        let args = args::SignalSemaphore { device: self.device.handle(), p_signal_info: (&raw mut info).cast() };
        // SAFETY: the pointer leads to a local, and the rest is as the caller says.
        unsafe { self.device.call(args) }?.result()?;
        self.queues.scheduler.semaphores.submitted(&[], &[signal]);
        self.with_queues(Queues::pump)
    }

    pub fn wait(&mut self, ticket: Ticket) -> Result {
        self.with_queues(|queues| queues.wait(ticket))
    }

    /// Waits for the queues of a recorded device, and for the replayer's own.
    pub fn wait_for_device(&mut self, recorded: vk::Device) -> Result {
        for queue in self.queues.ids() {
            if self.queues.get(queue).recorded.is_none_or(|key| key.device == recorded) {
                self.wait(self.queues.scheduler.ticket(queue))?;
            }
        }
        Ok(())
    }

    /// Waits for all queues. What is still held waits for a signal from outside the trace.
    pub fn wait_for_all(&mut self) -> Result {
        self.queues.ids().try_for_each(|queue| self.wait(self.queues.scheduler.ticket(queue)))
    }

    /// All queues must be idle, and the results file finished.
    pub fn destroy(self) {
        self.filler.destroy(&self.device);
        self.queues.destroy();
    }
}

fn note_span(timing: &mut Option<Timing>, frames: Frames, activity: Activity, time: Range<Instant>) {
    let frame = if activity == Activity::Wait { frames.awaited } else { frames.current };
    timing.iter_mut().for_each(|timing| timing.host_span(activity, frame, time.clone()));
}
