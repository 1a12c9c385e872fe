//! The work of a compute run by kernel: a pipeline at one size, whichever submission runs it.

use super::Source;
use crate::{
    laps::{self, FramedLap},
    names::titled,
    runs::Whereabouts,
    stats::{Block, Distribution, Grouped, ratio, sum},
    text::counted,
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};
use vklap_format::{
    FrameNumber, FrameRange, Nanos,
    results::{Sample, SiteId},
};

/// More values of push constants than this are a counter or an offset, not kernels of their own.
const MOST_CONSTANTS: usize = 16;

/// The cheaper kernels beyond this many are one row.
const LISTED: usize = 1000;

/// Transfers are among them, by command.
#[derive(Debug, Serialize)]
pub struct Kernel {
    pub name: String,
    /// The label that all its calls are under, unless every other kernel is too.
    pub path: String,
    pub command: String,
    pub pipeline: Option<String>,
    /// None where it is unknown.
    pub size: Option<String>,
    /// A hash of its push constants, where they tell it from another kernel.
    pub constants: Option<String>,
    /// In one lap.
    pub count: u64,
    pub total_ns: Nanos,
    /// Of the time of all kernels.
    pub share: f64,
    /// A sample is one execution.
    pub each: Distribution,
    pub worst: Whereabouts,
}

impl Kernel {
    pub fn title(&self) -> String {
        titled(&self.path, &self.name)
    }
}

/// One site in one frame, with its push constants' hash.
struct Run {
    site: SiteId,
    frame: FrameNumber,
    constants: u32,
    /// Of the laps that have it.
    fastest: u64,
    total: u64,
}

fn is_call(source: &Source, sample: &Sample) -> bool {
    laps::is_call(source.results.sites[sample.site.index()].kind)
}

fn runs_in(source: &Source, frame: FrameNumber) -> impl Iterator<Item = Run> + use<> {
    let mut runs = FxHashMap::default();
    for call in source.calls.iter().flat_map(|lap| lap.samples(frame)).filter(|sample| is_call(source, sample)) {
        let run =
            runs.entry(call.site).or_insert(Run { site: call.site, frame, constants: 0, fastest: u64::MAX, total: 0 });
        (run.fastest, run.total) = (run.fastest.min(call.duration.0), run.total.saturating_add(call.duration.0));
    }
    runs.into_values()
}

/// The times of each kernel's executions. Every run of a call is in one of them.
fn times(source: &Source, kernels: &[Vec<&Run>]) -> Vec<Distribution> {
    let mut owners = FxHashMap::<_, FxHashMap<_, _>>::default();
    for (kernel, runs) in (0u32..).zip(kernels) {
        runs.iter().for_each(|run| _ = owners.entry(run.frame).or_default().insert(run.site, kernel));
    }
    let block = |(number, lap): (usize, &FramedLap)| {
        let calls = lap.samples_in(FrameRange::ALL).filter(|(_, sample)| is_call(source, sample));
        let pairs = Vec::from_iter(calls.map(|(frame, call)| (owners[&frame][&call.site] as usize, call.duration.0)));
        Block::new(number, kernels.len(), pairs.iter().copied())
    };
    Grouped::new(kernels.len(), source.calls.par_iter().enumerate().map(block).collect()).each()
}

/// Whether there are a few values that each come again, or that each belong to a call of their own.
fn constants_are_steady(runs: &[Run]) -> bool {
    let values = runs.iter().map(|run| run.constants).collect::<FxHashSet<_>>().len();
    let sites = runs.iter().map(|run| run.site).collect::<FxHashSet<_>>().len();
    (2..=MOST_CONSTANTS).contains(&values) && (values * 2 <= runs.len() || sites == runs.len())
}

