//! The fit for the stretches of one context: its equations, and each call's share of its stretch.

use super::{
    fit::{Equation, Problem, Solution},
    stretches::{Context, Costly, Laps, Observed},
    units,
};
use crate::stats::{median, ratio};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use vklap_format::results::{
    Sample, SiteId,
    cuts::{Holds, least_costly},
};

/// A few small calls hide in the time that the device takes to start and finish. So where stretches have this many
/// calls on average, those below the average are no equations, unless that would leave too little range of lengths.
const LONG: f64 = 16.0;
/// What a cut costs depends on the calls beside it, by about this share. Every lap makes the same mistake.
pub const CUT_DOUBT: f64 = 1.0 / 8.0;

/// A context's stretches that have calls, each with the number of its lap among those with cuts.
type Stretches<'a> = Vec<(usize, &'a Observed)>;

pub struct FittedContext<'a> {
    pub context: Context,
    pub units: Vec<Vec<SiteId>>,
    pub solution: Solution,
    /// In the order of their laps, each with whether it gave an equation that is no outlier.
    stretches: Vec<((usize, &'a Observed), bool)>,
    unknowns: FxHashMap<SiteId, usize>,
}

/// What a cut costs in each context, by lap.
pub type Constants = FxHashMap<Context, Vec<f64>>;

fn by_chance<'a>(stretches: &Stretches<'a>) -> impl Iterator<Item = (usize, &'a Observed)> {
    stretches.iter().copied().filter(|(_, stretch)| stretch.kind.holds == Holds::Calls)
}

fn units(all: &Laps, stretches: &Stretches) -> Vec<Vec<SiteId>> {
    let mut totals = FxHashMap::<_, f64>::default();
    for (lap, stretch) in by_chance(stretches) {
        let samples = &all.results.laps[all.laps[lap].index].samples;
        for (sample, site, _) in all.members(lap, stretch).filter(|member| member.2.is_none()) {
            *totals.entry(site).or_default() += samples.get(sample).duration.0 as f64;
        }
    }
    units::pool(all.results.sites, totals.into_iter().collect())
}

/// By stretch. There is none for one that holds a costly call, which would drown the others.
fn equations(all: &Laps, stretches: &Stretches, unknowns: &FxHashMap<SiteId, usize>) -> Vec<Option<Equation>> {
    let equation = |&(lap, stretch): &(usize, &Observed)| {
        (stretch.kind.holds == Holds::Calls).then_some(())?;
        let mut counts = BTreeMap::from([(0, 1.0)]);
        for (_, site, known) in all.members(lap, stretch) {
            *counts.entry(unknowns.get(&site).copied().filter(|_| known.is_none())?).or_default() += 1.0;
        }
        Some(Equation { lap, depth: stretch.depth, time: stretch.time, terms: counts.into_iter().collect() })
    };
    let mut equations: Vec<_> = stretches.iter().map(equation).collect();
    // By unit: the stretches that it is in, all their calls, and the most in one.
    let mut lengths = FxHashMap::<_, [f64; 3]>::default();
    for equation in equations.iter().flatten() {
        for &(unit, _) in &equation.terms[1..] {
            let [stretches, calls, most] = lengths.entry(unit).or_default();
            (*stretches, *calls, *most) = (*stretches + 1.0, *calls + equation.calls(), most.max(equation.calls()));
        }
    }
    // A unit whose own stretches are all short keeps them.
    let is_short = |equation: &mut Equation| {
        let mut lengths = equation.terms[1..].iter().map(|(unit, _)| lengths[unit]);
        lengths.all(|[stretches, calls, most]| {
            calls / stretches >= LONG && equation.calls() < (calls / stretches).min(most / 2.0)
        })
    };
    equations.iter_mut().for_each(|equation| drop(equation.take_if(is_short)));
    equations
}

fn fit<'a>(all: &Laps, context: Context, stretches: &Stretches<'a>, frame: f64) -> FittedContext<'a> {
    let (units, empty) = (units(all, stretches), all.empty.of(context));
    let unknowns: FxHashMap<_, _> =
        (1..).zip(&units).flat_map(|(unknown, sites)| sites.iter().map(move |&site| (site, unknown))).collect();
    let equations = equations(all, stretches, &unknowns);
    let has_equation: Vec<_> = equations.iter().map(Option::is_some).collect();
    let (equations, costly) = (equations.into_iter().flatten().collect(), least_costly(frame, empty));
    let solution =
        Problem { equations, unknowns: units.len() + 1, sites: unknowns.len(), laps: all.laps.len(), empty, costly }
            .solve();
    let mut outliers = solution.is_outlier.iter();
    let is_trusted = has_equation.into_iter().map(|has_equation| has_equation && outliers.next() == Some(&false));
    let stretches = stretches.iter().copied().zip(is_trusted).collect();
    FittedContext { context, units, solution, stretches, unknowns }
}

/// Gives the calls in a context's stretches of one lap their shares. `samples` are a copy of that lap's.
pub fn share_out(
    all: &Laps,
    FittedContext { context, solution, stretches, unknowns, .. }: &FittedContext,
    lap: usize,
    samples: &mut [Sample],
) {
    let (costs, empty) = (&solution.by_lap[lap], all.empty.of(*context));
    let [first, end] = [lap, lap + 1].map(|lap| stretches.partition_point(|((own, _), _)| *own < lap));
    for &((_, stretch), is_trusted) in &stretches[first..end] {
        let is_single = stretch.kind.holds == Holds::Single;
        let cost = |site, known: Option<Costly>| match known {
            _ if is_single && known.is_none_or(|known| stretch.time - empty <= known.most) => {
                (stretch.time - costs[0]).max(0.0)
            }
            Some(known) => (known.median + empty - costs[0]).max(0.0),
            None => unknowns.get(&site).map_or(0.0, |&unknown| costs[unknown]),
        };
        // The constant and the calls share what the stretch took, in proportion to their costs.
        let predicted = costs[0] + all.members(lap, stretch).map(|(_, site, known)| cost(site, known)).sum::<f64>();
        let (scale, mut passed) = (if is_trusted { ratio(stretch.time, predicted) } else { 1.0 }, 0.0);
        for (sample, site, known) in all.members(lap, stretch) {
            let from = f64::round(passed) as u64;
            passed += cost(site, known) * scale;
            let sample = &mut samples[sample];
            sample.start.0 = stretch.start.saturating_add(from);
            sample.duration.0 = (passed.round() as u64).saturating_sub(from);
        }
    }
}

/// In the order that the contexts first occur.
pub fn fit_all<'a>(all: &'a Laps) -> Vec<FittedContext<'a>> {
    let (mut contexts, mut numbers) = (Vec::<(Context, Stretches)>::new(), FxHashMap::default());
    for (lap, stretch) in all.stretches().filter(|(_, stretch)| !stretch.members.is_empty()) {
        let at = *numbers.entry(Context::of(stretch)).or_insert(contexts.len());
        contexts.resize_with(numbers.len(), || (Context::of(stretch), Vec::new()));
        contexts[at].1.push((lap, stretch));
    }
    let lap_time = median(all.laps.iter().map(|lap| lap.stretches.iter().map(|stretch| stretch.time).sum()));
    let frame = lap_time / f64::from(all.results.run.frames.count().max(1));
    contexts.par_iter().map(|(context, stretches)| fit(all, *context, stretches, frame)).collect()
}

pub fn constants(fits: &[FittedContext]) -> Constants {
    fits.iter().map(|fit| (fit.context, fit.solution.by_lap.iter().map(|costs| costs[0]).collect())).collect()
}
