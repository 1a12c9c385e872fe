//! Turns judgements into findings, each change told once, at the finest place where it is sure.

use super::{
    judge::{Direction, Judgement},
    trial::{Group, Trial, is_under},
};
use crate::names::titled;
use serde::Serialize;
use vklap_format::{Nanos, results::SiteId};

const BLAMED: usize = 5;
/// A label or frame is no finding of its own when those inside it explain this much of its change.
const EXPLAINED: f64 = 1.0 / 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A call, or all with one label path, command and pipeline.
    Call,
    Label,
    Frame,
    /// Calls that only the new run has. The change is that of the label or frame around them.
    Added,
}

/// Times are of one frame.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub path: String,
    /// New over base, less one, estimated lap by lap.
    pub change: f64,
    pub kind: Kind,
    pub name: String,
    pub base_ns: Nanos,
    pub new_ns: Nanos,
    /// Negative for time won.
    pub lost_ns: i64,
    pub ci95: Option<[f64; 2]>,
    /// The smallest change that would have been sure.
    pub detectable: Option<f64>,
    pub shader_changed: bool,
    /// Of a finding: the calls in it that changed most.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Blame>,
}

/// Calls with the time that they add to a frame, or take from it.
#[derive(Clone, Debug, Serialize)]
pub struct Blame {
    pub id: String,
    pub path: String,
    pub name: String,
    pub lost_ns: i64,
}

impl Change {
    fn new(kind: Kind, path: &str, name: String, judgement: &Judgement) -> Self {
        Self {
            path: path.to_owned(),
            change: judgement.change,
            kind,
            name,
            base_ns: Nanos(judgement.base.round() as u64),
            new_ns: Nanos(judgement.new.round() as u64),
            lost_ns: judgement.lost().round() as i64,
            ci95: judgement.interval,
            detectable: judgement.detectable,
            shader_changed: false,
            calls: Vec::new(),
        }
    }

    pub(super) fn of_frame(judgement: &Judgement) -> Self {
        Self::new(Kind::Frame, "", "whole frame".into(), judgement)
    }

    pub(super) fn of_label(path: &str, judgement: &Judgement) -> Self {
        Self::new(
            Kind::Label,
            path,
            if path.is_empty() { "all calls" } else { "all under this label" }.into(),
            judgement,
        )
    }

    pub fn title(&self) -> String {
        titled(&self.path, &self.name)
    }
}

fn sign(direction: Direction) -> f64 {
    if direction == Direction::Slower { 1.0 } else { -1.0 }
}

/// Those that moved most in `direction`.
fn most<T>(items: impl Iterator<Item = (f64, T)>, direction: Direction) -> impl Iterator<Item = (f64, T)> {
    let mut items: Vec<_> = items.filter(|(lost, _)| lost * sign(direction) > 0.0).collect();
    items.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let least = items.first().map_or(0.0, |(lost, _)| lost.abs() / 10.0);
    items.into_iter().take(BLAMED).filter(move |(lost, _)| lost.abs() >= least)
}

impl Trial<'_> {
    /// `sites` are of the run at `side`.
    fn blame(&self, side: usize, sites: &[SiteId], lost: f64) -> Blame {
        let (source, first) = (self.timings[side].source, sites[0].index());
        let (names, results) = (&source.names, source.results);
        Blame {
            id: names.id(results, first),
            path: names.path(results.sites[first].path).to_owned(),
            name: names.what_together(results, first, sites.len()),
            lost_ns: lost.round() as i64,
        }
    }

    pub fn blame_group(&self, group: &Group) -> Blame {
        match &group.matched.new[..] {
            [] => self.blame(0, &group.matched.base, group.lost()),
            sites => self.blame(1, sites, group.lost()),
        }
    }

    pub fn change(&self, group: &Group, sites: &[SiteId], judgement: &Judgement) -> Change {
        let change = Change::new(Kind::Call, group.path, self.blame(1, sites, 0.0).name, judgement);
        Change { shader_changed: group.matched.shader_changed, ..change }
    }

    fn findings_in(&self, group: &Group, direction: Direction) -> Vec<Change> {
        let sites = &group.matched.new;
        let calls = || group.calls.iter().zip(sites.chunks(1));
        if let Some(judgement) = group.judgement.filter(|judgement| judgement.direction == Some(direction)) {
            let blamed = most(calls().map(|(call, site)| (call.lost(), site)), direction);
            let mut calls: Vec<_> = blamed.map(|(lost, site)| self.blame(1, site, lost)).collect();
            if calls.is_empty() {
                calls.push(self.blame_group(group));
            }
            return vec![Change { calls, ..self.change(group, sites, &judgement) }];
        }
        // Calls that traded places lose what the others win.
        let moved = |wanted: &dyn Fn(Direction) -> bool| -> f64 {
            group.calls.iter().filter(|call| call.direction.is_some_and(wanted)).map(|call| call.lost().abs()).sum()
        };
        if moved(&|other| other != direction) * 2.0 > moved(&|other| other == direction) {
            return Vec::new();
        }
        let finding = |(call, site)| Change {
            calls: vec![self.blame(1, site, Judgement::lost(call))],
            ..self.change(group, site, call)
        };
        calls().filter(|(call, _)| call.direction == Some(direction)).map(finding).collect()
    }

    /// Largest first.
    pub fn findings(&self, direction: Direction) -> Vec<Change> {
        let mut findings: Vec<_> = self.groups.iter().flat_map(|group| self.findings_in(group, direction)).collect();
        let sure = |judgement: &Judgement| judgement.direction == Some(direction);
        // In reverse order of paths, a label comes after all that are inside it.
        let labels = self
            .labels
            .iter()
            .rev()
            .filter(|(_, label)| sure(label))
            .map(|(path, label)| Change::of_label(path, label));
        for mut wider in labels.chain(self.frame.filter(sure).as_ref().map(Change::of_frame)) {
            let inside = findings.iter().filter(|finding| is_under(&finding.path, &wider.path));
            let lost = (wider.lost_ns as f64).abs();
            if inside.map(|finding| (finding.lost_ns as f64).abs()).sum::<f64>() >= lost * EXPLAINED {
                continue;
            }
            let groups = self.groups.iter().filter(|group| is_under(group.path, &wider.path));
            let blamed: Vec<_> = most(groups.map(|group| (group.lost(), group)), direction).collect();
            wider.calls = blamed.iter().map(|(_, group)| self.blame_group(group)).collect();
            if blamed.first().is_some_and(|(added, group)| group.matched.base.is_empty() && added * 2.0 >= lost) {
                (wider.kind, wider.path) = (Kind::Added, wider.calls[0].path.clone());
                wider.name = format!("added {}", wider.calls[0].name);
            }
            findings.push(wider);
        }
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.lost_ns.unsigned_abs()));
        findings
    }
}

impl Group<'_> {
    pub fn lost(&self) -> f64 {
        self.judgement.map_or(self.times[1] - self.times[0], |judgement| judgement.lost())
    }
}
