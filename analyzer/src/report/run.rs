//! One of the runs in a report.

use super::{shaders::ShaderCost, thumbnails::Pictured};
use crate::{
    breakdown::{Breakdown, Kind},
    costs::Refined,
    stats::{median, ratio},
    summary::{Account, Call, Group, Label, Summary, Worst},
    text::{change, nanos, percent},
};
use serde::Serialize;
use vklap_format::{Nanos, results::Results};

/// A run with its summary, and the name that tells it from the others in the report.
pub struct Run<'a> {
    pub name: String,
    pub results: &'a Results,
    pub summary: Summary,
}

/// A run with all that the report's files show of it.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub name: &'a str,
    pub refined: &'a Refined<'a>,
    pub summary: &'a Summary,
    pub breakdown: &'a Breakdown,
    pub worst: &'a Worst,
    pub account: &'a Account,
    pub portraits: &'a Portraits,
}

/// What a run's shaders, passes and draws are.
#[derive(Serialize)]
pub struct Portraits {
    pub shaders: Vec<ShaderCost>,
    pub thumbnails: Vec<Pictured>,
}

/// A group of small calls leads the headline only with this many times the share of the costliest single call.
const LEAD: f64 = 1.5;
const SPEED_MOVED: f64 = 0.15;

impl<'a> Shown<'a> {
    /// Those of the focus, with the times that they take there.
    pub fn calls(&self) -> &'a [Call] {
        self.account.calls(&self.summary.calls)
    }

    pub fn passes(&self) -> &'a [Call] {
        self.account.passes(&self.summary.passes)
    }

    pub fn pipelines(&self) -> &'a [Group] {
        self.account.lists.as_ref().map_or(&self.summary.pipelines, |lists| &lists.pipelines)
    }

    /// What a frame takes, or the run and its units.
    fn time_sentence(&self) -> String {
        let (Self { summary, account, .. }, focus) = (self, self.account.in_focus());
        let whole = match account.compute {
            true => format!("The run takes {} of GPU time", nanos(account.total.median_ns)),
            false => format!("A frame takes {}{focus}", summary.frame_time()),
        };
        let Some(units) = account.units.as_ref().filter(|units| units.count > 1 || !units.are_frames()) else {
            return whole + ".";
        };
        let place = if units.are_frames() && units.count < summary.frames_with_work { &focus } else { "" };
        let (title, usual, p95) = (units.title(), nanos(units.usual()), nanos(units.time.p95_ns));
        format!("{whole}. It has {title}{place}, and one takes {usual} (p95 {p95}).")
    }

    /// The answer in a sentence or two.
    pub fn headline(&self) -> String {
        let frame = self.time_sentence();
        let is_one_call = |count| !self.account.is_mixed && count <= self.summary.frames_with_work as u64;
        if let Some(kernel) = self.account.kernels.first().filter(|kernel| !is_one_call(kernel.count)) {
            return format!("{frame} The costliest kernel, at {}, is {}.", percent(kernel.share), kernel.title());
        }
        let explained = || self.breakdown.rows.iter().filter(|row| row.kind != Kind::Unexplained);
        let Some(first) = explained().next().filter(|_| self.breakdown.is_fitted) else {
            return self.summary.headline_after(frame);
        };
        let share = percent(first.share);
        let single = explained().find(|row| row.kind == Kind::Calls && row.calls <= 1.0);
        match single.filter(|single| single.share * LEAD >= first.share) {
            Some(call) => format!("{frame} The costliest call, at {}, is {}.", percent(call.share), call.title()),
            None => format!("{frame} The costliest part, at {share}, is {}.", first.title()),
        }
    }

    /// The device, the method and the phases.
    pub fn setting(&self) -> Vec<String> {
        let unmarked = self.account.compute.then(|| "The program never presents, so a frame is one submission.".into());
        self.summary.setting().into_iter().chain(unmarked).chain(self.account.phases_note()).collect()
    }

    /// A label's time in a frame that has it, or in the whole run where frames differ.
    pub fn label_time(&self, label: &Label) -> Nanos {
        let total = label.per_frame_ns.0.saturating_mul(self.summary.frames_with_work as u64);
        if self.account.is_mixed { Nanos(total) } else { label.time.median_ns }
    }

    /// What the headline must be read with.
    pub fn caveats(&self) -> Vec<String> {
        let Self { summary, account, .. } = self;
        account.hitches_note(&summary.hitches).into_iter().chain(account.stalls_note(&summary.recorded_on)).collect()
    }

    /// Largest excess first.
    pub fn hitch_notes(&self) -> impl Iterator<Item = String> + 'a {
        self.summary.hitches.iter().zip(&self.account.hitches).map(|(hitch, place)| hitch.note_at(place))
    }

    /// The cost of measuring, and how far to trust the numbers.
    pub fn cost_notes(&self) -> Vec<String> {
        let rest = if self.breakdown.is_fitted { self.summary.lap_notes() } else { self.summary.cost_notes() };
        let first = self.speed_note().into_iter().chain(self.account.kernels_note());
        [first.collect(), self.breakdown.notes.clone(), rest].concat()
    }

    /// Where the yardstick's last readings differ from its first.
    fn speed_note(&self) -> Option<String> {
        let readings = &self.refined.details.yardstick;
        let third = Some(readings.len() / 3).filter(|&third| third >= 2)?;
        let usual = |part: &[Nanos]| median(part.iter().map(|time| time.0 as f64));
        let moved = ratio(usual(&readings[readings.len() - third..]), usual(&readings[..third])) - 1.0;
        (moved.abs() > SPEED_MOVED).then(|| {
            format!(
                "The device's speed changed during the replay: a fixed piece of work took {} in the last laps. Its \
                 clocks or its load moved, so trust shares more than times.",
                change(moved)
            )
        })
    }
}
