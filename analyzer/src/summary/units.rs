//! What a run is counted in where a frame will not do: repeats of a pattern, submissions, waits or labels.

use super::{FrameTime, Source, frames};
use crate::{
    laps::{FramedLap, covered, interval},
    phases::Course,
    recorded,
    stats::{Distribution, ratio, sum},
    text::{counted, shortened},
};
use serde::Serialize;
use std::{collections::BTreeMap, str::FromStr};
use vklap_format::{
    FrameNumber, FrameRange, Nanos,
    results::{SiteId, SiteKind},
    schema::role::{Edge, Role},
};
use wildmatch::WildMatch;

/// A label's regions fill their frames if they take this share of them.
const FILLED: f64 = 0.9;

/// The unit that a user asks for. Written `submission`, `wait` or `label:GLOB`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    Submission,
    /// The submissions from one wait for the device to the next.
    Wait,
    /// Each region of a label whose name or path matches.
    Label(String),
}

impl FromStr for Unit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.strip_prefix("label:")) {
            ("submission", _) => Ok(Self::Submission),
            ("wait", _) => Ok(Self::Wait),
            (_, Some(glob)) if !glob.is_empty() => Ok(Self::Label(glob.into())),
            _ => Err("a unit is submission, wait or label:GLOB"),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Units {
    /// `repeat`, `submission`, `wait` or `label`.
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub count: usize,
    /// The frames in the middle one by length.
    pub frames_each: u32,
    /// A sample is one unit in one lap.
    pub time: Distribution,
    pub each: Vec<UnitTime>,
    /// The same with each unit's number as its frame.
    #[serde(skip)]
    pub times: Vec<FrameTime>,
}

#[derive(Debug, Serialize)]
pub struct UnitTime {
    pub first: FrameNumber,
    pub last: FrameNumber,
    /// Over the laps.
    pub median_ns: Nanos,
}

/// Each unit's frames, and by lap each unit's number and time.
type Found = (Vec<FrameRange>, Vec<Vec<(FrameNumber, u64)>>);

/// `ranges` are in order. `laps` have each frame's time.
fn summed(ranges: Vec<FrameRange>, laps: &[Vec<(FrameNumber, u64)>]) -> Found {
    let lap = |times: &Vec<(FrameNumber, u64)>| {
        let unit = |(number, range): (u32, &FrameRange)| {
            let rest = &times[times.partition_point(|&(frame, _)| frame < range.first)..];
            let own = &rest[..rest.partition_point(|&(frame, _)| frame <= range.last)];
            (!own.is_empty()).then(|| (FrameNumber(number), sum(own.iter().map(|&(_, time)| time))))
        };
        (1..).zip(&ranges).filter_map(unit).collect()
    };
    let times = laps.iter().map(lap).collect();
    (ranges, times)
}

/// A wait after nothing but transfers, as for an upload, ends no unit where there are draws or dispatches too.
fn between_waits(source: &Source, course: &Course) -> Vec<FrameRange> {
    let (all, mut ends) = (source.results.run.frames, recorded::awaited(&recorded::calls(source.results)));
    if !ends.is_empty() {
        ends.insert(all.last);
    }
    let (mut first, mut ranges) = (all.first, Vec::new());
    for last in ends {
        let next = course.working.get(course.working.partition_point(|&frame| frame < first));
        ranges.extend(next.filter(|&&next| next <= last).map(|_| FrameRange { first, last }));
        first = FrameNumber(last.0.saturating_add(1));
    }
    ranges
}

/// By submitting frame, where the program labels its queues: how many labels are open, and how many of those go on
/// from the submission before.
fn queue_labels(source: &Source) -> BTreeMap<FrameNumber, (usize, usize)> {
    let calls = recorded::calls(source.results);
    let are_ended = calls.iter().any(|(role, _)| *role == Role::QueueLabel(Edge::End));
    let (mut open, mut kept, mut frames) = (0usize, 0, BTreeMap::new());
    for (role, call) in calls {
        match role {
            Role::QueueLabel(Edge::Begin) if are_ended => open += 1,
            Role::QueueLabel(Edge::Begin) => (open, kept) = (1, 0),
            Role::QueueLabel(Edge::End) => (open, kept) = (open.saturating_sub(1), kept.min(open.saturating_sub(1))),
            Role::Submit => {
                frames.entry(call.frame).or_insert((open, kept));
                kept = open;
            }
            _ => {}
        }
    }
    frames
}

/// `bare` has each frame's time in each lap without finer stamps.
fn labelled(source: &Source, glob: &str, bare: &[Vec<(FrameNumber, u64)>]) -> Result<Found, String> {
    let (Source { results, names, .. }, pattern) = (source, WildMatch::new(glob));
    if source.passes.is_empty() {
        return Err("--unit label needs the regions of labels. Replay with --timing auto or --timing pass".into());
    }
    let is_wanted = results.sites.iter().map(|site| {
        let (label, path) = (&results.paths[site.path.index()].label, names.path(site.path));
        site.kind == SiteKind::Label && !path.is_empty() && (pattern.matches(label) || pattern.matches(path))
    });
    let (is_wanted, queue_labels): (Vec<_>, _) = (is_wanted.collect(), queue_labels(source));
    let regions = |lap: &FramedLap| {
        let mut pieces: Vec<_> = lap.samples_in(FrameRange::ALL).filter(|(_, s)| is_wanted[s.site.index()]).collect();
        let depth = |site: SiteId| names.depth(results.sites[site.index()].path);
        pieces.sort_by_key(|&(frame, piece)| (frame, piece.start, depth(piece.site)));
        let (mut regions, mut last) = (Vec::<(FrameRange, Vec<_>)>::new(), None);
        for (frame, piece) in pieces {
            let (own, depth) = (interval(piece), depth(piece.site));
            // A region has a piece in each command buffer that it covers, and may hold others that match.
            let goes_on = |(range, pieces): &&mut (FrameRange, Vec<(u64, u64)>)| match range.last == frame {
                true if last == Some(piece.execution) => pieces.last().is_some_and(|before| own.1 <= before.1),
                true => queue_labels.get(&frame).is_some_and(|&(open, _)| depth <= open),
                false => {
                    queue_labels.range(range.last..=frame).skip(1).all(|(_, &(_, kept))| depth <= kept)
                        && queue_labels.contains_key(&frame)
                }
            };
            match regions.last_mut().filter(goes_on) {
                Some(_) if last == Some(piece.execution) => {}
                Some((range, pieces)) => {
                    range.last = frame;
                    pieces.push(own);
                }
                None => regions.push((FrameRange { first: frame, last: frame }, vec![own])),
            }
            last = Some(piece.execution);
        }
        regions.into_iter().map(|(range, pieces)| (range, covered(pieces))).unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let laps: Vec<_> = source.passes.iter().map(regions).collect();
    let ranges = laps.iter().map(|(ranges, _)| ranges).max_by_key(|ranges| ranges.len()).cloned().unwrap_or_default();
    if ranges.is_empty() {
        return Err(format!("no label that was timed matches \"{}\". The report lists them", shortened(glob, 100)));
    }
    // Regions that fill their frames need not pay for the stamps in them.
    let mean = |laps: &[Vec<(FrameNumber, u64)>]| {
        let (_, own) = summed(ranges.clone(), laps);
        ratio(sum(own.iter().flatten().map(|&(_, time)| time)) as f64, laps.len() as f64)
    };
    let stamped: Vec<_> = source.passes.iter().map(|lap| lap.frame_times(results)).collect();
    let inside = sum(laps.iter().flat_map(|(_, times)| times).copied()) as f64 / laps.len() as f64;
    if ranges.is_sorted_by(|a, b| a.last < b.first) && inside >= mean(bare).min(FILLED * mean(&stamped)) {
        return Ok(summed(ranges, bare));
    }
    // The regions of a lap that dropped one cannot be numbered.
    let whole = laps.into_iter().filter(|(own, _)| own.len() == ranges.len());
    let times = whole.map(|(_, times)| (1..).map(FrameNumber).zip(times).collect()).collect();
    Ok((ranges, times))
}

impl Units {
    /// Those that the user `wanted`, or else those that a compute run repeats.
    pub fn find(
        source: &Source,
        course: &Course,
        wanted: Option<&Unit>,
        window: usize,
    ) -> Result<Option<Self>, String> {
        if wanted.is_none() && !course.is_compute {
            return Ok(None);
        }
        let laps = &source.bare.iter().map(|lap| lap.frame_times(source.results)).collect::<Vec<_>>();
        let singly = |frames: FrameRange| {
            let working = frames::medians(laps, 1).into_iter().filter(|time| frames.contains(time.frame));
            summed(working.map(|time| FrameRange { first: time.frame, last: time.frame }).collect(), laps)
        };
        let (kind, (ranges, times)) = match wanted {
            Some(Unit::Label(glob)) => ("label", labelled(source, glob, laps)?),
            Some(_) if !course.is_unmarked => {
                return Err("the program marks its frames, so only a label can be the unit".into());
            }
            Some(Unit::Submission) => ("submission", singly(FrameRange::ALL)),
            Some(Unit::Wait) => ("wait", summed(between_waits(source, course), laps)),
            None if !course.repeats.is_empty() => ("repeat", summed(course.repeats.clone(), laps)),
            None if course.is_uniform => ("submission", singly(course.focus)),
            None => return Ok(None),
        };
        let time = Distribution::of_laps(times.iter().map(|lap| lap.iter().map(|&(_, time)| time)));
        let times = frames::medians(&times, window);
        let unit = |time: &FrameTime| {
            let FrameRange { first, last } = ranges[time.frame.0 as usize - 1];
            (UnitTime { first, last, median_ns: time.median_ns }, FrameRange { first, last }.count())
        };
        let (each, mut lengths): (Vec<_>, Vec<_>) = times.iter().map(unit).unzip();
        lengths.sort_unstable();
        let frames_each = *lengths.get(lengths.len() / 2).ok_or(match kind {
            "wait" => "the program never waits for its GPU work in these frames. Try --unit submission",
            _ => "no GPU work was timed, so there are no units",
        })?;
        let label = if let Some(Unit::Label(glob)) = wanted { Some(glob.clone()) } else { None };
        Ok(Some(Self { kind, label, count: each.len(), frames_each, time, each, times }))
    }

    pub fn frames(&self) -> Vec<FrameRange> {
        self.each.iter().map(|&UnitTime { first, last, .. }| FrameRange { first, last }).collect()
    }

    /// Whether each is a frame, and goes by its number.
    pub fn are_frames(&self) -> bool {
        self.kind == "submission"
    }

    /// What a real one takes.
    pub fn usual(&self) -> Nanos {
        frames::real_time(self.time.median_ns, frames::typical(&self.times, |_| false))
    }

    /// Like `4 repeats of 11 submissions`.
    pub fn title(&self) -> String {
        let submissions = counted(self.frames_each as usize, "submission");
        match (&self.label, self.kind) {
            (Some(glob), _) => format!("{} of \"{}\"", counted(self.count, "region"), shortened(glob, 60)),
            (_, "repeat") => format!("{} of {submissions}", counted(self.count, "repeat")),
            (_, "wait") => format!("{} for {submissions}", counted(self.count, "wait")),
            _ => counted(self.count, "submission"),
        }
    }
}
