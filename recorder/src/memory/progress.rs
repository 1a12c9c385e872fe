//! Which submitted work the program knows to be finished.
//!
//! Only the program's own waits count, never the device's true state: a replay repeats those waits, so what is
//! finished here is finished there too.

use super::roads::Roads;
use crate::driver::Signal;
use ash::vk;
use rustc_hash::FxHashMap;
use std::{collections::VecDeque, ops::Range};

/// A program that never waits must not make the recorder grow. Work this far back is taken to be finished.
const MOST_PENDING: usize = 1 << 14;

/// Tells apart the transfers that write the same bytes one after the other.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct TransferId(pub u64);

/// Bytes that a copy, fill or update writes.
#[derive(Clone)]
pub struct Transfer {
    pub id: TransferId,
    pub memory: vk::DeviceMemory,
    pub range: Range<usize>,
}

/// One `VkSubmitInfo`.
#[derive(Default)]
pub struct Batch {
    pub waits: Vec<Signal>,
    pub signals: Vec<Signal>,
    pub transfers: Vec<Transfer>,
    pub roads: Roads,
    /// Whether it has command buffers.
    pub works: bool,
}

/// The first `count` batches of a queue.
#[derive(Clone, Copy)]
pub struct Point {
    queue: vk::Queue,
    count: u64,
}

struct Pending {
    batch: Batch,
    /// Where the binary semaphores that it waits for are signalled.
    after: Vec<Point>,
}

#[derive(Default)]
struct Queue {
    finished: u64,
    pending: VecDeque<Pending>,
}

#[derive(Default)]
pub struct Progress {
    queues: FxHashMap<vk::Queue, Queue>,
    fences: FxHashMap<vk::Fence, Point>,
    binary: FxHashMap<vk::Semaphore, Point>,
    timelines: FxHashMap<vk::Semaphore, VecDeque<(u64, Point)>>,
    /// The highest value of each timeline that it has, or that submitted work will give it.
    promised: FxHashMap<vk::Semaphore, u64>,
    working: usize,
    /// The transfers of the batches that have finished, until they are taken.
    pub landed: Vec<Transfer>,
    /// The same for their roads.
    pub travelled: Roads,
    /// Those of all batches since the device was last idle.
    pub in_use: Roads,
}

impl Progress {
    pub fn is_busy(&self) -> bool {
        self.working > 0
    }

    /// Everything submitted to `queue` so far.
    pub fn end_of(&self, queue: vk::Queue) -> Point {
        Point { queue, count: self.queues.get(&queue).map_or(0, |queue| queue.finished + queue.pending.len() as u64) }
    }

    pub fn ends(&self) -> Vec<Point> {
        self.queues.keys().map(|&queue| self.end_of(queue)).collect()
    }

    pub fn submit(&mut self, queue: vk::Queue, batch: Batch) {
        let point = Point { queue, count: self.end_of(queue).count + 1 };
        let after = batch.waits.iter().filter_map(|(semaphore, _)| self.binary.remove(semaphore)).collect();
        for &(semaphore, value) in &batch.signals {
            self.promise((semaphore, value));
            match self.timelines.get_mut(&semaphore) {
                Some(signals) => {
                    signals.drain(..signals.len().saturating_sub(MOST_PENDING));
                    signals.insert(signals.partition_point(|&(earlier, _)| earlier <= value), (value, point));
                }
                None => drop(self.binary.insert(semaphore, point)),
            }
        }
        self.in_use = batch.roads | if self.is_busy() { self.in_use } else { Roads::empty() };
        self.working += usize::from(batch.works);
        self.queues.entry(queue).or_default().pending.push_back(Pending { batch, after });
        self.reach(vec![Point { queue, count: point.count.saturating_sub(MOST_PENDING as u64) }]);
    }

    pub fn set_fence(&mut self, fence: vk::Fence, queue: vk::Queue) {
        self.fences.insert(fence, self.end_of(queue));
    }

    /// What has finished once `fence` is signalled.
    pub fn before_fence(&self, fence: vk::Fence) -> Option<Point> {
        self.fences.get(&fence).copied()
    }

    pub fn forget_fence(&mut self, fence: vk::Fence) {
        self.fences.remove(&fence);
    }

    pub fn add_timeline(&mut self, (semaphore, value): Signal) {
        self.timelines.insert(semaphore, VecDeque::new());
        self.promised.insert(semaphore, value);
    }

    pub fn promise(&mut self, (semaphore, value): Signal) {
        self.promised.entry(semaphore).and_modify(|promised| *promised = value.max(*promised));
    }

    /// The timelines on which unfinished work waits for a value that nothing so far will give them.
    pub fn unsignalled(&self) -> Vec<vk::Semaphore> {
        let waits = self.queues.values().flat_map(|queue| &queue.pending).flat_map(|pending| &pending.batch.waits);
        let is_unmet = |(semaphore, value): &&Signal| self.promised.get(semaphore).is_some_and(|most| most < value);
        waits.filter(is_unmet).map(|&(semaphore, _)| semaphore).collect()
    }

    pub fn forget_semaphore(&mut self, semaphore: vk::Semaphore) {
        self.timelines.remove(&semaphore);
        self.promised.remove(&semaphore);
        self.binary.remove(&semaphore);
    }

    /// What has finished now that a timeline has this value.
    pub fn take_before_value(&mut self, (semaphore, value): Signal) -> Vec<Point> {
        self.promise((semaphore, value));
        let Some(signals) = self.timelines.get_mut(&semaphore) else { return Vec::new() };
        signals.drain(..signals.partition_point(|&(signalled, _)| signalled <= value)).map(|(_, point)| point).collect()
    }

    /// Finishes the work up to `points`, and all that it waited for. True if that is news.
    pub fn reach(&mut self, mut points: Vec<Point>) -> bool {
        let working = self.working;
        while let Some(point) = points.pop() {
            while let Some(queue) = self.queues.get_mut(&point.queue).filter(|queue| queue.finished < point.count)
                && let Some(Pending { batch, after }) = queue.pending.pop_front()
            {
                queue.finished += 1;
                self.working -= usize::from(batch.works);
                self.travelled |= batch.roads;
                self.landed.extend(batch.transfers);
                points.extend(after);
                points.extend(batch.waits.into_iter().flat_map(|wait| self.take_before_value(wait)));
            }
        }
        self.working < working
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk::Handle;

    fn work(waits: &[Signal], signals: &[Signal]) -> Batch {
        Batch { waits: waits.into(), signals: signals.into(), works: true, ..Batch::default() }
    }

    #[test]
    fn a_fence_finishes_the_work_of_other_queues_that_its_own_waited_for() {
        let [first, second, third] = [1, 2, 3].map(vk::Queue::from_raw);
        let ([binary, timeline], fence) = ([1, 2].map(vk::Semaphore::from_raw), vk::Fence::from_raw(1));
        let mut progress = Progress::default();
        progress.add_timeline((timeline, 0));
        progress.submit(third, work(&[(timeline, 5)], &[]));
        assert_eq!(progress.unsignalled(), [timeline]);
        progress.set_fence(fence, third);
        progress.submit(first, work(&[], &[(binary, 0)]));
        progress.submit(second, work(&[(binary, 0)], &[(timeline, 5)]));
        progress.submit(second, work(&[], &[(timeline, 6)]));
        assert!(progress.unsignalled().is_empty());

        progress.reach(progress.before_fence(fence).into_iter().collect());
        assert_eq!(progress.working, 1);
        let rest = progress.take_before_value((timeline, 6));
        progress.reach(rest);
        assert!(!progress.is_busy());
    }
}
