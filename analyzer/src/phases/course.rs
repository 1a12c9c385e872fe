//! The phases of a run, and the one that matters.

use super::{
    repeats,
    stretches::{self, usual},
    work::{self, FrameWork},
};
use crate::{measured::Measured, recorded, stats::sum};
use serde::Serialize;
use std::ops::Range;
use vklap_format::{FrameNumber, FrameRange, Nanos, schema::role::Role};

/// A shorter stretch matters only if there is no longer one.
const SHORT: usize = 5;
/// Where calls were not timed, more stretches than this are a pattern that went unseen.
const GUESSED: usize = 6;
/// Among stretches, time decides only by this factor, since it differs from replay to replay. Calls decide the rest.
const DECISIVE: f64 = 3.0;
/// The same where calls were not timed. The later stretch wins the rest, as a game comes after its menu.
const DECISIVE_ALONE: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PhaseKind {
    /// Uploads, setup, and frames that are like none near them.
    Loading,
    Steady,
    /// The same as loading, after the last steady phase: reading back, or leaving.
    Ending,
}

impl PhaseKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Loading => "loading",
            Self::Steady => "steady",
            Self::Ending => "ending",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Phase {
    pub kind: PhaseKind,
    pub first: FrameNumber,
    pub last: FrameNumber,
    /// Whether the report describes it.
    pub focus: bool,
    /// Of its frames' medians over the laps: the middle one, and their sum.
    pub median_ns: Nanos,
    pub total_ns: Nanos,
}

impl Phase {
    pub fn title(&self) -> String {
        if self.first == self.last {
            format!("frame {}", self.first)
        } else {
            format!("frames {}-{}", self.first, self.last)
        }
    }
}

pub struct Course {
    /// In order. Together they are the measured frames.
    pub phases: Vec<(PhaseKind, FrameRange)>,
    pub focus: FrameRange,
    /// The program marks no frames, so each submission counts as one.
    pub is_unmarked: bool,
    /// And a submission is no picture of its own.
    pub is_compute: bool,
    /// The frames of the focus do alike, so that a slow one is a hitch. It holds unless the run is compute.
    pub is_uniform: bool,
    /// Of a compute run: each repeat of a pattern of several submissions.
    pub repeats: Vec<FrameRange>,
    /// The frames that draw or dispatch, or all with work if none is known to.
    pub working: Vec<FrameNumber>,
}

/// Draws and dispatches, or time where they were not timed.
fn amount(frames: &[FrameWork]) -> f64 {
    sum(frames.iter().map(|frame| frame.shaded.unwrap_or(frame.time))) as f64
}

/// The stretch with the heaviest frames. Its length counts for little, since a menu may outlast the game.
fn weightiest(frames: &[FrameWork], stretches: &[Range<usize>]) -> Option<Range<usize>> {
    let least = stretches.iter().map(Range::len).max()?.min(SHORT);
    let weighed = stretches.iter().filter(|stretch| stretch.len() >= least).map(|stretch| {
        let (own, length) = (&frames[stretch.clone()], (stretch.len() as f64).ln_1p());
        let calls = own[0].shaded.map(|_| amount(own) / own.len() as f64 * length);
        (usual(own).time as f64 * length, calls, stretch)
    });
    let weighed: Vec<_> = weighed.collect();
    let most = weighed.iter().map(|&(time, ..)| time).fold(0.0, f64::max);
    let close = weighed.iter().filter(|(time, calls, _)| time * calls.map_or(DECISIVE_ALONE, |_| DECISIVE) >= most);
    close.max_by(|a, b| a.1.unwrap_or(0.0).total_cmp(&b.1.unwrap_or(0.0))).map(|(.., stretch)| (*stretch).clone())
}

