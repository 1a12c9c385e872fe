//! What each frame does, and when two do alike.

use crate::{
    laps::{self, FramedLap},
    measured::Measured,
    recorded,
};
use std::collections::BTreeMap;
use vklap_format::{
    FrameNumber,
    results::{Level, PipelineId, RecordedCall, Site, SiteKind},
    schema::{
        HandleKind,
        role::{Role, Work},
    },
};

/// Frames are alike if they share this much of their work,
const SHARED: f64 = 0.4;
/// unless one takes this many times as long, which neither noise nor a turn of the camera explains.
const SLOWER: u64 = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A draw or dispatch, or a pass that stands in for its draws.
    Shaded(Option<PipelineId>),
    Transfer,
    /// The rest stand in where calls were not timed.
    Pass,
    CommandBuffer,
    Resource,
}

/// How many of each kind.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Tally(BTreeMap<Kind, u64>);

impl Tally {
    fn add(&mut self, kind: Kind, count: u64) {
        if count > 0 {
            *self.0.entry(kind).or_default() += count;
        }
    }

    pub fn extend(&mut self, other: &Self) {
        other.0.iter().for_each(|(&kind, &count)| self.add(kind, count));
    }

    pub fn total(&self) -> u64 {
        self.0.values().sum()
    }

    pub fn shared(&self, other: &Self) -> u64 {
        self.0.iter().filter_map(|(kind, count)| Some(count.min(other.0.get(kind)?))).sum()
    }
}

/// One frame that has work.
pub struct FrameWork {
    pub frame: FrameNumber,
    /// In its fastest lap.
    pub time: u64,
    laps: usize,
    /// Its draws and dispatches, or else its transfers.
    pub tally: Tally,
    /// Draws and dispatches. None where calls were not timed.
    pub shaded: Option<u64>,
    pub transfers: u64,
    /// Whether they take nearly all of its time.
    pub only_transfers: bool,
    pub buffers: u64,
    /// The buffers, images, memory and pipelines that the program made in it.
    pub resources: u64,
}

impl FrameWork {
    fn new(frame: FrameNumber, time: u64) -> Self {
        let tally = Tally::default();
        Self {
            frame,
            time,
            laps: 0,
            tally,
            shaded: None,
            transfers: 0,
            only_transfers: false,
            buffers: 0,
            resources: 0,
        }
    }

    pub fn does_the_same(&self, other: &Self) -> bool {
        let shared = self.tally.shared(&other.tally);
        shared as f64 >= SHARED * (self.tally.total() + other.tally.total() - shared) as f64
    }

    pub fn takes_as_long(&self, other: &Self) -> bool {
        self.time.max(other.time) / SLOWER <= self.time.min(other.time)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        // In a single lap, whatever else ran on the machine may have slowed many frames.
        let is_doubtful = self.laps < 2 && self.shaded.is_some();
        (is_doubtful || self.takes_as_long(other)) && self.does_the_same(other)
    }

    /// Whether it is known to do most of what `other` does, whatever else it does.
    pub fn includes(&self, other: &Self) -> bool {
        self.shaded.is_some() && self.tally.shared(&other.tally) * 2 > other.tally.total()
    }

    /// Whether it uploads far more than `usual` does.
    pub fn uploads_more(&self, usual: &Self) -> bool {
        self.transfers > usual.transfers * 4 + usual.tally.total().max(8) || self.buffers > usual.buffers * 4 + 8
    }

    /// Whether it draws or dispatches, as far as is known.
    pub fn shades(&self) -> bool {
        self.shaded != Some(0)
    }
}

fn kind(site: &Site) -> Option<Kind> {
    match site.kind {
        SiteKind::WholePass => Some(Kind::Shaded(None)),
        SiteKind::Call => Some(match recorded::role(&site.command).and_then(Role::work) {
            Some(Work::WriteBuffer | Work::WriteImage) => Kind::Transfer,
            _ => Kind::Shaded(site.pipeline),
        }),
        SiteKind::Pass => Some(Kind::Pass),
        _ => None,
    }
}

pub fn of_frames(results: &Measured, calls: &[(Role, &RecordedCall)]) -> Vec<FrameWork> {
    let mut frames = BTreeMap::<_, FrameWork>::new();
    for lap in FramedLap::all(&laps::barest(results)) {
        for (frame, time) in lap.frame_times(results) {
            let work = frames.entry(frame).or_insert_with(|| FrameWork::new(frame, time));
            (work.time, work.laps) = (work.time.min(time), work.laps + 1);
            work.buffers = work.buffers.max(lap.command_buffers(results, frame).count() as u64);
        }
    }
    for (role, call) in calls {
        use HandleKind::{Buffer, DeviceMemory, Image, Pipeline};
        if let (Role::Create(Buffer | DeviceMemory | Image | Pipeline), Some(work)) =
            (role, frames.get_mut(&call.frame))
        {
            work.resources += 1;
        }
    }
    // What `--only` lets through says little of the frame. Of the finest laps, the fullest dropped the fewest samples.
    let finest = results.laps.iter().filter(|lap| lap.summary.level > Level::Frame);
    let finest = finest.max_by_key(|lap| (lap.summary.level, std::cmp::Reverse(lap.summary.dropped.total())));
    let finest = finest.filter(|_| results.run.method.only.is_empty()).map(FramedLap::new);
    let has_calls = finest.as_ref().is_some_and(|finest| finest.lap.summary.level.times_calls());
    let kinds: Vec<_> = results.sites.iter().map(kind).collect();
    for work in frames.values_mut() {
        let (mut transferring, mut shading) = (0.0, 0.0);
        for sample in finest.iter().flat_map(|lap| lap.samples(work.frame)) {
            match kinds[sample.site.index()] {
                Some(Kind::Transfer) => {
                    work.transfers += 1;
                    transferring += sample.duration.0 as f64;
                }
                Some(kind) if (kind == Kind::Pass) != has_calls => {
                    work.tally.add(kind, 1);
                    shading += sample.duration.0 as f64;
                }
                _ => {}
            }
        }
        work.shaded = has_calls.then(|| work.tally.total());
        work.only_transfers = transferring > shading * 9.0;
        match work.shaded {
            Some(0) => work.tally.add(Kind::Transfer, work.transfers),
            Some(_) => {}
            None => {
                work.tally.add(Kind::CommandBuffer, work.buffers);
                work.tally.add(Kind::Resource, work.resources);
            }
        }
    }
    // A program that only transfers does not load: that is its work.
    if !frames.values().any(FrameWork::shades) {
        for work in frames.values_mut() {
            (work.shaded, work.only_transfers) = (Some(std::mem::take(&mut work.transfers)), false);
        }
    }
    frames.into_values().collect()
}
