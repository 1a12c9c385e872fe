//! Finds the same call in two runs: by label path and command, then by pipeline name or shaders, then by order.

use crate::names::Names;
use rustc_hash::FxHashMap;
use std::{
    collections::{BTreeMap, VecDeque},
    hash::Hash,
};
use vklap_format::results::{Pipeline, Results, SiteId};

/// The calls with one label path, command and pipeline, in the order they run.
#[derive(Clone)]
struct Family<'a> {
    pipeline: Option<&'a Pipeline>,
    sites: Vec<SiteId>,
}

/// One run's calls, by label path and command.
pub struct Side<'a>(BTreeMap<(&'a str, &'a str), Vec<Family<'a>>>);

impl<'a> Side<'a> {
    pub fn new(results: &'a Results, names: &'a Names, calls: impl Iterator<Item = SiteId>) -> Self {
        let mut calls: Vec<_> = calls.collect();
        calls.sort_unstable();
        let (mut places, mut known) = (BTreeMap::<_, Vec<Family>>::new(), FxHashMap::default());
        for id in calls {
            let site = &results.sites[id.index()];
            let place = (names.path(site.path), site.command.as_str());
            let families = places.entry(place).or_default();
            let at = *known.entry((place, site.pipeline)).or_insert_with(|| {
                let pipeline = site.pipeline.map(|id| &results.pipelines[id.index()]);
                families.push(Family { pipeline, sites: Vec::new() });
                families.len() - 1
            });
            families[at].sites.push(id);
        }
        Self(places)
    }
}

/// A family in both runs. One side is empty where it was added or removed.
pub struct Matched {
    pub base: Vec<SiteId>,
    pub new: Vec<SiteId>,
    pub shader_changed: bool,
}

impl Matched {
    pub fn pairs(&self) -> impl Iterator<Item = (SiteId, SiteId)> {
        self.base.iter().copied().zip(self.new.iter().copied())
    }
}

fn shaders(family: &Family) -> Vec<u64> {
    family.pipeline.iter().flat_map(|pipeline| &pipeline.shaders).map(|shader| shader.hash).collect()
}

/// The families of one label path and command that have no match yet.
struct Unmatched<'a, 'b> {
    base: Vec<&'b Family<'a>>,
    new: Vec<&'b Family<'a>>,
}

impl<'a> Unmatched<'a, '_> {
    /// Matches, in order, those whose keys are equal.
    fn pair_by<K: Hash + Eq>(&mut self, matched: &mut Vec<Matched>, key: impl Fn(&Family<'a>) -> Option<K>) {
        let mut waiting = FxHashMap::<_, VecDeque<_>>::default();
        for (at, family) in self.new.iter().enumerate() {
            key(family).into_iter().for_each(|key| waiting.entry(key).or_default().push_back(at));
        }
        let mut new: Vec<_> = self.new.iter().copied().map(Some).collect();
        self.base.retain(|base| {
            let Some(new) = key(base).and_then(|key| new[waiting.get_mut(&key)?.pop_front()?].take()) else {
                return true;
            };
            let shader_changed = shaders(base) != shaders(new);
            matched.push(Matched { base: base.sites.clone(), new: new.sites.clone(), shader_changed });
            false
        });
        self.new = new.into_iter().flatten().collect();
    }
}

pub fn groups(base: &Side, new: &Side) -> Vec<Matched> {
    let mut matched = Vec::new();
    for place in base.0.keys().chain(new.0.keys().filter(|place| !base.0.contains_key(place))) {
        let [base, new] = [base, new].map(|side| side.0.get(place).into_iter().flatten().collect());
        let mut rest = Unmatched { base, new };
        rest.pair_by(&mut matched, |family| family.pipeline);
        rest.pair_by(&mut matched, |family| family.pipeline?.name.as_deref());
        rest.pair_by(&mut matched, |family| Some(shaders(family)));
        // An edited shader keeps its entry point and the name of its module.
        rest.pair_by(&mut matched, |family| {
            Some(family.pipeline?.shaders.iter().map(|shader| (&shader.name, &shader.entry_point)).collect::<Vec<_>>())
        });
        rest.pair_by(&mut matched, |_| Some(()));
        let alone = |base, new| Matched { base, new, shader_changed: false };
        matched.extend(rest.base.iter().map(|family| alone(family.sites.clone(), Vec::new())));
        matched.extend(rest.new.iter().map(|family| alone(Vec::new(), family.sites.clone())));
    }
    matched
}
