//! What a slower frame lost, in parts that add up to it.

use super::{
    change::{Blame, Change, Unit},
    change_test::Direction,
    findings::{Describer, most},
    series::Detail,
    slow_frames::SlowFrame,
    trial::{Group, Trial},
};
use crate::text::{counted, percent};
use serde::Serialize;
use vklap_format::results::SiteKind;

/// A cause is named if it is this much of the loss.
const NOTABLE: f64 = 0.02;

/// `causes`, `others_ns` and `left_over_ns` add up to `lost_ns`, which is that of the frame.
#[derive(Debug, Serialize)]
pub struct Account {
    lost_ns: i64,
    /// The groups that lost most, then those that won most.
    causes: Vec<Blame>,
    /// The net change in all else that was timed.
    others_ns: i64,
    left_over_ns: i64,
    /// Where few hold most of the loss.
    frames: Vec<SlowFrame>,
    /// Where most is left over: what was timed and did not lose it.
    ruled_out: Vec<&'static str>,
    #[serde(skip)]
    others: usize,
    /// What the left over can be.
    #[serde(skip)]
    suspects: &'static str,
}

fn kind(trial: &Trial, group: &Group) -> &'static str {
    let side = usize::from(group.matched.base.is_empty());
    match trial.timings[side].results().sites[[&group.matched.base, &group.matched.new][side][0].index()].kind {
        SiteKind::Barrier => "barriers",
        SiteKind::Pass if group.is_overhead => "loads and stores",
        SiteKind::Pass => "render passes",
        _ => "calls",
    }
}

impl Account {
    pub fn new(trial: &Trial, describer: &Describer, frame: &Change) -> Self {
        let (lost_ns, lost) = (frame.lost_ns, frame.lost_ns as f64);
        let moved = || trial.groups.iter().filter(|group| group.has_moved()).map(|group| (group.lost(), group));
        let causes = most(moved(), Direction::Slower).chain(most(moved(), Direction::Faster));
        let causes = causes.filter(|(own, _)| own.abs() >= lost * NOTABLE).map(|(_, group)| {
            let blame = describer.blame_group(group);
            let how = [("added ", &group.matched.base), ("removed ", &group.matched.new)];
            let how = how.into_iter().find(|(_, sites)| sites.is_empty()).map_or("", |(word, _)| word);
            Blame { name: format!("{how}{}", blame.name), ..blame }
        });
        let causes: Vec<_> = causes.collect();
        let named = causes.iter().map(|cause| cause.lost_ns).fold(0, i64::saturating_add);
        let others = trial.groups.len() - causes.len();
        let timed = if others == 0 { named } else { trial.groups.iter().map(Group::lost).sum::<f64>().round() as i64 };
        let left_over_ns = lost_ns.saturating_sub(timed);

        let is_ruled_out = |wanted: &&str| {
            let groups = trial.groups.iter().filter(|group| kind(trial, group) == *wanted);
            left_over_ns > lost_ns / 2
                && groups.map(Group::lost).reduce(|a, b| a + b).is_some_and(|own| own < lost / 4.0)
        };
        let runs = || describer.sources().into_iter();
        let suspects = match trial.timings[0].detail {
            _ if left_over_ns < 0 => "the parts overlap in the frame, or their laps were noisy",
            _ if runs().any(|run| !run.results.run.method.only.is_empty()) => "--only left calls untimed",
            Detail::Frames => "only whole frames were timed in both runs",
            Detail::Passes => "what lies outside the render passes was not timed in both runs",
            Detail::Calls if runs().any(|run| run.fitted.is_none()) => "it may be loads and stores, or lost overlap",
            Detail::Calls => "it may be lost overlap, gaps between calls, or noise",
        };
        Self {
            lost_ns,
            causes,
            others_ns: timed.saturating_sub(named),
            left_over_ns,
            frames: SlowFrame::all(trial, describer),
            ruled_out: ["calls", "render passes", "loads and stores", "barriers"]
                .into_iter()
                .filter(is_ruled_out)
                .collect(),
            others,
            suspects,
        }
    }

    /// A line for each part.
    pub fn notes(&self, unit: Unit) -> Vec<String> {
        let mut notes: Vec<_> = self.causes.iter().map(|cause| unit.note(cause)).collect();
        if self.others > 0 {
            let others = counted(self.others, if self.causes.is_empty() { "group" } else { "other group" });
            notes.push(format!("{others} of calls, barriers or passes ({})", unit.signed(self.others_ns)));
        }
        let share = self.left_over_ns as f64 / self.lost_ns as f64;
        let why = if share.abs() >= 0.1 { format!(": {}", self.suspects) } else { String::new() };
        notes.push(format!(
            "Left over ({}, {} of the loss){why}",
            unit.signed(self.left_over_ns),
            percent(share.abs())
        ));
        if !self.ruled_out.is_empty() {
            notes.push(format!("Ruled out as the main cause: {}", self.ruled_out.join(", ")));
        }
        notes
    }

    pub fn heading(&self, unit: Unit) -> String {
        format!("Where the {} went", unit.lost(self.lost_ns))
    }

    pub fn frame_notes(&self) -> Vec<String> {
        self.frames.iter().map(SlowFrame::note).collect()
    }
}