fn kernel(
    source: &Source,
    (runs, each): (&[&Run], Distribution),
    size: Option<&str>,
    constants: Option<u32>,
) -> Kernel {
    let (Source { results, names, .. }, constants) = (source, constants.map(|hash| format!("{hash:08x}")));
    let site = |run: &Run| &results.sites[run.site.index()];
    let worst = runs.iter().max_by_key(|run| (run.fastest, Reverse(run.frame)));
    let (first, worst) = (site(runs[0]), worst.unwrap_or(&runs[0]));
    let (pipeline, hash) = (names.pipeline(first), constants.as_ref().map(|hash| format!("constants {hash}")));
    let parts = [Some(names.told_pipeline(first).unwrap_or(&first.command)), size, hash.as_deref()];
    let is_under_one = runs.iter().all(|run| site(run).path == first.path);
    Kernel {
        name: parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", "),
        path: if is_under_one { names.path(first.path).to_owned() } else { String::new() },
        command: first.command.clone(),
        pipeline: pipeline.map(str::to_owned),
        size: size.map(str::to_owned),
        constants,
        count: runs.len() as u64,
        total_ns: Nanos(each.mean_ns.0.saturating_mul(runs.len() as u64)),
        share: 0.0,
        worst: source.runs.whereabouts(worst.site, worst.frame),
        each,
    }
}

/// Costliest first. Where submissions are `uniform`, a site is one call, so its label and first size are its own.
pub fn of(source: &Source, uniform: bool) -> Vec<Kernel> {
    let frames = BTreeSet::from_iter(source.calls.iter().flat_map(FramedLap::frames));
    let runs: Vec<_> = frames.into_par_iter().flat_map_iter(|frame| runs_in(source, frame)).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for run in runs {
        let (site, known) = (&source.results.sites[run.site.index()], source.runs.find(run.site, run.frame));
        let size = known.map(|run| &source.runs.size(run).text).or(uniform.then_some(&site.size));
        let size = size.map(String::as_str).filter(|_| site.pipeline.is_some());
        let run = Run { constants: known.map_or(0, |run| run.constants), ..run };
        groups.entry((site.pipeline, &site.command, size, uniform.then_some(site.path))).or_default().push(run);
    }
    groups.values_mut().for_each(|runs| runs.sort_unstable_by_key(|run| (run.constants, run.site, run.frame)));
    let mut all = Vec::new();
    for (&(_, _, size, _), runs) in &groups {
        let splits = constants_are_steady(runs);
        let parts = runs.chunk_by(|a, b| !splits || a.constants == b.constants);
        all.extend(parts.map(|runs| (runs, size, splits.then_some(runs[0].constants))));
    }
    all.sort_by_cached_key(|(runs, ..)| Reverse(sum(runs.iter().map(|run| run.total))));
    let rest = all.split_off(all.len().min(LISTED));
    let others = Vec::from_iter(rest.iter().flat_map(|&(runs, ..)| runs));
    let members = Vec::from_iter(all.iter().map(|&(runs, ..)| Vec::from_iter(runs)).chain([others]));
    let mut timed = members.iter().map(Vec::as_slice).zip(times(source, &members));
    let mut kernels = Vec::from_iter(
        all.iter().zip(&mut timed).map(|(&(_, size, constants), runs)| kernel(source, runs, size, constants)),
    );
    kernels.sort_by_key(|kernel| Reverse(kernel.total_ns));
    let mut paths = kernels.iter().filter(|kernel| kernel.pipeline.is_some()).map(|kernel| &kernel.path);
    if paths.next().zip(paths.next()).is_some_and(|(first, second)| first == second && paths.all(|path| path == first))
    {
        kernels.iter_mut().for_each(|kernel| kernel.path.clear());
    }
    if let Some(others) = timed.next().filter(|_| !rest.is_empty()) {
        let others = kernel(source, others, None, None);
        kernels.push(Kernel {
            name: counted(rest.len(), "other kernel"),
            command: String::new(),
            pipeline: None,
            ..others
        });
    }
    let whole = kernels.iter().map(|kernel| kernel.total_ns.0 as f64).sum();
    kernels.iter_mut().for_each(|kernel| kernel.share = ratio(kernel.total_ns.0 as f64, whole));
    kernels
}
