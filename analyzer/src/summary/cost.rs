//! What measuring cost, and whether the replayer kept the GPU fed.

use super::Source;
use crate::{
    laps::{self, FramedLap, covered, interval},
    stats::{median, ratio, sum},
};
use rayon::prelude::*;
use serde::Serialize;
use vklap_format::{
    FrameNumber, Nanos,
    results::{Activity, Dropped},
};

/// Totals are of one lap: the median over the laps.
#[derive(Debug, Serialize)]
pub struct Cost {
    /// What a pair of stamps around nothing reads.
    pub floor_ns: Nanos,
    /// The frames' GPU time without per-call stamps.
    pub true_total_ns: Nanos,
    pub sum_of_calls_ns: Option<Nanos>,
    pub calls_over_total: Option<f64>,
    /// The share of the calls' time, less their floors, that is hidden when they run without stamps between them.
    /// Unknown under `--only`, where the calls are a part of the frame.
    pub overlap_removed: Option<f64>,
    /// Over all laps.
    pub dropped: Dropped,
    pub clock_calibrated: bool,
    /// How far GPU times may be off on the CPU's timeline, at worst.
    pub clock_uncertainty_ns: Nanos,
}

impl Cost {
    pub(super) fn new(source: &Source, frame_times: &[Vec<(FrameNumber, u64)>]) -> Self {
        let (results, method) = (source.results, &source.results.run.method);
        let total = median(frame_times.iter().map(|lap| sum(lap.iter().map(|&(_, time)| time)) as f64));
        let is_call: Vec<_> = results.sites.iter().map(|site| laps::is_call(site.kind)).collect();
        // Fitted costs hold no floor.
        let floor = if source.fitted.is_some() { 0 } else { method.floor.0 };
        let add_up = |framed: &FramedLap| {
            let calls = framed.lap.samples.iter().filter(|sample| is_call[sample.site.index()]);
            calls.fold((0u64, 0u64), |(gross, net), call| {
                let time = call.duration.0;
                (gross.saturating_add(time), net.saturating_add(time.saturating_sub(floor)))
            })
        };
        let sums: Vec<_> = source.calls.par_iter().map(add_up).collect();
        let calls = Some(median(sums.iter().map(|&(gross, _)| gross as f64))).filter(|&calls| calls > 0.0);
        let net = median(sums.iter().map(|&(_, net)| net as f64));
        let comparable = calls.filter(|_| total > 0.0);
        let summaries = || results.laps.iter().map(|lap| &lap.summary);
        let dropped = |reason: fn(Dropped) -> u64| sum(summaries().map(|lap| reason(lap.dropped)));
        Self {
            floor_ns: method.floor,
            true_total_ns: Nanos(total as u64),
            sum_of_calls_ns: calls.map(|calls| Nanos(calls as u64)),
            calls_over_total: comparable.map(|calls| calls / total),
            overlap_removed: comparable.filter(|_| method.only.is_empty()).map(|_| ratio((net - total).max(0.0), net)),
            dropped: Dropped {
                unavailable: dropped(|d| d.unavailable),
                zero: dropped(|d| d.zero),
                reversed: dropped(|d| d.reversed),
                clock_jump: dropped(|d| d.clock_jump),
                no_timestamps: dropped(|d| d.no_timestamps),
            },
            clock_calibrated: !results.laps.is_empty() && summaries().all(|lap| lap.clock.calibrated),
            clock_uncertainty_ns: summaries().map(|lap| lap.clock.uncertainty).max().unwrap_or_default(),
        }
    }
}

/// Shares of the time from the end of a lap's first frame, which holds the setup, to the end of its last.
#[derive(Debug, Serialize)]
pub struct Pace {
    pub gpu_busy: f64,
    pub replayer_waiting: f64,
    /// The GPU mostly sat idle while the replayer worked.
    pub set_by_replayer: bool,
}

impl Pace {
    pub(super) fn new(source: &Source) -> Option<Self> {
        let shares = |framed: &FramedLap| {
            let buffers = |frame| framed.command_buffers(source.results, frame).map(interval);
            let from = buffers(framed.frames().next()?).map(|(_, end)| end).max()?;
            let busy: Vec<_> = framed.frames().flat_map(buffers).collect();
            let to = busy.iter().map(|&(_, end)| end).max().filter(|&to| to > from)?;
            let share = |intervals: Vec<(u64, u64)>| {
                let inside = intervals.into_iter().map(|(start, end)| (start.clamp(from, to), end.clamp(from, to)));
                covered(inside) as f64 / (to - from) as f64
            };
            let waits = framed.lap.host_spans.iter().filter(|span| span.activity == Activity::Wait);
            let waits = waits.map(|span| (span.start.0, span.start.0.saturating_add(span.duration.0)));
            Some((share(busy), share(waits.collect())))
        };
        let laps: Vec<_> = source.bare.iter().filter_map(shares).collect();
        let (gpu_busy, replayer_waiting) = (median(laps.iter().map(|lap| lap.0)), median(laps.iter().map(|lap| lap.1)));
        let set_by_replayer = gpu_busy < 0.5 && replayer_waiting < 0.5;
        (!laps.is_empty()).then_some(Self { gpu_busy, replayer_waiting, set_by_replayer })
    }
}
