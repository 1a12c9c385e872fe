//! Frame times, the hitches among them, and each queue's part.

use super::{Call, Source};
use crate::{
    laps::{FramedLap, covered, interval},
    names::titled,
    stats::{Distribution, quantile, ratio, sum},
    text::nanos,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::{cmp::Reverse, collections::BTreeMap};
use vklap_format::{FrameNumber, Nanos, results::QueueId};

/// A hitch takes this many times the upper quartile of its neighbours, so a regular heavy frame is none.
const HITCH: f64 = 1.5;
/// On each side.
const NEIGHBOURS: usize = 15;
const CAUSES: usize = 3;

/// One frame that has work, over the laps.
#[derive(Debug, Serialize)]
pub struct FrameTime {
    pub frame: FrameNumber,
    pub median_ns: Nanos,
    pub min_ns: Nanos,
    pub max_ns: Nanos,
    /// Of the medians of this frame and those before it.
    pub moving_average_ns: Nanos,
}

/// A frame that is slow in lap after lap.
#[derive(Debug, Serialize)]
pub struct Hitch {
    pub frame: FrameNumber,
    pub median_ns: Nanos,
    /// The median of its neighbours.
    pub usual_ns: Nanos,
    pub causes: Vec<Cause>,
}

impl Hitch {
    pub fn note(&self) -> String {
        let causes = self.causes.iter().map(|c| format!("{} (+{})", titled(&c.path, &c.name), nanos(c.extra_ns)));
        let causes = causes.collect::<Vec<_>>().join("; ");
        let explained = sum(self.causes.iter().map(|cause| cause.extra_ns.0));
        let blame = match explained {
            0 => "No timed call explains it.".into(),
            _ if explained < self.median_ns.0.saturating_sub(self.usual_ns.0) / 2 => format!("Partly from {causes}."),
            _ => format!("From {causes}."),
        };
        format!("Frame {} takes {}, not the usual {}. {blame}", self.frame, nanos(self.median_ns), nanos(self.usual_ns))
    }
}

#[derive(Debug, Serialize)]
pub struct Cause {
    pub id: String,
    pub path: String,
    pub name: String,
    /// Over what it takes in a usual frame.
    pub extra_ns: Nanos,
}

#[derive(Debug, Serialize)]
pub struct Queue {
    pub name: String,
    /// Its busy time in each frame that uses it.
    #[serde(flatten)]
    pub time: Distribution,
    pub share: f64,
    pub submissions: Distribution,
    pub command_buffers: Distribution,
}

pub fn medians(laps: &[Vec<(FrameNumber, u64)>], window: usize) -> Vec<FrameTime> {
    let mut frames = BTreeMap::<_, Vec<_>>::new();
    laps.iter().flatten().for_each(|&(frame, time)| frames.entry(frame).or_default().push(time));
    let (mut times, mut recent, window) = (Vec::<FrameTime>::new(), 0u128, window.max(1));
    for (frame, mut values) in frames {
        let [min_ns, median_ns, max_ns] = [0.0, 0.5, 1.0].map(|at| Nanos(quantile(&mut values, at).round() as u64));
        recent += u128::from(median_ns.0);
        recent -= times.len().checked_sub(window).map_or(0, |old| times[old].median_ns.0.into());
        let moving_average_ns = Nanos((recent / window.min(times.len() + 1) as u128) as u64);
        times.push(FrameTime { frame, median_ns, min_ns, max_ns, moving_average_ns });
    }
    times
}

/// `suspects` are the calls, or the passes where calls were not timed.
pub fn hitches(source: &Source, times: &[FrameTime], suspects: &[Call]) -> Vec<Hitch> {
    if times.len() < 4 {
        return Vec::new();
    }
    let laps = if source.calls.is_empty() { &source.passes } else { &source.calls };
    let suspects: FxHashMap<_, _> = suspects.iter().map(|call| (call.site, call)).collect();
    let causes = |frame, excess: f64| {
        let mut seen = FxHashMap::<_, Vec<_>>::default();
        for sample in laps.iter().flat_map(|lap| lap.samples(frame)) {
            seen.entry(sample.site).or_default().push(sample.duration.0);
        }
        let extra = |(site, mut values): (_, Vec<u64>)| {
            let call: &Call = suspects.get(&site)?;
            let regular = call.time.count as usize * 2 >= times.len() * laps.len();
            let usual = if regular { call.time.median_ns.0 } else { 0 };
            Some(((quantile(&mut values, 0.5) as u64).checked_sub(usual)?, call))
        };
        let mut extras: Vec<_> = seen.into_iter().filter_map(extra).filter(|&(extra, _)| extra > 0).collect();
        extras.sort_by_key(|&(extra, call)| (Reverse(extra), call.site));
        // Beside one clear cause, the noise of the other calls is none.
        let least = extras.first().map_or(0, |&(most, _)| (most / 10).min((excess / 10.0) as u64));
        let cause = |(extra, call): (u64, &Call)| Cause {
            id: call.id.clone(),
            path: call.path.clone(),
            name: call.name.clone(),
            extra_ns: Nanos(extra),
        };
        extras.into_iter().take(CAUSES).filter(|&(extra, _)| extra >= least).map(cause).collect()
    };
    let hitch = |(at, time): (usize, &FrameTime)| {
        let around = times[at.saturating_sub(NEIGHBOURS)..at].iter().chain(times[at + 1..].iter().take(NEIGHBOURS));
        let mut around: Vec<_> = around.map(|time| time.median_ns.0).collect();
        let (usual, upper) = (quantile(&mut around, 0.5), quantile(&mut around, 0.75));
        let (median, floor) = (time.median_ns.0 as f64, source.results.run.method.floor.0 as f64);
        (median > upper * HITCH && median > usual + floor && time.min_ns.0 as f64 > upper).then(|| Hitch {
            frame: time.frame,
            median_ns: time.median_ns,
            usual_ns: Nanos(usual as u64),
            causes: causes(time.frame, median - usual),
        })
    };
    let mut hitches: Vec<_> = times.par_iter().enumerate().filter_map(hitch).collect();
    hitches.sort_by_key(|hitch| Reverse(hitch.median_ns.0.saturating_sub(hitch.usual_ns.0)));
    hitches
}

/// One queue in one lap: the times of its frames, submissions and command buffers.
fn queue_times(source: &Source, lap: &FramedLap, queue: QueueId) -> [Vec<u64>; 3] {
    let (mut frames, mut submissions, mut buffers) = (Vec::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for frame in lap.frames() {
        let samples: Vec<_> = lap.command_buffers(source.results, frame).filter(|s| lap.queue(s) == queue).collect();
        if !samples.is_empty() {
            frames.push(covered(samples.iter().copied().map(interval)));
        }
        for sample in samples {
            let submission = lap.lap.executions[sample.execution.index()].submission;
            submissions.entry(submission).or_default().push(interval(sample));
            buffers.push(sample.duration.0);
        }
    }
    [frames, submissions.into_values().map(covered).collect(), buffers]
}

pub fn queues(source: &Source) -> Vec<Queue> {
    let queue = |(index, name): (usize, &String)| {
        let laps: Vec<_> = source.bare.par_iter().map(|lap| queue_times(source, lap, QueueId(index as u32))).collect();
        let [time, submissions, command_buffers] =
            [0, 1, 2].map(|part| Distribution::of_laps(laps.iter().map(|lap| lap[part].iter().copied())));
        (time.count > 0).then(|| Queue { name: name.clone(), time, share: 0.0, submissions, command_buffers })
    };
    let mut queues: Vec<_> = source.results.run.queues.iter().enumerate().filter_map(queue).collect();
    let whole = sum(queues.iter().map(|queue| queue.time.total_ns.0)) as f64;
    queues.iter_mut().for_each(|queue| queue.share = ratio(queue.time.total_ns.0 as f64, whole));
    queues.sort_by_key(|queue| Reverse(queue.time.total_ns));
    queues
}
