//! Some frames of a run, as if only they had been measured.

use crate::measured::{Compact, Lap, Measured};
use std::{borrow::Cow, collections::BTreeMap};
use vklap_format::{
    FrameRange,
    results::{Detailed, Details, Results, SiteKind},
};

/// Results with their details, which may be borrowed or made for the purpose.
#[derive(Clone)]
pub struct Excerpt<'a> {
    pub results: Measured<'a>,
    pub details: Cow<'a, Details>,
}

impl<'a> From<&'a Results> for Excerpt<'a> {
    fn from(results: &'a Results) -> Self {
        Self { results: results.into(), details: Cow::default() }
    }
}

impl<'a> From<&'a Detailed> for Excerpt<'a> {
    fn from(whole: &'a Detailed) -> Self {
        Self { results: (&whole.results).into(), details: Cow::Borrowed(&whole.details) }
    }
}

impl<'a> From<&'a Compact> for Excerpt<'a> {
    fn from(whole: &'a Compact) -> Self {
        Self { results: whole.into(), details: Cow::Borrowed(&whole.rest.details) }
    }
}

impl Excerpt<'_> {
    /// The measured frames that are in `frames`. It is empty if there are none.
    pub fn within(mut self, frames: FrameRange) -> Self {
        let measured = self.results.run.frames;
        let frames = FrameRange { first: frames.first.max(measured.first), last: frames.last.min(measured.last) };
        if frames != measured {
            let results = &mut self.results;
            for Lap { executions, samples, host_spans, .. } in &mut results.laps {
                samples.change(|all| all.retain(|sample| frames.contains(executions[sample.execution.index()].frame)));
                *host_spans = host_spans.iter().filter(|span| frames.contains(span.frame)).copied().collect();
            }
            results.recorded_calls =
                results.recorded_calls.iter().filter(|it| frames.contains(it.frame)).copied().collect();
            results.run.frames = frames;
            self.details.to_mut().runs.retain(|run| frames.contains(run.frame));
            self.recount();
        }
        self
    }

    /// Counts `executed` again, from the details or else from the calls that were timed. With neither, it stays.
    fn recount(&mut self) {
        let results = &mut self.results;
        let timed =
            results.laps.iter().filter(|lap| lap.summary.level.times_calls()).max_by_key(|lap| lap.samples.len());
        let sites: Vec<_> = match timed {
            _ if !self.details.sizes.is_empty() => self.details.runs.iter().map(|run| run.site).collect(),
            Some(lap) => lap.samples.iter().map(|sample| sample.site).collect(),
            None => return,
        };
        let mut executed = BTreeMap::new();
        for site in sites.iter().map(|site| &results.sites[site.index()]).filter(|site| site.kind == SiteKind::Call) {
            *executed.entry(site.command.as_str()).or_default() += 1;
        }
        let executed: BTreeMap<_, _> =
            executed.into_iter().map(|(command, count)| (command.to_owned(), count)).collect();
        if timed.is_some() || !executed.is_empty() {
            results.laps.iter_mut().for_each(|lap| lap.summary.executed.clone_from(&executed));
        }
    }
}
