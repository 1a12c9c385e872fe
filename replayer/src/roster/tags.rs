//! The end of each call's id, which tells it from others with its label path and command.

use super::{identity::hash, scales::Scale};
use crate::measure::{SiteKey, Sites};
use rustc_hash::{FxHashMap, FxHashSet};
use twox_hash::XxHash3_64;
use vklap_format::{results::SiteKind, schema::Spelling};

/// The calls whose ids differ only in their tags.
type Scope = (SiteKind, Option<Spelling>, String);

fn scope(key: SiteKey, sites: &Sites) -> Scope {
    (key.kind, key.command, sites.path_text(key.path).into())
}

#[derive(Default)]
pub struct Tags {
    /// By family and order in it: the place in its scope, from 1, at which it was first met.
    places: FxHashMap<SiteKey, Vec<u32>>,
    counts: FxHashMap<Scope, u32>,
    /// Those where order does not hold.
    disordered: FxHashSet<Scope>,
    taken: FxHashSet<(Scope, u32)>,
}

impl Tags {
    /// A frame has had `calls` of this family so far.
    pub fn see(&mut self, key: SiteKey, calls: usize, sites: &Sites) {
        let places = self.places.entry(key).or_default();
        if places.len() < calls {
            let count = self.counts.entry(scope(key, sites)).or_default();
            places.resize_with(calls, || {
                *count += 1;
                *count
            });
        }
    }

    pub fn set_disordered(&mut self, key: SiteKey, sites: &Sites) {
        self.disordered.insert(scope(key, sites));
    }

    /// `mark` tells it from the rest of its family. Ask once for each call.
    pub fn tag(&mut self, key: SiteKey, (order, scale): (usize, Scale), mark: u64, sites: &Sites) -> String {
        let scope = scope(key, sites);
        if !self.disordered.contains(&scope) {
            return format!("#{}{}", self.places[&key][order], String::from_iter(scale.suffix()));
        }
        let pipeline = key.pipeline.map(|id| sites.pipeline_of(id).full_title()).unwrap_or_default();
        let mark = scale.suffix().map_or(mark, |suffix| hash([mark, suffix.into()]));
        let mut digest = hash([mark, XxHash3_64::oneshot(pipeline.as_bytes())]);
        while !self.taken.insert((scope.clone(), digest as u32)) {
            digest = hash([digest]);
        }
        format!("@{:08x}", digest as u32)
    }
}
