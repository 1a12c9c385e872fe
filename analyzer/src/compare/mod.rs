//! `vklap compare`: did the new run get slower, and where?
//!
//! `matching` pairs the calls, `series` reduces each to a number a lap, `inference` and `change_test` test one thing,
//! `trial` tests them all, `findings` says each `change` once, and `presentation` and `picture` show the result.

mod change;
mod change_test;
mod findings;
mod inference;
pub(crate) mod matching;
mod picture;
mod presentation;
mod series;
mod trial;
mod verdict;

pub use change::{Blame, Change, Kind};
pub use verdict::Verdict;

use crate::{
    costs::Refined,
    output::{Folder, WriteError},
    summary::Source,
    text::{self, counted, percent, shortened},
};
use change::signed;
use change_test::{Direction, Judgement};
use findings::Describer;
use presentation::Presentation;
use serde::Serialize;
use std::{cmp::Reverse, path::Path};
use trial::Trial;
use vklap_format::results::{Level, Results, cuts};

/// In percent.
pub const DEFAULT_THRESHOLD: f64 = 5.0;
/// For "unchanged", calls with this share of the time must be shown not to have slowed by the threshold.
const CLEARED: f64 = 0.9;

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
        let refined = [base, new].map(Refined::new);
        let (sources, threshold) = (refined.each_ref().map(Source::new), threshold / 100.0);
        let (trial, describer) = (Trial::new(&sources, threshold), Describer(&sources));
        let [regressions, improvements] =
            [Direction::Slower, Direction::Faster].map(|way| describer.findings(&trial, way));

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
            let mut alone: Vec<_> = groups.map(|group| describer.blame_group(group)).collect();
            alone.sort_by_key(|blame| Reverse(blame.lost_ns.unsigned_abs()));
            alone
        };
        let groups =
            trial.groups.iter().filter_map(|g| Some(describer.change(g, &g.matched.new, g.judgement.as_ref()?)));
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

    pub fn title(&self) -> String {
        let [base, new] = [&self.base, &self.new].map(|run| shortened(&run.trace, 50));
        format!("Verdict: {} ({new} against {base})", self.verdict.name())
    }

    /// The verdict's reason.
    pub fn headline(&self) -> String {
        let first = |findings: &[Change], noun: &str| {
            let (first, count) = (&findings[0], counted(findings.len(), noun));
            format!(
                "{count}, led by {}: {}, {} a frame.",
                first.title(),
                text::change(first.change),
                signed(first.lost_ns)
            )
        };
        let threshold = percent(self.threshold);
        match self.verdict {
            Verdict::Regressed => first(&self.regressions, "regression"),
            Verdict::Improved => first(&self.improvements, "improvement"),
            Verdict::Unchanged => format!("Nothing changed by {threshold} or more."),
            Verdict::Inconclusive if self.frame.is_none() => "There is no GPU time to compare.".into(),
            Verdict::Inconclusive if self.detectable.is_none() => {
                "One lap shows no noise, so no change can be sure.".into()
            }
            Verdict::Inconclusive => {
                format!("No change is sure, but the laps are too noisy or too few to rule out one of {threshold}.")
            }
        }
    }

    /// What was compared, and how finely.
    pub fn setting(&self) -> Vec<String> {
        let run = |role: &str, run: &Compared| {
            let [trace, device, driver] = [&run.trace, &run.device, &run.driver].map(|text| shortened(text, 80));
            let (frames, laps) = (counted(run.frames as usize, "frame"), counted(run.laps, "lap"));
            format!("{role}: {trace} on {device} ({driver}), {frames}, {laps}.")
        };
        let mut lines = vec![run("Base", &self.base), run("New", &self.new)];
        lines.extend(self.detectable.map(|detectable| {
            let (threshold, detectable) = (percent(self.threshold), percent(detectable));
            format!("The threshold is {threshold}. The smallest change that this data could have shown is about {detectable}.")
        }));
        lines
    }

    fn presentation(&self) -> Presentation<'_> {
        Presentation {
            verdict: self.verdict,
            threshold: self.threshold,
            title: self.title(),
            headline: self.headline(),
            setting: self.setting(),
            warnings: &self.warnings,
            regressions: &self.regressions,
            improvements: &self.improvements,
            added: &self.added,
            removed: &self.removed,
            longest: self.frame.iter().chain(&self.calls).collect(),
        }
    }

    pub fn terminal(&self) -> String {
        self.presentation().document(false).terminal()
    }

    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        let folder = Folder::create(folder)?;
        let [json, markdown, svg] = Self::FILES;
        folder.json(json, self)?;
        folder.text(markdown, &self.presentation().document(true).markdown())?;
        folder.text(svg, &picture::draw(&self.presentation()))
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
    differ("ways of timing calls", |results| if cuts::are_used(results) { "cuts" } else { "pairs of stamps" }.into());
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
