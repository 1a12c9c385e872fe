//! Submits what the scheduler releases, and waits for it.

use super::{
    keys::QueueKey,
    parts::{self, Part},
    scheduler::{Released, Scheduler, Serial, Ticket},
    semaphores::Operation,
};
use crate::{
    device::Device,
    error::{Fault, Result},
    state::{Binds, Key},
};
use ash::vk;
use std::{collections::VecDeque, ops::Range, sync::Arc, time::Instant};
use vklap_format::results::QueueId;

/// A program that never waits is paced by its swapchain. This many submissions in flight stand in for that.
const MOST_IN_FLIGHT: usize = 32;

/// How often a wait looks whether work that marks its way has got on.
const GLANCE_NS: u64 = 10_000_000;

/// What a batch runs.
pub trait Work {
    /// They are ended, and in no other submission.
    fn buffers(&self) -> &[vk::CommandBuffer];

    /// Those of them that must begin a call to the driver, in order.
    fn breaks(&self) -> &[usize];

    /// If it binds sparse memory. Then it has no buffers.
    fn binds(&self) -> Option<&[(Key, Binds)]>;

    /// If it marks its way: how far the device has got.
    fn marks_passed(&self) -> Option<usize>;
}

/// What the queues have done since they were last asked.
pub enum Happened<W> {
    Submitted(Range<Instant>),
    Waited(Range<Instant>),
    /// It ran within this time.
    Finished(W, Range<Instant>),
}

/// One real submission.
struct Submission<W> {
    fence: vk::Fence,
    first: Serial,
    submitted: Instant,
    work: Vec<W>,
}

/// A queue of the program.
pub struct Queue<W> {
    pub live: vk::Queue,
    /// The one that binds sparse memory for it.
    binder: vk::Queue,
    pub family: u32,
    /// None for the replayer's own queue.
    pub recorded: Option<QueueKey>,
    in_flight: VecDeque<Submission<W>>,
}

pub struct Queues<W> {
    device: Arc<Device>,
    pub scheduler: Scheduler<W>,
    all: Vec<Queue<W>>,
    spare_fences: Vec<vk::Fence>,
    pub happened: Vec<Happened<W>>,
}

impl<W: Work> Queues<W> {
    /// The program's queues, and then one of the replayer's own.
    pub fn new(device: Arc<Device>, recorded: impl Iterator<Item = QueueKey>) -> Self {
        let queue = |recorded: Option<QueueKey>| {
            let plan = &device.plan.queues;
            let (family, index) =
                recorded.map_or((plan.general, 0), |key| plan.queue(key.device, key.family, key.index));
            // SAFETY: the plan created these queues.
            let get = |family, index| unsafe { device.raw.get_device_queue(family, index) };
            let (live, flags) = (get(family, index), device.gpu.families[family as usize].queue_flags);
            let other = plan.binding.filter(|_| !flags.contains(vk::QueueFlags::SPARSE_BINDING));
            Queue {
                live,
                binder: other.map_or(live, |family| get(family, 0)),
                family,
                recorded,
                in_flight: VecDeque::new(),
            }
        };
        let all: Vec<_> = recorded.map(Some).chain([None]).map(queue).collect();
        Self { device, scheduler: Scheduler::new(all.len()), all, spare_fences: Vec::new(), happened: Vec::new() }
    }

    pub fn ids(&self) -> impl Iterator<Item = QueueId> + use<W> {
        (0..self.all.len() as u32).map(QueueId)
    }

    pub fn own(&self) -> QueueId {
        QueueId(self.all.len() as u32 - 1)
    }

    pub fn get(&self, queue: QueueId) -> &Queue<W> {
        &self.all[queue.index()]
    }

    /// Every batch before this one has finished.
    pub fn oldest_unfinished(&self) -> Serial {
        let in_flight = self.all.iter().filter_map(|queue| Some(queue.in_flight.front()?.first));
        in_flight.chain(self.scheduler.oldest_held()).min().unwrap_or(self.scheduler.next_serial())
    }

    /// Submits every batch that can go.
    pub fn pump(&mut self) -> Result {
        while let Some(released) = self.scheduler.release_ready() {
            self.submit(released)?;
        }
        Ok(())
    }

    /// The fence of a bind says nothing of other work, nor the other way round, so each bind is submitted alone.
    fn submit(&mut self, Released { queue, first, batches }: Released<W>) -> Result {
        let mut batches = batches.into_iter().peekable();
        while let Some(batch) = batches.next() {
            let has_commands = batch.work.binds().is_none();
            let rest = std::iter::from_fn(|| batches.next_if(|next| has_commands && next.work.binds().is_none()));
            self.submit_alike(Released { queue, first, batches: [batch].into_iter().chain(rest).collect() })?;
        }
        Ok(())
    }

