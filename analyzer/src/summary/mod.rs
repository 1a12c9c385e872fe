//! Everything that a report says of one run. Serialised, it is one of `runs` in `summary.json`.

mod calls;
mod cost;
mod frames;
mod labels;
mod notes;

pub use calls::{Call, CallCounters, Group};
pub use cost::{Cost, Pace};
pub use frames::{Cause, FrameTime, Hitch, Queue};
pub use labels::Label;
pub(crate) use labels::LabelTimes;

use crate::{
    laps::{self, FramedLap},
    names::Names,
    stats::Distribution,
};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use vklap_format::{
    FrameNumber,
    results::{Adjustment, Level, Method, Results, SiteKind},
};

/// The frames in a moving average, unless the user says otherwise.
pub const DEFAULT_WINDOW: usize = 30;

/// Lists are sorted by total time, largest first.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub trace: String,
    pub program: String,
    pub device: String,
    pub driver: String,
    pub recorded_on: String,
    pub started_unix: u64,
    pub complete: bool,
    pub frames: u32,
    pub frames_with_work: usize,
    pub laps: usize,
    pub levels: Vec<Level>,
    pub executed: BTreeMap<String, u64>,
    /// The GPU time of the frames that have work.
    pub frame: Distribution,
    pub labels: Vec<Label>,
    pub calls: Vec<Call>,
    pub commands: Vec<Group>,
    pub pipelines: Vec<Group>,
    pub passes: Vec<Call>,
    pub barriers: Vec<Call>,
    pub command_buffers: Vec<Call>,
    pub queues: Vec<Queue>,
    /// The recorded program's API calls, on its own CPU.
    pub cpu: Vec<Group>,
    /// The frames in each moving average.
    pub window: usize,
    pub frame_times: Vec<FrameTime>,
    pub typical_frame: Option<FrameNumber>,
    pub worst_frame: Option<FrameNumber>,
    /// Largest excess first.
    pub hitches: Vec<Hitch>,
    pub cost: Cost,
    pub pace: Option<Pace>,
    pub adjustments: Vec<Adjustment>,
    /// What a reader must know before trusting the numbers.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub method: Method,
}

/// The laps of a run, sorted by what each is good for.
pub(crate) struct Source<'a> {
    pub results: &'a Results,
    pub names: Names,
    pub bare: Vec<FramedLap<'a>>,
    pub passes: Vec<FramedLap<'a>>,
    pub calls: Vec<FramedLap<'a>>,
}

impl<'a> Source<'a> {
    pub fn new(results: &'a Results) -> Self {
        let (names, calls) =
            rayon::join(|| Names::new(results), || FramedLap::all(&laps::at(results, Level::times_calls)));
        let bare = FramedLap::all(&laps::barest(results));
        Self { results, names, bare, passes: FramedLap::all(&laps::at(results, |level| level == Level::Pass)), calls }
    }
}

impl Summary {
    /// `window` is the number of frames in the moving average.
    pub fn new(results: &Results, window: usize) -> Self {
        let (run, source) = (&results.run, &Source::new(results));
        let times: Vec<_> = source.bare.iter().map(|lap| lap.frame_times(results)).collect();
        let frame_times = frames::medians(&times, window);
        let working = frame_times.len();
        let ((timed, cpu), (labels, cost)) = rayon::join(
            || (calls::timed(source, working), calls::on_cpu(results)),
            || (labels::labels(source, working), Cost::new(source, &times)),
        );
        let passes = calls::of_kind(source, SiteKind::Pass, &source.passes, working);
        let mut by_time: Vec<_> = frame_times.iter().map(|time| (time.median_ns, time.frame)).collect();
        by_time.sort_unstable();
        let mut summary = Self {
            trace: run.trace.file.clone(),
            program: run.trace.program.clone(),
            device: run.device.name.clone(),
            driver: run.device.driver.clone(),
            recorded_on: run.trace.recorded_on.clone(),
            started_unix: run.started_unix,
            complete: results.complete,
            frames: run.frames.count(),
            frames_with_work: working,
            laps: results.laps.iter().map(|lap| lap.summary.number).collect::<BTreeSet<_>>().len(),
            levels: run.method.levels.clone(),
            executed: results.laps.first().map(|lap| lap.summary.executed.clone()).unwrap_or_default(),
            frame: Distribution::of_laps(times.iter().map(|lap| lap.iter().map(|&(_, time)| time))),
            hitches: frames::hitches(source, &frame_times, if timed.calls.is_empty() { &passes } else { &timed.calls }),
            labels,
            calls: timed.calls,
            commands: timed.commands,
            pipelines: timed.pipelines,
            barriers: timed.barriers,
            passes,
            command_buffers: calls::of_kind(source, SiteKind::CommandBuffer, &source.bare, working),
            queues: frames::queues(source),
            cpu,
            window,
            frame_times,
            typical_frame: by_time.get(working.saturating_sub(1) / 2).map(|&(_, frame)| frame),
            worst_frame: by_time.last().map(|&(_, frame)| frame),
            cost,
            pace: Pace::new(source),
            adjustments: results.adjustments.clone(),
            warnings: Vec::new(),
            method: run.method.clone(),
        };
        summary.warnings = notes::warnings(&summary, results);
        summary
    }
}