/// Whether most of the submissions draw one picture, though some may do more.
fn are_pictures(frames: &[FrameWork]) -> bool {
    let lightest = frames.iter().filter(|frame| frame.shades()).min_by_key(|frame| (frame.shaded, frame.time));
    let draws =
        |frame: &FrameWork, picture| frame.includes(picture) || (frame.shaded.is_none() && frame.is_like(picture));
    lightest.is_none_or(|picture| frames.iter().filter(|frame| draws(frame, picture)).count() * 2 > frames.len())
}

/// Whether most of `frames` do the same, and that is most of the work of `all`.
fn are_uniform(frames: &[FrameWork], all: &[FrameWork]) -> bool {
    let usual = usual(frames);
    let same = frames.iter().filter(|frame| frame.does_the_same(usual)).count();
    same * 4 >= frames.len() * 3 && usual.shaded.unwrap_or(usual.time) as f64 * frames.len() as f64 * 2.0 > amount(all)
}

fn draws(results: &Measured) -> bool {
    let mut executed = results.laps.iter().take(1).flat_map(|lap| lap.summary.executed.keys());
    let is_draw = |command: &String| recorded::role(command).and_then(Role::work).is_some_and(|work| work.is_draw());
    // Under `--only`, the draws may be unknown.
    executed.any(is_draw) || results.sites.iter().any(|site| site.pass.is_some() || is_draw(&site.command))
}

impl Course {
    pub fn of(results: &Measured) -> Self {
        let (calls, all) = (recorded::calls(results), results.run.frames);
        let frames = work::of_frames(results, &calls);
        let (is_unmarked, draws) = (recorded::frames_are_submissions(&calls), draws(results));
        let mut repeats = if is_unmarked { repeats::find(&frames, &recorded::awaited(&calls)) } else { Vec::new() };
        let repeated: f64 = repeats.iter().map(|repeat| amount(&frames[repeat.clone()])).sum();
        let is_drawn = draws && repeats.last().is_some_and(|repeat| are_pictures(&frames[repeat.clone()]));
        if is_drawn || repeated * 2.0 < amount(&frames) {
            repeats.clear();
        }
        let is_compute = is_unmarked && !frames.is_empty() && (!draws || !repeats.is_empty());
        let mut steady = if repeats.is_empty() { stretches::steady(&frames) } else { Vec::new() };
        if steady.len() > GUESSED && frames[0].shaded.is_none() {
            steady.clear();
        }
        let mut focus = weightiest(&frames, &steady);
        let is_uniform = !is_compute
            || (repeats.is_empty() && are_uniform(&frames[focus.clone().unwrap_or(0..frames.len())], &frames));
        if !is_uniform {
            // No part of such a run stands for the whole.
            (steady, focus) = (Vec::new(), None);
        }

        // A frame without work goes with the one before it.
        let start = |at: usize| if at == 0 { all.first } else { frames[at].frame };
        let range = |Range { start: first, end }| FrameRange {
            first: start(first),
            last: if end == frames.len() { all.last } else { FrameNumber(start(end).0 - 1) },
        };
        let (mut phases, mut reached) = (Vec::new(), 0);
        for stretch in steady {
            phases.extend((reached < stretch.start).then(|| (PhaseKind::Loading, range(reached..stretch.start))));
            reached = stretch.end;
            phases.push((PhaseKind::Steady, range(stretch)));
        }
        match reached {
            0 => phases.push((PhaseKind::Steady, all)),
            _ => phases.extend((reached < frames.len()).then(|| (PhaseKind::Ending, range(reached..frames.len())))),
        }
        let exact = |repeat: Range<usize>| FrameRange { first: frames[repeat.start].frame, ..range(repeat) };
        let repeats = repeats.into_iter().map(exact).collect();
        let shades = frames.iter().any(FrameWork::shades);
        let working = frames.iter().filter(|frame| frame.shades() == shades).map(|frame| frame.frame).collect();
        Self { working, phases, focus: focus.map_or(all, range), is_unmarked, is_compute, is_uniform, repeats }
    }
}
