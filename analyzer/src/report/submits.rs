//! Which of the replayer's submits started each command buffer.
//!
//! The replayer records a submission's command buffers and then submits them, and records nothing for one that has
//! none. So a frame's submits that follow a recording are its submissions with work, in order. Times cannot tell that,
//! since the GPU may be many submits behind.

use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use vklap_format::{
    FrameNumber,
    results::{Activity, Execution, HostSpan, Sample},
};

#[derive(Default)]
struct Frame {
    /// Their places among the host's spans.
    submits: Vec<usize>,
    /// In order.
    submissions: Vec<u32>,
}

pub struct Submits<'a> {
    host: &'a [&'a HostSpan],
    frames: FxHashMap<FrameNumber, Frame>,
}

impl<'a> Submits<'a> {
    /// `host` is in the order of time.
    pub fn new(host: &'a [&'a HostSpan], executions: &[Execution]) -> Self {
        let (mut frames, mut recorded) = (FxHashMap::<_, Frame>::default(), None);
        for (index, span) in host.iter().enumerate() {
            match span.activity {
                Activity::Record => recorded = Some(span.frame),
                Activity::Submit => {
                    recorded.take().into_iter().for_each(|frame| frames.entry(frame).or_default().submits.push(index))
                }
                _ => {}
            }
        }
        let submissions: BTreeSet<_> = executions.iter().map(|run| (run.frame, run.submission)).collect();
        for (frame, submission) in submissions {
            frames.entry(frame).or_default().submissions.push(submission);
        }
        Self { host, frames }
    }

    /// Its place among the host's spans, for the sample of a command buffer. None where that is not certain.
    pub fn of(&self, execution: &Execution, sample: &Sample) -> Option<usize> {
        let Frame { submits, submissions } = self.frames.get(&execution.frame)?;
        if submits.len() == submissions.len() {
            return Some(submits[submissions.binary_search(&execution.submission).ok()?]);
        }
        // A batch was held back until what it waits for had been submitted, and went with that.
        let earlier = submits.partition_point(|&submit| self.host[submit].start <= sample.start);
        (earlier == 1).then(|| submits[0])
    }
}
