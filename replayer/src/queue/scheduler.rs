//! Which batch may go to the device when.

use super::semaphores::{Operation, Semaphores};
use std::collections::VecDeque;
use vklap_format::results::QueueId;

/// A batch's place among all batches of all queues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Serial(u64);

/// The batches of one queue that come before `serial`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub queue: QueueId,
    pub serial: Serial,
}

#[derive(Default)]
pub struct Batch<W> {
    pub waits: Vec<Operation>,
    pub signals: Vec<Operation>,
    pub work: W,
}

/// Batches of one queue, which count as submitted and must now be.
pub struct Released<W> {
    pub queue: QueueId,
    pub first: Serial,
    pub batches: Vec<Batch<W>>,
}

pub struct Scheduler<W> {
    /// By queue.
    held: Vec<VecDeque<(Serial, Batch<W>)>>,
    pub semaphores: Semaphores,
    next_serial: Serial,
    /// Waits that were dropped because their signal came from outside the trace.
    pub dropped_waits: u64,
}

impl<W> Scheduler<W> {
    pub fn new(queues: usize) -> Self {
        let held = (0..queues).map(|_| VecDeque::new()).collect();
        Self { held, semaphores: Semaphores::default(), next_serial: Serial(0), dropped_waits: 0 }
    }

    pub fn next_serial(&self) -> Serial {
        self.next_serial
    }

    pub fn oldest_held(&self) -> Option<Serial> {
        self.held.iter().filter_map(|held| Some(held.front()?.0)).min()
    }

    /// Stands for all that the queue has been given so far.
    pub fn ticket(&self, queue: QueueId) -> Ticket {
        Ticket { queue, serial: self.next_serial }
    }

    pub fn is_held(&self, ticket: Ticket) -> bool {
        self.held[ticket.queue.index()].front().is_some_and(|held| held.0 < ticket.serial)
    }

    pub fn push(&mut self, queue: QueueId, mut batch: Batch<W>) {
        self.semaphores.read(&mut batch.waits, &mut batch.signals);
        self.held[queue.index()].push_back((self.next_serial, batch));
        self.next_serial.0 += 1;
    }

    /// The batches at the front of some queue that wait for nothing unsubmitted.
    pub fn release_ready(&mut self) -> Option<Released<W>> {
        (0..).map(QueueId).zip(&mut self.held).find_map(|(queue, held)| {
            let (first, mut batches) = (held.front()?.0, Vec::new());
            while let Some((_, batch)) = held.pop_front_if(|(_, b)| self.semaphores.can_submit(&b.waits, &b.signals)) {
                self.semaphores.submitted(&batch.waits, &batch.signals);
                batches.push(batch);
            }
            (!batches.is_empty()).then_some(Released { queue, first, batches })
        })
    }

    /// The queue that holds a batch which satisfies `wait`.
    pub fn signaller(&self, wait: &Operation) -> Option<QueueId> {
        let satisfies = |signal: &Operation| signal.semaphore == wait.semaphore && signal.value >= wait.value;
        let holds = |held: &VecDeque<(Serial, Batch<W>)>| held.iter().any(|(_, b)| b.signals.iter().any(satisfies));
        self.held.iter().position(holds).map(|index| QueueId(index as u32))
    }

    /// One held batch that `queue` depends on. The program saw that work finish, so whatever it still waits for was
    /// signalled from outside the trace, or after a crash cut the trace short.
    pub fn release_by_force(&mut self, mut queue: QueueId) -> Option<Released<W>> {
        for _ in 0..self.held.len() {
            let waits = self.held[queue.index()].front().into_iter().flat_map(|(_, batch)| &batch.waits);
            let mut unmet = waits.filter(|wait| !self.semaphores.is_signalled(wait));
            queue = unmet.find_map(|wait| self.signaller(wait)).unwrap_or(queue);
        }
        let (first, mut batch) = self.held[queue.index()].pop_front()?;
        self.dropped_waits += batch.waits.extract_if(.., |wait| !self.semaphores.is_signalled(wait)).count() as u64;
        self.semaphores.submitted(&batch.waits, &batch.signals);
        Some(Released { queue, first, batches: vec![batch] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk::{self, Handle};

    const A: QueueId = QueueId(0);
    const B: QueueId = QueueId(1);

    /// Semaphores 1 and 2 are timelines, and 3 is binary.
    fn scheduler() -> Scheduler<&'static str> {
        let mut scheduler = Scheduler::new(2);
        for (handle, start) in [(1, Some(0)), (2, Some(0)), (3, None)] {
            scheduler.semaphores.add(vk::Semaphore::from_raw(handle), start);
        }
        scheduler
    }

    fn batch(work: &'static str, waits: &[(u64, u64)], signals: &[(u64, u64)]) -> Batch<&'static str> {
        let side = |side: &[(u64, u64)]| side.iter().map(|o| Operation::new(Handle::from_raw(o.0), o.1)).collect();
        Batch { waits: side(waits), signals: side(signals), work }
    }

    fn ready(scheduler: &mut Scheduler<&'static str>) -> Vec<&'static str> {
        std::iter::from_fn(|| scheduler.release_ready()).flat_map(|some| some.batches).map(|b| b.work).collect()
    }

    #[test]
    fn a_batch_and_those_behind_it_go_only_after_its_signal() {
        let mut scheduler = scheduler();
        scheduler.push(A, batch("waits", &[(1, 5)], &[]));
        scheduler.push(A, batch("behind", &[], &[]));
        let ticket = scheduler.ticket(A);
        scheduler.push(B, batch("too low", &[], &[(1, 4)]));
        assert_eq!(ready(&mut scheduler), ["too low"]);
        assert!(scheduler.is_held(ticket));
        scheduler.push(B, batch("signals", &[], &[(1, 6)]));
        assert_eq!(ready(&mut scheduler), ["signals", "waits", "behind"]);
        assert!(!scheduler.is_held(ticket) && scheduler.oldest_held().is_none());
    }

    #[test]
    fn a_binary_semaphore_is_not_signalled_again_before_its_wait_has_gone() {
        let mut scheduler = scheduler();
        scheduler.push(B, batch("first signal", &[], &[(3, 0)]));
        scheduler.push(A, batch("wait", &[(3, 0), (1, 1)], &[]));
        scheduler.push(B, batch("second signal", &[], &[(3, 0)]));
        assert_eq!(ready(&mut scheduler), ["first signal"]);
        scheduler.semaphores.submitted(&[], &[Operation::new(Handle::from_raw(1), 1)]);
        assert_eq!(ready(&mut scheduler), ["wait", "second signal"]);
    }

    #[test]
    fn force_drops_only_the_wait_that_nothing_in_the_trace_signals() {
        let mut scheduler = scheduler();
        scheduler.push(A, batch("dependent", &[(1, 1)], &[]));
        scheduler.push(B, batch("waits for the outside", &[(2, 1)], &[(1, 1)]));
        assert!(ready(&mut scheduler).is_empty());
        let forced = scheduler.release_by_force(A).unwrap();
        assert_eq!((forced.queue, forced.batches[0].work), (B, "waits for the outside"));
        assert!(forced.batches[0].waits.is_empty());
        assert_eq!((ready(&mut scheduler), scheduler.dropped_waits), (vec!["dependent"], 1));
    }
}
