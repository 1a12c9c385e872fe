//! Turns judgements into findings, each change told once, at the finest place where it is sure.

use super::{
    change::{Blame, Change, Kind},
    change_test::{Direction, Judgement},
    trial::{Group, Trial, is_under},
};
use crate::summary::Source;
use vklap_format::results::SiteId;

const BLAMED: usize = 5;
/// A label or frame is no finding of its own when those inside it explain this much of its change.
const EXPLAINED: f64 = 1.0 / 3.0;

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

/// Says what was judged, by the names that the base and the new run have for it.
pub struct Describer<'a>(pub &'a [Source<'a>; 2]);

impl Describer<'_> {
    /// `sites` are of the run at `side`.
    fn blame(&self, side: usize, sites: &[SiteId], lost: f64) -> Blame {
        let (source, first) = (&self.0[side], sites[0].index());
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
        let calls = || group.calls.iter().map(|(sites, call)| (call, &sites[..]));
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
            calls().filter(|(call, _)| call.direction.is_some_and(wanted)).map(|(call, _)| call.lost().abs()).sum()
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
    pub fn findings(&self, trial: &Trial, direction: Direction) -> Vec<Change> {
        let mut findings: Vec<_> = trial.groups.iter().flat_map(|group| self.findings_in(group, direction)).collect();
        let sure = |judgement: &Judgement| judgement.direction == Some(direction);
        // In reverse order of paths, a label comes after all that are inside it.
        let labels = trial
            .labels
            .iter()
            .rev()
            .filter(|(_, label)| sure(label))
            .map(|(path, label)| Change::of_label(path, label));
        for mut wider in labels.chain(trial.frame.filter(sure).as_ref().map(Change::of_frame)) {
            let inside = findings.iter().filter(|finding| is_under(&finding.path, &wider.path));
            let lost = (wider.lost_ns as f64).abs();
            if inside.map(|finding| (finding.lost_ns as f64).abs()).sum::<f64>() >= lost * EXPLAINED {
                continue;
            }
            let groups = trial.groups.iter().filter(|group| is_under(group.path, &wider.path));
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
