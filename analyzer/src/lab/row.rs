//! What became of one job.

use super::{Budget, Identity, Job};
use crate::{
    compare::{self, Assessment, Comparison, Verdict},
    measured::Compact,
    output::{self, WriteError},
    report::{self, Report},
    summary::Summary,
    text::{self, nanos},
};
use serde::{Deserialize, Serialize};
use std::path::Path;
use vklap_format::{
    Nanos, ReadError,
    container::Contents,
    results::{Detailed, Results},
};

/// The exit statuses that a row can have without a replay having failed.
const REGRESSION: u8 = 1;
const BAD_INPUT: u8 = 3;
const BAD_OUTPUT: u8 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Regressed,
    OverBudget,
    Failed,
    /// No shard has it, or its suite ended before it was judged.
    Missing,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Regressed => "regressed",
            Self::OverBudget => "over budget",
            Self::Failed => "failed",
            Self::Missing => "missing",
        }
    }
}

/// A budget, and how the run kept it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    #[serde(flatten)]
    pub budget: Budget,
    /// None for a label that was not timed, which breaks the budget: it may have been renamed.
    pub median_ns: Option<Nanos>,
    pub kept: bool,
    pub note: String,
}

impl Checked {
    fn new(budget: &Budget, summary: &Summary, focus: &str) -> Self {
        let time = match &budget.label {
            Some(path) => summary.labels.iter().find(|label| label.path == *path).map(|label| &label.time),
            None => Some(&summary.frame),
        };
        // A label that only another phase has is timed there.
        let is_elsewhere =
            |path: &String| summary.labels.iter().any(|label| label.path == *path && label.per_frame_ns.0 == 0);
        let focus = if budget.label.as_ref().is_some_and(is_elsewhere) { "" } else { focus };
        let median_ns = time.filter(|time| time.count > 0).map(|time| time.median_ns);
        let kept = median_ns.is_some_and(|median| median <= budget.limit_ns);
        let what =
            budget.label.as_ref().map_or("The frame".into(), |path| format!("\"{}\"", text::shortened(path, 100)));
        let limit = nanos(budget.limit_ns);
        let note = match median_ns {
            Some(median) => format!(
                "{what} takes {}{focus}, {} its budget of {limit}.",
                nanos(median),
                if kept { "within" } else { "over" }
            ),
            None => {
                let paths = || summary.labels.iter().map(|label| label.path.as_str());
                let nested = |wanted: &str| paths().find(|path| path.ends_with(&format!("/{wanted}")));
                let likely =
                    budget.label.as_deref().and_then(|wanted| nested(wanted).or(text::likeliest(wanted, paths())));
                let hint = likely.map(|path| format!(" Did you mean \"{}\"?", text::shortened(path, 100)));
                format!("{what} has a budget of {limit}, but was not timed.{}", hint.unwrap_or_default())
            }
        };
        Self { budget: budget.clone(), median_ns, kept, note }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    #[serde(flatten)]
    pub identity: Identity,
    pub status: Status,
    /// What `vklap` would exit with for this row alone.
    pub exit: u8,
    /// Why it failed.
    pub error: Option<String>,
    /// The name of the device that it ran on.
    pub ran_on: Option<String>,
    pub started_unix: u64,
    /// How long its replay took.
    pub seconds: f64,
    pub frame_median_ns: Option<Nanos>,
    pub frame_p95_ns: Option<Nanos>,
    pub budgets: Vec<Checked>,
    /// Against the baseline, if that has the trace.
    pub verdict: Option<Verdict>,
    pub frame_change: Option<f64>,
    /// The verdict's reason, or why there is none.
    pub comparison: Option<String>,
    pub warnings: Vec<String>,
    /// Of all that went into a replay that succeeded. While it stays the same, the results are kept.
    pub fingerprint: Option<String>,
}

impl Row {
    fn blank(identity: &Identity, status: Status, exit: u8) -> Self {
        Self {
            identity: identity.clone(),
            status,
            exit,
            error: None,
            ran_on: None,
            started_unix: 0,
            seconds: 0.0,
            frame_median_ns: None,
            frame_p95_ns: None,
            budgets: Vec::new(),
            verdict: None,
            frame_change: None,
            comparison: None,
            warnings: Vec::new(),
            fingerprint: None,
        }
    }

    pub fn failed(identity: &Identity, exit: u8, error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..Self::blank(identity, Status::Failed, exit) }
    }

    pub(super) fn missing(identity: &Identity, why: impl ToString) -> Self {
        Self { status: Status::Missing, ..Self::failed(identity, BAD_INPUT, why) }
    }

    pub(super) fn unjudged(identity: &Identity) -> Self {
        Self::missing(identity, "The suite has not judged it: it is still running, or was stopped.")
    }

