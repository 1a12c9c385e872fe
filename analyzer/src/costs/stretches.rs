//! The laps that were measured by cuts, as stretches.

use crate::{
    measured::{Lap, Measured},
    stats::median,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;
use vklap_format::results::{
    QueueId, Sample, SiteId, SiteKind,
    cuts::{self, Holds, Place, Stretch},
};

/// One run of one call, which every lap repeats: its frame and its site.
pub type Run = (u32, SiteId);

pub struct Observed {
    pub kind: Stretch,
    pub queue: QueueId,
    /// The run of its command buffer, unless that sample was dropped.
    pub buffer: Option<Run>,
    pub start: u64,
    pub time: f64,
    /// Of its lap's `members`.
    pub members: Range<usize>,
    /// How far into its command buffer it is, from 0 to 1.
    pub depth: f32,
}

pub struct CutLap {
    /// Among all laps of the results.
    pub index: usize,
    pub stretches: Vec<Observed>,
    /// Indices of samples.
    members: Vec<u32>,
}

impl CutLap {
    fn new(results: &Measured, kinds: &[Option<Stretch>], index: usize) -> Self {
        let (lap, mut stretches, mut members) = (&results.laps[index], Vec::<Observed>::new(), Vec::new());
        let is_buffer =
            |(_, sample): &mut (_, Sample)| results.sites[sample.site.index()].kind == SiteKind::CommandBuffer;
        for mut buffer in cuts::by_buffer(results.sites, lap.samples.iter()) {
            let (first, run) = (stretches.len(), buffer.extract_if(.., is_buffer).last().map(|it| run_of(lap, it.1)));
            for (position, &(at, sample)) in buffer.iter().enumerate() {
                if let Some(kind) = kinds[sample.site.index()] {
                    let (queue, depth) =
                        (lap.executions[sample.execution.index()].queue, position as f32 / buffer.len() as f32);
                    let (start, time, members) =
                        (sample.start.0, sample.duration.0 as f64, members.len()..members.len());
                    stretches.push(Observed { kind, queue, buffer: run, start, time, members, depth });
                } else if let Some(open) = stretches[first..].last_mut() {
                    members.push(at as u32);
                    open.members.end = members.len();
                }
            }
        }
        members.shrink_to_fit();
        Self { index, stretches, members }
    }

    pub fn all(results: &Measured) -> Vec<Self> {
        let kinds: Vec<_> = results.sites.iter().map(Stretch::of).collect();
        let laps =
            (0..results.laps.len()).into_par_iter().filter(|&index| results.laps[index].summary.level.times_calls());
        laps.map(|index| Self::new(results, &kinds, index)).collect()
    }

    pub fn samples(&self, stretch: &Observed) -> impl Iterator<Item = usize> + use<'_> {
        self.members[stretch.members.clone()].iter().map(|&at| at as usize)
    }
}

pub fn run_of(lap: &Lap, sample: Sample) -> Run {
    (lap.executions[sample.execution.index()].frame.0, sample.site)
}

/// Stretches whose cuts cost the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context {
    pub queue: QueueId,
    pub place: Place,
    pub pass: Option<SiteId>,
}

impl Context {
    pub fn outside(queue: QueueId) -> Self {
        Self { queue, place: Place::Outside, pass: None }
    }

    pub fn of(stretch: &Observed) -> Self {
        Self { queue: stretch.queue, place: stretch.kind.place, pass: stretch.kind.pass }
    }
}

/// What a stretch with nothing in it takes in each context.
pub struct Empty(FxHashMap<Context, f64>);

impl Empty {
    pub fn new(laps: &[CutLap]) -> Self {
        let mut times = FxHashMap::<_, Vec<_>>::default();
        for stretch in laps.iter().flat_map(|lap| &lap.stretches).filter(|stretch| stretch.kind.holds == Holds::Nothing)
        {
            times.entry(Context::of(stretch)).or_default().push(stretch.time);
        }
        Self(times.into_iter().map(|(context, times)| (context, median(times))).collect())
    }

    pub fn of(&self, context: Context) -> f64 {
        self.0.get(&context).copied().unwrap_or(0.0)
    }
}

/// A run that was cut out. Its times are less that of an empty stretch.
#[derive(Clone, Copy)]
pub struct Costly {
    pub median: f64,
    /// In a lap where it takes longer, something else has held it up.
    pub most: f64,
}

/// That is this many median deviations above its median, and at least this share of that.
const HELD_UP: (f64, f64) = (8.0, 0.25);

impl Costly {
    fn new(times: Vec<f64>) -> Self {
        let usual = median(times.iter().copied());
        let deviation = median(times.iter().map(|time| (time - usual).abs()));
        Self { median: usual, most: usual + (deviation * HELD_UP.0).max(usual * HELD_UP.1) }
    }
}

fn costly_runs(results: &Measured, laps: &[CutLap], empty: &Empty) -> FxHashMap<Run, Costly> {
    let mut times = FxHashMap::<_, Vec<_>>::default();
    for lap in laps {
        for stretch in lap.stretches.iter().filter(|stretch| stretch.kind.holds == Holds::Single) {
            let own = &results.laps[lap.index];
            for at in lap.samples(stretch) {
                let net = (stretch.time - empty.of(Context::of(stretch))).max(0.0);
                times.entry(run_of(own, own.samples.get(at))).or_default().push(net);
            }
        }
    }
    times
        .into_iter()
        .filter(|(_, times)| 2 * times.len() >= laps.len())
        .map(|(run, times)| (run, Costly::new(times)))
        .collect()
}

/// All that the laps with cuts measured.
pub struct Laps<'a> {
    pub results: &'a Measured<'a>,
    pub laps: Vec<CutLap>,
    pub empty: Empty,
    /// The runs that were cut out in at least half the laps.
    pub costly: FxHashMap<Run, Costly>,
}

impl<'a> Laps<'a> {
    /// None if there are none.
    pub fn new(results: &'a Measured<'a>) -> Option<Self> {
        let laps = Some(results.has_cuts().then(|| CutLap::all(results))?).filter(|laps| !laps.is_empty())?;
        let empty = Empty::new(&laps);
        Some(Self { results, costly: costly_runs(results, &laps, &empty), laps, empty })
    }

    /// Each stretch, with the number of its lap among these.
    pub fn stretches(&self) -> impl Iterator<Item = (usize, &Observed)> {
        self.laps
            .iter()
            .enumerate()
            .flat_map(|(number, lap)| lap.stretches.iter().map(move |stretch| (number, stretch)))
    }

    /// The samples of a stretch, each with its site, and its time if it is a costly run.
    pub fn members(&self, lap: usize, stretch: &Observed) -> impl Iterator<Item = (usize, SiteId, Option<Costly>)> {
        let own = &self.results.laps[self.laps[lap].index];
        self.laps[lap].samples(stretch).map(|at| {
            let run = run_of(own, own.samples.get(at));
            (at, run.1, self.costly.get(&run).copied())
        })
    }
}
