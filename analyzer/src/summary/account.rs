//! What a report says of a run beside its summary: phases, units, kernels and stalls.

use super::{
    Call, FrameTime, Group,
    hitches::{Hitch, HitchPlace},
    kernels::Kernel,
    stalls::Stall,
    units::Units,
};
use crate::{
    laps::covered,
    phases::{Course, Phase},
    stats::{Distribution, ratio, sum},
    text::{counted, nanos, percent, shortened},
};
use serde::Serialize;
use vklap_format::{FrameRange, Nanos};

/// Hitches sway the rest once they are this share of the time.
const SWAYING: f64 = 0.25;
/// In a sentence.
const NAMED_PHASES: usize = 6;
/// In `summary.json`.
const LISTED_STALLS: usize = 100;

/// Lists whose times are of the focus alone.
pub struct Lists {
    pub calls: Vec<Call>,
    pub passes: Vec<Call>,
    pub pipelines: Vec<Group>,
}

#[derive(Serialize)]
pub struct Account {
    pub phases: Vec<Phase>,
    /// The program never presents, and a submission is no picture of its own.
    pub compute: bool,
    /// The GPU time of all measured frames. A sample is one lap.
    pub total: Distribution,
    pub units: Option<Units>,
    /// Empty unless the run is compute.
    pub kernels: Vec<Kernel>,
    #[serde(serialize_with = "longest")]
    pub stalls: Vec<Stall>,
    /// Its submissions differ, so a mean frame and a place in a frame mean little.
    #[serde(skip)]
    pub is_mixed: bool,
    /// By hitch.
    #[serde(skip)]
    pub hitches: Vec<HitchPlace>,
    /// None where the focus is the whole run.
    #[serde(skip)]
    pub lists: Option<Lists>,
}

fn longest<S: serde::Serializer>(stalls: &[Stall], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(stalls.iter().take(LISTED_STALLS))
}

/// Those of `times` that are in `frames`.
pub fn within(times: &[FrameTime], frames: FrameRange) -> &[FrameTime] {
    let rest = &times[times.partition_point(|time| time.frame < frames.first)..];
    &rest[..rest.partition_point(|time| time.frame <= frames.last)]
}

pub fn phases(course: &Course, times: &[FrameTime]) -> Vec<Phase> {
    let phase = |&(kind, frames @ FrameRange { first, last }): &(_, _)| {
        let mut own: Vec<_> = within(times, frames).iter().map(|time| time.median_ns).collect();
        own.sort_unstable();
        let median_ns = own.get(own.len().saturating_sub(1) / 2).copied().unwrap_or_default();
        let total_ns = Nanos(sum(own.iter().map(|time| time.0)));
        Phase { kind, first, last, focus: frames == course.focus, median_ns, total_ns }
    };
    course.phases.iter().map(phase).collect()
}

impl Account {
    /// Those of the focus, with the times that they take there. `all` are those of the whole run.
    pub fn calls<'a>(&'a self, all: &'a [Call]) -> &'a [Call] {
        self.lists.as_ref().map_or(all, |lists| &lists.calls)
    }

    pub fn passes<'a>(&'a self, all: &'a [Call]) -> &'a [Call] {
        self.lists.as_ref().map_or(all, |lists| &lists.passes)
    }

    /// The phase that the report describes, where there are several.
    pub fn focus(&self) -> Option<&Phase> {
        self.phases.iter().find(|phase| phase.focus && self.phases.len() > 1)
    }

    /// Like ` in frames 27-48`, or nothing where that is the whole run.
    pub fn in_focus(&self) -> String {
        self.focus().map(|focus| format!(" in {}", focus.title())).unwrap_or_default()
    }

    pub fn phases_note(&self) -> Option<String> {
        let focus = self.focus()?.title();
        let named = self.phases.iter().take(NAMED_PHASES).map(|phase| {
            let time = if phase.focus { String::new() } else { format!(" (median {})", nanos(phase.median_ns)) };
            format!("{} {}{time}", phase.title(), phase.kind.name())
        });
        let more = self.phases.len().checked_sub(NAMED_PHASES + 1).map(|more| format!("{} more", more + 1));
        let named = named.chain(more).collect::<Vec<_>>().join(", ");
        Some(format!("Phases: {named}. This report describes {focus}; --frames chooses others."))
    }

    /// Where hitches take so much time that means and shares are more theirs than a usual frame's.
    pub fn hitches_note(&self, hitches: &[Hitch]) -> Option<String> {
        let focus = self.phases.iter().find(|phase| phase.focus)?;
        let inside = || hitches.iter().filter(|hitch| (focus.first..=focus.last).contains(&hitch.frame));
        let excess = sum(inside().map(|hitch| hitch.median_ns.0.saturating_sub(hitch.usual_ns.0)));
        let (share, worst) = (ratio(excess as f64, focus.total_ns.0 as f64).min(1.0), inside().next()?);
        (share > SWAYING).then(|| {
            let (share, time) = (percent(share), nanos(worst.median_ns));
            format!(
                "Hitches are {share} of the time, and sway means and shares: the worst takes {time}, at frame {}.",
                worst.frame
            )
        })
    }

    /// How the kernels stand to the total, where they are far from it.
    pub fn kernels_note(&self) -> Option<String> {
        let (alone, total) = (sum(self.kernels.iter().map(|kernel| kernel.total_ns.0)), self.total.median_ns);
        let why = if alone > total.0 {
            "They overlap, or their own laps ran slower"
        } else {
            "The rest was not timed or lies between them"
        };
        (alone > 0 && alone.abs_diff(total.0) > total.0 / 10)
            .then(|| format!("Alone, the kernels take {}, and the run {}. {why}.", nanos(Nanos(alone)), nanos(total)))
    }

    /// `recorded_on` is the device that the program waited for.
    pub fn stalls_note(&self, recorded_on: &str) -> Option<String> {
        let longest = self.stalls.first()?;
        let (all, total) = (Nanos(covered(self.stalls.iter().map(|stall| stall.interval))), self.total.median_ns);
        let focus = self.phases.iter().find(|phase| phase.focus)?;
        let inside = self.stalls.iter().find(|stall| focus.first < stall.frame && stall.frame <= focus.last);
        // Loading is expected to stall, so it counts only where that outweighs the whole run.
        if all.0 / 2 < total.0 && (self.compute || inside.is_none()) {
            return None;
        }
        let mut note = format!(
            "The program's own stalls dwarf its GPU work. While it was recorded on {}, it spent {}, whose GPU work \
             takes {} here.",
            shortened(recorded_on, 100),
            longest.title(),
            nanos(longest.gpu_ns)
        );
        if let Some(inside) = inside.filter(|inside| inside.frame != longest.frame && self.focus().is_some()) {
            note += &format!(" The longest{} is {}.", self.in_focus(), inside.title());
        }
        if self.stalls.len() > 1 {
            let (stalls, all, total) = (counted(self.stalls.len(), "stall"), nanos(all), nanos(total));
            note += &format!(" In all, {stalls} take {all}, and the GPU work {total}.");
        }
        Some(note)
    }
}
