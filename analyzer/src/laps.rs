//! Views of the raw laps that summaries and comparisons share.

use crate::stats::{Block, Grouped};
use rayon::prelude::*;
use std::collections::BTreeMap;
use vklap_format::{
    FrameNumber, FrameRange,
    results::{Device, Lap, Level, QueueId, Results, Sample, SiteKind},
};

pub fn at(results: &Results, wanted: impl Fn(Level) -> bool) -> Vec<&Lap> {
    results.laps.iter().filter(|lap| wanted(lap.summary.level)).collect()
}

/// The laps with the fewest stamps: of level `frame`, unless the replay stopped before one ended.
pub fn barest(results: &Results) -> Vec<&Lap> {
    let barest = results.laps.iter().map(|lap| lap.summary.level).min();
    at(results, |level| Some(level) == barest)
}

pub fn is_lavapipe(device: &Device) -> bool {
    const MESA_SOFTWARE: u32 = 0x10005;
    device.vendor_id == MESA_SOFTWARE
}

/// Whether the driver renders on the CPU.
pub fn is_software(device: &Device) -> bool {
    const SWIFTSHADER: u32 = 0x1ae0;
    is_lavapipe(device) || device.vendor_id == SWIFTSHADER
}

pub fn is_call(kind: SiteKind) -> bool {
    matches!(kind, SiteKind::Call | SiteKind::WholePass)
}

/// Each site's durations in `laps`.
pub fn by_site(results: &Results, laps: &[&Lap]) -> Grouped {
    let sites = results.sites.len();
    // Small enough for a block's scattered writes to stay in cache, and large enough to dwarf its index.
    let size = (sites * 8).max(1 << 17);
    let mut parts: Vec<(usize, &[Sample])> = Vec::new();
    for (number, lap) in laps.iter().enumerate() {
        parts.push((number, &lap.samples[..size.min(lap.samples.len())]));
        parts.extend(lap.samples.chunks(size).skip(1).map(|part| (number, part)));
    }
    let block = |&(lap, part): &(usize, &[Sample])| {
        Block::new(lap, sites, part.iter().map(|sample| (sample.site.index(), sample.duration.0)))
    };
    Grouped::new(sites, parts.par_iter().map(block).collect())
}

/// A lap's samples, found by frame.
pub struct FramedLap<'a> {
    pub lap: &'a Lap,
    frames: BTreeMap<FrameNumber, Vec<&'a [Sample]>>,
}

impl<'a> FramedLap<'a> {
    pub fn all(laps: &[&'a Lap]) -> Vec<Self> {
        laps.par_iter().map(|lap| Self::new(lap)).collect()
    }

    pub fn new(lap: &'a Lap) -> Self {
        let mut frames = BTreeMap::<_, Vec<_>>::new();
        for run in lap.samples.chunk_by(|a, b| a.execution == b.execution) {
            frames.entry(lap.executions[run[0].execution.index()].frame).or_default().push(run);
        }
        Self { lap, frames }
    }

    /// The frames that have samples, in order.
    pub fn frames(&self) -> impl Iterator<Item = FrameNumber> {
        self.frames.keys().copied()
    }

    pub fn samples(&self, frame: FrameNumber) -> impl Iterator<Item = &'a Sample> {
        self.frames.get(&frame).into_iter().flatten().copied().flatten()
    }

    pub fn samples_in(&self, frames: FrameRange) -> impl Iterator<Item = (FrameNumber, &'a Sample)> {
        let within = self.frames.range(frames.first..).take_while(move |(frame, _)| **frame <= frames.last);
        within.flat_map(|(&frame, runs)| runs.iter().copied().flatten().map(move |sample| (frame, sample)))
    }

    pub fn queue(&self, sample: &Sample) -> QueueId {
        self.lap.executions[sample.execution.index()].queue
    }

    pub fn command_buffers(&self, results: &Results, frame: FrameNumber) -> impl Iterator<Item = &'a Sample> {
        self.samples(frame).filter(|sample| results.sites[sample.site.index()].kind == SiteKind::CommandBuffer)
    }

    /// The GPU time of each frame that has work.
    pub fn frame_times(&self, results: &Results) -> Vec<(FrameNumber, u64)> {
        let time = |frame| {
            let intervals: Vec<_> = self.command_buffers(results, frame).map(interval).collect();
            (!intervals.is_empty()).then(|| (frame, covered(intervals)))
        };
        self.frames().filter_map(time).collect()
    }
}

pub fn interval(sample: &Sample) -> (u64, u64) {
    (sample.start.0, sample.start.0.saturating_add(sample.duration.0))
}

/// The length of the union of `intervals`.
pub fn covered(intervals: impl IntoIterator<Item = (u64, u64)>) -> u64 {
    let mut intervals: Vec<_> = intervals.into_iter().collect();
    intervals.sort_unstable();
    let (mut length, mut reached) = (0, 0);
    for (start, end) in intervals {
        length += end.saturating_sub(start.max(reached));
        reached = reached.max(end);
    }
    length
}

/// Why a run holds no time at all, if it does not.
pub fn nothing_measured(results: &Results) -> Option<String> {
    let (run, has_time) = (&results.run, results.laps.iter().any(|lap| !lap.samples.is_empty()));
    let trace = crate::text::shortened(&run.trace.file, 80);
    Some(match run.frames.count() {
        _ if has_time => return None,
        0 if run.trace.complete => format!("{trace} has no frames"),
        0 => format!("{trace} was cut short before its first frame ended"),
        _ if results.laps.is_empty() => format!("no lap of {trace} ended"),
        _ => format!("no GPU work was timed in frames {} of {trace}", run.frames),
    })
}
