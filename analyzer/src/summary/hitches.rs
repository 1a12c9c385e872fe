//! Frames, or units of several, that are slow in lap after lap, and the calls that make them so.

use super::{FrameTime, Source};
use crate::{
    laps,
    names::titled,
    runs::Whereabouts,
    stats::{quantile, sum},
    text::nanos,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cmp::Reverse;
use vklap_format::{
    FrameNumber, FrameRange, Nanos,
    results::{SiteId, SiteKind},
};

/// A hitch takes this many times the upper quartile of its neighbours, so a regular heavy frame is none.
const HITCH: f64 = 1.5;
/// On each side.
const NEIGHBOURS: usize = 15;
/// What a call usually takes is read from this many of them.
const USUAL: usize = 5;
const CAUSES: usize = 3;

/// A frame that is slow in lap after lap. For a unit of several frames, `frame` is its first.
#[derive(Debug, Serialize)]
pub struct Hitch {
    pub frame: FrameNumber,
    pub median_ns: Nanos,
    /// The median of its neighbours.
    pub usual_ns: Nanos,
    pub causes: Vec<Cause>,
}

#[derive(Debug, Serialize)]
pub struct Cause {
    pub id: String,
    pub path: String,
    /// With the size that it had in the hitch.
    pub name: String,
    /// Over what it takes in a usual frame.
    pub extra_ns: Nanos,
}

/// Where in the trace a hitch and its causes are.
#[derive(Debug, Serialize)]
pub struct HitchPlace {
    pub last_frame: FrameNumber,
    /// Counted from 1, where hitches are among units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<u32>,
    #[serde(skip)]
    pub causes: Vec<CausePlace>,
}

#[derive(Debug, Serialize)]
pub struct CausePlace {
    #[serde(flatten)]
    pub whereabouts: Whereabouts,
    /// None in results of format 1.
    pub size: Option<String>,
}

/// Serialised, it is `hitches` with their `places` in them.
pub fn placed<'a>(hitches: &'a [Hitch], places: &'a [HitchPlace]) -> impl Serialize + 'a {
    #[derive(Serialize)]
    struct PlacedCause<'a> {
        #[serde(flatten)]
        cause: &'a Cause,
        #[serde(flatten)]
        place: &'a CausePlace,
    }
    #[derive(Serialize)]
    struct Placed<'a> {
        frame: FrameNumber,
        #[serde(flatten)]
        place: &'a HitchPlace,
        median_ns: Nanos,
        usual_ns: Nanos,
        causes: Vec<PlacedCause<'a>>,
    }
    let one = |(&Hitch { frame, median_ns, usual_ns, ref causes }, place): (&'a Hitch, &'a HitchPlace)| {
        let causes = causes.iter().zip(&place.causes).map(|(cause, place)| PlacedCause { cause, place }).collect();
        Placed { frame, place, median_ns, usual_ns, causes }
    };
    hitches.iter().zip(places).map(one).collect::<Vec<_>>()
}

impl Hitch {
    pub fn note(&self) -> String {
        self.note_at(&HitchPlace { last_frame: self.frame, unit: None, causes: Vec::new() })
    }

    pub(crate) fn note_at(&self, place: &HitchPlace) -> String {
        let cause = |(at, cause): (usize, &Cause)| {
            let known = place.causes.get(at).map(|cause| cause.whereabouts);
            let known = known.filter(|known| known.call.is_some() || place.last_frame != self.frame);
            let whereabouts = known.map(|known| format!(", at {known}")).unwrap_or_default();
            format!("{} (+{}{whereabouts})", titled(&cause.path, &cause.name), nanos(cause.extra_ns))
        };
        let causes = self.causes.iter().enumerate().map(cause).collect::<Vec<_>>().join("; ");
        let explained = sum(self.causes.iter().map(|cause| cause.extra_ns.0));
        let blame = match explained {
            0 => "No timed call explains it.".into(),
            _ if explained < self.median_ns.0.saturating_sub(self.usual_ns.0) / 2 => format!("Partly from {causes}."),
            _ => format!("From {causes}."),
        };
        let subject = match place.unit {
            Some(unit) if place.last_frame == self.frame => format!("Unit {unit}, in frame {},", self.frame),
            Some(unit) => format!("Unit {unit}, in frames {}-{},", self.frame, place.last_frame),
            None => format!("Frame {}", self.frame),
        };
        format!("{subject} takes {}, not the usual {}. {blame}", nanos(self.median_ns), nanos(self.usual_ns))
    }
}

