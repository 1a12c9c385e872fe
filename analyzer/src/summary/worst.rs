//! Each site's costliest execution.

use super::{Call, Source, Summary};
use crate::{laps::FramedLap, runs::Whereabouts};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Serialize, ser::SerializeMap};
use std::cmp::Reverse;
use vklap_format::{
    FrameNumber,
    results::{SiteId, SiteKind},
};

pub struct Worst(FxHashMap<SiteId, Whereabouts>);

/// By site: its longest time, in the earliest frame that has it.
type Longest = FxHashMap<SiteId, (u64, Reverse<FrameNumber>)>;

fn keep_longer(mut longest: Longest, more: Longest) -> Longest {
    more.into_iter()
        .for_each(|(site, run)| _ = longest.entry(site).and_modify(|kept| *kept = run.max(*kept)).or_insert(run));
    longest
}

/// Each execution counts with its fastest lap, since whatever else disturbs a lap only adds time.
fn longest(source: &Source, laps: &[FramedLap], wanted: fn(SiteKind) -> bool) -> Longest {
    let in_frame = |&frame: &FrameNumber| {
        let mut fastest = Longest::default();
        for sample in laps.iter().flat_map(|lap| lap.samples(frame)) {
            if wanted(source.results.sites[sample.site.index()].kind) {
                let (time, _) = fastest.entry(sample.site).or_insert((u64::MAX, Reverse(frame)));
                *time = sample.duration.0.min(*time);
            }
        }
        fastest
    };
    let frames: std::collections::BTreeSet<_> = laps.iter().flat_map(FramedLap::frames).collect();
    frames.par_iter().map(in_frame).reduce(Longest::default, keep_longer)
}

impl Worst {
    pub fn new(source: &Source) -> Self {
        let calls = longest(source, &source.calls, |kind| crate::laps::is_call(kind) || kind == SiteKind::Barrier);
        let all = calls.into_iter().chain(longest(source, &source.passes, |kind| kind == SiteKind::Pass));
        Self(all.map(|(site, (_, Reverse(frame)))| (site, source.runs.whereabouts(site, frame))).collect())
    }

    /// Of a call, barrier or pass.
    pub fn of(&self, site: SiteId) -> Option<Whereabouts> {
        self.0.get(&site).copied()
    }

    /// Serialised, it is `summary` with `worst` in each of its calls, barriers and passes, and without its hitches.
    pub fn within<'a>(&'a self, summary: &'a Summary) -> impl Serialize + 'a {
        WithWorst(summary, self)
    }
}

struct WithWorst<'a>(&'a Summary, &'a Worst);

impl Serialize for WithWorst<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row<'a> {
            #[serde(flatten)]
            call: &'a Call,
            worst: Option<Whereabouts>,
        }
        let (&Self(summary, worst), mut map) = (self, serializer.serialize_map(None)?);
        macro_rules! fields {
            ($($name:ident),*; $($list:ident),*) => {
                $(map.serialize_entry(stringify!($name), &summary.$name)?;)*
                $(
                    let rows = summary.$list.iter().map(|call| Row { call, worst: worst.of(call.site) });
                    map.serialize_entry(stringify!($list), &rows.collect::<Vec<_>>())?;
                )*
            };
        }
        fields!(trace, program, device, driver, recorded_on, started_unix, complete, frames, frames_with_work;);
        fields!(laps, levels, executed, frame, labels; calls);
        fields!(commands, pipelines; passes, barriers);
        fields!(command_buffers, queues, cpu, window, frame_times, typical_frame, worst_frame;);
        fields!(cost, pace, adjustments, warnings;);
        map.end()
    }
}
