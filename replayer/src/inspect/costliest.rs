//! Chooses the passes and draws that get a thumbnail, and the frame that each is shown in.

use super::reader::Reader;
use crate::{
    roster::{Listing, Roster},
    timing::Tally,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vklap_format::{
    results::{SiteId, SiteKind},
    schema::role::Work,
};

/// By kind: how many are chosen at most, and the least share of all passes' weight that one has.
const QUOTAS: [(usize, f64); 3] = [(12, 0.0), (16, 0.005), (8, 0.01)];
/// Of single draws with one pass, command, label, pipeline and size.
const MOST_TWINS: usize = 3;
/// A run says nothing new if one draw is this much of it.
const LEADING_DRAW: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// Its row.
    pass: u32,
    listings: &'a [Listing],
    cost: f64,
}

struct Candidate {
    total: f64,
    runs: f64,
    /// Its pass, its likeness and its size.
    twins: (u32, u64, u32),
}

impl Candidate {
    /// As when a report chooses its phase, length counts only by its logarithm, so that a long menu does not win.
    fn weight(&self) -> f64 {
        self.total / self.runs * self.runs.ln_1p()
    }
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
                parts.push(Part { key: (Kind::Draw, listings[0].row, 0, 0), pass, listings, cost: own });
            }
            let order = *orders.entry(self.likeness(&run[0])).and_modify(|order| *order += 1).or_default();
            if most < LEADING_DRAW * cost {
                parts.push(Part { key: (Kind::Run, pass, self.likeness(&run[0]), order), pass, listings: run, cost });
            }
            in_draws += cost;
        }
        let whole = self.reader.sites.known_of_row(pass, SiteKind::WholePass).and_then(|site| self.tally.mean(site));
        let cost = self.of(&listings[0]).max(in_draws).max(whole.unwrap_or(0.0));
        parts.push(Part { key: (Kind::Pass, pass, 0, 0), pass, listings: &listings[..1], cost });
    }

    fn parts(self, listings: &'a [Listing]) -> Vec<Part<'a>> {
        let mut parts = Vec::new();
        let passes = listings.chunk_by(|_, next| self.kind(next) != SiteKind::Pass);
        passes.filter(|pass| self.kind(&pass[0]) == SiteKind::Pass).for_each(|pass| self.add_pass(pass, &mut parts));
        parts
    }

    /// Batches that are alike, by their indices in the roster.
    fn alike(self) -> Vec<Vec<usize>> {
        let mut alike = FxHashMap::<_, Vec<usize>>::default();
        for (index, listings) in self.reader.roster.batches.iter().enumerate() {
            alike.entry(Arc::as_ptr(listings)).or_default().push(index);
        }
        let mut alike = Vec::from_iter(alike.into_values());
        alike.sort();
        alike
    }

    /// Weightiest first.
    fn keys(self, alike: &[Vec<usize>]) -> Vec<Key> {
        let mut found = FxHashMap::<Key, Candidate>::default();
        for indices in alike {
            for Part { key, pass, listings, cost } in self.parts(&self.reader.roster.batches[indices[0]]) {
                let twins = (pass, self.likeness(&listings[0]), listings[0].size);
                let own = found.entry(key).or_insert(Candidate { total: 0.0, runs: 0.0, twins });
                (own.total, own.runs) = (own.total + cost * indices.len() as f64, own.runs + indices.len() as f64);
            }
        }
        let mut found = Vec::from_iter(found.into_iter().map(|(key, own)| (own.weight(), key, own.twins)));
        found.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let all: f64 = found.iter().filter(|(_, key, _)| key.0 == Kind::Pass).map(|(weight, ..)| weight).sum();
        let (mut chosen, mut left, mut twins_seen) = (Vec::new(), QUOTAS, FxHashMap::<_, usize>::default());
        for (weight, key @ (kind, ..), twins) in found {
            let (room, share) = &mut left[kind as usize];
            if *room == 0 || weight <= *share * all {
                continue;
            }
            if kind != Kind::Draw || *twins_seen.entry(twins).and_modify(|seen| *seen += 1).or_insert(1) <= MOST_TWINS {
                *room -= 1;
                chosen.push(key);
            }
        }
        chosen
    }

    /// All are as near as can be to one frame: the middle one of those with the weightiest draws.
    pub fn choose(self) -> Vec<Choice<'a>> {
        let (Roster { batches, frames, .. }, alike) = (self.reader.roster, self.alike());
        let keys = self.keys(&alike);
        let mut places = vec![Vec::new(); keys.len()];
        for indices in alike.iter().filter(|_| !keys.is_empty()) {
            for Part { key, listings, .. } in self.parts(&batches[indices[0]]) {
                let Some(at) = keys.iter().position(|&chosen| chosen == key) else { continue };
                places[at].extend(indices.iter().map(|&batch| Choice { kind: key.0, batch, listings }));
            }
        }
        places.iter_mut().for_each(|own| own.sort_by_key(|choice| choice.batch));
        let lead = places.iter().find(|own| own[0].kind != Kind::Pass).or(places.first());
        let Some(middle) = lead.map(|own| frames[own[own.len() / 2].batch].0) else { return Vec::new() };
        let nearest = |own: Vec<Choice<'a>>| own.into_iter().min_by_key(|it| frames[it.batch].0.abs_diff(middle));
        places.into_iter().filter_map(nearest).collect()
    }
}
