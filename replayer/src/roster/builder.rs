//! One reading of all frames learns which calls are the same, and another lists those of the measured frames.

use super::{
    identity::{Family, hash},
    reader::{Attention, Depth, Reading, Sighting, Visitor},
    table::{Listing, Roster, Row},
    tags::Tags,
    unended::{self, OpenLabels},
};
use crate::{
    error::Error,
    measure::{Naming, SiteKey},
    os::SharedProgress,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::{hash::BuildHasher, sync::Arc};
use vklap_format::{
    FrameNumber, FrameRange,
    results::{SiteKind, Size, call_id},
    schema::Spelling,
    trace::Trace,
};

/// Counts calls of each sort within a frame.
struct Orders<K> {
    frame: Option<FrameNumber>,
    counts: FxHashMap<K, usize>,
}

impl<K> Default for Orders<K> {
    fn default() -> Self {
        Self { frame: None, counts: FxHashMap::default() }
    }
}

impl<K: std::hash::Hash + Eq> Orders<K> {
    /// The sorts that the last frame had, if this is another.
    fn set_frame(&mut self, frame: Option<FrameNumber>) -> Vec<K> {
        let has_ended = std::mem::replace(&mut self.frame, frame) != frame;
        if has_ended { self.counts.drain().map(|(sort, _)| sort).collect() } else { Vec::new() }
    }

    /// Returns how many there are with these.
    fn add(&mut self, sort: K, calls: usize) -> usize {
        let count = self.counts.entry(sort).or_default();
        *count += calls;
        *count
    }
}

/// Looking at what each call does takes three times as long as replaying it. So in a trace with more calls than this,
/// that is done at first only in the measured frames and in some runs of others.
const MOST_CALLS_WITHOUT_SAMPLING: u64 = 200_000;
const SAMPLED_RUNS: u32 = 8;
const FRAMES_IN_A_RUN: u32 = 3;

struct Learner<F> {
    is_sampled: F,
    orders: Orders<SiteKey>,
    families: FxHashMap<SiteKey, Family>,
    tags: Tags,
}

impl<F: Fn(FrameNumber) -> bool> Learner<F> {
    /// The families that are disordered in the sampled frames, and the tags of all frames.
    fn run(reading: &mut Reading, depth: Depth, is_sampled: F) -> Result<(FxHashMap<SiteKey, Family>, Tags), Error> {
        let mut learner =
            Self { is_sampled, orders: Orders::default(), families: Default::default(), tags: Tags::default() };
        reading.run(depth, FrameRange::ALL.last, &mut learner)?;
        learner.set_frame(None);
        learner.families.retain(|_, family| family.is_disordered());
        Ok((learner.families, learner.tags))
    }

    fn set_frame(&mut self, frame: Option<FrameNumber>) {
        let was_sampled = self.orders.frame.is_some_and(&self.is_sampled);
        for key in self.orders.set_frame(frame).into_iter().filter(|_| was_sampled) {
            self.families.entry(key).or_default().end_frame();
        }
    }
}

impl<F: Fn(FrameNumber) -> bool> Visitor for Learner<F> {
    fn batch(&mut self, frame: FrameNumber) -> Attention {
        self.set_frame(Some(frame));
        match frame {
            FrameNumber::NONE => Attention::None,
            _ if (self.is_sampled)(frame) => Attention::Sightings,
            _ => Attention::Counts,
        }
    }

    fn call(&mut self, naming: &Naming, Sighting { key, prints, .. }: Sighting) {
        self.calls(naming, key, 1);
        self.families.entry(key).or_default().see(prints);
    }

    fn calls(&mut self, naming: &Naming, key: SiteKey, count: usize) {
        self.tags.see(key, self.orders.add(key, count), &naming.sites);
    }
}

struct Lister {
    frames: FrameRange,
    disordered: FxHashMap<SiteKey, Family>,
    tags: Tags,
    orders: Orders<(SiteKey, Option<u64>)>,
    /// By family, mark and order: the row, and whether `--only` names it wherever it is.
    rows: FxHashMap<(SiteKey, Option<u64>, usize), (u32, bool)>,
    sizes: FxHashMap<Size, u32>,
    /// None outside the measured frames.
    batch: Option<Vec<Listing>>,
    batches: FxHashSet<Arc<[Listing]>>,
    roster: Roster,
}

impl Lister {
    fn end_batch(&mut self) {
        let Some(listings) = self.batch.take() else { return };
        let shared = self.batches.get(&listings[..]).cloned().unwrap_or_else(|| listings.into());
        self.batches.insert(shared.clone());
        self.roster.batches.push(shared);
    }
}

impl Visitor for Lister {
    fn batch(&mut self, frame: FrameNumber) -> Attention {
        self.end_batch();
        self.orders.set_frame(Some(frame));
        self.batch = self.frames.contains(frame).then(Vec::new);
        if self.batch.is_some() { Attention::Sightings } else { Attention::None }
    }

    fn call(&mut self, Naming { sites, selection, .. }: &Naming, sighting: Sighting) {
        let (Some(batch), Some(spelling)) = (&mut self.batch, sighting.key.command) else { return };
        let (Sighting { step, key, is_in_selected_region, prints, size, constants }, roster) =
            (sighting, &mut self.roster);
        let mark = self.disordered.get(&key).map(|family| family.mark(&prints));
        let order = self.orders.add((key, mark), 1) - 1;
        let (row, is_named) = *self.rows.entry((key, mark, order)).or_insert_with(|| {
            let whole_mark = hash([mark.unwrap_or(0), order as u64]);
            let tag = self.tags.tag(key, order, whole_mark, sites);
            let is_named = selection.takes_command(spelling)
                || selection.takes(&call_id(sites.path_text(key.path), spelling.name(), &tag))
                || key.pipeline.is_some_and(|id| selection.takes_pipeline(sites.pipeline_of(id)));
            roster.rows.push(Row { key, tag, mark: mark.map(|_| whole_mark), likeness: FxBuildHasher.hash_one(key) });
            (roster.rows.len() as u32 - 1, is_named)
        });
        let size = self.sizes.get(size).copied().unwrap_or_else(|| {
            self.sizes.insert(size.clone(), roster.sizes.len() as u32);
            roster.sizes.push(size.clone());
            roster.sizes.len() as u32 - 1
        });
        let is_selected = is_named || is_in_selected_region;
        roster.executed[spelling.index()] += u64::from(is_selected && key.kind == SiteKind::Call);
        batch.push(Listing { step, row, size, constants: constants as u32, is_selected });
    }
}

/// Tells `naming` which labels are never ended.
pub fn find_unended(trace: &Trace, naming: &mut Naming, progress: &SharedProgress) -> Result<(), Error> {
    let survey = naming.survey.clone();
    if unended::may_have_any(&survey) {
        let mut open = OpenLabels::new(&survey);
        Reading { trace, naming, progress }.run(Depth::Labels, FrameRange::ALL.last, &mut open)?;
        naming.unended = open.judge();
    }
    Ok(())
}

/// Without `lists_calls` it has only the passes. It includes [`find_unended`].
pub fn take(
    trace: &Trace,
    naming: &mut Naming,
    frames: FrameRange,
    lists_calls: bool,
    progress: &SharedProgress,
) -> Result<Roster, Error> {
    find_unended(trace, naming, progress)?;
    let (mut reading, depth) =
        (Reading { trace, naming, progress }, if lists_calls { Depth::Calls } else { Depth::Passes });
    let census = &reading.naming.survey.census;
    let samples = census.calls() > MOST_CALLS_WITHOUT_SAMPLING && frames.count() < census.frames() / 2;
    let period = (census.frames() / SAMPLED_RUNS).max(1);
    let is_sampled = |frame| !samples || frames.contains(frame) || (frame.0 + period / 2) % period < FRAMES_IN_A_RUN;
    let (mut disordered, mut tags) = Learner::run(&mut reading, depth, is_sampled)?;
    // What tells calls apart where order does not is learnt from all frames.
    if samples && !disordered.is_empty() {
        (disordered, tags) = Learner::run(&mut reading, depth, |_| true)?;
    }
    disordered.keys().for_each(|&key| tags.set_disordered(key, &reading.naming.sites));

    let (orders, rows, sizes, batch, batches) = Default::default();
    let roster = Roster { executed: vec![0; Spelling::COUNT], ..Roster::default() };
    let mut lister = Lister { frames, disordered, tags, orders, rows, sizes, batch, batches, roster };
    reading.run(depth, frames.last, &mut lister)?;
    lister.end_batch();
    Ok(lister.roster)
}
