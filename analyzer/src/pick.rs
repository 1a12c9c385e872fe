//! The worst, a typical and the steady frames of a run.

use crate::{
    laps::{self, FramedLap},
    measured::Measured,
    phases::{Course, PhaseKind},
};
use std::collections::BTreeMap;
use vklap_format::{FrameRange, Pick, results::Results};

/// The frames that `pick` stands for. Where a compute program repeats a pattern of submissions, one frame is one repeat.
/// None if no frame has a time.
pub fn frames(results: &Results, pick: Pick) -> Option<FrameRange> {
    among(&results.into(), pick)
}

pub(crate) fn among(results: &Measured, pick: Pick) -> Option<FrameRange> {
    let course = Course::of(results);
    let times: BTreeMap<_, _> =
        FramedLap::new(laps::barest(results).first()?).frame_times(results).into_iter().collect();
    let steady = || course.phases.iter().filter(|(kind, _)| *kind == PhaseKind::Steady).map(|(_, range)| range);
    // A hitch may part two steady phases.
    let after_loading = FrameRange { first: steady().next()?.first, last: steady().next_back()?.last };
    let within = if pick == Pick::Worst { after_loading } else { course.focus };
    let single = course.working.iter().map(|&frame| FrameRange { first: frame, last: frame });
    let mut units: Vec<_> = if course.repeats.is_empty() { single.collect() } else { course.repeats.clone() };
    units.retain(|unit| within.contains(unit.first));
    if pick == Pick::Steady {
        let (first, last) = (units.first()?.first, units.last()?.last);
        return Some(if course.repeats.is_empty() { course.focus } else { FrameRange { first, last } });
    }
    // In a single lap, the first pays for all that a driver puts off until it is used.
    units.drain(..usize::from(units.len() > 2));
    units.sort_by_cached_key(|unit| times.range(unit.first..=unit.last).map(|(_, time)| time).sum::<u64>());
    if pick == Pick::Worst { units.last() } else { units.get(units.len().checked_sub(1)? / 2) }.copied()
}
