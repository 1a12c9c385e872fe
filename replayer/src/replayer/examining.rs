//! The laps of the experiments on some draws.

use super::open::check_validation;
use crate::{
    error::Error,
    fill::{Surveyed, Trial},
    gpu::{Abilities, PhysicalDevice},
    play::{Player, outside_lap, self_test},
};
use std::{cmp::Reverse, ops::Range};
use vklap_format::{
    Nanos,
    experiments::{DeviceLimits, Examined, Experiment, Part, Subject, Timed},
};

/// Each run of draws needs laps of its own, so only the longest are tried.
const MOST_RUNS: usize = 4;
/// A multi-draw is divided into this many parts, and then its costliest part again.
const MOST_PARTS: u32 = 16;
/// For a lap whose stamps cannot be true.
const ATTEMPTS: usize = 3;

struct Examiner<'a> {
    player: &'a mut Player,
    trial: Trial,
    /// Those that are tried.
    runs: Vec<usize>,
    rounds: u32,
}

pub fn limits(player: &mut Player, wants_copy_rate: bool) -> Result<DeviceLimits, Error> {
    player.stop()?;
    let (device, mut limits) = (player.device(), DeviceLimits::default());
    // SAFETY: the device keeps both just as they were given.
    let abilities = Abilities::of(&unsafe { PhysicalDevice::from_parts(&device.instance, &device.gpu) }, |_| false);
    let own = &device.gpu.properties.limits;
    (limits.invocations_in_group, limits.shared_bytes, limits.groups) =
        (own.max_compute_work_group_invocations, own.max_compute_shared_memory_size, own.max_compute_work_group_count);
    limits.subgroup_size = abilities.property("subgroupSize", 0).unwrap_or(1.0) as u32;
    if wants_copy_rate && self_test::has_timestamps(device) {
        limits.copied_bytes_per_second = self_test::copy_rate(device).map_err(outside_lap)?;
    }
    Ok(limits)
}

