//! Chooses the passes and draws that get a thumbnail, and the frame that each is shown in.

use super::reader::Reader;
use crate::{
    roster::{Listing, Roster},
    timing::Tally,
};
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, sync::Arc};
use vklap_format::{
    results::{SiteId, SiteKind},
    schema::role::Work,
};

/// Of each kind: how many are chosen at most, and the least share of all time that one has.
const QUOTAS: [(Kind, usize, f64); 3] = [(Kind::Pass, 12, 0.0), (Kind::Draw, 16, 0.005), (Kind::Run, 8, 0.01)];
/// Of single draws with one command, label, pipeline and size.
const MOST_TWINS: usize = 3;
/// A run says nothing new if one draw is this much of it.
const LEADING_DRAW: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Pass,
    Draw,
    /// Like draws that follow one another.
    Run,
}

/// Some listings of one batch.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub kind: Kind,
    /// In the roster.
    pub batch: usize,
    pub listings: &'a [Listing],
}

/// What is equal for the same thing in several frames: a kind, a row, and for a run its likeness and its order among
/// those of that row's pass.
type Key = (Kind, u32, u64, usize);

struct Part<'a> {
    key: Key,
    listings: &'a [Listing],
    cost: f64,
}

#[derive(Clone, Copy)]
pub struct Costs<'a> {
    pub reader: Reader<'a>,
    pub tally: &'a Tally,
}

impl<'a> Costs<'a> {
    fn kind(self, listing: &Listing) -> SiteKind {
        self.reader.roster.rows[listing.row as usize].key.kind
    }

    fn likeness(self, listing: &Listing) -> u64 {
        self.reader.roster.rows[listing.row as usize].likeness
    }

    fn is_draw(self, listing: &Listing) -> bool {
        let command = self.reader.roster.rows[listing.row as usize].key.command;
        command.and_then(|command| command.command().role().work()).is_some_and(Work::is_draw)
    }

    pub fn site(self, listing: &Listing) -> Option<SiteId> {
        self.reader.sites.known_of_row(listing.row, self.kind(listing))
    }

    fn of(self, listing: &Listing) -> f64 {
        self.site(listing).and_then(|site| self.tally.mean(site)).unwrap_or(0.0)
    }

    /// Those of the pass that the first of `listings` begins. No draw is outside a pass.
    fn add_pass(self, listings: &'a [Listing], parts: &mut Vec<Part<'a>>) {
        let (pass, mut orders, mut in_draws) = (listings[0].row, FxHashMap::<u64, usize>::default(), 0.0);
        for run in listings.chunk_by(|a, b| self.likeness(a) == self.likeness(b)).filter(|run| self.is_draw(&run[0])) {
            let (mut cost, mut most) = (0.0, 0.0);
            for listings in run.chunks(1) {
                let own = self.of(&listings[0]);
                (cost, most) = (cost + own, own.max(most));
                parts.push(Part { key: (Kind::Draw, listings[0].row, 0, 0), listings, cost: own });
            }
            let order = *orders.entry(self.likeness(&run[0])).and_modify(|order| *order += 1).or_default();
            if most < LEADING_DRAW * cost {
                parts.push(Part { key: (Kind::Run, pass, self.likeness(&run[0]), order), listings: run, cost });
            }
            in_draws += cost;
        }
        let whole = self.reader.sites.known_of_row(pass, SiteKind::WholePass).and_then(|site| self.tally.mean(site));
        let cost = self.of(&listings[0]).max(in_draws).max(whole.unwrap_or(0.0));
        parts.push(Part { key: (Kind::Pass, pass, 0, 0), listings: &listings[..1], cost });
    }

    fn parts(self, listings: &'a [Listing]) -> Vec<Part<'a>> {
        let mut parts = Vec::new();
        let passes = listings.chunk_by(|_, next| self.kind(next) != SiteKind::Pass);
        passes.filter(|pass| self.kind(&pass[0]) == SiteKind::Pass).for_each(|pass| self.add_pass(pass, &mut parts));
        parts
    }

    /// Passes come first, and each kind is in the order of its cost. All are as near as can be to one frame: that in
    /// which half of the passes' time is over, which is not one of a menu or of loading.
    pub fn choose(self) -> Vec<Choice<'a>> {
        let Roster { batches, frames, .. } = self.reader.roster;
        let mut alike = FxHashMap::<_, Vec<usize>>::default();
        (0..).zip(batches).for_each(|(index, listings)| alike.entry(Arc::as_ptr(listings)).or_default().push(index));
        let mut alike = Vec::from_iter(alike.into_values());
        alike.sort();
        let (mut in_passes, mut all) = (vec![0.0; batches.len()], 0.0);
        for indices in &alike {
            let listings = &batches[indices[0]];
            let own = self.parts(listings).iter().filter(|part| part.key.0 == Kind::Pass).map(|part| part.cost).sum();
            let others = listings.iter().filter(|it| self.kind(it) == SiteKind::Call && !self.is_draw(it));
            all += (own + others.map(|listing| self.of(listing)).sum::<f64>()) * indices.len() as f64;
            indices.iter().for_each(|&index| in_passes[index] = own);
        }
        let mut left = in_passes.iter().sum::<f64>() / 2.0;
        let middle = in_passes.iter().position(|own| {
            left -= own;
            left <= 0.0
        });
        let Some(middle) = middle else { return Vec::new() };
        let distance = |batch: usize| (frames[batch].0.abs_diff(frames[middle].0), batch);

        let mut found = FxHashMap::<Key, (f64, Choice)>::default();
        for indices in &alike {
            let batch = indices.iter().copied().min_by_key(|&batch| distance(batch)).unwrap_or_default();
            for Part { key, listings, cost } in self.parts(&batches[batch]) {
                let own = Choice { kind: key.0, batch, listings };
                let (total, nearest) = found.entry(key).or_insert((0.0, own));
                *total += cost * indices.len() as f64;
                if distance(batch) < distance(nearest.batch) {
                    *nearest = own;
                }
            }
        }
        let chosen = QUOTAS.into_iter().flat_map(|(kind, most, share)| {
            let mut own = Vec::from_iter(found.values().filter(|(total, it)| it.kind == kind && *total > share * all));
            own.sort_by_key(|(total, it)| (Reverse(*total as u64), it.batch, it.listings[0].step));
            let mut twins = FxHashMap::<_, usize>::default();
            own.retain(|(_, it)| {
                let count = twins.entry((self.likeness(&it.listings[0]), it.listings[0].size)).or_default();
                *count += 1;
                kind != Kind::Draw || *count <= MOST_TWINS
            });
            own.into_iter().take(most).map(|&(_, choice)| choice)
        });
        chosen.collect()
    }
}
