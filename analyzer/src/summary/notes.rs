//! A summary in sentences, worded once for every kind of report.

use super::{Hitch, Summary};
use crate::{
    names::titled,
    stats::sum,
    text::{counted, nanos, number, percent, shortened},
};
use vklap_format::results::{Level, Results};

pub fn warnings(summary: &Summary, results: &Results) -> Vec<String> {
    let mut warnings = Vec::new();
    let kept = counted(summary.laps, "lap");
    match &results.failure {
        Some(failure) => warnings.push(format!("The replay failed after {kept}: {}", shortened(failure, 600))),
        None if !results.complete => warnings.push(format!("The results were cut short after {kept}.")),
        None => {}
    }
    if !results.run.trace.complete {
        warnings.push("The trace was cut short; its whole frames were replayed.".into());
    }
    if summary.laps > 0 && results.laps.iter().all(|lap| lap.summary.level != Level::Frame) {
        warnings.push("No lap of level frame ended, so frame times include the cost of finer stamps.".into());
    }
    let dropped = summary.cost.dropped;
    let reasons = [
        (dropped.unavailable, "unavailable"),
        (dropped.zero, "zero"),
        (dropped.reversed, "reversed"),
        (dropped.clock_jump, "across a clock jump"),
        (dropped.no_timestamps, "on queues without timestamps"),
    ];
    let reasons: Vec<_> = reasons.iter().filter(|r| r.0 > 0).map(|(n, why)| format!("{} {why}", number(*n))).collect();
    if !reasons.is_empty() {
        warnings.push(format!("{} dropped: {}.", counted(dropped.total() as usize, "sample"), reasons.join(", ")));
    }
    warnings
}

impl Summary {
    pub fn title(&self) -> String {
        format!("{} on {}", shortened(&self.trace, 60), shortened(&self.device, 80))
    }

    /// The answer in a sentence or two.
    pub fn headline(&self) -> String {
        if self.frame.count == 0 {
            return "No GPU work was timed.".into();
        }
        let frame =
            format!("A frame takes {} of GPU time (p95 {}).", nanos(self.frame.median_ns), nanos(self.frame.p95_ns));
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
