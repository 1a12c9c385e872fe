//! Frame times, and each queue's part.

use super::Source;
use crate::{
    laps::{FramedLap, covered, interval},
    stats::{Distribution, quantile, ratio, sum},
};
use rayon::prelude::*;
use serde::Serialize;
use std::{cmp::Reverse, collections::BTreeMap};
use vklap_format::{FrameNumber, Nanos, results::QueueId};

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

/// The middle one by time, or the next below it that is no hitch.
pub fn typical(times: &[FrameTime], is_hitch: impl Fn(FrameNumber) -> bool) -> Option<&FrameTime> {
    let mut sorted: Vec<_> = times.iter().collect();
    sorted.sort_unstable_by_key(|time| (time.median_ns, time.frame));
    sorted.truncate(times.len().div_ceil(2));
    sorted.into_iter().rfind(|time| !is_hitch(time.frame))
}

/// `median`, unless it lies between two kinds of frames and far from the `typical` one.
pub fn real_time(median: Nanos, typical: Option<&FrameTime>) -> Nanos {
    typical.map(|time| time.median_ns).filter(|time| time.0.abs_diff(median.0) > time.0 / 20).unwrap_or(median)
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
