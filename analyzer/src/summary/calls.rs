//! Statistics of single sites, and of calls pooled by command and by pipeline.

use super::Source;
use crate::{
    laps::{self, FramedLap},
    measured::Measured,
    names::titled,
    stats::{Block, Distribution, Grouped, ratio},
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::{cmp::Reverse, collections::BTreeMap};
use vklap_format::{
    Nanos,
    results::{Counters, PipelineId, SiteId, SiteKind},
};

/// A call within this many floors cannot be told from an empty pair of stamps.
const FLOORS: u64 = 2;

/// One place in a frame: a call, or a barrier, pass or command buffer. A sample is one execution.
#[derive(Debug, Serialize)]
pub struct Call {
    pub id: String,
    pub command: String,
    pub path: String,
    /// The command with what tells it from others under its label.
    pub name: String,
    pub pipeline: Option<String>,
    pub object: Option<String>,
    pub size: String,
    #[serde(flatten)]
    pub time: Distribution,
    /// Of the time of all in its list.
    pub share: f64,
    /// Its total over the laps and the frames that have work.
    pub per_frame_ns: Nanos,
    /// Too short to tell from an empty pair of stamps. Fitted costs have no pair in them, and are never marked so.
    pub near_floor: bool,
    /// A render pass that could not be split, standing in for its draws.
    pub whole_pass: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counters: Option<CallCounters>,
    #[serde(skip)]
    pub site: SiteId,
}

impl Call {
    pub fn title(&self) -> String {
        titled(&self.path, &self.name)
    }

    /// Why its time needs care, if it does.
    pub fn mark(&self) -> &'static str {
        match (self.whole_pass, self.near_floor) {
            (true, _) => "whole pass",
            (_, true) => "near floor",
            _ => "",
        }
    }
}

/// Pipeline statistics of the mean execution.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct CallCounters {
    pub vertices: u64,
    pub primitives: u64,
    pub vertex_invocations: u64,
    pub fragment_invocations: u64,
    pub compute_invocations: u64,
}

impl From<&Counters> for CallCounters {
    fn from(sums: &Counters) -> Self {
        let mean = |sum: u64| ratio(sum as f64, sums.executions as f64).round() as u64;
        Self {
            vertices: mean(sums.vertices),
            primitives: mean(sums.primitives),
            vertex_invocations: mean(sums.vertex_invocations),
            fragment_invocations: mean(sums.fragment_invocations),
            compute_invocations: mean(sums.compute_invocations),
        }
    }
}

/// The executions of all calls with one command or pipeline.
#[derive(Debug, Serialize)]
pub struct Group {
    pub name: String,
    /// Of a pipeline: each stage, entry point and hash.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shaders: Vec<String>,
    #[serde(flatten)]
    pub time: Distribution,
    pub share: f64,
}

pub struct Timed {
    pub calls: Vec<Call>,
    pub barriers: Vec<Call>,
    pub commands: Vec<Group>,
    pub pipelines: Vec<Group>,
}

fn grouped(source: &Source, laps: &[FramedLap]) -> Grouped {
    laps::by_site(source.results, &laps.iter().map(|framed| framed.lap).collect::<Vec<_>>())
}

