//! `vklap compare`: did the new run get slower, and where?
//!
//! `matching` pairs the calls, `series` reduces each to a number a lap, `inference` and `judge` test one thing,
//! `trial` tests them all, `findings` says each change once, and `tables` words the result.

mod findings;
mod inference;
mod judge;
pub(crate) mod matching;
mod series;
mod tables;
mod trial;

pub use findings::{Blame, Change, Kind};

use crate::{
    output::{Folder, WriteError},
    picture,
    summary::Source,
    text::{counted, shortened},
};
use judge::{Direction, Judgement};
use serde::{Deserialize, Serialize};
use std::{cmp::Reverse, path::Path};
use trial::Trial;
use vklap_format::results::{Level, Results};

/// In percent.
pub const DEFAULT_THRESHOLD: f64 = 5.0;
/// For "unchanged", calls with this share of the time must be shown not to have slowed by the threshold.
const CLEARED: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Regressed,
    Improved,
    Unchanged,
    Inconclusive,
}

#[derive(Debug, Serialize)]
pub struct Compared {
    pub trace: String,
    pub device: String,
    pub driver: String,
    pub frames: u32,
    pub laps: usize,
}

/// Serialised, it is `compare.json`.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// As a share.
    pub threshold: f64,
    pub alternated: bool,
    /// The smallest change that would have been sure in the calls that take half the time. None after one lap.
    pub detectable: Option<f64>,
    pub base: Compared,
    pub new: Compared,
    pub warnings: Vec<String>,
    pub frame: Option<Change>,
    /// Largest time lost first.
    pub regressions: Vec<Change>,
    pub improvements: Vec<Change>,
    pub added: Vec<Blame>,
    pub removed: Vec<Blame>,
    /// All that both runs have, longest first, sure or not.
    pub calls: Vec<Change>,
}

impl Comparison {
    pub const FILES: [&str; 3] = ["compare.json", "compare.md", "compare.svg"];

    /// `threshold` is in percent.
    pub fn new(base: &Results, new: &Results, threshold: f64) -> Self {
        let (sources, threshold) = ([base, new].map(Source::new), threshold / 100.0);
        let trial = Trial::new(&sources, threshold);
        let [regressions, improvements] = [Direction::Slower, Direction::Faster].map(|way| trial.findings(way));

        let mut judged: Vec<Judgement> = trial.groups.iter().filter_map(|group| group.judgement).collect();
        if judged.is_empty() {
            judged.extend(trial.frame);
        }
        judged.sort_by(|a, b| a.detectable.unwrap_or(f64::MAX).total_cmp(&b.detectable.unwrap_or(f64::MAX)));
        let total: f64 = judged.iter().map(|judgement| judgement.base).sum();
        let cleared: f64 = judged.iter().filter(|judgement| judgement.cleared).map(|judgement| judgement.base).sum();
        let mut passed = 0.0;
        let middle = judged.iter().find(|judgement| {
            passed += judgement.base;
            passed * 2.0 >= total
        });
        let verdict = if !regressions.is_empty() {
            Verdict::Regressed
        } else if !improvements.is_empty() {
            Verdict::Improved
        } else if cleared >= total * CLEARED && trial.frame.is_some_and(|frame| frame.cleared) {
            Verdict::Unchanged
        } else {
            Verdict::Inconclusive
        };

        let alone = |lacking: fn(&matching::Matched) -> bool| {
            let groups = trial.groups.iter().filter(|group| lacking(&group.matched));
            let mut alone: Vec<_> = groups.map(|group| trial.blame_group(group)).collect();
            alone.sort_by_key(|blame| Reverse(blame.lost_ns.unsigned_abs()));
            alone
        };
        let groups = trial.groups.iter().filter_map(|g| Some(trial.change(g, &g.matched.new, g.judgement.as_ref()?)));
        let mut calls: Vec<_> = groups.collect();
        if calls.is_empty() {
            calls.extend(trial.labels.iter().map(|(path, judgement)| Change::of_label(path, judgement)));
        }
        calls.sort_by_key(|call| Reverse(call.base_ns.max(call.new_ns)));
        let [before, after] = sources.each_ref().map(|source| {
            let run = &source.results.run;
            let (trace, device, driver) = (run.trace.file.clone(), run.device.name.clone(), run.device.driver.clone());
            Compared { trace, device, driver, frames: run.frames.count(), laps: source.bare.len() }
        });
        Self {
            verdict,
            threshold,
            alternated: base.run.alternation == new.run.alternation,
            detectable: middle.and_then(|judgement| judgement.detectable),
            base: before,
            new: after,
            warnings: warnings(base, new, &trial),
            frame: trial.frame.as_ref().map(Change::of_frame),
            regressions,
            improvements,
            added: alone(|matched| matched.base.is_empty()),
            removed: alone(|matched| matched.new.is_empty()),
            calls,
        }
    }

    /// The warnings but for that of laps which did not alternate, as those against a stored baseline never do.
    pub fn differences(&self) -> &[String] {
        &self.warnings[usize::from(!self.alternated)..]
    }

    pub fn terminal(&self) -> String {
        tables::document(self, false).terminal()
    }

    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        let folder = Folder::create(folder)?;
        let [json, markdown, svg] = Self::FILES;
        folder.json(json, self)?;
        folder.text(markdown, &tables::document(self, true).markdown())?;
        folder.text(svg, &picture::comparison(self))
    }
}

fn warnings(base: &Results, new: &Results, trial: &Trial) -> Vec<String> {
    let mut warnings = Vec::new();
    if base.run.alternation != new.run.alternation {
        warnings.push(
            "The laps did not alternate, so a change must also stand out from the drift between runs. \
             \"vklap replay A.vklap B.vklap\" alternates them."
                .into(),
        );
    }
    let mut differ = |what: &str, of: fn(&Results) -> String| {
        if of(base) != of(new) {
            warnings.push(format!(
                "The {what} differ: {} against {}.",
                shortened(&of(base), 100),
                shortened(&of(new), 100)
            ));
        }
    };
    differ("devices", |results| results.run.device.name.clone());
    differ("drivers", |results| results.run.device.driver.clone());
    differ("timing levels", |results| {
        results.run.method.levels.iter().copied().map(Level::name).collect::<Vec<_>>().join("+")
    });
    differ("--only patterns", |results| format!("{:?}", results.run.method.only));
    differ("lengths", |results| counted(results.run.frames.count() as usize, "frame"));
    for ((name, results), timings) in [("base", base), ("new", new)].into_iter().zip(&trial.timings) {
        if !results.complete {
            warnings.push(format!("The {name} run did not finish; its whole laps are used."));
        }
        if timings.frame.is_none() {
            warnings.push(format!("The {name} run timed no GPU work."));
        }
    }
    if !trial.groups.is_empty() && trial.groups.iter().all(|group| group.judgement.is_none()) {
        warnings.push("The runs have no call in common.".into());
    }
    warnings
}
