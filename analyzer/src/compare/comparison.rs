//! The findings of a comparison, and its verdict.

use super::{
    account::Account,
    change::{Blame, Change, Unit},
    change_test::{Direction, Judgement, Rules},
    context::{Context, sum_of_frames},
    findings::{Altered, Describer},
    matching::Matched,
    picture,
    presentation::{Presentation, WIDEST},
    scope::{self, Focus},
    shader_edits::ShaderEdit,
    trial::Trial,
    verdict::Verdict,
    work::Work,
    yardstick::Yardstick,
};
use crate::{
    costs::Refined,
    excerpt::Excerpt,
    measured::Measured,
    output::{Folder, WriteError},
    summary::Source,
    text::{self, counted, percent, shortened},
};
use serde::Serialize;
use std::{cmp::Reverse, path::Path};
use vklap_format::{
    FrameRange,
    results::{Level, Results},
};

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

/// Serialised, it is the part of `compare.json` that needs no details.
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
    /// Largest time lost first, but the whole frame comes after the calls and labels that are a tenth of it.
    pub regressions: Vec<Change>,
    pub improvements: Vec<Change>,
    pub added: Vec<Blame>,
    pub removed: Vec<Blame>,
    /// All that both runs have, longest first, sure or not.
    pub calls: Vec<Change>,
}

impl Comparison {
    pub const FILES: [&str; 3] = ["compare.json", "compare.md", "compare.svg"];

    /// `threshold` is in percent. An [`Assessment`](super::Assessment) also uses the details of format 2.
    pub fn new(base: &Results, new: &Results, threshold: f64) -> Self {
        Self::in_context([base, new].map(Excerpt::from), threshold, None).0
    }

    /// `chosen_from` is what the runs measured, if the user has chosen some of their frames.
    pub(super) fn in_context(
        runs: [Excerpt; 2],
        threshold: f64,
        chosen_from: Option<[FrameRange; 2]>,
    ) -> (Self, Context) {
        let measured = chosen_from.unwrap_or(runs.each_ref().map(|run| run.results.run.frames));
        let shared = scope::shared_by_cut(runs.each_ref().map(|run| &run.results)).filter(|both| both.count() > 0);
        let runs = runs.map(|run| run.within(shared.unwrap_or(FrameRange::ALL)));
        let results = runs.each_ref().map(|run| &run.results);
        let (all, focus) = (results.map(|results| results.run.frames), scope::focus(results, chosen_from.is_some()));
        let (ranges, yardstick) = (focus.map_or(all, |focus| [focus.base, focus.new]), Yardstick::new(runs.each_ref()));
        let rules = Rules {
            threshold: threshold / 100.0,
            machine: yardstick.map_or(0.0, Yardstick::machine),
            looks: runs[0].details.looks.max(runs[1].details.looks),
            by_total: focus.is_none(),
        };
        let total = sum_of_frames(results, rules, "whole run", |_, _| true).map(|(total, _)| total);
        let outside = sum_of_frames(results, rules, "other frames", |side, frame| !ranges[side].contains(frame));

        let [base, new] = runs;
        let refined = [base.within(ranges[0]), new.within(ranges[1])].map(Refined::new);
        let sources = refined.each_ref().map(Source::new);
        let trial = Trial::new(&sources, rules);
        let describer = Describer(&trial);
        let mut comparison = Self::of(&trial, &describer);
        (comparison.base.frames, comparison.new.frames) = (all[0].count(), all[1].count());
        if let Some(shared) = shared {
            let [base, new] = measured;
            comparison.warnings.push(format!(
                "A trace was cut short. The base has frames {base} and the new run {new}, so only {shared} are compared."
            ));
        }
        if let Some((outside, true)) = &outside {
            comparison.warnings.push(format!(
                "The frames outside {} are slower: together they went {}. The verdict leaves them out; --frames judges them.",
                ranges[1],
                outside.course()
            ));
        }
        let frames = trial.timings.each_ref().map(|side| side.frames);
        let is_slower = |frame: &&Change| frame.lost_ns > 0 && trial.frame.is_some_and(|frame| frame.is_likely());
        let slower = comparison.frame.as_ref().filter(is_slower).filter(|_| comparison.verdict == Verdict::Regressed);
        let context = Context {
            unit: if rules.by_total { Unit::Total { frames: frames[0] } } else { Unit::Frame },
            focus: Focus { base: ranges[0], new: ranges[1] },
            total,
            outside: outside.map(|(outside, _)| outside),
            blame: slower.map(|frame| Account::new(&trial, &describer, frame)),
            net_added_ns: net(&comparison.added).saturating_add(net(&comparison.removed)),
            work: Work::new(&sources, frames, [0, 1].map(|side| ranges[side] == measured[side])),
            yardstick,
            blames_machine: comparison.verdict == Verdict::Inconclusive
                && (is_doubted(&trial) || rules.has_machine_moved()),
            looks: rules.looks,
            shader_edits: ShaderEdit::all(&trial, &sources),
        };
        (comparison, context)
    }

