//! Gets batches to the device in an order that cannot deadlock, and learns when they finish.
//!
//! The program's queues may share a real one. A batch is therefore held back, with all behind it on its queue, until
//! everything it waits for has been submitted. The program's fences are only tickets for batches.

use super::semaphores::{Operation, Semaphores};
use crate::{
    commands::{CommandPools, Filled},
    device::Device,
    error::{Fault, Result},
    survey::Survey,
    timing::{Labels, Timing},
};
use ash::vk;
use std::{collections::VecDeque, time::Instant};
use vklap_format::{
    FrameNumber,
    results::{Activity, QueueId},
};

/// A program that never waits is paced by its swapchain. This many submissions in flight stand in for that.
const MOST_IN_FLIGHT: usize = 32;
/// In one family.
const MOST_QUEUES: u32 = 256;

/// The batches of one queue that come before `serial` among all batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub queue: QueueId,
    pub serial: u64,
}

#[derive(Default)]
pub struct Batch {
    pub waits: Vec<Operation>,
    pub signals: Vec<Operation>,
    pub filled: Filled,
}

/// One real submission.
struct Flight {
    fence: vk::Fence,
    first_serial: u64,
    submitted: Instant,
    batches: Vec<Filled>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordedQueue {
    pub device: vk::Device,
    pub family: u32,
    pub index: u32,
}

impl RecordedQueue {
    /// The queues that the program created, each with a name like `compute 0`. Their order gives their ids.
    pub fn all(survey: &Survey) -> Vec<(Self, String)> {
        let (mut all, mut counts) = (Vec::new(), [0; 3]);
        for (&(device, family), used) in &survey.families {
            let kind = [vk::QueueFlags::GRAPHICS, vk::QueueFlags::COMPUTE]
                .iter()
                .take_while(|&&flag| !used.flags.contains(flag))
                .count();
            for index in 0..used.queues.min(MOST_QUEUES) {
                all.push((
                    Self { device, family, index },
                    format!("{} {}", ["graphics", "compute", "transfer"][kind], counts[kind]),
                ));
                counts[kind] += 1;
            }
        }
        all
    }
}

/// A queue of the program.
pub struct Queue {
    pub live: vk::Queue,
    pub family: u32,
    /// None for the replayer's own queue.
    pub recorded: Option<RecordedQueue>,
    pub labels: Labels,
    held: VecDeque<(u64, Batch)>,
    in_flight: VecDeque<Flight>,
}

impl Queue {
    pub fn new(device: &Device, recorded: Option<RecordedQueue>) -> Self {
        let plan = &device.plan.queues;
        let (family, index) =
            recorded.map_or((plan.general, 0), |queue| plan.queue(queue.device, queue.family, queue.index));
        // SAFETY: the plan created this queue.
        let live = unsafe { device.raw.get_device_queue(family, index) };
        Self { live, family, recorded, labels: Labels::default(), held: VecDeque::new(), in_flight: VecDeque::new() }
    }

    fn oldest_unfinished(&self) -> Option<u64> {
        self.in_flight.front().map(|flight| flight.first_serial).or(self.held.front().map(|held| held.0))
    }
}

/// What finished batches give their parts back to.
pub struct Recipients<'a> {
    pub device: &'a Device,
    pub pools: &'a mut CommandPools,
    pub timing: &'a mut Timing,
    /// The frames that a submission and a wait count towards.
    pub frame: FrameNumber,
    pub awaited_frame: FrameNumber,
}

#[derive(Default)]
pub struct Queues {
    pub all: Vec<Queue>,
    pub semaphores: Semaphores,
    spare_fences: Vec<vk::Fence>,
    next_serial: u64,
    /// Waits that were dropped because their signal came from outside the trace.
    pub dropped_waits: u64,
}

impl Queues {
    pub fn next_serial(&self) -> u64 {
        self.next_serial
    }

    /// Every batch before this one has finished.
    pub fn oldest_unfinished(&self) -> u64 {
        self.all.iter().filter_map(Queue::oldest_unfinished).min().unwrap_or(self.next_serial)
    }

    /// Stands for all that the queue has been given so far.
    pub fn ticket(&self, queue: QueueId) -> Ticket {
        Ticket { queue, serial: self.next_serial }
    }

    /// Adds a batch. Nothing is submitted until [`Self::pump`].
    pub fn push(&mut self, queue: QueueId, mut batch: Batch) {
        self.semaphores.read(&mut batch.waits, &mut batch.signals);
        self.all[queue.index()].held.push_back((self.next_serial, batch));
        self.next_serial += 1;
    }

    /// Submits every batch that can go.
    pub fn pump(&mut self, to: &mut Recipients) -> Result {
        let mut moved = true;
        while std::mem::take(&mut moved) {
            for index in 0..self.all.len() {
                let mut ready = Vec::new();
                while let Some((serial, batch)) =
                    self.all[index].held.pop_front_if(|(_, b)| self.semaphores.can_submit(&b.waits, &b.signals))
                {
                    self.semaphores.submitted(&batch.waits, &batch.signals);
                    ready.push((serial, batch));
                }
                if !ready.is_empty() {
                    self.submit(index, ready, to)?;
                    moved = true;
                }
            }
        }
        Ok(())
    }