/// All that the laps with per-call stamps tell.
pub fn timed(source: &Source, frames: usize) -> Timed {
    let (results, grouped) = (source.results, grouped(source, &source.calls));
    let (mut by_command, mut by_pipeline) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for (index, site) in results.sites.iter().enumerate().filter(|(_, site)| laps::is_call(site.kind)) {
        by_command.entry(site.command.as_str()).or_default().push(index);
        if let Some(pipeline) = site.pipeline {
            by_pipeline.entry(pipeline).or_default().push(index);
        }
    }
    let pooled = |sites: &[usize]| source.doubted(grouped.pooled(sites), sites.iter().copied());
    let of_pipeline = |(id, sites): (&PipelineId, &Vec<usize>)| {
        let shaders = results.pipelines[id.index()].shaders.iter();
        let shaders = shaders.map(|s| format!("{} {} {:016x}", s.stage, s.entry_point, s.hash));
        (source.names.pipeline_name(*id).into(), shaders.collect(), pooled(sites))
    };
    // One after the other, since each way of pooling copies all durations.
    let groups = || -> (Vec<_>, Vec<_>) {
        let commands = by_command.par_iter().map(|(&name, sites)| (name.into(), Vec::new(), pooled(sites))).collect();
        (commands, by_pipeline.par_iter().map(of_pipeline).collect())
    };
    let (times, (commands, pipelines)) = rayon::join(|| grouped.each(), groups);
    let frames = frames * source.calls.len();
    let calls = rows(source, &times, laps::is_call, frames);
    let whole = calls.iter().map(|call| call.time.total_ns.0 as f64).sum();
    Timed {
        calls,
        barriers: rows(source, &times, |kind| kind == SiteKind::Barrier, frames),
        commands: ranked(commands, whole),
        pipelines: ranked(pipelines, whole),
    }
}

pub fn of_kind(source: &Source, kind: SiteKind, laps: &[FramedLap], frames: usize) -> Vec<Call> {
    rows(source, &grouped(source, laps).each(), |other| other == kind, frames * laps.len())
}

/// `frames` counts those with work in all the laps that `times` comes from.
fn rows(source: &Source, times: &[Distribution], wanted: impl Fn(SiteKind) -> bool, frames: usize) -> Vec<Call> {
    let Source { results, names, .. } = source;
    let mut chosen: Vec<_> =
        (0..times.len()).filter(|&i| times[i].count > 0 && wanted(results.sites[i].kind)).collect();
    chosen.sort_by_key(|&index| Reverse(times[index].total_ns));
    let whole = chosen.iter().map(|&index| times[index].total_ns.0 as f64).sum();
    let counters: FxHashMap<_, _> = results.counters.iter().map(|sums| (sums.site.index(), sums)).collect();
    let is_fitted = |kind| source.fitted.is_some() && (laps::is_call(kind) || kind == SiteKind::Barrier);
    let row = |&index: &usize| {
        let (site, time) = (&results.sites[index], source.doubted(times[index].clone(), [index]));
        Call {
            id: names.id(results, index),
            command: site.command.clone(),
            path: names.path(site.path).to_owned(),
            name: names.what(results, index),
            pipeline: names.pipeline(site).map(str::to_owned),
            object: site.object.clone(),
            size: names.size(results, index).into(),
            share: ratio(time.total_ns.0 as f64, whole),
            per_frame_ns: Nanos(time.total_ns.0 / frames.max(1) as u64),
            near_floor: !is_fitted(site.kind) && time.median_ns.0 <= results.run.method.floor.0.saturating_mul(FLOORS),
            whole_pass: site.kind == SiteKind::WholePass,
            counters: counters.get(&index).map(|&sums| sums.into()),
            site: SiteId(index as u32),
            time,
        }
    };
    chosen.par_iter().map(row).collect()
}

fn ranked(groups: Vec<(String, Vec<String>, Distribution)>, whole: f64) -> Vec<Group> {
    let group = |(name, shaders, time): (_, _, Distribution)| Group {
        share: ratio(time.total_ns.0 as f64, whole),
        name,
        shaders,
        time,
    };
    let mut groups: Vec<_> = groups.into_iter().map(group).filter(|group| group.time.count > 0).collect();
    groups.sort_by_key(|group| Reverse(group.time.total_ns));
    groups
}

pub fn on_cpu(results: &Measured) -> Vec<Group> {
    let names = &results.run.command_names;
    let pairs = results.recorded_calls.iter().map(|call| (call.command.into(), call.duration.0));
    let times = Grouped::new(names.len(), vec![Block::new(0, names.len(), pairs)]).each();
    let whole = times.iter().map(|time| time.total_ns.0 as f64).sum();
    ranked(names.iter().zip(times).map(|(name, time)| (name.clone(), Vec::new(), time)).collect(), whole)
}
