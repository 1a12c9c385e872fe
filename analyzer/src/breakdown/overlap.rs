//! How much of what the parts take alone is hidden in the frame.
//!
//! The parts' excess over the frame is taken first from the passes that are quicker whole than their parts, then from
//! calls that no barrier keeps apart, and last from everything alike, as where queues run side by side.

use super::parts::{Part, What};
use crate::{
    laps,
    stats::{ratio, sum},
    summary::Source,
};
use rustc_hash::FxHashMap;
use vklap_format::results::{Sample, SiteId, SiteKind, cuts};

/// What each part would lose if every pass were brought down to its time as a whole.
fn within_passes(source: &Source, parts: &[Part], times: &[f64], frames: usize) -> Vec<f64> {
    let (sites, mut passes) = (&source.results.sites, FxHashMap::<SiteId, [f64; 2]>::default());
    let pass = |part: &Part| {
        if part.what == What::PassOverhead { Some(part.sites[0]) } else { sites[part.sites[0].index()].pass }
    };
    for (part, time) in parts.iter().zip(times) {
        pass(part).into_iter().for_each(|pass| passes.entry(pass).or_default()[0] += time);
    }
    for sample in source.passes.iter().flat_map(|framed| framed.lap.samples.iter()) {
        let time = sample.duration.0 as f64 / (frames * source.passes.len()) as f64;
        passes.entry(sample.site).and_modify(|[_, whole]| *whole += time);
    }
    let hidden = |[parts, whole]: [f64; 2]| if whole > 0.0 { ratio((parts - whole).max(0.0), parts) } else { 0.0 };
    parts.iter().zip(times).map(|(part, time)| pass(part).map_or(0.0, |pass| time * hidden(passes[&pass]))).collect()
}

/// What each part would lose if every run of calls between barriers and passes took only as long as its longest.
fn between_barriers(source: &Source, parts: &[Part], times: &[f64]) -> Vec<f64> {
    let sites = &source.results.sites;
    // By site: its time, and how much of that could be hidden.
    let mut totals = vec![[0.0; 2]; sites.len()];
    if let Some(lap) = source.calls.last().map(|framed| framed.lap) {
        for buffer in cuts::by_buffer(sites, lap.samples.iter()) {
            let site = |sample: &Sample| &sites[sample.site.index()];
            let samples = buffer.iter().map(|(_, sample)| sample);
            let samples: Vec<_> =
                samples.filter(|sample| site(sample).kind != SiteKind::Label || site(sample).pass.is_some()).collect();
            for run in samples.split(|sample| !laps::is_call(site(sample).kind) || site(sample).pass.is_some()) {
                let durations = || run.iter().map(|sample| sample.duration.0);
                let (all, longest) = (sum(durations()), durations().max().unwrap_or(0));
                for sample in run {
                    let [time, hidden] = &mut totals[sample.site.index()];
                    *time += sample.duration.0 as f64;
                    *hidden += sample.duration.0 as f64 * ratio((all - longest) as f64, all as f64);
                }
            }
        }
    }
    let total = |part: &Part, which: usize| part.sites.iter().map(|site| totals[site.index()][which]).sum();
    parts.iter().zip(times).map(|(part, time)| time * ratio(total(part, 1), total(part, 0))).collect()
}

/// Each part's time in a frame that takes `frame`. They add up to no more than that.
pub fn in_frame(source: &Source, parts: &[Part], frames: usize, frame: f64) -> Vec<f64> {
    let mut times: Vec<_> = parts.iter().map(Part::time).collect();
    let mut take = |losses: &dyn Fn(&[f64]) -> Vec<f64>| {
        let excess = times.iter().sum::<f64>() - frame;
        if excess > 0.0 {
            let losses = losses(&times);
            let share = ratio(excess, losses.iter().sum()).min(1.0);
            times.iter_mut().zip(losses).for_each(|(time, loss)| *time -= loss * share);
        }
    };
    take(&|times| within_passes(source, parts, times, frames));
    take(&|times| between_barriers(source, parts, times));
    take(&<[f64]>::to_vec);
    times
}
