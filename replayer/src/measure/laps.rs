//! Which laps run, in which order, and by which method.

use super::{
    counts::Counts,
    cuts::{Aim, Cuts, Weights},
    isolated::Isolated,
    outline::Detail,
    pairs::Pairs,
    script::TimingMethod,
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use vklap_format::results::Level;

/// Each finds a costly call in stretches some tens of times shorter than the last.
const SEARCHES: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// Finding the costly calls, for cuts. The laps count from 0.
    Search(u32),
    WarmUp,
    /// The lap's number, from 1.
    Measure(u32),
    /// Pipeline statistics instead of times.
    Count,
    /// A cut after each call, with marks instead of times.
    FindHang,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LapPlan {
    pub level: Level,
    pub purpose: Purpose,
    /// Whether output is verified and screenshots are taken, which stalls the queues.
    pub inspects: bool,
}

/// What a method must allow for on a device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quirks {
    /// It queues a stamp for its rasteriser, and runs dispatches and copies ahead of that queue. A software driver has
    /// no overlap to lose, so a barrier may force the stamp out.
    pub delays_stamps: bool,
    pub cannot_count_dispatches: bool,
}

/// What the cuts of a lap go by.
#[derive(Clone, Default)]
pub struct Cutting {
    pub weights: Arc<Weights>,
    pub stamps_in_passes: bool,
}

impl Cutting {
    /// The seeds are the same in every replay, so that two which are compared are cut alike.
    fn method(&self, purpose: Purpose) -> Cuts {
        let (aim, seed) = match purpose {
            Purpose::Search(number) => (Aim::Search, number),
            Purpose::Measure(number) => (Aim::Measure, SEARCHES.wrapping_add(number)),
            Purpose::FindHang => (Aim::EachCall, 0),
            Purpose::WarmUp | Purpose::Count => (Aim::Measure, SEARCHES),
        };
        Cuts { weights: self.weights.clone(), aim, seed: seed.into(), stamps_in_passes: self.stamps_in_passes }
    }
}

/// With `cutting`, the level `isolated` is measured by cuts.
pub fn method(level: Level, purpose: Purpose, quirks: Quirks, cutting: Option<&Cutting>) -> Box<dyn TimingMethod> {
    let pairs = |detail| Box::new(Pairs { detail, forces_stamps_out: quirks.delays_stamps });
    let timed: Box<dyn TimingMethod> = match (level, cutting) {
        (Level::Frame, _) => pairs(Detail::Buffers),
        (Level::Pass, _) => pairs(Detail::Passes),
        (Level::Call, _) => pairs(Detail::Calls),
        (Level::Isolated, None) => Box::new(Isolated),
        (Level::Isolated, Some(cutting)) => Box::new(cutting.method(purpose)),
    };
    match purpose {
        Purpose::Count => Box::new(Counts { timed, counts_dispatches: !quirks.cannot_count_dispatches }),
        Purpose::Search(_) | Purpose::WarmUp | Purpose::Measure(_) | Purpose::FindHang => timed,
    }
}

/// The levels that run, coarsest first: the user's beside `frame`, or else those of the default, which cuts.
pub fn levels(chosen: Option<Level>) -> Vec<Level> {
    match chosen {
        Some(Level::Frame) => vec![Level::Frame],
        Some(level) => vec![Level::Frame, level],
        None => vec![Level::Frame, Level::Pass, Level::Isolated],
    }
}

/// The turns that give each job its lap `number` at every level.
pub fn measured_lap(chosen: Option<Level>, number: u32, jobs: usize) -> impl Iterator<Item = (usize, LapPlan)> {
    let plan = move |level| LapPlan { level, purpose: Purpose::Measure(number), inspects: false };
    // A B, then B A: a steady drift then favours neither.
    let job = move |turn| if number.is_multiple_of(2) { jobs - 1 - turn } else { turn };
    levels(chosen).into_iter().rev().flat_map(move |level| (0..jobs).map(move |turn| (job(turn), plan(level))))
}

/// Every lap of jobs that alternate, each with its job's index. `can_count` says for each job whether its device has
/// pipeline statistics. The finest level goes first, so that a hang in the first lap names its call.
pub fn schedule(
    chosen: Option<Level>,
    warmup: u32,
    laps: u32,
    inspects: bool,
    can_count: &[bool],
) -> Vec<(usize, LapPlan)> {
    let (levels, searches) = (levels(chosen), if chosen.is_none() { SEARCHES } else { 0 });
    let searches = (0..searches).map(|number| LapPlan {
        level: Level::Isolated,
        purpose: Purpose::Search(number),
        inspects: false,
    });
    let round = |purpose, inspects| levels.iter().rev().map(move |&level| LapPlan { level, purpose, inspects });
    let warmup = (0..warmup.max(inspects.into())).flat_map(|index| round(Purpose::WarmUp, inspects && index == 0));
    let (jobs, mut turns) = (can_count.len(), Vec::new());
    turns.extend(searches.chain(warmup).flat_map(|plan| (0..jobs).map(move |job| (job, plan))));
    turns.extend((1..=laps).flat_map(|number| measured_lap(chosen, number, jobs)));
    for counting in round(Purpose::Count, false).filter(|plan| plan.level.times_calls()) {
        turns.extend((0..jobs).filter(|&job| can_count[job]).map(|job| (job, counting)));
    }
    turns
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Like `A call 1`; `s` is a search, `w` a warm-up, `v` one that verifies, and `n` the counting lap.
    fn order(level: Option<Level>, warmup: u32, laps: u32, inspects: bool, can_count: &[bool]) -> String {
        let word = |&(job, plan): &(usize, LapPlan)| {
            let purpose = match plan.purpose {
                Purpose::WarmUp => if plan.inspects { "v" } else { "w" }.into(),
                Purpose::Measure(number) => number.to_string(),
                Purpose::Search(_) => "s".into(),
                Purpose::Count => "n".into(),
                Purpose::FindHang => unreachable!("no schedule has it"),
            };
            format!("{} {} {purpose}", ["A", "B"][job], plan.level.name())
        };
        schedule(level, warmup, laps, inspects, can_count).iter().map(word).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn two_jobs_take_turns_at_going_first() {
        assert_eq!(
            order(Some(Level::Frame), 1, 3, false, &[true, true]),
            "A frame w, B frame w, A frame 1, B frame 1, B frame 2, A frame 2, A frame 3, B frame 3"
        );
    }

    #[test]
    fn the_finest_level_goes_first_and_counting_last_where_the_device_can() {
        assert_eq!(
            order(Some(Level::Call), 0, 1, false, &[false, true]),
            "A call 1, B call 1, A frame 1, B frame 1, B call n"
        );
    }

    #[test]
    fn only_the_first_warm_up_verifies_and_one_is_added_if_there_is_none() {
        assert_eq!(order(Some(Level::Frame), 0, 1, true, &[false]), "A frame v, A frame 1");
        assert_eq!(order(Some(Level::Frame), 2, 1, true, &[false]), "A frame v, A frame w, A frame 1");
    }

    #[test]
    fn the_default_searches_first_and_has_pass_beside_its_cuts() {
        let expected = "A isolated s, A isolated s, A isolated s, A isolated 1, A pass 1, A frame 1";
        assert_eq!(order(None, 0, 1, false, &[false]), expected);
    }
}
