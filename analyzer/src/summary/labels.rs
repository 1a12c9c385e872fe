//! The time under each label, summed frame by frame.

use super::Source;
use crate::{
    laps::{self, FramedLap},
    stats::{Distribution, Grouped, ratio, sum},
};
use rayon::prelude::*;
use serde::Serialize;
use std::{cmp::Reverse, collections::BinaryHeap, mem};
use vklap_format::{
    Nanos,
    results::{PathId, SiteKind},
};

/// A sample is one frame in which the label occurs.
#[derive(Debug, Serialize)]
pub struct Label {
    pub path: String,
    pub depth: usize,
    /// Inclusive: the calls under it, or its region where calls were not timed.
    #[serde(flatten)]
    pub time: Distribution,
    pub share: f64,
    /// Its total over the laps and the frames that have work.
    pub per_frame_ns: Nanos,
    /// Without the labels inside it.
    pub exclusive: Distribution,
    /// From its start to its end, in laps without per-call stamps, so with overlap and barriers.
    pub region: Option<Distribution>,
    #[serde(skip)]
    pub id: PathId,
}

/// Each path's time in each frame. The root's is that of all paths.
pub struct LabelTimes {
    pub inclusive: Grouped,
    exclusive: Grouped,
}

impl LabelTimes {
    fn of_calls(source: &Source) -> Self {
        Self::new(source, &source.calls, laps::is_call, |own, children| own.saturating_add(children))
    }

    /// A region holds its children, but `--only` may have left it without stamps.
    pub fn of_regions(source: &Source) -> Self {
        let inclusive = |own, children| if own > 0 { own } else { children };
        Self::new(source, &source.passes, |kind| kind == SiteKind::Label, inclusive)
    }

    fn new(source: &Source, laps: &[FramedLap], counts: fn(SiteKind) -> bool, inclusive: fn(u64, u64) -> u64) -> Self {
        let Source { results, names, .. } = source;
        let paths = results.paths.len();
        let path_of: Vec<_> = results.sites.iter().map(|s| counts(s.kind).then(|| names.shown(s.path).0)).collect();
        let one_lap = |lap: &FramedLap| {
            let (mut inclusives, mut exclusives) = (Vec::new(), Vec::new());
            // The time directly in each path and that of its children; none until the frame touches it.
            let mut sums: Vec<Option<[u64; 2]>> = vec![None; paths];
            let mut touched = BinaryHeap::new();
            let add = |sums: &mut [Option<[u64; 2]>], touched: &mut BinaryHeap<_>, path: usize, slot: usize, time| {
                let sum = &mut sums[path].get_or_insert_with(|| {
                    touched.push(path);
                    [0; 2]
                })[slot];
                *sum = sum.saturating_add(time);
            };
            for frame in lap.frames() {
                lap.samples(frame).for_each(|sample| {
                    if let Some(path) = path_of[sample.site.index()] {
                        add(&mut sums, &mut touched, path as usize, 0, sample.duration.0);
                    }
                });
                // Children have larger ids than their parents, so each path is whole when it comes up.
                while let Some(path) = touched.pop() {
                    let [own, children] = mem::take(&mut sums[path]).unwrap_or_default();
                    let time = inclusive(own, children);
                    inclusives.push((path, time));
                    exclusives.push((path, time.saturating_sub(children)));
                    if path != PathId::ROOT.index() {
                        add(&mut sums, &mut touched, results.paths[path].parent.index(), 1, time);
                    }
                }
            }
            (inclusives, exclusives)
        };
        let (inclusives, exclusives): (Vec<_>, Vec<_>) = laps.par_iter().map(one_lap).unzip();
        Self { inclusive: Grouped::from_pairs(paths, &inclusives), exclusive: Grouped::from_pairs(paths, &exclusives) }
    }
}

/// By path: the error of fitting the calls under it.
fn doubts(Source { results, fitted, .. }: &Source) -> Vec<f64> {
    let mut doubts = vec![0.0; results.paths.len()];
    for (site, doubt) in results.sites.iter().zip(fitted.iter().flat_map(|fitted| &fitted.doubts)) {
        doubts[site.path.index()] += if laps::is_call(site.kind) { *doubt } else { 0.0 };
    }
    (1..doubts.len()).rev().for_each(|child| doubts[results.paths[child].parent.index()] += doubts[child]);
    doubts
}

pub fn labels(source: &Source, frames: usize) -> Vec<Label> {
    if source.results.paths.len() == 1 {
        return Vec::new();
    }
    let regions = LabelTimes::of_regions(source);
    let region_times = regions.inclusive.each();
    let (times, laps) = match source.calls.len() {
        0 => (regions, source.passes.len()),
        laps => (LabelTimes::of_calls(source), laps),
    };
    let inclusive = times.inclusive.each();
    let whole = if source.calls.is_empty() {
        sum(source.passes.iter().flat_map(|lap| lap.frame_times(source.results)).map(|(_, time)| time))
    } else {
        0
    };
    let whole = whole.max(inclusive[PathId::ROOT.index()].total_ns.0) as f64;
    let doubts = doubts(source);
    let rows = inclusive.into_iter().zip(times.exclusive.each()).zip(region_times).enumerate().skip(1);
    let label = |(index, ((time, exclusive), region)): (usize, ((Distribution, _), Distribution))| {
        let id = PathId(index as u32);
        (time.count > 0 || region.count > 0).then(|| Label {
            path: source.names.path(id).to_owned(),
            depth: source.names.depth(id),
            share: ratio(time.total_ns.0 as f64, whole),
            per_frame_ns: Nanos(time.total_ns.0 / (frames * laps).max(1) as u64),
            region: (region.count > 0).then_some(region),
            time: time.doubted(doubts[index], laps),
            exclusive,
            id,
        })
    };
    let mut labels: Vec<_> = rows.filter_map(label).collect();
    labels.sort_by_key(|label| Reverse(label.time.total_ns));
    labels
}
