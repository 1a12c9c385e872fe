//! Which frames of two runs are set against each other.

use crate::{
    laps::{self, FramedLap},
    measured::Measured,
    phases::{Course, PhaseKind},
};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use vklap_format::{
    FrameNumber, FrameRange,
    results::{Level, PathId, PipelineId, SiteKind},
};

/// The same phase of two recordings may be found to differ in length by this share.
const LENGTH_SLACK: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Focus {
    pub base: FrameRange,
    pub new: FrameRange,
}

type Family<'a> = (PathId, Option<PipelineId>, &'a str);

/// The calls of each frame that has work, or its command buffers where no call was timed.
struct Shapes<'a> {
    counts: BTreeMap<FrameNumber, usize>,
    /// The sets of labels, pipelines and commands that its frames use.
    kinds: BTreeSet<BTreeSet<Family<'a>>>,
}

impl<'a> Shapes<'a> {
    fn new(results: &'a Measured<'a>) -> Self {
        let finest = laps::at(results, Level::times_calls).first().copied().or(results.laps.first());
        let (mut counts, mut kinds) = (BTreeMap::new(), BTreeSet::new());
        for lap in finest.map(FramedLap::new).iter() {
            for frame in lap.frames() {
                let sites = lap.samples(frame).map(|sample| &results.sites[sample.site.index()]);
                let work = sites.filter(|site| laps::is_call(site.kind) || site.kind == SiteKind::CommandBuffer);
                let work: Vec<_> = work.map(|site| (site.path, site.pipeline, site.command.as_str())).collect();
                counts.insert(frame, work.len());
                kinds.insert(BTreeSet::from_iter(work));
            }
        }
        Self { counts, kinds }
    }

    fn counts(&self, frames: FrameRange) -> impl Iterator<Item = usize> {
        self.counts.iter().filter(move |(frame, _)| frames.contains(**frame)).map(|(_, &count)| count)
    }
}

/// The frames that both runs have, if they differ and a trace was cut short: what that one lacks was lost, and is no
/// change in the program. It is empty if there are none.
pub fn shared_by_cut(runs: [&Measured; 2]) -> Option<FrameRange> {
    let [base, new] = runs.map(|results| results.run.frames);
    let is_cut = runs.iter().any(|results| !results.run.trace.complete);
    (is_cut && base != new).then(|| FrameRange { first: base.first.max(new.first), last: base.last.min(new.last) })
}

/// Each run's focus. Where another scene has become the heaviest, it is both scenes and those between them.
fn phases(courses: &[Course; 2]) -> [FrameRange; 2] {
    let scenes = courses.each_ref().map(|course| {
        Vec::from_iter(course.phases.iter().filter(|phase| phase.0 == PhaseKind::Steady).map(|phase| phase.1))
    });
    match [0, 1].map(|side| scenes[side].iter().position(|&scene| scene == courses[side].focus)) {
        [Some(a), Some(b)] if scenes[0].len() == scenes[1].len() => {
            scenes.map(|scenes| FrameRange { first: scenes[a.min(b)].first, last: scenes[a.max(b)].last })
        }
        _ => courses.each_ref().map(|course| course.focus),
    }
}

/// The frames to compare, or none if the runs have only their totals to go by. With `is_chosen`, the user has chosen.
pub fn focus(runs: [&Measured; 2], is_chosen: bool) -> Option<Focus> {
    let (shapes, courses) = (runs.map(Shapes::new), runs.map(Course::of));
    // More of the same submissions make a longer run, and no slower one.
    let is_longer = shapes[0].counts.len() != shapes[1].counts.len() && shapes[0].kinds == shapes[1].kinds;
    if !is_longer && courses.iter().any(|course| !course.is_uniform) {
        return None;
    }
    let measured = runs.map(|results| results.run.frames);
    let mut ranges = if is_chosen { measured } else { phases(&courses) };
    let [base, new] = ranges;

    // A slowdown may itself look like a phase. Then the frames that one run leaves out hold the same calls in both.
    let disputed = shapes[0].counts.iter().filter(|(frame, _)| base.contains(**frame) != new.contains(**frame));
    let same: Vec<_> = disputed.map(|(frame, count)| shapes[1].counts.get(frame) == Some(count)).collect();
    if measured[0] == measured[1] && same.iter().filter(|&&same| same).count() * 2 > same.len() {
        ranges = [FrameRange { first: base.first.min(new.first), last: base.last.max(new.last) }; 2];
    }

    // A frame more at the edge of a phase would read as other work, so the longer loses it at the end that fits less.
    let longer = usize::from(ranges[1].count() > ranges[0].count());
    let (long, short) = (ranges[longer], ranges[1 - longer]);
    let extra = long.count() - short.count();
    if ranges != measured && extra > 0 && f64::from(extra) <= f64::from(long.count()) * LENGTH_SLACK {
        let misfit = |range: &FrameRange| -> usize {
            shapes[longer].counts(*range).zip(shapes[1 - longer].counts(short)).map(|(a, b)| a.abs_diff(b)).sum()
        };
        let (first, last) = (FrameNumber(long.first.0 + extra), FrameNumber(long.last.0 - extra));
        let [tail, head] = [FrameRange { first, ..long }, FrameRange { last, ..long }];
        ranges[longer] = std::cmp::min_by_key(tail, head, misfit);
    }
    Some(Focus { base: ranges[0], new: ranges[1] })
}
