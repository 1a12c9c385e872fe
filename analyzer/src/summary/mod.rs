//! Everything that a report says of one run. Serialised, it is one of `runs` in `summary.json`.

mod account;
mod calls;
mod cost;
mod frames;
mod hitches;
mod kernels;
mod labels;
mod phased;
mod ranking;
mod source;
mod stalls;
mod units;
mod warnings;
mod worst;

pub(crate) use account::Account;
pub use calls::{Call, CallCounters, Group};
pub use cost::{Cost, Pace};
pub(crate) use frames::medians;
pub use frames::{FrameTime, Queue};
pub(crate) use hitches::placed;
pub use hitches::{Cause, Hitch};
pub(crate) use kernels::Kernel;
pub use labels::Label;
pub(crate) use labels::LabelTimes;
pub(crate) use phased::Phased;
pub(crate) use source::Source;
pub use units::Unit;
pub(crate) use units::Units;
pub(crate) use worst::Worst;

use crate::{
    measured::Compact,
    names::titled,
    phases::{Course, PhaseKind},
    stats::{Distribution, sum},
    text::{counted, nanos, number, percent, shortened},
};
use account::{Lists, within};
use serde::Serialize;
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};
use vklap_format::{
    FrameNumber,
    results::{Adjustment, Detailed, Level, Method, Results, SiteKind},
};

/// The frames in a moving average, unless the user says otherwise.
pub const DEFAULT_WINDOW: usize = 30;

/// The frame, the labels and every share are of the phase that matters. Lists have what is costliest there first.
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
    /// The GPU time of that phase's frames that have work.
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
        Self::of_phased(&Phased::new(results), window)
    }

    /// The same with the details of format 2.
    pub fn detailed(whole: &Detailed, window: usize) -> Self {
        Self::of_phased(&Phased::new(whole), window)
    }

    /// The same in less memory.
    pub fn compact(whole: &Compact, window: usize) -> Self {
        Self::of_phased(&Phased::new(whole), window)
    }

    fn of_phased(phased: &Phased, window: usize) -> Self {
        let units = |whole: &Source| Units::find(whole, &phased.course, None, window).ok().flatten();
        phased.read(|whole, focus| Self::of(whole, focus, &phased.course, units(whole), window).0)
    }

    /// `focus` has the frames of `source` that matter.
    pub(crate) fn of(
        source: &Source,
        focus: &Source,
        course: &Course,
        units: Option<Units>,
        window: usize,
    ) -> (Self, Account) {
        let (results, run) = (source.results, &source.results.run);
        let times: Vec<_> = source.bare.iter().map(|lap| lap.frame_times(results)).collect();
        let frame_times = frames::medians(&times, window);
        let (working, in_focus) = (frame_times.len(), within(&frame_times, course.focus));
        let lists = |source, frames| {
            let passes = || calls::of_kind(source, SiteKind::Pass, &source.passes, frames);
            rayon::join(|| calls::timed(source, frames), || (labels::labels(source, frames), passes()))
        };
        let ((mut timed, (mut labels, mut passes)), (cpu, cost)) =
            rayon::join(|| lists(source, working), || (calls::on_cpu(results), Cost::new(source, &times)));
        let buffers = |source, frames| calls::of_kind(source, SiteKind::CommandBuffer, &source.bare, frames);
        let mut command_buffers = buffers(source, working);
        let lists = (course.focus != run.frames).then(|| {
            let (own, (own_labels, own_passes)) = lists(focus, in_focus.len());
            ranking::calls(&mut timed.calls, &own.calls);
            ranking::calls(&mut timed.barriers, &own.barriers);
            ranking::calls(&mut passes, &own_passes);
            ranking::calls(&mut command_buffers, &buffers(focus, in_focus.len()));
            ranking::groups(&mut timed.commands, &own.commands);
            ranking::groups(&mut timed.pipelines, &own.pipelines);
            ranking::labels(&mut labels, own_labels);
            Lists { calls: own.calls, passes: own_passes, pipelines: own.pipelines }
        });
        let mut hitches = match &units {
            Some(units) if !units.are_frames() => hitches::among(source, &units.times, Some(&units.frames())),
            Some(units) if units.count == working => hitches::among(source, &frame_times, None),
            _ => {
                let steady = course.phases.iter().filter(|(kind, _)| *kind == PhaseKind::Steady && course.is_uniform);
                steady.flat_map(|&(_, frames)| hitches::among(source, within(&frame_times, frames), None)).collect()
            }
        };
        hitches.sort_by_key(|(hitch, _)| Reverse(hitch.median_ns.0.saturating_sub(hitch.usual_ns.0)));
        let slow: BTreeSet<_> = hitches.iter().map(|(hitch, _)| hitch.frame).collect();
        let (hitches, places) = hitches.into_iter().unzip();
        let typical = frames::typical(in_focus, |frame| slow.contains(&frame));
        let usual = units.as_ref().map(|units| units.time.median_ns).or(typical.map(|time| time.median_ns));
        let account = Account {
            phases: account::phases(course, &frame_times),
            compute: course.is_compute,
            total: Distribution::of_laps(times.iter().map(|lap| [sum(lap.iter().map(|&(_, time)| time))])),
            kernels: if course.is_compute { kernels::of(source, course.is_uniform) } else { Vec::new() },
            stalls: stalls::of(results, &frame_times, usual.unwrap_or_default()),
            is_mixed: !course.is_uniform,
            hitches: places,
            units,
            lists,
        };
        let laps = results.laps.iter().map(|lap| lap.summary.number).collect::<BTreeSet<_>>().len();
        let mut warnings = warnings::of(results, laps, cost.dropped);
        warnings.extend(warnings::about_method(focus, &timed.calls, &cost));
        let focused = |lap: &[(FrameNumber, u64)]| -> Vec<_> {
            lap.iter().filter(|&&(frame, _)| course.focus.contains(frame)).map(|&(_, time)| time).collect()
        };
        let summary = Self {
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
            frame: Distribution::of_laps(times.iter().map(|lap| focused(lap))),
            hitches,
            labels,
            calls: timed.calls,
            commands: timed.commands,
            pipelines: timed.pipelines,
            barriers: timed.barriers,
            passes,
            command_buffers,
            queues: frames::queues(source),
            cpu,
            window,
            typical_frame: typical.map(|time| time.frame),
            worst_frame: in_focus.iter().max_by_key(|time| time.median_ns).map(|time| time.frame),
            frame_times,
            warnings,
            cost,
            pace: Pace::new(source),
            adjustments: results.adjustments.into(),
            method: run.method.clone(),
        };
        (summary, account)
    }

    pub fn title(&self) -> String {
        format!("{} on {}", shortened(&self.trace, 60), shortened(&self.device, 80))
    }

    /// What a real frame of the focus takes, like `1.25 ms of GPU time (p95 1.40 ms)`.
    pub(crate) fn frame_time(&self) -> String {
        let typical = self.frame_times.iter().find(|time| Some(time.frame) == self.typical_frame);
        let time = frames::real_time(self.frame.median_ns, typical);
        format!("{} of GPU time (p95 {})", nanos(time), nanos(self.frame.p95_ns))
    }

    /// The answer in a sentence or two.
    pub fn headline(&self) -> String {
        self.headline_after(format!("A frame takes {}.", self.frame_time()))
    }

    /// The same with another first sentence.
    pub(crate) fn headline_after(&self, frame: String) -> String {
        if self.frame.count == 0 {
            return "No GPU work was timed.".into();
        }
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
