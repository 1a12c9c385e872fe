//! The order of the readings, and the last of them, which lists the calls of the measured frames.

use super::{
    identity::hash,
    learner::{Learnt, learn},
    reader::{Attention, Depth, Reading, Sighting, Visitor},
    scales::Scale,
    table::{Listing, Roster, Row},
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

/// A family, a mark, an order and a scale.
type RowKey = (SiteKey, Option<u64>, usize, Scale);

struct Lister {
    frames: FrameRange,
    learnt: Learnt,
    frame: Option<FrameNumber>,
    /// How many calls of each family and mark it has had.
    orders: FxHashMap<(SiteKey, Option<u64>), usize>,
    /// The row, and whether `--only` names it wherever it is.
    rows: FxHashMap<RowKey, (u32, bool)>,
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
        self.roster.frames.extend(self.frame);
    }
}

impl Visitor for Lister {
    fn batch(&mut self, frame: FrameNumber) -> Attention {
        self.end_batch();
        if self.frame.replace(frame) != Some(frame) {
            self.orders.clear();
        }
        self.batch = self.frames.contains(frame).then(Vec::new);
        if self.batch.is_some() { Attention::Sightings } else { Attention::None }
    }

    fn call(&mut self, Naming { sites, selection, .. }: &Naming, sighting: Sighting) {
        let (Some(batch), Some(spelling)) = (&mut self.batch, sighting.key.command) else { return };
        let (Sighting { step, key, is_in_selected_region, prints, size, constants, target }, roster) =
            (sighting, &mut self.roster);
        let mark = self.learnt.disordered.get(&key).map(|family| family.mark(&prints));
        let order = *self.orders.entry((key, mark)).and_modify(|order| *order += 1).or_default();
        let scale = self.learnt.scales.get(&(key, order)).map(|scales| scales.of(size)).unwrap_or_default();
        let (row, is_named) = *self.rows.entry((key, mark, order, scale)).or_insert_with(|| {
            let whole_mark = hash([mark.unwrap_or(0), order as u64]);
            let tag = self.learnt.tags.tag(key, (order, scale), whole_mark, sites);
            let is_named = selection.takes_command(spelling)
                || selection.takes(&call_id(sites.path_text(key.path), spelling.name(), &tag))
                || key.pipeline.is_some_and(|id| selection.takes_pipeline(sites.pipeline_of(id)));
            roster.rows.push(Row {
                key,
                tag,
                mark: mark.map(|_| whole_mark),
                likeness: FxBuildHasher.hash_one(key),
                targets: Default::default(),
            });
            (roster.rows.len() as u32 - 1, is_named)
        });
        roster.rows[row as usize].targets.see(target.as_deref());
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

/// Without `lists_calls` it has only the passes. `naming` has been through [`find_unended`].
pub fn take(
    trace: &Trace,
    naming: &mut Naming,
    frames: FrameRange,
    lists_calls: bool,
    progress: &SharedProgress,
) -> Result<Roster, Error> {
    let (mut reading, depth) =
        (Reading { trace, naming, progress }, if lists_calls { Depth::Calls } else { Depth::Passes });
    let learnt = learn(&mut reading, depth)?;
    let (frame, orders, rows, sizes, batch, batches) = Default::default();
    let roster = Roster { executed: vec![0; Spelling::COUNT], ..Roster::default() };
    let mut lister = Lister { frames, learnt, frame, orders, rows, sizes, batch, batches, roster };
    reading.run(depth, frames.last, &mut lister)?;
    lister.end_batch();
    Ok(lister.roster)
}
