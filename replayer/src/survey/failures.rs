//! Calls that were recorded before they ran, and then failed.

use super::ids::RecordNumber;
use rustc_hash::{FxHashMap, FxHashSet};
use vklap_format::{
    ThreadId,
    schema::{EnumId, Ty},
    trace::{CallHeader, Outcome},
};

#[derive(Default)]
pub struct Failures {
    pub failed: FxHashSet<RecordNumber>,
    /// The call that each thread is in, if it returns a `VkResult`.
    running: FxHashMap<ThreadId, RecordNumber>,
}

impl Failures {
    pub fn called(&mut self, record: RecordNumber, call: &CallHeader) {
        if call.outcome.is_none() {
            match call.spelling.command().info().returns {
                Ty::Enum(EnumId::Result) => self.running.insert(call.thread, record),
                _ => self.running.remove(&call.thread),
            };
        }
    }

    pub fn returned(&mut self, thread: ThreadId, outcome: &Outcome) {
        self.failed.extend(self.running.remove(&thread).filter(|_| outcome.returned.result().as_raw() < 0));
    }
}