impl Examiner<'_> {
    fn survey(&mut self) -> Result<Vec<Surveyed>, Error> {
        self.player.try_out(&mut self.trial, None).map(|_| self.trial.runs.clone())
    }

    /// Over all runs. Also returns whether it changed a pipeline or a shader, and what stood in the way of that.
    fn time(&mut self, experiment: Experiment) -> Result<(Option<Nanos>, bool, Option<&'static str>), Error> {
        let (mut sum, mut is_changed, mut obstacle) = (Some(0), false, None);
        for &run in &self.runs {
            let mut attempts = (0..ATTEMPTS).map(|_| self.player.try_out(&mut self.trial, Some((run, experiment))));
            let time = attempts.find_map(Result::transpose).transpose()?;
            sum = sum.zip(time).map(|(sum, time)| sum + time.0);
            let changes = self.trial.changes;
            let steers = "reads of textures that steer a branch, a discard or an index stay as they are";
            is_changed |= changes.is_changed;
            obstacle = obstacle.or(changes.obstacle).or(changes.is_partial.then_some(steers));
        }
        Ok((sum.map(Nanos), is_changed, obstacle))
    }

    /// By experiment. Rounds that lack a time are left out.
    fn rounds(&mut self, experiments: &[Experiment]) -> Result<Vec<Vec<Nanos>>, Error> {
        let mut all = vec![Vec::new(); experiments.len()];
        for round in 0..self.rounds {
            let mut times = vec![None; experiments.len()];
            for turn in 0..experiments.len() {
                // There and back again: a steady drift then favours none.
                let index = if round % 2 == 0 { turn } else { experiments.len() - 1 - turn };
                times[index] = self.time(experiments[index])?.0;
            }
            if times.iter().all(Option::is_some) {
                all.iter_mut().zip(times).for_each(|(own, time)| own.extend(time));
            }
        }
        Ok(all)
    }

    /// `unknown` says why the arguments of its indirect calls cannot be replaced.
    fn ladder(&mut self, unknown: Option<&str>) -> Result<Vec<Timed>, Error> {
        use Experiment::*;
        let (mut all, mut wanted) = (Vec::new(), Vec::new());
        for experiment in [AsRecorded, SmallestMip, TrivialShader, OnePixel, OnePrimitive, LeftOut] {
            // The first lap compiles, and warms up.
            let (runs, remark) = match (experiment, unknown) {
                (OnePrimitive, Some(_)) => (false, unknown),
                (SmallestMip | TrivialShader, _) => self.time(experiment).map(|found| (found.1, found.2))?,
                _ => self.time(experiment).map(|_| (true, None))?,
            };
            let nothing =
                if experiment == SmallestMip { "they read no texture" } else { "they have no fragment shader" };
            all.push(Timed::new(experiment, Vec::new(), remark.or((!runs).then_some(nothing)).map(Into::into)));
            wanted.extend(runs.then_some(experiment));
        }
        let tried = all.iter_mut().filter(|timed| wanted.contains(&timed.experiment));
        tried.zip(self.rounds(&wanted)?).for_each(|(timed, rounds)| timed.rounds = rounds);
        Ok(all)
    }

    /// Each draw of a multi-draw is timed as the last that runs, since a shader may know its place in the call.
    fn parts(&mut self, draws: Range<u32>) -> Result<Vec<Part>, Error> {
        let step = (draws.len() as u32).div_ceil(MOST_PARTS);
        let ends: Vec<_> = draws.clone().step_by(step as usize).chain([draws.end]).collect();
        let times = self.rounds(&Vec::from_iter(ends.iter().copied().map(Experiment::FirstParts)))?;
        let part = |(ends, times): (&[u32], &[Vec<Nanos>])| {
            Part::new(ends[0]..ends[1], times[0].iter().zip(&times[1]).map(|(&start, &end)| [start, end]).collect())
        };
        let mut parts: Vec<_> = ends.windows(2).zip(times.windows(2)).map(part).collect();
        let median = |part: &Part| {
            let mut costs: Vec<_> = part.rounds.iter().map(|[start, end]| end.0.saturating_sub(start.0)).collect();
            costs.sort_unstable();
            costs.get(costs.len() / 2).copied()
        };
        let costliest = (0..parts.len()).max_by_key(|&index| median(&parts[index]));
        if let Some(index) = costliest.filter(|&index| parts[index].draws.len() > 1) {
            let finer = self.parts(parts[index].draws.clone())?;
            parts.splice(index..=index, finer);
        }
        Ok(parts)
    }
}

/// The player loops over the subject's frame, and keeps recipes.
pub fn examine(player: &mut Player, subject: &Subject, rounds: u32) -> Result<Examined, Error> {
    let mut examiner = Examiner { player, trial: Trial::new(subject), runs: Vec::new(), rounds };
    let (runs, mut examined) = (examiner.survey()?, Examined::default());
    let mut chosen: Vec<_> = (0..runs.len()).filter(|&run| runs[run].refusal.is_none()).collect();
    chosen.sort_by_key(|&run| Reverse(runs[run].draws));
    chosen.truncate(MOST_RUNS);
    let tried = || chosen.iter().map(|&run| &runs[run]);
    examined.calls = runs.iter().map(|run| run.calls).sum();
    (examined.calls_tried, examined.draws) = (tried().map(|run| run.calls).sum(), tried().map(|run| run.draws).sum());
    if chosen.is_empty() {
        examined.refusal = runs.first().and_then(|run| run.refusal).map(Into::into);
        return Ok(examined);
    }
    let unknown = if tried().any(|run| run.arguments.values().any(Vec::is_empty)) {
        Some("their indirect arguments cannot be read")
    } else if tried().any(|run| !run.arguments.is_empty()) && examiner.survey()? != runs {
        Some("their indirect arguments differ from lap to lap")
    } else {
        None
    };
    examiner.runs = chosen;
    examined.timed = examiner.ladder(unknown)?;
    if examined.timed[0].rounds.is_empty() {
        examined.refusal = Some("their queue gives no true timestamps".into());
    } else if examined.calls == 1 && examined.draws > 1 {
        examined.parts = examiner.parts(0..examined.draws as u32)?;
    }
    check_validation(examiner.player.device(), examiner.player.trace.file().path()).map(|()| examined)
}