    fn submit_alike(&mut self, Released { queue, first, batches }: Released<W>) -> Result {
        if self.get(queue).in_flight.len() >= MOST_IN_FLIGHT {
            self.finish_oldest(queue, self.device.timeout_ns())?;
        }
        let parts: Vec<_> =
            batches.iter().flat_map(|batch| Part::all(batch, batch.work.buffers(), batch.work.breaks())).collect();
        let (raw, queue) = (&self.device.raw, &mut self.all[queue.index()]);
        // SAFETY: the description is whole.
        let new_fence = || unsafe { raw.create_fence(&vk::FenceCreateInfo::default(), None) };
        let (fence, submitted) = (self.spare_fences.pop().map_or_else(new_fence, Ok)?, Instant::now());
        // SAFETY: the fence is new or was reset, and the buffers are ended and in no other submission.
        let result = unsafe {
            match batches[0].work.binds() {
                Some(binds) => parts::bind(raw, queue.binder, (&parts[0], binds), &self.scheduler.semaphores, fence),
                None => parts::submit(raw, queue.live, &parts, &self.scheduler.semaphores, fence),
            }
        };
        self.happened.push(Happened::Submitted(submitted..Instant::now()));
        let work = batches.into_iter().map(|batch| batch.work).collect();
        queue.in_flight.push_back(Submission { fence, first, submitted, work });
        Ok(result?)
    }

    /// Where work marks its way, the time-out counts from the last mark, and so holds for each call alone.
    fn wait_for(&self, fence: vk::Fence, timeout_ns: u64) -> Result {
        // SAFETY: the fence was submitted.
        let wait = |timeout_ns| unsafe { self.device.raw.wait_for_fences(&[fence], true, timeout_ns) };
        let passed = || self.in_flight().filter_map(W::marks_passed).reduce(|a, b| a + b);
        let Some(mut reached) = (timeout_ns > 0).then(passed).flatten() else { return Ok(wait(timeout_ns)?) };
        let mut since = Instant::now();
        loop {
            match wait(GLANCE_NS) {
                Err(vk::Result::TIMEOUT) if let Some(now) = passed().filter(|&now| now > reached) => {
                    (reached, since) = (now, Instant::now())
                }
                Err(vk::Result::TIMEOUT) if since.elapsed().as_nanos() < timeout_ns.into() => {}
                waited => return Ok(waited?),
            }
        }
    }

    /// Waits for a queue's oldest submission.
    fn finish_oldest(&mut self, queue: QueueId, timeout_ns: u64) -> Result {
        let began = Instant::now();
        let Some(&Submission { fence, submitted, .. }) = self.get(queue).in_flight.front() else { return Ok(()) };
        self.wait_for(fence, timeout_ns)?;
        // SAFETY: the fence is signalled.
        unsafe { self.device.raw.reset_fences(&[fence]) }?;
        let in_flight = &mut self.all[queue.index()].in_flight;
        let now = Instant::now();
        self.happened.extend((timeout_ns > 0).then_some(Happened::Waited(began..now)));
        self.spare_fences.push(fence);
        let work = in_flight.pop_front().into_iter().flat_map(|submission| submission.work);
        self.happened.extend(work.map(|work| Happened::Finished(work, submitted..now)));
        Ok(())
    }

    /// Takes back what has finished, without waiting. True if anything is still running.
    pub fn poll(&mut self) -> Result<bool> {
        for queue in self.ids() {
            while !self.get(queue).in_flight.is_empty() {
                match self.finish_oldest(queue, 0) {
                    Err(Fault::TimedOut) => break,
                    other => other?,
                }
            }
        }
        Ok(self.all.iter().any(|queue| !queue.in_flight.is_empty()))
    }

    fn unblock(&mut self, queue: QueueId) -> Result {
        self.scheduler.release_by_force(queue).map_or(Ok(()), |released| self.submit(released))?;
        self.pump()
    }

    pub fn wait(&mut self, ticket: Ticket) -> Result {
        while self.scheduler.is_held(ticket) {
            self.unblock(ticket.queue)?;
        }
        while self.get(ticket.queue).in_flight.front().is_some_and(|oldest| oldest.first < ticket.serial) {
            self.finish_oldest(ticket.queue, self.device.timeout_ns())?;
        }
        Ok(())
    }

    /// Waits for all that is on the device. What is held stays so.
    pub fn drain(&mut self) -> Result {
        for queue in self.ids() {
            while !self.get(queue).in_flight.is_empty() {
                self.finish_oldest(queue, self.device.timeout_ns())?;
            }
        }
        Ok(())
    }

    /// Submits whatever must be for a timeline to reach a value, if anything in the trace signals it.
    pub fn release(&mut self, wait: &Operation) -> Result {
        while !self.scheduler.semaphores.is_signalled(wait)
            && let Some(queue) = self.scheduler.signaller(wait)
        {
            self.unblock(queue)?;
        }
        Ok(())
    }

    /// The unfinished work on the device, the oldest of each queue first.
    pub fn in_flight(&self) -> impl Iterator<Item = &W> {
        self.all.iter().flat_map(|queue| &queue.in_flight).flat_map(|submission| &submission.work)
    }

    /// All queues must be idle.
    pub fn destroy(self) {
        // SAFETY: spare fences are in no submission.
        self.spare_fences.iter().for_each(|&fence| unsafe { self.device.raw.destroy_fence(fence, None) });
    }
}
