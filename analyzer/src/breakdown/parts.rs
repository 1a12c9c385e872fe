//! What each call, group of like calls, barrier and pass takes alone.

use crate::{
    costs::{Fitted, PassCost},
    laps::{self, FramedLap},
    measured::Lap,
    stats::{mean_and_variance, median, t_critical, widened},
    summary::Source,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use vklap_format::results::{Sample, SiteId, SiteKind};

/// A plain pair of stamps is believed only around a call that takes this many floors.
pub const TRUSTED_FLOORS: f64 = 10.0;
/// Units are shown together if the interval of each is wider than itself, and than this share of the frame.
const DOUBTFUL: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum What {
    /// One call or barrier, or like ones.
    Alike,
    /// Unlike ones that the data cannot separate.
    Mixed,
    /// The loads and stores of a pass.
    PassOverhead,
    /// Command buffers with no work in them.
    IdleBuffers,
    /// A pass with all that is in it.
    WholePass,
}

pub struct Part {
    pub what: What,
    /// In order.
    pub sites: Vec<SiteId>,
    /// Its time in the mean frame of each lap.
    pub by_lap: Vec<f64>,
    /// The standard deviation of their mean, beyond what shows among them.
    pub doubt: f64,
    /// In the mean frame.
    pub runs: f64,
}

impl Part {
    pub fn time(&self) -> f64 {
        mean_and_variance(&self.by_lap).0
    }

    /// Half the width of its 95% interval. One lap gives none.
    pub fn margin(&self) -> Option<f64> {
        let laps = Some(self.by_lap.len() as f64).filter(|&laps| laps > 1.0)?;
        Some(widened(t_critical(0.025, laps - 1.0) * (mean_and_variance(&self.by_lap).1 / laps).sqrt(), self.doubt))
    }
}

/// Each site's total in each lap, and its runs in a lap.
struct Totals {
    by_site: Vec<Vec<f64>>,
    runs: Vec<f64>,
    frames: f64,
    laps: usize,
}

impl Totals {
    fn new(source: &Source, laps: &[FramedLap], frames: usize) -> Self {
        let (sites, laps) = (source.results.sites.len(), Vec::from_iter(laps.iter().map(|framed| framed.lap)));
        let add_up = |lap: &&Lap| {
            let mut sums = vec![(0.0, 0.0); sites];
            for sample in lap.samples.iter() {
                let (total, runs) = &mut sums[sample.site.index()];
                (*total, *runs) = (*total + sample.duration.0 as f64, *runs + 1.0);
            }
            sums
        };
        let sums: Vec<_> = laps.par_iter().map(add_up).collect();
        let runs = Vec::from_iter((0..sites).map(|site| sums.iter().map(|lap| lap[site].1).fold(0.0, f64::max)));
        // A dropped sample must not read as time saved.
        let usual = LazyCell::new(|| {
            laps::by_site(source.results, &laps).map(|values, _| median(values.iter().map(|&value| value as f64)))
        });
        let total = |site: usize, (total, own): (f64, f64)| {
            if own < runs[site] { total + usual[site] * (runs[site] - own) } else { total }
        };
        let by_site = (0..sites).map(|site| sums.iter().map(|lap| total(site, lap[site])).collect()).collect();
        Self { by_site, runs, frames: frames.max(1) as f64, laps: laps.len() }
    }

    fn part(&self, what: What, sites: Vec<SiteId>, doubt: f64) -> Part {
        let lap = |lap: usize| sites.iter().map(|site| self.by_site[site.index()][lap]).sum::<f64>() / self.frames;
        let (by_lap, runs) =
            ((0..self.laps).map(lap).collect(), sites.iter().map(|site| self.runs[site.index()]).sum::<f64>());
        Part { what, by_lap, doubt: doubt / self.frames, runs: runs / self.frames, sites }
    }

    /// Each site that has samples and is `wanted`, by itself.
    fn singles(&self, source: &Source, wanted: impl Fn(SiteId, SiteKind) -> bool) -> Vec<Part> {
        let sites = (0..)
            .map(SiteId)
            .zip(source.results.sites)
            .filter(|&(id, site)| self.runs[id.index()] > 0.0 && wanted(id, site.kind));
        let what =
            |kind| if matches!(kind, SiteKind::Pass | SiteKind::WholePass) { What::WholePass } else { What::Alike };
        sites
            .map(|(id, site)| {
                self.part(what(site.kind), vec![id], source.fitted.map_or(0.0, |fitted| fitted.doubt([id])))
            })
            .collect()
    }
}

fn is_work(kind: SiteKind) -> bool {
    laps::is_call(kind) || kind == SiteKind::Barrier
}

fn are_alike(source: &Source, sites: &[SiteId]) -> bool {
    let likeness = |site: &SiteId| {
        let site = &source.results.sites[site.index()];
        (site.path, site.pipeline, &site.command)
    };
    sites.iter().all(|site| likeness(site) == likeness(&sites[0]))
}

/// `frame` is the time of the mean frame, of which there are `frames`.
pub fn of_cuts(source: &Source, fitted: &Fitted, frames: usize, frame: f64) -> Vec<Part> {
    let (totals, mut is_taken) = (Totals::new(source, &source.calls, frames), vec![false; source.results.sites.len()]);
    let (mut parts, mut doubtful) = (Vec::new(), FxHashMap::<_, Vec<Part>>::default());
    for unit in &fitted.units {
        // A site whose pass changes from frame to frame is in a unit of each.
        let sites: Vec<_> =
            unit.sites.iter().copied().filter(|site| !std::mem::replace(&mut is_taken[site.index()], true)).collect();
        if sites.is_empty() {
            continue;
        }
        let doubt = fitted.doubt(sites.iter().copied());
        let part = totals.part(if are_alike(source, &sites) { What::Alike } else { What::Mixed }, sites, doubt);
        if unit.is_inseparable || part.margin().is_some_and(|margin| margin > part.time().max(frame * DOUBTFUL)) {
            doubtful.entry(unit.context).or_default().push(part);
        } else {
            parts.push(part);
        }
    }
    for mut together in doubtful.into_values() {
        if together.len() > 1 {
            let mut sites: Vec<_> = together.drain(..).flat_map(|part| part.sites).collect();
            sites.sort_unstable();
            together.push(totals.part(What::Mixed, sites, 0.0));
        }
        parts.append(&mut together);
    }
    parts.extend(totals.singles(source, |site, kind| is_work(kind) && !is_taken[site.index()]));
    parts.extend(fitted.passes.iter().map(|PassCost { pass, by_lap, doubt }| Part {
        what: What::PassOverhead,
        sites: vec![*pass],
        by_lap: by_lap.iter().map(|total| total / totals.frames).collect(),
        doubt: doubt / totals.frames,
        runs: 0.0,
    }));
    parts.extend(idle_buffers(source, fitted, totals.frames));
    parts
}

/// They take the time of their own two stamps, which is a part of the frame's.
fn idle_buffers(source: &Source, fitted: &Fitted, frames: f64) -> Option<Part> {
    let first = fitted.idle_buffers.iter().map(|&(_, site)| site).min()?;
    let total = |FramedLap { lap, .. }: &FramedLap| {
        let run = |sample: &Sample| (lap.executions[sample.execution.index()].frame.0, sample.site);
        let idle = lap.samples.iter().filter(|sample| fitted.idle_buffers.contains(&run(sample)));
        idle.map(|sample| sample.duration.0 as f64).sum::<f64>() / frames
    };
    let by_lap = source.bare.iter().map(total).collect();
    Some(Part { what: What::IdleBuffers, sites: vec![first], by_lap, doubt: 0.0, runs: 0.0 })
}

/// From plain pairs: the calls that are long enough to be believed, or else the passes.
pub fn of_pairs(source: &Source, frames: usize) -> Vec<Part> {
    if source.calls.is_empty() {
        return Totals::new(source, &source.passes, frames).singles(source, |_, kind| kind == SiteKind::Pass);
    }
    let least = source.results.run.method.floor.0 as f64 * TRUSTED_FLOORS;
    let mut parts = Totals::new(source, &source.calls, frames).singles(source, |_, kind| is_work(kind));
    parts.retain(|part| part.time() >= least * part.runs);
    parts
}
