//! How much a run asks of the device, and what differs between two.

use super::change::Unit;
use crate::{laps, stats::ratio, summary::Source, text};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::collections::BTreeMap;
use vklap_format::{
    results::{SiteId, SiteKind},
    schema::{Spelling, role},
};

/// A smaller change in a count is worth no remark.
const NOTABLE: f64 = 0.005;

/// In a frame. What a run cannot tell is none.
#[derive(Debug, Serialize)]
struct Amounts {
    /// The areas of its render passes, like `320x240`, those with most pixels in all first.
    resolutions: Vec<String>,
    draws: Option<f64>,
    /// All primitives, by the device's statistics.
    triangles: Option<f64>,
    vertices: Option<f64>,
    dispatches: Option<f64>,
}

fn work_of(command: &str) -> Option<role::Work> {
    Spelling::named(command)?.command().role().work()
}

/// A site's runs in one lap, and the draws and vertices in them where those are known.
#[derive(Clone, Copy, Default)]
struct Tally {
    runs: f64,
    draws: f64,
    vertices: f64,
}

impl Amounts {
    /// With `is_whole`, the source has all frames that were measured. With `is_detailed`, both runs have details.
    fn new(source: &Source, frames: usize, is_whole: bool, is_detailed: bool) -> Self {
        let (results, mut tallies) = (source.results, FxHashMap::<SiteId, Tally>::default());
        let mut areas = BTreeMap::<&str, f64>::new();
        for (lap, of_calls) in [(source.calls.first(), true), (source.passes.first(), false)] {
            let Some(lap) = lap.map(|framed| framed.lap) else { continue };
            for sample in lap.samples.iter() {
                let (site, frame) =
                    (&results.sites[sample.site.index()], lap.executions[sample.execution.index()].frame);
                let size = |site| source.runs.find(site, frame).map(|run| source.runs.size(run));
                if of_calls && laps::is_call(site.kind) {
                    let (tally, size) =
                        (tallies.entry(sample.site).or_default(), size(sample.site).filter(|_| is_detailed));
                    tally.runs += 1.0;
                    tally.draws += size.map_or(1, |size| size.draws.max(1)) as f64;
                    tally.vertices += size.map_or(0, |size| size.vertices) as f64;
                }
                let is_pass = matches!(site.kind, SiteKind::Pass | SiteKind::WholePass);
                if let Some(pass) = if is_pass { Some(sample.site) } else { site.pass } {
                    let area = size(pass).map_or(&results.sites[pass.index()].size, |size| &size.text);
                    *areas.entry(area).or_default() += 1.0;
                }
            }
        }
        let pixels = |area: &str| area.split('x').map(|side| side.parse().unwrap_or(0.0)).product::<f64>();
        let mut areas: Vec<_> = areas.into_iter().map(|(area, uses)| (area, pixels(area) * uses)).collect();
        areas.retain(|&(_, weight)| weight > 0.0);
        areas.sort_by(|a, b| b.1.total_cmp(&a.1));

        let is_complete =
            !tallies.is_empty() && tallies.keys().all(|id| results.sites[id.index()].kind == SiteKind::Call);
        let count = |wanted: fn(role::Work) -> bool| {
            let is_wanted = |command: &str| work_of(command).is_some_and(wanted);
            let timed = tallies.iter().filter(|(id, _)| is_wanted(&results.sites[id.index()].command));
            let executed = source.bare.first().map(|framed| &framed.lap.summary.executed).filter(|_| is_whole);
            let executed = executed.map(|all| all.iter().filter(|row| is_wanted(row.0)).map(|row| *row.1 as f64).sum());
            is_complete.then(|| timed.map(|(_, tally)| tally.draws).sum()).or(executed)
        };
        // The statistics are sums over all measured frames, of which these have their part.
        let triangles = results.counters.iter().filter_map(|counted| {
            let tally = tallies.get(&counted.site)?;
            let part = match !is_whole && tally.vertices > 0.0 {
                true => ratio(tally.vertices, counted.vertices as f64).min(1.0),
                false => ratio(tally.runs, counted.executions as f64),
            };
            Some(counted.primitives as f64 * part)
        });
        let per_frame = |total: Option<f64>| total.map(|total| total / frames.max(1) as f64 + 0.0);
        Self {
            resolutions: areas.into_iter().map(|(area, _)| area.to_owned()).collect(),
            draws: per_frame(count(role::Work::is_draw)),
            triangles: per_frame((!results.counters.is_empty()).then(|| triangles.sum())),
            vertices: per_frame((is_complete && is_detailed).then(|| tallies.values().map(|it| it.vertices).sum())),
            dispatches: per_frame(count(|work| work == role::Work::Dispatch)),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Work {
    base: Amounts,
    new: Amounts,
}

impl Work {
    /// `are_whole` says which sources have all the frames that their replay measured.
    pub fn new(sources: &[Source; 2], frames: [usize; 2], are_whole: [bool; 2]) -> Self {
        let is_detailed = sources.iter().all(|source| !source.details.runs.is_empty());
        let [base, new] = [0, 1].map(|side| Amounts::new(&sources[side], frames[side], are_whole[side], is_detailed));
        Self { base, new }
    }

    /// None where nothing differs.
    pub fn note(&self, unit: Unit) -> Option<String> {
        let Self { base, new } = self;
        let only = |own: &Amounts, other: &Amounts| {
            let others: std::collections::BTreeSet<_> = other.resolutions.iter().collect();
            own.resolutions.iter().find(|area| !others.contains(area)).cloned()
        };
        let resolution = only(base, new).zip(only(new, base));
        let triangles = base.triangles.zip(new.triangles);
        let counts = [
            ("draws", base.draws.zip(new.draws)),
            ("triangles", triangles),
            ("vertices", base.vertices.zip(new.vertices).filter(|_| triangles.is_none())),
            ("dispatches", base.dispatches.zip(new.dispatches)),
        ];
        let counts = counts.into_iter().filter_map(|(what, counts)| {
            let (base, new) = counts.filter(|(base, new)| (base - new).abs() > base.max(*new) * NOTABLE)?;
            let [base, new] = [base, new].map(|count| match count * unit.scale() as f64 {
                count @ ..100.0 => ((count * 100.0).round() / 100.0).to_string(),
                count => text::number(count.round() as u64),
            });
            (base != new).then(|| format!("{what}{} from {base} to {new}", unit.pick(" a frame", "")))
        });
        let resolution = resolution.map(|(base, new)| format!("resolution from {base} to {new}"));
        let changes: Vec<_> = resolution.into_iter().chain(counts).collect();
        (!changes.is_empty()).then(|| format!("The work changed: {}.", changes.join("; ")))
    }
}