    fn submit(&mut self, index: usize, batches: Vec<(u64, Batch)>, to: &mut Recipients) -> Result {
        if self.all[index].in_flight.len() >= MOST_IN_FLIGHT {
            self.land(index, to.device.timeout_ns(), to)?;
        }
        fn column<T>(operations: &[Operation], part: impl Fn(&Operation) -> T) -> Vec<T> {
            operations.iter().map(part).collect()
        }
        let columns: Vec<_> = (batches.iter())
            .map(|(_, Batch { waits, signals, .. })| {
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
        let infos: Vec<_> = (batches.iter().zip(&columns).zip(&mut values))
            .map(|(((_, batch), ([waits, signals], _, stages)), values)| {
                let info = vk::SubmitInfo::default()
                    .wait_semaphores(waits)
                    .wait_dst_stage_mask(stages)
                    .signal_semaphores(signals);
                let info = info.command_buffers(&batch.filled.buffers);
                if waits.iter().chain(signals).any(|&semaphore| self.semaphores.is_timeline(semaphore)) {
                    info.push_next(values)
                } else {
                    info
                }
            })
            .collect();
        let (raw, queue) = (&to.device.raw, &mut self.all[index]);
        // SAFETY: the fence is new or was reset, and the buffers are ended and in no other submission.
        let (fence, submitted, result) = unsafe {
            let fence =
                self.spare_fences.pop().map_or_else(|| raw.create_fence(&vk::FenceCreateInfo::default(), None), Ok)?;
            (fence, Instant::now(), raw.queue_submit(queue.live, &infos, fence))
        };
        to.timing.host_span(Activity::Submit, to.frame, submitted);
        let first_serial = batches[0].0;
        queue.in_flight.push_back(Flight {
            fence,
            first_serial,
            submitted,
            batches: batches.into_iter().map(|(_, batch)| batch.filled).collect(),
        });
        Ok(result?)
    }

    /// Waits for a queue's oldest flight, and recycles it.
    fn land(&mut self, index: usize, timeout_ns: u64, to: &mut Recipients) -> Result {
        let (raw, began) = (&to.device.raw, Instant::now());
        let Some(fence) = self.all[index].in_flight.front().map(|flight| flight.fence) else { return Ok(()) };
        // SAFETY: the fence was submitted, and is reset only once it is signalled.
        unsafe {
            raw.wait_for_fences(&[fence], true, timeout_ns)?;
            raw.reset_fences(&[fence])?;
        }
        if timeout_ns > 0 {
            to.timing.host_span(Activity::Wait, to.awaited_frame, began);
        }
        self.spare_fences.push(fence);
        let flight = self.all[index].in_flight.pop_front().expect("its fence was just used");
        for filled in flight.batches {
            to.pools.recycle(to.device, filled.pool)?;
            to.timing.collect(filled.sheet, flight.submitted..Instant::now())?;
        }
        Ok(())
    }

    /// Recycles what has finished, without waiting. True if anything is still running.
    pub fn poll(&mut self, to: &mut Recipients) -> Result<bool> {
        for index in 0..self.all.len() {
            while !self.all[index].in_flight.is_empty() {
                match self.land(index, 0, to) {
                    Err(Fault::TimedOut) => break,
                    other => other?,
                }
            }
        }
        Ok(self.all.iter().any(|queue| !queue.in_flight.is_empty()))
    }

    fn held_signaller(&self, wait: &Operation) -> Option<usize> {
        let satisfies = |signal: &Operation| signal.semaphore == wait.semaphore && signal.value >= wait.value;
        self.all.iter().position(|queue| queue.held.iter().any(|(_, batch)| batch.signals.iter().any(satisfies)))
    }

    /// Lets one held batch go that the queue at `index` depends on. The program saw that work finish, so whatever
    /// it still waits for was signalled from outside the trace, or after a crash cut the trace short.
    fn unblock(&mut self, mut index: usize, to: &mut Recipients) -> Result {
        for _ in 0..self.all.len() {
            let waits = self.all[index].held.front().into_iter().flat_map(|(_, batch)| &batch.waits);
            index = waits
                .filter(|wait| !self.semaphores.is_signalled(wait))
                .find_map(|wait| self.held_signaller(wait))
                .unwrap_or(index);
        }
        let Some((serial, mut batch)) = self.all[index].held.pop_front() else { return Ok(()) };
        self.dropped_waits += batch.waits.extract_if(.., |wait| !self.semaphores.is_signalled(wait)).count() as u64;
        self.semaphores.submitted(&batch.waits, &batch.signals);
        self.submit(index, vec![(serial, batch)], to)?;
        self.pump(to)
    }

    pub fn is_held(&self, ticket: Ticket) -> bool {
        self.all[ticket.queue.index()].held.front().is_some_and(|held| held.0 < ticket.serial)
    }

    pub fn wait(&mut self, ticket: Ticket, to: &mut Recipients) -> Result {
        let index = ticket.queue.index();
        while self.is_held(ticket) {
            self.unblock(index, to)?;
        }
        while self.all[index].in_flight.front().is_some_and(|flight| flight.first_serial < ticket.serial) {
            self.land(index, to.device.timeout_ns(), to)?;
        }
        Ok(())
    }

    /// Submits whatever must be for a timeline to reach a value. False if nothing in the trace ever signals it.
    pub fn release(&mut self, wait: &Operation, to: &mut Recipients) -> Result<bool> {
        while !self.semaphores.is_signalled(wait) {
            let Some(index) = self.held_signaller(wait) else { return Ok(false) };
            self.unblock(index, to)?;
        }
        Ok(true)
    }

    /// The unfinished batches on the device, the oldest of each queue first.
    pub fn in_flight(&self) -> impl Iterator<Item = &Filled> {
        self.all.iter().flat_map(|queue| &queue.in_flight).flat_map(|flight| &flight.batches)
    }

    /// All queues must be idle.
    pub fn destroy(&mut self, device: &Device) {
        // SAFETY: spare fences are in no submission.
        self.spare_fences.drain(..).for_each(|fence| unsafe { device.raw.destroy_fence(fence, None) });
    }
}
