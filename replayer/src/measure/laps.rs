//! Which laps run, in which order, and by which method.

use super::{counts::Counts, isolated::Isolated, outline::Detail, pairs::Pairs, script::TimingMethod};
use serde::{Deserialize, Serialize};
use vklap_format::results::Level;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    WarmUp,
    /// The lap's number, from 1.
    Measure(u32),
    /// Pipeline statistics instead of times.
    Count,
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

pub fn method(level: Level, purpose: Purpose, quirks: Quirks) -> Box<dyn TimingMethod> {
    let pairs = |detail| Box::new(Pairs { detail, forces_stamps_out: quirks.delays_stamps });
    let timed: Box<dyn TimingMethod> = match level {
        Level::Frame => pairs(Detail::Buffers),
        Level::Pass => pairs(Detail::Passes),
        Level::Call => pairs(Detail::Calls),
        Level::Isolated => Box::new(Isolated),
    };
    match purpose {
        Purpose::Count => Box::new(Counts { timed, counts_dispatches: !quirks.cannot_count_dispatches }),
        Purpose::WarmUp | Purpose::Measure(_) => timed,
    }
}

/// The levels that run, coarsest first. A level that the self-test chose has `pass` beside it.
pub fn levels_around(finest: Level, is_tested: bool) -> Vec<Level> {
    let mut levels: Vec<_> =
        [Level::Frame].into_iter().chain(is_tested.then_some(Level::Pass)).chain([finest]).collect();
    levels.dedup();
    levels
}

/// Every lap of jobs that alternate, each with its job's index. `can_count` says for each job whether its device has
/// pipeline statistics. The finest level goes first, so that a hang in the first lap names its call.
pub fn schedule(levels: &[Level], warmup: u32, laps: u32, inspects: bool, can_count: &[bool]) -> Vec<(usize, LapPlan)> {
    let round = |purpose, inspects| levels.iter().rev().map(move |&level| LapPlan { level, purpose, inspects });
    let warmup = (0..warmup.max(inspects.into())).flat_map(|index| round(Purpose::WarmUp, inspects && index == 0));
    let (jobs, mut turns) = (can_count.len(), Vec::new());
    for plan in warmup.chain((1..=laps).flat_map(|number| round(Purpose::Measure(number), false))) {
        // A B, then B A: a steady drift then favours neither.
        let is_reversed = matches!(plan.purpose, Purpose::Measure(number) if number % 2 == 0);
        turns.extend((0..jobs).map(|turn| (if is_reversed { jobs - 1 - turn } else { turn }, plan)));
    }
    for counting in round(Purpose::Count, false).filter(|plan| plan.level.times_calls()) {
        turns.extend((0..jobs).filter(|&job| can_count[job]).map(|job| (job, counting)));
    }
    turns
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Like `A call 1`; `w` is a warm-up, `v` one that verifies, and `n` the counting lap.
    fn order(levels: &[Level], warmup: u32, laps: u32, inspects: bool, can_count: &[bool]) -> String {
        let word = |&(job, plan): &(usize, LapPlan)| {
            let purpose = match plan.purpose {
                Purpose::WarmUp => if plan.inspects { "v" } else { "w" }.into(),
                Purpose::Measure(number) => number.to_string(),
                Purpose::Count => "n".into(),
            };
            format!("{} {} {purpose}", ["A", "B"][job], plan.level.name())
        };
        schedule(levels, warmup, laps, inspects, can_count).iter().map(word).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn two_jobs_take_turns_at_going_first() {
        assert_eq!(
            order(&[Level::Frame], 1, 3, false, &[true, true]),
            "A frame w, B frame w, A frame 1, B frame 1, B frame 2, A frame 2, A frame 3, B frame 3"
        );
    }

    #[test]
    fn the_finest_level_goes_first_and_counting_last_where_the_device_can() {
        assert_eq!(
            order(&levels_around(Level::Call, false), 0, 1, false, &[false, true]),
            "A call 1, B call 1, A frame 1, B frame 1, B call n"
        );
    }

    #[test]
    fn only_the_first_warm_up_verifies_and_one_is_added_if_there_is_none() {
        assert_eq!(order(&[Level::Frame], 0, 1, true, &[false]), "A frame v, A frame 1");
        assert_eq!(order(&[Level::Frame], 2, 1, true, &[false]), "A frame v, A frame w, A frame 1");
    }

    #[test]
    fn frame_runs_beside_every_level_and_pass_beside_a_tested_one() {
        assert_eq!(levels_around(Level::Frame, false), [Level::Frame]);
        assert_eq!(levels_around(Level::Isolated, true), [Level::Frame, Level::Pass, Level::Isolated]);
    }
}
