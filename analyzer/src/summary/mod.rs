//! Everything that a report says of one run. Serialised, it is one of `runs` in `summary.json`.

mod calls;
mod cost;
mod frames;
mod labels;
mod source;
mod warnings;
mod worst;

pub use calls::{Call, CallCounters, Group};
pub use cost::{Cost, Pace};
pub use frames::{Cause, FrameTime, Hitch, Queue};
pub use labels::Label;
pub(crate) use labels::LabelTimes;
pub(crate) use source::Source;
pub(crate) use worst::Worst;

use crate::{
    costs::Refined,
    names::titled,
    stats::Distribution,
    text::{counted, nanos, number, percent, shortened},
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

impl Summary {
    /// `window` is the number of frames in the moving average.
    pub fn new(results: &Results, window: usize) -> Self {
        Self::of(&Source::new(&Refined::new(results)), window)
    }

    pub(crate) fn of(source: &Source, window: usize) -> Self {
        let (results, run) = (source.results, &source.results.run);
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
        let laps = results.laps.iter().map(|lap| lap.summary.number).collect::<BTreeSet<_>>().len();
        let mut warnings = warnings::of(results, laps, cost.dropped);
        warnings.extend(warnings::about_method(source, &timed.calls, &cost));
        Self {
            trace: run.trace.file.clone(),
            program: run.trace.program.clone(),
            device: run.device.name.clone(),
            driver: run.device.driver.clone(),
            recorded_on: run.trace.recorded_on.clone(),
            started_unix: run.started_unix,
            complete: results.complete,
            frames: run.frames.count(),
            frames_with_work: working,
            laps,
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
            warnings,
            cost,
            pace: Pace::new(source),
            adjustments: results.adjustments.clone(),
            method: run.method.clone(),
        }
    }

    pub fn title(&self) -> String {
        format!("{} on {}", shortened(&self.trace, 60), shortened(&self.device, 80))
    }

    pub(crate) fn frame_sentence(&self) -> String {
        format!("A frame takes {} of GPU time (p95 {}).", nanos(self.frame.median_ns), nanos(self.frame.p95_ns))
    }

    /// The answer in a sentence or two.
    pub fn headline(&self) -> String {
        if self.frame.count == 0 {
            return "No GPU work was timed.".into();
        }
        let frame = self.frame_sentence();
        // Among thousands of calls, the costliest one is no answer.
        let spread_thin = self.calls.first().is_some_and(|call| call.share < 0.05);
        if let Some(pipeline) = self.pipelines.first().filter(|pipeline| spread_thin && pipeline.share >= 0.05) {
            let (share, name) = (percent(pipeline.share), shortened(&pipeline.name, 100));
            return format!("{frame} No call stands out. The costliest pipeline, at {share}, is {name}.");
        }
        match (self.calls.first(), self.labels.first()) {
            (Some(call), _) => format!("{frame} The costliest call, at {}, is {}.", percent(call.share), call.title()),
            (_, Some(label)) => {
                format!("{frame} The costliest label, at {}, is {}.", percent(label.share), titled(&label.path, ""))
            }
            _ => frame,
        }
    }

    /// Why the list of calls is empty.
    pub fn why_no_calls(&self) -> &'static str {
        if !self.levels.iter().any(|level| level.times_calls()) {
            "Calls were not timed. Replay with --timing auto to time them."
        } else if self.laps == 0 {
            "No lap ended, so no call was timed."
        } else if self.method.only.is_empty() {
            "No draw, dispatch, copy or clear was timed in these frames."
        } else {
            "No call matched --only."
        }
    }

    /// The device and the method.
    pub fn setting(&self) -> Vec<String> {
        let levels: Vec<_> = self.levels.iter().map(|level| level.name()).collect();
        let idle = (self.frames as usize).saturating_sub(self.frames_with_work);
        let idle = if idle > 0 { format!(" ({} without GPU work)", number(idle as u64)) } else { String::new() };
        let [driver, program, recorded_on] =
            [&self.driver, &self.program, &self.recorded_on].map(|s| shortened(s, 100));
        let mut lines = vec![
            format!("Driver: {driver}. Recorded from {program} on {recorded_on}."),
            format!(
                "{}{idle}, {} after {} warm-up, timed at: {}.",
                counted(self.frames as usize, "frame"),
                counted(self.laps, "lap"),
                self.method.warmup,
                levels.join(", "),
            ),
        ];
        let reason = self.method.reason.as_deref();
        lines.extend(
            reason.map(|reason| format!("Why these levels: {}.", shortened(reason, 400).trim_end_matches('.'))),
        );
        if !self.method.only.is_empty() {
            lines.push(format!("Only calls that match {} were timed.", shortened(&self.method.only.join(" or "), 200)));
        }
        lines
    }

    /// The cost of measuring, and how far to trust the numbers.
    pub fn cost_notes(&self) -> Vec<String> {
        let (cost, mut notes) = (&self.cost, Vec::new());
        if let (Some(calls), Some(factor)) = (cost.sum_of_calls_ns, cost.calls_over_total) {
            let (calls, total) = (nanos(calls), nanos(cost.true_total_ns));
            notes.push(format!("The calls of a lap sum to {calls}, {factor:.2}× the true total of {total}."));
        }
        match cost.overlap_removed {
            Some(_) if cost.calls_over_total.is_some_and(|factor| factor < 0.9) => {
                notes.push(
                    "The rest lies between calls: in the loads and stores of render passes, and in barriers.".into(),
                );
            }
            Some(share) if share < 0.005 => notes.push("Timing each call removed no measurable overlap.".into()),
            Some(share) if self.levels.contains(&Level::Isolated) => notes.push(format!(
                "Overlap that isolation removed, with the work that it added, is {} of the calls' time.",
                percent(share)
            )),
            Some(share) => notes.push(format!(
                "The timestamp pairs removed overlap that otherwise hides {} of the calls' time.",
                percent(share)
            )),
            None => {}
        }
        let mut floor = format!("An empty pair of timestamps reads {}.", nanos(cost.floor_ns));
        let short = self.calls.iter().filter(|call| call.near_floor).count();
        if short > 0 {
            floor += &format!(" Too short to tell from that, and marked \"near floor\": {}.", counted(short, "call"));
        }
        notes.push(floor);
        notes.extend(self.lap_notes());
        notes
    }

    /// The part of that which holds for any way of timing calls.
    pub(crate) fn lap_notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let whole = self.calls.iter().filter(|call| call.whole_pass).count();
        if whole > 0 {
            notes.push(format!(
                "Render passes that could not be split, timed whole and marked \"whole pass\": {whole}."
            ));
        }
        match &self.pace {
            Some(pace) if pace.set_by_replayer => notes.push(format!(
                "The replayer, not the GPU, set the pace: the GPU was busy {} of the time, so it may have run at \
                 lower clocks than under load.",
                percent(pace.gpu_busy)
            )),
            Some(pace) => notes.push(format!("The GPU was busy {} of the time.", percent(pace.gpu_busy))),
            None => {}
        }
        if self.laps == 1 {
            notes.push("One lap gives no confidence interval. Replay with --laps 10 for one.".into());
        }
        notes
    }

    pub fn clock_note(&self) -> String {
        let how = if self.cost.clock_calibrated { "calibrated timestamps" } else { "a bracketed submit" };
        format!(
            "GPU times are placed on the CPU's clock by {how}, to within {}.",
            nanos(self.cost.clock_uncertainty_ns)
        )
    }

    pub fn adjustment_notes(&self) -> Vec<String> {
        self.adjustments.iter().map(|a| shortened(&a.text, 400)).collect()
    }
}
