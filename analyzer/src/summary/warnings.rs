//! What a reader must know before trusting a run's numbers.

use super::{Call, Cost, Source};
use crate::{
    laps,
    measured::Measured,
    text::{counted, number, percent, shortened},
};
use std::collections::BTreeSet;
use vklap_format::results::{Dropped, Level, SiteId};

/// `LP_MAX_SHADER_VARIANTS` in Mesa.
const KEPT_BY_LAVAPIPE: usize = 1024;

pub fn of(results: &Measured, laps: usize, dropped: Dropped) -> Vec<String> {
    let mut warnings = Vec::new();
    let kept = counted(laps, "lap");
    match &results.failure {
        Some(failure) => warnings.push(format!("The replay failed after {kept}: {}", shortened(failure, 600))),
        None if !results.complete => warnings.push(format!("The results were cut short after {kept}.")),
        None => {}
    }
    if !results.run.trace.complete {
        warnings.push("The trace was cut short; its whole frames were replayed.".into());
    }
    if laps > 0 && results.laps.iter().all(|lap| lap.summary.level != Level::Frame) {
        warnings.push("No lap of level frame ended, so frame times include the cost of finer stamps.".into());
    }
    let pipelines = BTreeSet::from_iter(results.sites.iter().filter_map(|site| site.pipeline)).len();
    if laps::is_lavapipe(&results.run.device) && pipelines > KEPT_BY_LAVAPIPE {
        warnings.push(format!(
            "These frames use {}, and this driver keeps only {} compiled shaders. So it may compile them again in \
             every lap, as a part of their calls' times. Replay fewer frames.",
            counted(pipelines, "pipeline"),
            number(KEPT_BY_LAVAPIPE as u64)
        ));
    }
    let reasons = [
        (dropped.unavailable, "unavailable"),
        (dropped.zero, "zero"),
        (dropped.reversed, "reversed"),
        (dropped.clock_jump, "across a clock jump"),
        (dropped.no_timestamps, "on queues without timestamps"),
    ];
    let reasons: Vec<_> = reasons.iter().filter(|r| r.0 > 0).map(|(n, why)| format!("{} {why}", number(*n))).collect();
    if !reasons.is_empty() {
        warnings.push(format!("{} dropped: {}.", counted(dropped.total() as usize, "sample"), reasons.join(", ")));
    }
    warnings
}

/// A plain pair around a call shorter than this many floors reads mostly its own cost.
const SHORT_FLOORS: u64 = 10;
/// Short calls mislead once they are given this share of the time.
const MISLEADING_SHARE: f64 = 0.1;
/// So do this many calls in a frame, if they sum to this many frames.
const CROWD: (usize, f64) = (100, 1.15);

/// Where the way that `calls` were timed misleads.
pub fn about_method(source: &Source, calls: &[Call], cost: &Cost) -> Option<String> {
    if let Some(fitted) = source.fitted {
        let mut paths = fitted.units.iter().filter(|unit| unit.is_inseparable).flat_map(|unit| &unit.sites);
        let path = |site: &SiteId| source.results.sites[site.index()].path;
        let first = path(paths.next()?);
        let warning = "Calls under different labels could not be told apart. Their sum is right, as in the breakdown, and \
                       their single costs are not.";
        return paths.any(|site| path(site) != first).then(|| warning.into());
    }
    let method = &source.results.run.method;
    let short: Vec<_> =
        calls.iter().filter(|call| call.time.median_ns.0 < method.floor.0.saturating_mul(SHORT_FLOORS)).collect();
    let share: f64 = short.iter().map(|call| call.share).sum();
    let is_tiled = laps::is_software(&source.results.run.device) && method.levels.contains(&Level::Call);
    let fault = match cost.calls_over_total {
        _ if is_tiled && calls.iter().any(|call| source.results.sites[call.site.index()].pass.is_some()) => {
            "This driver runs the draws of a pass together, so a pair of timestamps around one of them times others."
                .into()
        }
        _ if share >= MISLEADING_SHARE => format!(
            "{} of the time goes to calls that are too short for a pair of timestamps, and mostly read its cost: {}.",
            percent(share),
            counted(short.len(), "call")
        ),
        Some(factor) if calls.len() >= CROWD.0 && factor >= CROWD.1 => {
            format!(
                "Timed one by one, the calls sum to {factor:.2}× the frame, so small ones seem dearer than they are."
            )
        }
        _ => return None,
    };
    Some(format!("{fault} Replay without --timing for their costs in the frame."))
}
