//! The work of a compute run by kernel: a pipeline at one size, whichever submission runs it.

use super::Source;
use crate::{
    laps,
    names::titled,
    runs::Whereabouts,
    stats::{Distribution, ratio, sum},
    text::counted,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use std::{cmp::Reverse, collections::BTreeMap};
use vklap_format::{FrameNumber, FrameRange, Nanos, results::SiteId};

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

/// One site in one frame, with its push constants' hash and its time in each lap that has it.
struct Run {
    site: SiteId,
    frame: FrameNumber,
    constants: u32,
    times: Vec<(usize, u64)>,
}

/// Whether there are a few values that each come again, or that each belong to a call of their own.
fn constants_are_steady(runs: &[Run]) -> bool {
    let values = runs.iter().map(|run| run.constants).collect::<FxHashSet<_>>().len();
    let sites = runs.iter().map(|run| run.site).collect::<FxHashSet<_>>().len();
    (2..=MOST_CONSTANTS).contains(&values) && (values * 2 <= runs.len() || sites == runs.len())
}

fn kernel(source: &Source, runs: &[&Run], size: Option<&str>, constants: Option<u32>) -> Kernel {
    let (Source { results, names, .. }, constants) = (source, constants.map(|hash| format!("{hash:08x}")));
    let site = |run: &Run| &results.sites[run.site.index()];
    let (first, mut laps) = (site(runs[0]), vec![Vec::new(); source.calls.len()]);
    runs.iter().flat_map(|run| &run.times).for_each(|&(lap, time)| laps[lap].push(time));
    let worst = runs.iter().max_by_key(|run| (run.times.iter().map(|&(_, time)| time).min(), Reverse(run.frame)));
    let (worst, each) = (worst.unwrap_or(&runs[0]), Distribution::of_laps(laps));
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
    let (sites, mut times) = (&source.results.sites, FxHashMap::<_, Vec<_>>::default());
    for (lap, framed) in source.calls.iter().enumerate() {
        let calls = framed.samples_in(FrameRange::ALL).filter(|(_, call)| laps::is_call(sites[call.site.index()].kind));
        calls.for_each(|(frame, call)| times.entry((call.site, frame)).or_default().push((lap, call.duration.0)));
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for ((id, frame), times) in times {
        let (site, known) = (&sites[id.index()], source.runs.find(id, frame));
        let size = known.map(|run| &source.runs.size(run).text).or(uniform.then_some(&site.size));
        let size = size.map(String::as_str).filter(|_| site.pipeline.is_some());
        let run = Run { site: id, frame, constants: known.map_or(0, |run| run.constants), times };
        groups.entry((site.pipeline, &site.command, size, uniform.then_some(site.path))).or_default().push(run);
    }
    groups.values_mut().for_each(|runs| runs.sort_unstable_by_key(|run| (run.constants, run.site, run.frame)));
    let mut all = Vec::new();
    for (&(_, _, size, _), runs) in &groups {
        let splits = constants_are_steady(runs);
        let parts = runs.chunk_by(|a, b| !splits || a.constants == b.constants);
        all.extend(parts.map(|runs| (runs, size, splits.then_some(runs[0].constants))));
    }
    all.sort_by_cached_key(|(runs, ..)| Reverse(sum(runs.iter().flat_map(|run| &run.times).map(|&(_, time)| time))));
    let rest = all.split_off(all.len().min(LISTED));
    let one = |&(runs, size, constants): &(&[Run], _, _)| kernel(source, &Vec::from_iter(runs), size, constants);
    let mut kernels: Vec<_> = all.iter().map(one).collect();
    kernels.sort_by_key(|kernel| Reverse(kernel.total_ns));
    let mut paths = kernels.iter().filter(|kernel| kernel.pipeline.is_some()).map(|kernel| &kernel.path);
    if paths.next().zip(paths.next()).is_some_and(|(first, second)| first == second && paths.all(|path| path == first))
    {
        kernels.iter_mut().for_each(|kernel| kernel.path.clear());
    }
    if !rest.is_empty() {
        let others = kernel(source, &Vec::from_iter(rest.iter().flat_map(|&(runs, ..)| runs)), None, None);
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
