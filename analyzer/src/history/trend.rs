//! One trace's or label's time, night by night.

use crate::{
    names::titled,
    text::{change, date, nanos, shortened},
};
use serde::Serialize;
use vklap_format::Nanos;

#[derive(Clone, Debug, Serialize)]
pub struct Point {
    pub started_unix: u64,
    pub median_ns: Nanos,
    pub driver: String,
    /// The results file.
    pub source: String,
}

/// Where a trend moved to a new level.
#[derive(Debug, Serialize)]
pub struct Step {
    /// Of the first point at the new level.
    pub index: usize,
    pub started_unix: u64,
    pub before_ns: Nanos,
    pub after_ns: Nanos,
    pub change: f64,
}

#[derive(Debug, Serialize)]
pub struct Trend {
    pub trace: String,
    pub device: String,
    /// The label path; none for the whole frame.
    pub path: Option<String>,
    /// Oldest first.
    pub points: Vec<Point>,
    pub changes: Vec<Step>,
}

impl Trend {
    pub fn title(&self) -> String {
        titled(&self.trace, self.path.as_deref().unwrap_or("frame"))
    }

    pub(super) fn note(&self, step: &Step) -> String {
        let (last, first) = (&self.points[step.index - 1], &self.points[step.index]);
        let (before, after, when) = (nanos(step.before_ns), nanos(step.after_ns), date(step.started_unix));
        let [device, source, driver] = [&self.device, &first.source, &first.driver].map(|text| shortened(text, 80));
        let driver = if last.driver == first.driver { String::new() } else { format!(" The driver became {driver}.") };
        format!(
            "{} on {device} went from {before} to {after} ({}) on {when}, in {source}.{driver}",
            self.title(),
            change(step.change)
        )
    }
}
