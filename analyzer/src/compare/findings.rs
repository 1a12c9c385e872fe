//! Turns judgements into findings, each change told once, at the finest place where it is sure.

use super::{
    change::{Blame, Change, Kind},
    change_test::{Direction, Judgement},
    series::Detail,
    trial::{Group, Trial, is_under},
};
use crate::summary::Source;
use vklap_format::results::{SiteId, SiteKind};

const BLAMED: usize = 5;
/// A label or frame is no finding of its own when those inside it explain this much of its change.
const EXPLAINED: f64 = 1.0 / 3.0;
/// The frame's own finding comes after those inside it that are at least this much of it.
const NOTABLE: f64 = 0.1;

fn sign(direction: Direction) -> f64 {
    if direction == Direction::Slower { 1.0 } else { -1.0 }
}

/// Those that moved most in `direction`.
pub fn most<T>(items: impl Iterator<Item = (f64, T)>, direction: Direction) -> impl Iterator<Item = (f64, T)> {
    let mut items: Vec<_> = items.filter(|(lost, _)| lost * sign(direction) > 0.0).collect();
    items.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let least = items.first().map_or(0.0, |(lost, _)| lost.abs() / 10.0);
    items.into_iter().take(BLAMED).filter(move |(lost, _)| lost.abs() >= least)
}

/// The groups whose work was added, removed or changed, and whose time followed.
pub struct Altered<'a> {
    groups: Vec<&'a Group<'a>>,
    net: f64,
    /// Some were removed and others added.
    are_replaced: bool,
    /// Kernels were replaced in a program without frames. Its other kernels then meet other data and fall into other
    /// submissions, so only its total decides.
    pub follows_total: bool,
}

impl<'a> Altered<'a> {
    pub fn new(trial: &'a Trial) -> Self {
        let groups: Vec<_> = trial.groups.iter().filter(|group| group.is_altered && !group.is_overhead).collect();
        let least = trial.frame.map_or(0.0, |frame| frame.base * trial.rules.threshold / 100.0);
        let alone = |side: usize| -> f64 {
            groups.iter().filter(|group| group.judgement.is_none()).map(|group| group.times[side]).sum()
        };
        let are_replaced = alone(0).min(alone(1)) > least;
        let follows_total = trial.rules.by_total && are_replaced;
        Self { net: groups.iter().map(|group| group.lost()).sum(), are_replaced, follows_total, groups }
    }

    /// Whether its work went to other groups, or came from them.
    pub fn is_traded(&self, group: &Group) -> bool {
        group.is_altered && self.offsets(group.lost(), group.lost())
    }

    /// Whether the rest changed the opposite way, for something that `lost` time, of which `own` in altered groups.
    fn offsets(&self, lost: f64, own: f64) -> bool {
        own / lost >= 0.5 && (own - self.net) / lost >= EXPLAINED
    }

    fn lost_under(&self, label: &str) -> f64 {
        self.groups.iter().filter(|group| is_under(group.path, label)).map(|group| group.lost()).sum()
    }
}

/// Says what was judged, by the names that the base and the new run have for it.
pub struct Describer<'a>(pub &'a Trial<'a>);

impl<'a> Describer<'a> {
    pub fn sources(&self) -> [&'a Source<'a>; 2] {
        self.0.timings.each_ref().map(|side| side.source)
    }

    /// `sites` are of the run at `side`.
    pub fn blame(&self, side: usize, sites: &[SiteId], lost: f64) -> Blame {
        let (Trial { timings, rules, .. }, first) = (self.0, sites[0].index());
        let (names, results) = (&timings[side].source.names, timings[side].results());
        // Where times are of the whole run, so is the count.
        let runs =
            || sites.iter().map(|&site| timings[side].executions(site)).sum::<f64>() * timings[side].frames as f64;
        let count = if rules.by_total && sites.len() > 1 { runs().round() as usize } else { sites.len() };
        let is_overhead = results.sites[first].kind == SiteKind::Pass && timings[side].detail == Detail::Calls;
        let part = if is_overhead { "loads and stores of " } else { "" };
        Blame {
            id: names.id(results, first),
            path: names.path(results.sites[first].path).to_owned(),
            name: part.to_owned() + &names.what_together(results, first, count),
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

    /// Names the one group that is most of a label's or the frame's change, if there is one, and else those to blame.
    fn blamed(&self, trial: &Trial, mut wider: Change, direction: Direction) -> Change {
        let groups = trial.groups.iter().filter(|group| is_under(group.path, &wider.path) && group.has_moved());
        let blamed: Vec<_> = most(groups.map(|group| (group.lost(), group)), direction).collect();
        wider.calls = blamed.iter().map(|(_, group)| self.blame_group(group)).collect();
        match blamed.first().filter(|(lost, _)| lost / wider.lost_ns as f64 >= 0.5) {
            Some((_, group @ Group { judgement: Some(judgement), .. }))
                if wider.path.is_empty() && judgement.change.abs() >= trial.rules.threshold =>
            {
                Change { calls: vec![self.blame_group(group)], ..self.change(group, &group.matched.new, judgement) }
            }
            Some((_, group)) if group.matched.base.is_empty() => {
                let (path, name) = (group.path.to_owned(), format!("added {}", wider.calls[0].name));
                Change { kind: Kind::Added, path, name, ..wider }
            }
            _ => wider,
        }
    }

    /// Largest first.
    pub fn findings(&self, trial: &Trial, direction: Direction) -> Vec<Change> {
        let sure = |judgement: &Judgement| judgement.direction == Some(direction);
        let (frame, altered) = (trial.frame.filter(sure), Altered::new(trial));
        if altered.follows_total && frame.is_none() {
            return Vec::new();
        }
        // Work that moved is judged by its net cost, so it counts only where the frame followed.
        let counts = |group: &&Group| frame.is_some() || !(group.is_overhead || altered.is_traded(group));
        let groups = trial.groups.iter().filter(counts);
        let mut findings: Vec<_> = groups.flat_map(|group| self.findings_in(group, direction)).collect();
        let counts = |(path, label): &&(&str, Judgement)| {
            // The sum of all calls leaves out the barriers, loads and stores that come and go with them.
            let is_partial = path.is_empty() && altered.are_replaced;
            frame.is_some() || !(is_partial || altered.offsets(label.lost(), altered.lost_under(path)))
        };
        // In reverse order of paths, a label comes after all that are inside it.
        let labels = trial.labels.iter().rev().filter(|(_, label)| sure(label)).filter(counts);
        let labels = labels.map(|(path, label)| Change::of_label(path, label));
        for wider in labels.chain(frame.map(|frame| Change::of_frame(&frame, trial.rules.by_total))) {
            let inside = findings.iter().filter(|finding| is_under(&finding.path, &wider.path));
            let lost = (wider.lost_ns as f64).abs();
            if inside.map(|finding| (finding.lost_ns as f64).abs()).sum::<f64>() < lost * EXPLAINED {
                findings.push(self.blamed(trial, wider, direction));
            }
        }
        let is_whole = |found: &Change| found.path.is_empty() && matches!(found.kind, Kind::Frame | Kind::Label);
        let rank = |found: &Change| (found.lost_ns as f64).abs() * if is_whole(found) { NOTABLE } else { 1.0 };
        findings.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
        findings
    }
}
