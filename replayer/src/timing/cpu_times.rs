//! Copies the CPU time of each recorded call from the trace into the results.

use rustc_hash::FxHashMap;
use vklap_format::{
    FrameNumber, Nanos, ThreadId,
    results::{Entry, RecordedCall},
    schema::Spelling,
    trace::{Record, Trace},
};

const BATCH: usize = 8192;

#[derive(Default)]
pub struct CpuTimes {
    finished: Vec<RecordedCall>,
    /// Each thread's call that was recorded before it ran.
    running: FxHashMap<ThreadId, RecordedCall>,
}

fn call(spelling: Spelling, thread: ThreadId, frame: FrameNumber, (start, duration): (Nanos, Nanos)) -> RecordedCall {
    RecordedCall { command: spelling.index() as u16, thread, frame, start, duration }
}

impl CpuTimes {
    /// `frame` is none outside the measured frames.
    pub fn note(&mut self, trace: &Trace, record: &Record, frame: Option<FrameNumber>) {
        match (record, frame) {
            (Record::Returned(thread, outcome), _) => self
                .finished
                .extend(self.running.remove(thread).map(|call| RecordedCall { duration: outcome.duration, ..call })),
            (Record::Call(recorded), Some(frame)) => {
                let header = recorded.header;
                let timed = |duration| call(header.spelling, header.thread, frame, (header.start, duration));
                match header.outcome {
                    Some(outcome) => self.finished.push(timed(outcome.duration)),
                    None => drop(self.running.insert(header.thread, timed(Nanos(0)))),
                }
            }
            // Either all calls of a block are timed or none is.
            (Record::Block(header, calls), Some(frame)) => {
                self.finished.extend(trace.block_calls(calls).map_while(|one| {
                    one.ok().and_then(|one| Some(call(one.spelling, header.thread, frame, one.cpu_time?)))
                }))
            }
            _ => {}
        }
    }

    pub fn is_full(&self) -> bool {
        self.finished.len() >= BATCH
    }

    pub fn take_entry(&mut self) -> Entry {
        Entry::RecordedCalls(std::mem::take(&mut self.finished))
    }
}
