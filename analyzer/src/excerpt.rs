//! Some frames of a run, as if only they had been measured.

use std::borrow::Cow;
use vklap_format::{
    FrameRange,
    results::{Detailed, Details, Lap, Results},
};

/// Results with their details, which either may be borrowed or made for the purpose.
#[derive(Clone)]
pub struct Excerpt<'a> {
    pub results: Cow<'a, Results>,
    pub details: Cow<'a, Details>,
}

impl<'a> From<&'a Results> for Excerpt<'a> {
    fn from(results: &'a Results) -> Self {
        Self { results: Cow::Borrowed(results), details: Cow::default() }
    }
}

impl<'a> From<&'a Detailed> for Excerpt<'a> {
    fn from(whole: &'a Detailed) -> Self {
        Self { results: Cow::Borrowed(&whole.results), details: Cow::Borrowed(&whole.details) }
    }
}

impl Excerpt<'_> {
    /// The measured frames that are in `frames`. It is empty if there are none.
    pub fn within(mut self, frames: FrameRange) -> Self {
        let measured = self.results.run.frames;
        let frames = FrameRange { first: frames.first.max(measured.first), last: frames.last.min(measured.last) };
        if frames != measured {
            let results = self.results.to_mut();
            for Lap { executions, samples, host_spans, .. } in &mut results.laps {
                samples.retain(|sample| frames.contains(executions[sample.execution.index()].frame));
                host_spans.retain(|span| frames.contains(span.frame));
            }
            results.recorded_calls.retain(|call| frames.contains(call.frame));
            results.run.frames = frames;
            self.details.to_mut().runs.retain(|run| frames.contains(run.frame));
        }
        self
    }
}
