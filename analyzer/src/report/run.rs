//! One of the runs in a report.

use crate::{
    breakdown::{Breakdown, Kind},
    costs::Refined,
    summary::{Summary, Worst},
    text::percent,
};
use vklap_format::results::Results;

/// A run with its summary, and the name that tells it from the others in the report.
pub struct Run<'a> {
    pub name: String,
    pub results: &'a Results,
    pub summary: Summary,
}

/// A run with all that the report's files show of it.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub name: &'a str,
    pub refined: &'a Refined<'a>,
    pub summary: &'a Summary,
    pub breakdown: &'a Breakdown,
    pub worst: &'a Worst,
}

/// A group of small calls leads the headline only with this many times the share of the costliest single call.
const LEAD: f64 = 1.5;

impl Shown<'_> {
    /// The answer in a sentence or two.
    pub fn headline(&self) -> String {
        let explained = || self.breakdown.rows.iter().filter(|row| row.kind != Kind::Unexplained);
        let Some(first) = explained().next().filter(|_| self.breakdown.is_fitted) else {
            return self.summary.headline();
        };
        let (frame, share) = (self.summary.frame_sentence(), percent(first.share));
        let single = explained().find(|row| row.kind == Kind::Calls && row.calls <= 1.0);
        match single.filter(|single| single.share * LEAD >= first.share) {
            Some(call) => format!("{frame} The costliest call, at {}, is {}.", percent(call.share), call.title()),
            None => format!("{frame} The costliest part, at {share}, is {}.", first.title()),
        }
    }

    /// The cost of measuring, and how far to trust the numbers.
    pub fn cost_notes(&self) -> Vec<String> {
        let rest = if self.breakdown.is_fitted { self.summary.lap_notes() } else { self.summary.cost_notes() };
        [self.breakdown.notes.clone(), rest].concat()
    }
}
