//! Between which calls a lap cuts.

use super::weights::BatchWeights;
use crate::measure::outline::{ItemId, Outline};
use rustc_hash::FxHashSet;
use vklap_format::results::cuts::least_costly;

/// The most cuts of each sort in a batch: before anything is known, in a search, and by chance.
const FIRST_CUTS: f64 = 128.0;
const SEARCH_CUTS: f64 = 1024.0;
const RANDOM_CUTS: f64 = 256.0;
const FEWEST_CUTS: f64 = 16.0;
/// Each sort adds at most a part of the batch's own time, within these nanoseconds. A watchdog allows seconds.
const ADDED: (f64, f64, f64) = (0.25, 10e6, 50e6);
/// A short stretch hides in the time that the device takes to start and finish, so random cuts are this many calls
/// apart, unless it takes more to have this many for each kind of call.
const LONG_STRETCH: f64 = 128.0;
const CUTS_FOR_A_KIND: f64 = 2.0;
/// Where a run of at least this many like calls ends, every lap cuts.
const LONG_RUN: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// Finding the costly calls: it cuts most where the most time is.
    Search,
    /// Equations for the rest. Their cuts must not depend on cost, or the fit would take cost for a constant.
    Measure,
    /// Finding a call that hangs: it cuts wherever it can, whatever that costs.
    EachCall,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    pub is_costly: bool,
    /// Whether to cut between it and the next call.
    pub cuts_after: bool,
}

/// The length of the run of like calls that each call is in.
fn run_lengths(outline: &Outline, calls: &[ItemId]) -> Vec<usize> {
    let runs = calls.chunk_by(|&a, &b| outline.item(a).likeness == outline.item(b).likeness);
    runs.flat_map(|run| std::iter::repeat_n(run.len(), run.len())).collect()
}

/// By item. `calls` are in order, and `weights` are none until a lap has measured the batch.
pub fn choose(outline: &Outline, calls: &[ItemId], weights: Option<&BatchWeights>, aim: Aim, seed: u64) -> Vec<Choice> {
    let mut choices = vec![Choice::default(); outline.items.len()];
    let mut random = fastrand::Rng::with_seed(seed << 32 | outline.batch as u64);
    let count = calls.len() as f64;
    let Some(weights) = weights.filter(|_| aim != Aim::EachCall) else {
        let cuts = if aim == Aim::EachCall { count } else { FIRST_CUTS };
        calls.iter().for_each(|call| choices[call.index()].cuts_after = random.f64() * count < cuts);
        return choices;
    };
    let (weight, cut) = (|at: usize| weights.of(calls[at].index()), (weights.cut.0 as f64).max(1.0));
    let total: f64 = (0..calls.len()).map(weight).sum();
    let affordable = ((total * ADDED.0).clamp(ADDED.1, ADDED.2) / cut).max(FEWEST_CUTS);
    let costly = least_costly(total, cut).max(total / affordable);
    let is_costly = |at: usize| at < calls.len() && weight(at) >= costly;
    let small = || (0..calls.len()).filter(|&at| !is_costly(at));
    let kinds =
        small().map(|at| outline.item(calls[at])).map(|item| (item.likeness, item.size)).collect::<FxHashSet<_>>();
    let random_cuts = (count / LONG_STRETCH).max(kinds.len() as f64 * CUTS_FOR_A_KIND).min(RANDOM_CUTS).min(affordable);
    let (runs, long_run) =
        (run_lengths(outline, calls), LONG_RUN.max((2.0 * count / RANDOM_CUTS.min(affordable)) as usize));
    let small_total: f64 = small().map(weight).sum();
    let per_search_cut = (small_total / SEARCH_CUTS.min(affordable)).max(costly / 8.0);
    for (at, call) in calls.iter().enumerate() {
        let next = (at + 1).min(calls.len() - 1);
        let chance = match aim {
            Aim::Search => (weight(at) + weight(next)) / 2.0 / per_search_cut,
            Aim::Measure | Aim::EachCall => (random_cuts / count).min(0.5),
        };
        let ends_run =
            outline.item(*call).likeness != outline.item(calls[next]).likeness && runs[at].max(runs[next]) >= long_run;
        let cuts_after = (random.f64() < chance) | is_costly(at) | is_costly(at + 1) | ends_run;
        choices[call.index()] = Choice { is_costly: is_costly(at), cuts_after };
    }
    choices
}
