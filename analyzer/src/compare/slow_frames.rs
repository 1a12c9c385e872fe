//! The few frames that hold most of a loss, and the calls that took it in each.

use super::{
    change::{Blame, signed},
    change_test::Direction,
    findings::{Describer, most},
    series::Detail,
    trial::Trial,
};
use crate::{laps::FramedLap, names::titled, stats::median, summary::Source, text::nanos};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::collections::BTreeMap;
use vklap_format::{CallNumber, FrameNumber, Nanos, results::SiteId};

const FEW: usize = 8;
/// The frames are named only if they hold this much of the loss.
const MOST: f64 = 2.0 / 3.0;
const CAUSES: usize = 3;

/// Its times are of this frame alone.
#[derive(Debug, Serialize)]
pub struct SlowFrame {
    /// In the new run.
    frame: FrameNumber,
    base_frame: FrameNumber,
    base_ns: Nanos,
    new_ns: Nanos,
    lost_ns: i64,
    calls: Vec<SlowCall>,
}

#[derive(Debug, Serialize)]
struct SlowCall {
    #[serde(flatten)]
    blame: Blame,
    /// As `vklap dump` numbers it in the new trace: of a group, its call that lost most. Format 1 has none.
    call: Option<CallNumber>,
}

/// Each frame that has work, with its time in each lap.
fn frame_times(source: &Source) -> Vec<(FrameNumber, Vec<f64>)> {
    let mut frames = BTreeMap::<_, Vec<_>>::new();
    for (frame, time) in source.bare.iter().flat_map(|lap| lap.frame_times(source.results)) {
        frames.entry(frame).or_default().push(time as f64);
    }
    frames.into_iter().collect()
}

/// Each site's median over `laps` in one frame.
fn site_times(laps: &[FramedLap], frame: FrameNumber) -> FxHashMap<SiteId, f64> {
    let mut times = FxHashMap::<_, Vec<_>>::default();
    for sample in laps.iter().flat_map(|lap| lap.samples(frame)) {
        times.entry(sample.site).or_default().push(sample.duration.0 as f64);
    }
    times.into_iter().map(|(site, times)| (site, median(times))).collect()
}

/// `frames` are the base's and the new run's. `lost` is what the whole frame lost.
fn slow_calls(trial: &Trial, describer: &Describer, frames: [FrameNumber; 2], lost: f64) -> Vec<SlowCall> {
    let times = [0, 1].map(|side| {
        let (source, detail) = (trial.timings[side].source, trial.timings[side].detail);
        site_times(if detail == Detail::Calls { &source.calls } else { &source.passes }, frames[side])
    });
    let time = |side: usize, site: &SiteId| times[side].get(site).copied().unwrap_or(0.0);
    let total = |side, sites: &[SiteId]| sites.iter().map(|site| time(side, site)).sum::<f64>();
    let groups = trial.groups.iter().map(|group| &group.matched);
    let groups = groups.map(|matched| (total(1, &matched.new) - total(0, &matched.base), matched));
    let notable = most(groups, Direction::Slower).take(CAUSES).filter(|(own, _)| own * 20.0 >= lost);
    let call = notable.filter_map(|(lost, matched)| {
        let before: FxHashMap<_, _> =
            matched.sure_pairs(&trial.marks).into_iter().map(|(old, young)| (young, time(0, &old))).collect();
        let each = matched.new.iter().map(|site| (time(1, site) - before.get(site).unwrap_or(&0.0), *site));
        let (own, site) = each.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let ran: Vec<_> = matched.new.iter().copied().filter(|site| times[1].contains_key(site)).collect();
        let blame =
            if own * 2.0 >= lost { describer.blame(1, &[site], own.min(lost)) } else { describer.blame(1, &ran, lost) };
        Some(SlowCall { blame, call: describer.sources()[1].runs.whereabouts(site, frames[1]).call })
    });
    call.collect()
}

impl SlowFrame {
    /// Worst first. There are none where the loss is spread, or the runs' frames do not correspond.
    pub fn all(trial: &Trial, describer: &Describer) -> Vec<Self> {
        let [base, new] = describer.sources().map(frame_times);
        if base.len() != new.len() {
            return Vec::new();
        }
        let usual = |laps: &[f64]| median(laps.iter().copied());
        let mut losses: Vec<_> =
            base.iter().zip(&new).map(|(base, new)| (usual(&new.1) - usual(&base.1), base, new)).collect();
        let (total, frames) = (losses.iter().map(|loss| loss.0).sum::<f64>(), losses.len());
        // Noise slows a frame in some laps only.
        losses.retain(|(_, base, new)| new.1.iter().all(|&time| time > usual(&base.1)));
        losses.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (least, mut named) = (losses.first().map_or(0.0, |worst| worst.0 / 10.0), 0.0);
        losses.retain(|&(lost, ..)| {
            let is_needed = lost >= least && named < total * 0.95;
            named += if is_needed { lost } else { 0.0 };
            is_needed
        });
        if named < total * MOST || losses.len() > FEW || losses.len() * 2 >= frames {
            return Vec::new();
        }
        let slow = losses.into_iter().map(|(lost, base, new)| {
            let [before, after] = [base, new].map(|side| usual(&side.1).round() as i64);
            Self {
                frame: new.0,
                base_frame: base.0,
                base_ns: Nanos(before as u64),
                new_ns: Nanos(after as u64),
                lost_ns: after - before,
                calls: slow_calls(trial, describer, [base.0, new.0], lost),
            }
        });
        slow.collect()
    }

    pub fn note(&self) -> String {
        let call = |SlowCall { blame, call }: &SlowCall| {
            let number = call.map(|call| format!("call {call}, ")).unwrap_or_default();
            format!("{} ({number}{})", titled(&blame.path, &blame.name), signed(blame.lost_ns))
        };
        let calls: Vec<_> = self.calls.iter().map(call).collect();
        let causes =
            if calls.is_empty() { "No timed call explains it.".into() } else { format!("From {}.", calls.join("; ")) };
        let there =
            if self.base_frame == self.frame { String::new() } else { format!(" in frame {}", self.base_frame) };
        format!("Frame {} went from {}{there} to {}. {causes}", self.frame, nanos(self.base_ns), nanos(self.new_ns))
    }
}
