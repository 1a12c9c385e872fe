//! Results as the analyzer holds them: their own tables, and laps whose samples are packed.

use crate::{samples::Samples, text::shortened};
use rayon::prelude::*;
use std::{borrow::Cow, mem, path::Path};
use vklap_format::{
    ReadError,
    results::{
        Adjustment, Counters, Detailed, Execution, HostSpan, LabelPath, LapSummary, Pipeline, RecordedCall, Results,
        Run, Site, cuts::Stretch,
    },
};

/// A results file that takes about a quarter of the memory of a [`Detailed`], and gives the same reports and verdicts.
pub struct Compact {
    /// Its laps have no samples.
    pub(crate) rest: Detailed,
    /// By lap.
    samples: Vec<Samples>,
}

impl Compact {
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let mut samples = Vec::new();
        let rest = Detailed::read_taking(path, &mut |lap| samples.push(Samples::new(&mem::take(lap))))?;
        Ok(Self { rest, samples })
    }

    /// All else of the results.
    pub fn without_samples(&self) -> &Results {
        &self.rest.results
    }

    /// As [`nothing_measured`].
    pub fn nothing_measured(&self) -> Option<String> {
        lack(&self.rest.results, self.samples.iter().any(|samples| samples.len() > 0))
    }
}

impl From<Detailed> for Compact {
    fn from(mut rest: Detailed) -> Self {
        let samples = rest.results.laps.par_iter_mut().map(|lap| Samples::new(&mem::take(&mut lap.samples))).collect();
        Self { rest, samples }
    }
}

/// The fields are those of [`vklap_format::results::Lap`].
#[derive(Clone)]
pub struct Lap<'a> {
    pub summary: LapSummary,
    pub executions: &'a [Execution],
    pub samples: Samples,
    pub host_spans: Cow<'a, [HostSpan]>,
}

/// The fields are those of [`Results`]. A clone shares all that is large.
#[derive(Clone)]
pub struct Measured<'a> {
    pub run: Run,
    pub complete: bool,
    pub failure: &'a Option<String>,
    pub adjustments: &'a [Adjustment],
    pub paths: &'a [LabelPath],
    pub pipelines: &'a [Pipeline],
    pub sites: &'a [Site],
    pub laps: Vec<Lap<'a>>,
    pub counters: &'a [Counters],
    pub recorded_calls: Cow<'a, [RecordedCall]>,
}

impl<'a> Measured<'a> {
    fn new(results: &'a Results, samples: Vec<Samples>) -> Self {
        let Results { run, complete, failure, adjustments, paths, pipelines, sites, laps, counters, recorded_calls } =
            results;
        let laps = laps.iter().zip(samples).map(|(lap, samples)| Lap {
            summary: lap.summary.clone(),
            executions: &lap.executions,
            samples,
            host_spans: Cow::from(&lap.host_spans),
        });
        let (run, complete, laps, recorded_calls) = (run.clone(), *complete, laps.collect(), recorded_calls.into());
        Self { run, complete, failure, adjustments, paths, pipelines, sites, laps, counters, recorded_calls }
    }

    /// Whether the calls were measured by cuts.
    pub fn has_cuts(&self) -> bool {
        self.sites.iter().any(|site| Stretch::of(site).is_some())
    }
}

impl<'a> From<&'a Results> for Measured<'a> {
    fn from(results: &'a Results) -> Self {
        Self::new(results, results.laps.par_iter().map(|lap| Samples::new(&lap.samples)).collect())
    }
}

impl<'a> From<&'a Compact> for Measured<'a> {
    fn from(compact: &'a Compact) -> Self {
        Self::new(&compact.rest.results, compact.samples.clone())
    }
}

/// Why a run holds no time at all, if it does not.
pub fn nothing_measured(results: &Results) -> Option<String> {
    lack(results, results.laps.iter().any(|lap| !lap.samples.is_empty()))
}

fn lack(results: &Results, has_time: bool) -> Option<String> {
    let run = &results.run;
    let trace = shortened(&run.trace.file, 80);
    Some(match run.frames.count() {
        _ if has_time => return None,
        0 if run.trace.complete => format!("{trace} has no frames"),
        0 => format!("{trace} was cut short before its first frame ended"),
        _ if results.laps.is_empty() => format!("no lap of {trace} ended"),
        _ => format!("no GPU work was timed in frames {} of {trace}", run.frames),
    })
}
