//! Real command buffers that have run, and are kept for when the program submits the same again.
//!
//! A batch is filled for one use the first time, and to be kept the second. Whatever could make a batch come out
//! otherwise [clears](Shelf::clear) the shelf.

use super::encode::Encoded;
use crate::{
    adapt::DeviceIndex,
    device::CommandPool,
    measure::{Op, Position},
    state::FillId,
    timing::{BatchQueries, QueryKind, QueryPools},
};
use ash::vk;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::{borrow::Cow, collections::VecDeque, hash::BuildHasher};

/// Fewer steps of a walk are filled in less time than it takes to submit them.
const LEAST_STEPS: u64 = 100;
const MOST_SEEN: usize = 4096;
const MOST_KEPT: usize = 64;
/// Beyond the few that take turns while their queries are read.
const MOST_STEPS: u64 = 1 << 21;
const ALWAYS_KEPT: usize = 3;

/// All that a batch's commands follow from, while no object changes.
#[derive(Hash, PartialEq, Eq)]
pub struct Contents<'a> {
    pub owner: DeviceIndex,
    /// Of its queue, here and on the recording device.
    pub families: [u32; 2],
    /// Each recording that is entered.
    pub fills: Vec<FillId>,
    pub steps: u64,
    pub kind: Option<QueryKind>,
    pub ops: Cow<'a, [(Position, Op)]>,
    pub slots: Cow<'a, [u32]>,
}

/// What buffers are kept under.
pub struct Tag {
    contents: Contents<'static>,
    query_pools: Vec<vk::QueryPool>,
    /// How often the shelf had been cleared.
    era: u64,
}

/// A batch's command buffers.
#[derive(Default)]
pub struct Buffers {
    pub encoded: Encoded,
    pub pools: Vec<CommandPool>,
    /// None if they are for one use.
    pub tag: Option<Tag>,
}

pub enum Found {
    Filled(Buffers),
    /// The batch must be filled, with this for its tag.
    Nothing(Option<Tag>),
}

#[derive(Default)]
pub struct Shelf {
    /// Hashes of contents. A false match only has a batch kept in vain.
    seen: FxHashSet<u64>,
    /// None is pending, each has a tag, and the oldest is first.
    kept: VecDeque<Buffers>,
    era: u64,
}

impl Shelf {
    /// For buffers that it finds, `queries` get the pools that those write to.
    pub fn take(&mut self, contents: Contents, queries: &mut BatchQueries, free: &mut QueryPools) -> Found {
        if self.seen.len() >= MOST_SEEN {
            self.seen.clear();
        }
        if contents.steps < LEAST_STEPS || self.seen.insert(FxBuildHasher.hash_one(&contents)) {
            return Found::Nothing(None);
        }
        let mut fits = |tag: &Tag| tag.contents == contents && queries.move_to(&tag.query_pools, free);
        let place = self.kept.iter().rposition(|buffers| buffers.tag.as_ref().is_some_and(&mut fits));
        if let Some(buffers) = place.and_then(|place| self.kept.remove(place)) {
            return Found::Filled(buffers);
        }
        let Contents { owner, families, fills, steps, kind, ops, slots } = contents;
        let (ops, slots) = (ops.into_owned().into(), slots.into_owned().into());
        let contents = Contents { owner, families, fills, steps, kind, ops, slots };
        Found::Nothing(Some(Tag { contents, query_pools: queries.pools().into(), era: self.era }))
    }

    /// Takes in buffers that have finished. Returns the pools of those that are not kept.
    pub fn put(&mut self, buffers: Buffers) -> Vec<CommandPool> {
        if buffers.tag.as_ref().is_none_or(|tag| tag.era != self.era) {
            return buffers.pools;
        }
        self.kept.push_back(buffers);
        let mut freed = Vec::new();
        while self.is_crowded() {
            freed.extend(self.kept.pop_front().into_iter().flat_map(|oldest| oldest.pools));
        }
        freed
    }

    fn is_crowded(&self) -> bool {
        let steps: u64 = self.kept.iter().flat_map(|buffers| &buffers.tag).map(|tag| tag.contents.steps).sum();
        self.kept.len() > if steps > MOST_STEPS { ALWAYS_KEPT } else { MOST_KEPT }
    }

    /// Returns the pools of all that was kept. What is pending now will not be kept either.
    #[inline]
    pub fn clear(&mut self) -> impl Iterator<Item = CommandPool> {
        self.era += 1;
        self.seen.clear();
        self.kept.drain(..).flat_map(|buffers| buffers.pools)
    }
}