/// Each call's time in `frames`, or each pass's where calls were not timed, and the frame in which it took longest.
fn site_times(source: &Source, frames: FrameRange) -> FxHashMap<SiteId, (u64, FrameNumber)> {
    let (laps, is_suspect): (_, fn(SiteKind) -> bool) = match source.calls.is_empty() {
        true => (&source.passes, |kind| kind == SiteKind::Pass),
        false => (&source.calls, laps::is_call),
    };
    let mut seen = FxHashMap::<_, Vec<_>>::default();
    for (frame, sample) in laps.iter().flat_map(|lap| lap.samples_in(frames)) {
        if is_suspect(source.results.sites[sample.site.index()].kind) {
            seen.entry((sample.site, frame)).or_default().push(sample.duration.0);
        }
    }
    let mut sites = FxHashMap::default();
    for ((site, frame), mut values) in seen {
        let (time, (total, longest)) =
            (quantile(&mut values, 0.5) as u64, sites.entry(site).or_insert((0, (0, frame))));
        (*total, *longest) = (time.saturating_add(*total), (time, frame).max(*longest));
    }
    sites.into_iter().map(|(site, (total, (_, frame)))| (site, (total, frame))).collect()
}

fn causes(source: &Source, frames: FrameRange, usual: &[FrameRange], excess: u64) -> Vec<(Cause, CausePlace)> {
    let Source { results, names, runs, .. } = source;
    let usual: Vec<_> = usual.iter().map(|&frames| site_times(source, frames)).collect();
    let extra = |(site, (time, frame)): (SiteId, (u64, _))| {
        let mut usual: Vec<_> = usual.iter().map(|times| times.get(&site).map_or(0, |&(time, _)| time)).collect();
        (Reverse(time.saturating_sub(quantile(&mut usual, 0.5) as u64)), site, frame)
    };
    let mut extras: Vec<_> = site_times(source, frames).into_iter().map(extra).collect();
    extras.sort_unstable();
    // Beside one clear cause, the noise of the other calls is none.
    let least = extras.first().map_or(0, |&(Reverse(most), ..)| most.min(excess) / 10).max(1);
    let cause = |(Reverse(extra), site, frame): (Reverse<u64>, SiteId, _)| {
        let size = runs.find(site, frame).map(|run| runs.size(run).text.clone());
        let (id, path) = (names.id(results, site.index()), names.path(results.sites[site.index()].path).to_owned());
        let name =
            names.what_sized(results, site.index(), size.as_deref().unwrap_or(names.size(results, site.index())));
        let place = CausePlace { whereabouts: runs.whereabouts(site, frame), size };
        (Cause { id, path, name, extra_ns: Nanos(extra) }, place)
    };
    extras.into_iter().take(CAUSES).filter(|&(Reverse(extra), ..)| extra >= least).map(cause).collect()
}

/// Those among `times`, which are of one phase. With `units`, each of `times` is of the unit with those frames.
pub fn among(source: &Source, times: &[FrameTime], units: Option<&[FrameRange]>) -> Vec<(Hitch, HitchPlace)> {
    if times.len() < 4 {
        return Vec::new();
    }
    let frames = |at: usize| units.map_or(FrameRange { first: times[at].frame, last: times[at].frame }, |all| all[at]);
    let hitch = |(at, time): (usize, &FrameTime)| {
        let around = (at.saturating_sub(NEIGHBOURS)..times.len().min(at + 1 + NEIGHBOURS)).filter(|&other| other != at);
        let mut around: Vec<_> = around.collect();
        let mut medians: Vec<_> = around.iter().map(|&other| times[other].median_ns.0).collect();
        let (usual, upper) = (quantile(&mut medians, 0.5), quantile(&mut medians, 0.75));
        let (median, floor) = (time.median_ns.0 as f64, source.results.run.method.floor.0 as f64);
        (median > upper * HITCH && median > usual + floor && time.min_ns.0 as f64 > upper).then_some(())?;
        around.sort_by_key(|&other| times[other].median_ns.0.abs_diff(usual as u64));
        // Calls are known by frame, so units that share one have no causes.
        let shares = |&other: &usize| frames(other).first <= frames(at).last && frames(at).first <= frames(other).last;
        let like: Vec<_> = around.iter().take(USUAL).map(|&other| frames(other)).collect();
        let found = (!around.iter().any(shares)).then(|| causes(source, frames(at), &like, (median - usual) as u64));
        let (causes, places) = found.unwrap_or_default().into_iter().unzip();
        let hitch = Hitch { frame: frames(at).first, median_ns: time.median_ns, usual_ns: Nanos(usual as u64), causes };
        Some((hitch, HitchPlace { last_frame: frames(at).last, unit: units.map(|_| time.frame.0), causes: places }))
    };
    times.par_iter().enumerate().filter_map(hitch).collect()
}