    /// Without its verdict, but with all that lets a suite keep its results.
    pub fn withdrawn(self) -> Self {
        Self { fingerprint: self.fingerprint, seconds: self.seconds, ..Self::unjudged(&self.identity) }
    }

    /// Holds `results` to the job's budgets and to `baseline`, and writes their report under `folder`.
    pub fn judged(job: &Job, results: Results, folder: &Path, baseline: Option<&Path>) -> Self {
        Self::judged_detailed(job, results.into(), folder, baseline)
    }

    /// The same with the details of format 2.
    pub fn judged_detailed(job: &Job, results: Detailed, folder: &Path, baseline: Option<&Path>) -> Self {
        Self::judged_compact(job, results.into(), folder, baseline)
    }

    /// The same in less memory.
    pub fn judged_compact(job: &Job, results: Compact, folder: &Path, baseline: Option<&Path>) -> Self {
        let mut row = Self::blank(&job.identity, Status::Passed, 0);
        if let Err(Fault(exit, error)) = row.judge(job, results, folder, baseline) {
            (row.status, row.exit, row.error) = (Status::Failed, exit, Some(error));
        } else if row.budgets.iter().any(|budget| !budget.kept) {
            (row.status, row.exit) = (Status::OverBudget, REGRESSION);
        } else if row.verdict == Some(Verdict::Regressed) {
            (row.status, row.exit) = (Status::Regressed, REGRESSION);
        }
        row
    }

    fn judge(&mut self, job: &Job, results: Compact, folder: &Path, baseline: Option<&Path>) -> Result<(), Fault> {
        let (files, folder) = ([(job.identity.stem.clone(), results)], job.identity.report(folder));
        let report = Report::compact(&files, &report::Options::default()).expect("no frames or units are chosen");
        let summary = &report.runs()[0].summary;
        (self.ran_on, self.started_unix) = (Some(summary.device.clone()), summary.started_unix);
        if summary.frame.count > 0 {
            (self.frame_median_ns, self.frame_p95_ns) = (Some(summary.frame.median_ns), Some(summary.frame.p95_ns));
        }
        self.budgets = job.budgets.iter().map(|budget| Checked::new(budget, summary, &report.in_focus(0))).collect();
        self.warnings = summary.warnings.clone();
        report.write(&folder)?;
        // An earlier run's comparison would pass for this one's.
        Comparison::FILES.iter().try_for_each(|name| output::remove(&folder.join(name), Contents::Other))?;
        if let Some(lack) = files[0].1.nothing_measured() {
            return Err(Fault(BAD_INPUT, format!("Nothing was measured: {lack}.")));
        }
        let Some(baseline) = baseline else { return Ok(()) };
        // A merge of several machines names its files by device.
        let candidates =
            [Some(&summary.device), job.identity.device.as_ref()].into_iter().flatten().map(|d| job.identity.on(d));
        let Some(base) =
            candidates.chain([job.identity.clone()]).map(|id| id.results(baseline)).find(|path| path.exists())
        else {
            self.comparison = Some("The baseline does not have this trace.".into());
            return Ok(());
        };
        let base = Compact::read(&base)?;
        if let Some(lack) = base.nothing_measured() {
            self.comparison = Some(format!("The baseline measured nothing: {lack}."));
            self.warnings.extend(self.comparison.clone());
            return Ok(());
        }
        let assessment = Assessment::compact(&base, &files[0].1, &compare::Options::new(job.threshold));
        let assessment = assessment.map_err(|error| Fault(BAD_INPUT, error.to_string()))?;
        let comparison = &assessment.comparison;
        (self.verdict, self.comparison) = (Some(comparison.verdict), Some(assessment.headline()));
        self.frame_change = comparison.frame.as_ref().map(|frame| frame.change);
        self.warnings.extend(comparison.differences().iter().cloned());
        Ok(assessment.write(&folder)?)
    }

    /// What is wrong with it, a sentence each.
    pub fn faults(&self) -> Vec<&str> {
        let budgets = self.budgets.iter().filter(|budget| !budget.kept).map(|budget| budget.note.as_str());
        let regression = self.comparison.as_deref().filter(|_| self.verdict == Some(Verdict::Regressed));
        self.error.as_deref().into_iter().chain(budgets).chain(regression).collect()
    }
}

/// An exit status and its message.
struct Fault(u8, String);

impl From<ReadError> for Fault {
    fn from(error: ReadError) -> Self {
        Self(BAD_INPUT, error.to_string())
    }
}

impl From<WriteError> for Fault {
    fn from(error: WriteError) -> Self {
        Self(BAD_OUTPUT, error.to_string())
    }
}
