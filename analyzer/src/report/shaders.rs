//! What each shader costs, and what is known of it.

use crate::{
    document::{Cell, Table},
    stats::ratio,
    summary::{Call, Source},
    text,
};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::{cmp::Reverse, collections::BTreeMap};
use vklap_format::{
    Nanos,
    results::{Counters, Shader},
};

pub const NOTE: &str = "A shader's time is that of the calls that run it, so each of a call's stages has all of it.";

#[derive(Serialize)]
pub struct ShaderCost {
    /// As `dump` prints it.
    hash: String,
    stage: String,
    entry_point: String,
    /// The program's, for the module.
    name: Option<String>,
    /// The file that it was compiled from.
    source: Option<String>,
    /// The names of its descriptors.
    variables: Vec<String>,
    /// Of the calls that run it, in one lap of the frames that the report describes.
    total_ns: Nanos,
    per_frame_ns: Nanos,
    /// Of the time of all calls.
    share: f64,
    /// In one lap of all measured frames, and the calls' time there for each. None where they were not counted.
    invocations: Option<u64>,
    per_invocation_ns: Option<f64>,
    /// The driver's, under its own names.
    statistics: BTreeMap<String, f64>,
}

#[derive(Default)]
struct Sums {
    total: f64,
    per_frame: u64,
    share: f64,
    invocations: u64,
    /// Of the calls whose invocations were counted.
    counted_time: f64,
}

fn invocations(shader: &Shader, counters: &Counters) -> u64 {
    match shader.stage.as_str() {
        "vertex" => counters.vertex_invocations,
        "fragment" => counters.fragment_invocations,
        "compute" => counters.compute_invocations,
        _ => 0,
    }
}

/// Costliest first. `calls` are those of the focus, and `counted` those of the frames that the counters are of.
pub fn costs(source: &Source, calls: &[Call], counted: &[Call]) -> Vec<ShaderCost> {
    let (Source { results, details, .. }, laps) = (source, source.calls.len());
    let shaders = |call: &Call| {
        results.sites[call.site.index()].pipeline.into_iter().flat_map(|id| &results.pipelines[id.index()].shaders)
    };
    let mut all = BTreeMap::<_, (&Shader, Sums)>::new();
    for (call, shader) in calls.iter().flat_map(|call| shaders(call).map(move |shader| (call, shader))) {
        let (_, sums) = all.entry(shader.key()).or_insert((shader, Sums::default()));
        sums.total += ratio(call.time.total_ns.0 as f64, laps as f64);
        (sums.per_frame, sums.share) = (sums.per_frame.saturating_add(call.per_frame_ns.0), sums.share + call.share);
    }
    let counters: FxHashMap<_, _> = results.counters.iter().map(|counters| (counters.site, counters)).collect();
    for (call, counters) in counted.iter().filter_map(|call| Some((call, counters.get(&call.site)?))) {
        for shader in shaders(call) {
            let Some((_, sums)) = all.get_mut(&shader.key()) else { continue };
            sums.invocations = sums.invocations.saturating_add(invocations(shader, counters));
            sums.counted_time += call.time.mean_ns.0 as f64 * counters.executions as f64;
        }
    }
    let facts: FxHashMap<_, _> = details.shaders.iter().map(|facts| (facts.shader.key(), facts)).collect();
    let cost = |(shader, sums): (&Shader, Sums)| {
        let (facts, invocations) = (facts.get(&shader.key()), Some(sums.invocations).filter(|&count| count > 0));
        ShaderCost {
            hash: format!("{:016x}", shader.hash),
            stage: shader.stage.clone(),
            entry_point: shader.entry_point.clone(),
            name: shader.name.clone(),
            source: facts.and_then(|facts| facts.file.clone()),
            variables: facts.map(|facts| facts.variables.clone()).unwrap_or_default(),
            total_ns: Nanos(sums.total.round() as u64),
            per_frame_ns: Nanos(sums.per_frame),
            share: sums.share,
            invocations,
            per_invocation_ns: invocations.map(|count| sums.counted_time / count as f64),
            statistics: facts.map(|facts| facts.statistics.iter().cloned().collect()).unwrap_or_default(),
        }
    };
    let mut costs = Vec::from_iter(all.into_values().map(cost));
    costs.sort_by_key(|cost| (Reverse(cost.total_ns), cost.stage != "fragment"));
    costs
}

/// On a GPU, an invocation takes picoseconds of a call's time.
fn short_time(nanos: f64) -> Cell {
    let shown = match nanos {
        ..0.01 => format!("{:.2} ps", nanos * 1e3),
        ..1.0 => format!("{:.0} ps", nanos * 1e3),
        ..100.0 => format!("{nanos:.1} ns"),
        _ => text::time(nanos),
    };
    Cell::Number(shown, nanos)
}

/// `is_mixed` says that a frame means little.
pub fn table(all: &[ShaderCost], is_mixed: bool, limit: usize) -> Table {
    let time = if is_mixed { "Total" } else { "In a frame" };
    let columns = ["Shader", "Name", "Share", time, "An invocation, at most", "Uses", "The driver says"];
    Table::new(&columns, all, limit, |cost| {
        let names = Vec::from_iter([&cost.name, &cost.source].into_iter().flatten().map(String::as_str));
        let statistics = Vec::from_iter(cost.statistics.iter().map(|(name, value)| format!("{name} {value}")));
        vec![
            Cell::Text(format!("{} {} {}", cost.stage, cost.entry_point, &cost.hash[..8])),
            Cell::Text(names.join(", ")),
            Cell::share(cost.share),
            Cell::time(if is_mixed { cost.total_ns } else { cost.per_frame_ns }),
            cost.per_invocation_ns.map(short_time).into(),
            Cell::Text(cost.variables.join(", ")),
            Cell::Text(statistics.join(", ")),
        ]
    })
}
