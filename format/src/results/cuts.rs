//! Laps that are measured by cuts: single stamps, between which no time is lost.
//!
//! Such a lap has the level `isolated`. Each stretch between two cuts is a sample of a site of its own, which
//! [`Stretch::of`] tells from others. The calls and barriers in it have samples too, which start within it. Their
//! durations are the replayer's running estimates; the stretches are what was measured.

use super::{Lap, PathId, Results, Sample, Site, SiteId, SiteKind};
use std::iter;

/// Where the cuts at a stretch's ends are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// Outside any render pass, between full barriers.
    Outside,
    /// The same, around a piece of a split pass, which loads and stores every attachment.
    Piece,
    /// Inside a pass that is not split, with no barrier.
    InPass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Holds {
    /// The calls and barriers that chance put together.
    Calls,
    /// One that was cut out because it is costly.
    Single,
    /// Nothing, so it shows what a cut costs.
    Nothing,
    /// The loads and clears of a pass. With [`Place::Outside`], the whole of a pass that has no calls.
    PassStart,
    /// Its stores and resolves.
    PassEnd,
}

const PLACES: [(Place, &str); 3] = [(Place::Outside, "outside"), (Place::Piece, "piece"), (Place::InPass, "in pass")];
const HOLDS: [(Holds, &str); 5] = [
    (Holds::Calls, "calls"),
    (Holds::Single, "single"),
    (Holds::Nothing, "nothing"),
    (Holds::PassStart, "pass start"),
    (Holds::PassEnd, "pass end"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Stretch {
    pub holds: Holds,
    pub place: Place,
    /// The render pass that it is a part of.
    pub pass: Option<SiteId>,
}

impl Stretch {
    pub fn new(holds: Holds, place: Place, pass: Option<SiteId>) -> Self {
        Self { holds, place, pass }
    }

    /// A region without a label, which no other lap has. Its `command` says what it holds, and its `size` where it is.
    pub fn site(self) -> Site {
        let command = HOLDS.iter().find(|row| row.0 == self.holds).map_or("", |row| row.1).into();
        let size = PLACES.iter().find(|row| row.0 == self.place).map_or("", |row| row.1).into();
        let (kind, path, pass) = (SiteKind::Label, PathId::ROOT, self.pass);
        Site { kind, command, path, pipeline: None, ordinal: 0, pass, object: None, size }
    }

    pub fn of(site: &Site) -> Option<Self> {
        ((site.kind, site.path) == (SiteKind::Label, PathId::ROOT)).then_some(())?;
        let holds = HOLDS.iter().find(|row| row.1 == site.command)?.0;
        Some(Self { holds, place: PLACES.iter().find(|row| row.1 == site.size)?.0, pass: site.pass })
    }
}

/// The least time of a call that is cut out: 1/200 of its `batch`, and twice what a `cut` costs.
pub fn least_costly(batch: f64, cut: f64) -> f64 {
    (batch * (1.0 / 200.0)).max(cut * 2.0)
}

/// Whether the calls of a run were measured by cuts.
pub fn are_used(results: &Results) -> bool {
    results.sites.iter().any(|site| Stretch::of(site).is_some())
}

/// The samples of each real command buffer of a lap, by their index and in the order that they start. So a stretch's
/// calls follow it.
pub fn in_order<'a>(sites: &'a [Site], lap: &'a Lap) -> impl Iterator<Item = Vec<usize>> + 'a {
    by_buffer(sites, lap.samples.iter().copied()).map(|buffer| buffer.into_iter().map(|(at, _)| at).collect())
}

/// The same from a lap's samples, each with its index.
#[doc(hidden)]
pub fn by_buffer(sites: &[Site], samples: impl Iterator<Item = Sample>) -> impl Iterator<Item = Vec<(usize, Sample)>> {
    let (kind, mut samples) = (|sample: &Sample| sites[sample.site.index()].kind, samples.enumerate().peekable());
    let execution = move || {
        let own = samples.peek()?.1.execution;
        Some(Vec::from_iter(iter::from_fn(|| samples.next_if(|(_, sample)| sample.execution == own))))
    };
    let mut executions = iter::from_fn(execution).peekable();
    iter::from_fn(move || {
        let mut buffer = executions.next()?;
        // Secondaries have no sample of their own.
        while let Some(more) = executions.next_if(|next| next.iter().all(|it| kind(&it.1) != SiteKind::CommandBuffer)) {
            buffer.extend(more);
        }
        buffer.sort_by_key(|(_, sample)| (sample.start, kind(sample) != SiteKind::Label));
        Some(buffer)
    })
}