    fn of(trial: &Trial, describer: &Describer) -> Self {
        let (sources, threshold) = (describer.sources(), trial.rules.threshold);
        let [base, new] = sources.each_ref().map(|source| source.results);
        let [regressions, improvements] =
            [Direction::Slower, Direction::Faster].map(|way| describer.findings(trial, way));

        let (of_calls, altered) = (|| trial.groups.iter().filter(|group| !group.is_overhead), Altered::new(trial));
        let kept = of_calls().filter(|group| !altered.follows_total && !altered.is_traded(group));
        let mut judged: Vec<Judgement> = kept.filter_map(|group| group.judgement).collect();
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
        } else if is_doubted(trial) {
            Verdict::Inconclusive
        } else if !improvements.is_empty() {
            Verdict::Improved
        } else if cleared >= total * CLEARED && trial.frame.is_some_and(|frame| frame.cleared) {
            Verdict::Unchanged
        } else {
            Verdict::Inconclusive
        };

        let alone = |lacking: fn(&Matched) -> bool| {
            let groups = of_calls().filter(|group| lacking(&group.matched));
            let mut alone: Vec<_> = groups.map(|group| describer.blame_group(group)).collect();
            alone.sort_by_key(|blame| Reverse(blame.lost_ns.unsigned_abs()));
            alone
        };
        let groups = of_calls().filter_map(|g| Some(describer.change(g, &g.matched.new, g.judgement.as_ref()?)));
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
            warnings: warnings(base, new, trial),
            frame: trial.frame.map(|frame| Change::of_frame(&frame, trial.rules.by_total)),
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
        self.reason(Unit::Frame)
    }

    fn reason(&self, unit: Unit) -> String {
        let first = |findings: &[Change], noun: &str| {
            let (first, count) = (&findings[0], counted(findings.len(), noun));
            format!("{count}, led by {}: {}, {}.", first.title(), text::change(first.change), unit.lost(first.lost_ns))
        };
        let threshold = percent(self.threshold);
        match self.verdict {
            Verdict::Regressed => first(&self.regressions, "regression"),
            Verdict::Improved => first(&self.improvements, "improvement"),
            Verdict::Unchanged if self.frame.as_ref().is_some_and(|frame| -frame.change >= self.threshold) => {
                format!("Nothing slowed by {threshold} or more, and no gain is sure.")
            }
            Verdict::Unchanged if !self.added.is_empty() || !self.removed.is_empty() => {
                format!("Work was added or removed, but the time did not change by {threshold} or more.")
            }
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
        lines.extend(self.detectable.filter(|&detectable| detectable < WIDEST).map(|detectable| {
            let (threshold, detectable) = (percent(self.threshold), percent(detectable));
            format!("The threshold is {threshold}. The smallest change that this data could have shown is about {detectable}.")
        }));
        lines
    }

    pub(super) fn presentation<'a>(&'a self, context: Option<&'a Context>) -> Presentation<'a> {
        let (unit, mut setting) = (context.map_or(Unit::Frame, |context| context.unit), self.setting());
        let (mut headline, mut notes) = (self.reason(unit), Vec::new());
        if let Some(context) = context {
            headline = context.headline(self.frame.as_ref(), headline);
            notes.extend(context.work.note(unit));
            setting.extend(context.setting());
        }
        if !self.added.is_empty() && !self.removed.is_empty() {
            let (added, removed) = (net(&self.added), net(&self.removed));
            let (both, added, removed) =
                (unit.lost(added.saturating_add(removed)), unit.signed(added), unit.signed(removed));
            notes.push(format!("Work was replaced: {added} added and {removed} removed come to {both}."));
        }
        Presentation {
            unit,
            notes,
            account: context.and_then(|context| context.blame.as_ref()),
            shader_edits: context.map_or(&[], |context| &context.shader_edits),
            verdict: self.verdict,
            threshold: self.threshold,
            title: self.title(),
            headline,
            setting,
            warnings: &self.warnings,
            regressions: &self.regressions,
            improvements: &self.improvements,
            added: &self.added,
            removed: &self.removed,
            longest: self.frame.iter().chain(&self.calls).collect(),
        }
    }

    pub fn terminal(&self) -> String {
        self.presentation(None).document(false).terminal()
    }

    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        let folder = Folder::create(folder)?;
        let [json, markdown, svg] = Self::FILES;
        folder.json(json, self)?;
        folder.text(markdown, &self.presentation(None).document(true).markdown())?;
        folder.text(svg, &picture::draw(&self.presentation(None)))
    }
}

fn net(calls: &[Blame]) -> i64 {
    calls.iter().map(|call| call.lost_ns).fold(0, i64::saturating_add)
}

/// Whether a slowdown was put down to the machine.
fn is_doubted(trial: &Trial) -> bool {
    let groups = trial.groups.iter().filter(|group| !group.is_overhead).filter_map(|group| group.judgement);
    groups.chain(trial.frame).any(|judgement| judgement.is_doubted)
}

fn warnings(base: &Measured, new: &Measured, trial: &Trial) -> Vec<String> {
    let mut warnings = Vec::new();
    if base.run.alternation != new.run.alternation {
        warnings.push(
            "The laps did not alternate, so a change must also stand out from the drift between runs. \
             \"vklap replay A.vklap B.vklap\" alternates them."
                .into(),
        );
    }
    let mut differ = |what: &str, of: fn(&Measured) -> String| {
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
    differ("ways of timing calls", |results| if results.has_cuts() { "cuts" } else { "pairs of stamps" }.into());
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
    let of_calls = || trial.groups.iter().filter(|group| !group.is_overhead);
    if of_calls().next().is_some() && of_calls().all(|group| group.judgement.is_none()) {
        warnings.push("The runs have no call in common.".into());
    }
    warnings
}
