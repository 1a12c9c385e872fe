//! Views of the raw laps that summaries and comparisons share.

use crate::{
    measured::{Lap, Measured},
    stats::{Block, Grouped},
};
use rayon::prelude::*;
use std::{collections::BTreeMap, ops::Range};
use vklap_format::{
    FrameNumber, FrameRange,
    results::{Device, Level, QueueId, Sample, SiteKind},
};

pub fn at<'a>(results: &'a Measured, wanted: impl Fn(Level) -> bool) -> Vec<&'a Lap<'a>> {
    results.laps.iter().filter(|lap| wanted(lap.summary.level)).collect()
}

/// The laps with the fewest stamps: of level `frame`, unless the replay stopped before one ended.
pub fn barest<'a>(results: &'a Measured) -> Vec<&'a Lap<'a>> {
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
pub fn by_site(results: &Measured, laps: &[&Lap]) -> Grouped {
    let sites = results.sites.len();
    // Small enough for a block's scattered writes to stay in cache, and large enough to dwarf its index.
    let size = (sites * 8).max(1 << 17);
    let mut parts = Vec::new();
    for (number, Lap { samples, .. }) in laps.iter().enumerate() {
        let starts = (0..samples.len().max(1)).step_by(size);
        parts.extend(starts.map(|start| (number, samples.within(start..samples.len().min(start + size)))));
    }
    let pair = |sample: Sample| (sample.site.index(), sample.duration.0);
    let blocks = parts.into_par_iter().map(|(lap, part)| Block::new(lap, sites, part.map(pair)));
    Grouped::new(sites, blocks.collect())
}

/// A lap's samples, found by frame.
pub struct FramedLap<'a> {
    pub lap: &'a Lap<'a>,
    frames: BTreeMap<FrameNumber, Vec<Range<usize>>>,
}

impl<'a> FramedLap<'a> {
    pub fn all(laps: &[&'a Lap]) -> Vec<Self> {
        laps.par_iter().map(|lap| Self::new(lap)).collect()
    }

    pub fn new(lap: &'a Lap) -> Self {
        let (mut frames, mut start) = (BTreeMap::<_, Vec<_>>::new(), 0);
        let frame_at = |index| lap.executions[lap.samples.get(index).execution.index()].frame;
        while start < lap.samples.len() {
            let frame = frame_at(start);
            let end = (start..lap.samples.len()).find(|&index| frame_at(index) != frame).unwrap_or(lap.samples.len());
            frames.entry(frame).or_default().push(start..end);
            start = end;
        }
        Self { lap, frames }
    }

    /// The frames that have samples, in order.
    pub fn frames(&self) -> impl Iterator<Item = FrameNumber> {
        self.frames.keys().copied()
    }

    pub fn samples(&self, frame: FrameNumber) -> impl Iterator<Item = Sample> {
        self.frames.get(&frame).into_iter().flatten().flat_map(|run| self.lap.samples.within(run.clone()))
    }

    pub fn samples_in(&self, frames: FrameRange) -> impl Iterator<Item = (FrameNumber, Sample)> {
        let within = self.frames.range(frames.first..).take_while(move |(frame, _)| **frame <= frames.last);
        within.flat_map(|(&frame, _)| self.samples(frame).map(move |sample| (frame, sample)))
    }

    pub fn queue(&self, sample: &Sample) -> QueueId {
        self.lap.executions[sample.execution.index()].queue
    }

    pub fn command_buffers(&self, results: &Measured, frame: FrameNumber) -> impl Iterator<Item = Sample> {
        self.samples(frame).filter(|sample| results.sites[sample.site.index()].kind == SiteKind::CommandBuffer)
    }

    /// The GPU time of each frame that has work.
    pub fn frame_times(&self, results: &Measured) -> Vec<(FrameNumber, u64)> {
        let time = |frame| {
            let intervals: Vec<_> = self.command_buffers(results, frame).map(interval).collect();
            (!intervals.is_empty()).then(|| (frame, covered(intervals)))
        };
        self.frames().filter_map(time).collect()
    }
}

pub fn interval(sample: Sample) -> (u64, u64) {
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
