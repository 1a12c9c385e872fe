//! What has been signalled and waited for, so that no batch reaches a queue before what it waits for has.

use ash::vk;
use rustc_hash::FxHashMap;

/// A wait or a signal. For a binary semaphore `value` counts its signals from 1, as a timeline's would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub semaphore: vk::Semaphore,
    pub value: u64,
}

impl Operation {
    pub fn new(semaphore: vk::Semaphore, value: u64) -> Self {
        Self { semaphore, value }
    }
}

#[derive(Default)]
struct State {
    is_timeline: bool,
    /// The value that a timeline was made with.
    start: u64,
    /// The highest signal that has reached the device.
    signalled: u64,
    /// Binary only: the last wait that has reached the device, and the last signal and wait read from the trace.
    waited: u64,
    signals_read: u64,
    waits_read: u64,
}

#[derive(Default)]
pub struct Semaphores(FxHashMap<vk::Semaphore, State>);

impl Semaphores {
    pub fn add(&mut self, semaphore: vk::Semaphore, timeline_start: Option<u64>) {
        let start = timeline_start.unwrap_or(0);
        let state = State { is_timeline: timeline_start.is_some(), start, signalled: start, ..State::default() };
        self.0.insert(semaphore, state);
    }

    pub fn remove(&mut self, semaphore: vk::Semaphore) {
        self.0.remove(&semaphore);
    }

    pub fn is_timeline(&self, semaphore: vk::Semaphore) -> bool {
        self.0.get(&semaphore).is_some_and(|state| state.is_timeline)
    }

    /// The signal that brings a new semaphore like it to its state, if it needs one. No batch may be held.
    pub fn standing_signal(&self, semaphore: vk::Semaphore) -> Option<u64> {
        let state = self.0.get(&semaphore)?;
        let stands =
            if state.is_timeline { state.start < state.signalled } else { state.waits_read < state.signals_read };
        stands.then_some(state.signalled)
    }

    /// Numbers a batch's binary operations, and makes up for those of the world outside: a wait for a signal that
    /// the trace lacks is dropped, and a signal that nothing in the trace consumed is waited for before the next.
    pub fn read(&mut self, waits: &mut Vec<Operation>, signals: &mut Vec<Operation>) {
        waits.retain_mut(|wait| match self.0.get_mut(&wait.semaphore) {
            Some(state) if state.is_timeline => true,
            Some(state) if state.waits_read < state.signals_read => {
                (wait.value, state.waits_read) = (state.signals_read, state.signals_read);
                true
            }
            _ => false,
        });
        signals.retain_mut(|signal| {
            let Some(state) = self.0.get_mut(&signal.semaphore) else { return false };
            if !state.is_timeline {
                if state.waits_read < state.signals_read {
                    waits.push(Operation::new(signal.semaphore, state.signals_read));
                    state.waits_read = state.signals_read;
                }
                state.signals_read += 1;
                signal.value = state.signals_read;
            }
            true
        });
    }

    pub fn is_signalled(&self, wait: &Operation) -> bool {
        self.0.get(&wait.semaphore).is_none_or(|state| state.signalled >= wait.value)
    }

    pub fn can_submit(&self, waits: &[Operation], signals: &[Operation]) -> bool {
        let is_free = |signal: &Operation| {
            let consumed_here = waits.iter().any(|wait| wait.semaphore == signal.semaphore);
            consumed_here
                || self
                    .0
                    .get(&signal.semaphore)
                    .is_none_or(|state| state.is_timeline || state.waited + 1 >= signal.value)
        };
        waits.iter().all(|wait| self.is_signalled(wait)) && signals.iter().all(is_free)
    }

    pub fn submitted(&mut self, waits: &[Operation], signals: &[Operation]) {
        for wait in waits {
            self.0.entry(wait.semaphore).and_modify(|state| state.waited = wait.value);
        }
        for signal in signals {
            self.0.entry(signal.semaphore).and_modify(|state| state.signalled = state.signalled.max(signal.value));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk::Handle;

    #[test]
    fn binary_operations_that_happened_outside_the_trace_are_made_up_for() {
        let (mut semaphores, semaphore) = (Semaphores::default(), vk::Semaphore::from_raw(1));
        semaphores.add(semaphore, None);
        let mut read = |waits: usize, signals: usize| {
            let [mut waits, mut signals] = [waits, signals].map(|count| vec![Operation::new(semaphore, 0); count]);
            semaphores.read(&mut waits, &mut signals);
            (waits.len(), signals.len())
        };
        assert_eq!(read(1, 0), (0, 0), "imported, so never signalled here");
        assert_eq!(read(0, 1), (0, 1));
        assert_eq!(read(0, 1), (1, 1), "exported, so never waited for here");
        assert_eq!(read(1, 0), (1, 0));
    }
}
