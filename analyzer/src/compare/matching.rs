//! Finds the same call in two runs: by label path and command, then by pipeline name or shaders, then by sizes and place.

use crate::{measured::Measured, names::Names};
use rustc_hash::FxHashMap;
use std::{
    collections::{BTreeMap, VecDeque},
    hash::Hash,
};
use vklap_format::results::{Details, Pipeline, SiteId};

/// Two pipelines that share this many different sizes draw the same things.
const TELLING: usize = 3;

/// The calls with one label path, command and pipeline, in the order they run.
struct Family<'a> {
    pipeline: Option<&'a Pipeline>,
    sites: Vec<SiteId>,
    /// Of its sites, sorted.
    sizes: Vec<&'a str>,
}

/// One run's calls, by label path and command.
pub struct Side<'a>(BTreeMap<(&'a str, &'a str), Vec<Family<'a>>>);

impl<'a> Side<'a> {
    pub fn new(results: &'a Measured<'a>, names: &'a Names, calls: impl Iterator<Item = SiteId>) -> Self {
        let mut calls: Vec<_> = calls.collect();
        calls.sort_unstable();
        let (mut places, mut known) = (BTreeMap::<_, Vec<Family>>::new(), FxHashMap::default());
        for id in calls {
            let site = &results.sites[id.index()];
            let place = (names.path(site.path), site.command.as_str());
            let families = places.entry(place).or_default();
            let at = *known.entry((place, site.pipeline)).or_insert_with(|| {
                let pipeline = site.pipeline.map(|id| &results.pipelines[id.index()]);
                families.push(Family { pipeline, sites: Vec::new(), sizes: Vec::new() });
                families.len() - 1
            });
            families[at].sites.push(id);
            families[at].sizes.push(&site.size);
        }
        places.values_mut().flatten().for_each(|family| family.sizes.sort_unstable());
        Self(places)
    }
}

/// A family in both runs. One side is empty where it was added or removed.
pub struct Matched {
    pub base: Vec<SiteId>,
    pub new: Vec<SiteId>,
    pub shader_changed: bool,
    /// It has other sizes, or more or fewer calls.
    pub sizes_changed: bool,
}

/// What each site does, in the families whose order does not hold.
pub type Marks = FxHashMap<SiteId, u64>;

pub fn marks(details: &Details) -> Marks {
    details.identities.iter().filter_map(|identity| Some((identity.site, identity.mark?))).collect()
}

impl Matched {
    pub fn pairs(&self) -> impl Iterator<Item = (SiteId, SiteId)> {
        self.base.iter().copied().zip(self.new.iter().copied())
    }

    /// The calls that are known to be the same: by their marks, and by order among as many with one mark or none.
    pub fn sure_pairs(&self, marks: &[Marks; 2]) -> Vec<(SiteId, SiteId)> {
        let mut alike = BTreeMap::<_, [Vec<_>; 2]>::new();
        for (side, sites) in [&self.base, &self.new].into_iter().enumerate() {
            sites.iter().for_each(|site| alike.entry(marks[side].get(site)).or_default()[side].push(*site));
        }
        let as_many = alike.into_values().filter(|[base, new]| base.len() == new.len());
        let mut pairs: Vec<_> = as_many.flat_map(|[base, new]| base.into_iter().zip(new)).collect();
        pairs.sort_unstable();
        pairs
    }
}

fn shaders(family: &Family) -> Vec<u64> {
    family.pipeline.iter().flat_map(|pipeline| &pipeline.shaders).map(|shader| shader.hash).collect()
}

/// All that the program calls a pipeline and its shaders, which an edit keeps.
fn names<'a>(family: &Family<'a>) -> Option<impl Hash + Eq + use<'a>> {
    let Pipeline { name, shaders } = family.pipeline?;
    Some((name, shaders.iter().map(|shader| (&shader.stage, &shader.name, &shader.entry_point)).collect::<Vec<_>>()))
}

/// Where a family without a match lies among the others of its run.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Gap {
    /// The nearest matches before and after it, sorted.
    between: [Option<usize>; 2],
    length: usize,
    index: usize,
}

/// The base's and the new run's families of one label path and command.
struct Place<'a, 'b> {
    families: [&'b [Family<'a>]; 2],
    /// For each family that has a match, the index of that pair's base.
    matches: [Vec<Option<usize>>; 2],
}

impl<'a, 'b> Place<'a, 'b> {
    fn unmatched(&self, side: usize) -> Vec<(usize, &'b Family<'a>)> {
        self.families[side].iter().enumerate().filter(|&(at, _)| self.matches[side][at].is_none()).collect()
    }

    fn gaps(&self, side: usize) -> Vec<Gap> {
        let (matches, mut gaps) = (&self.matches[side], Vec::new());
        for run in matches.chunk_by(|a, b| a.is_none() == b.is_none()) {
            let mut between = [gaps.len().checked_sub(1), Some(gaps.len() + run.len())].map(|at| *matches.get(at?)?);
            between.sort_unstable();
            gaps.extend((0..run.len()).map(|index| Gap { between, length: run.len(), index }));
        }
        gaps
    }

    /// Matches, in order, those whose keys are equal.
    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&'b Family<'a>, Gap) -> Option<K>) {
        let [base, new] = [0, 1].map(|side| {
            let (gaps, key) = (self.gaps(side), &key);
            self.unmatched(side).into_iter().filter_map(move |(at, family)| Some((at, key(family, gaps[at])?)))
        });
        let mut waiting = FxHashMap::<_, VecDeque<_>>::default();
        new.for_each(|(at, key)| waiting.entry(key).or_default().push_back(at));
        for (at, key) in base {
            if let Some(other) = waiting.get_mut(&key).and_then(VecDeque::pop_front) {
                (self.matches[0][at], self.matches[1][other]) = (Some(at), Some(at));
            }
        }
    }

    fn pair(&mut self) {
        self.pair_by(|family, _| family.pipeline);
        self.pair_by(|family, _| family.pipeline?.name.as_deref());
        self.pair_by(|family, _| Some(shaders(family)));
        let has_named_module = |pipeline: &Pipeline| pipeline.shaders.iter().any(|shader| shader.name.is_some());
        self.pair_by(|family, _| names(family).filter(|_| family.pipeline.is_some_and(has_named_module)));
        // An edited shader without a name does the same work. Many do work of one size, so it must also be in the same
        // place, unless its sizes are telling or no other is left.
        let work = |family: &'b Family<'a>| Some((names(family)?, &family.sizes));
        self.pair_by(|family, _| work(family).filter(|_| family.sizes.chunk_by(|a, b| a == b).count() >= TELLING));
        self.pair_by(|family, gap| Some((work(family)?, gap)));
        if [0, 1].map(|side| self.unmatched(side).len()) == [1, 1] {
            self.pair_by(|family, _| work(family));
        }
    }
}

pub fn groups(base: &Side, new: &Side) -> Vec<Matched> {
    let mut matched = Vec::new();
    for key in base.0.keys().chain(new.0.keys().filter(|key| !base.0.contains_key(key))) {
        let families = [base, new].map(|side| side.0.get(key).map_or(&[][..], Vec::as_slice));
        let mut place = Place { families, matches: families.map(|families| vec![None; families.len()]) };
        place.pair();
        let removed = place.unmatched(0).into_iter().map(|(_, family)| [Some(family), None]);
        let others =
            families[1].iter().zip(&place.matches[1]).map(|(new, at)| [at.map(|at| &families[0][at]), Some(new)]);
        matched.extend(others.chain(removed).map(|pair| {
            let [base, new] = pair.map(|family| family.map(|family| family.sites.clone()).unwrap_or_default());
            let both = pair[0].zip(pair[1]);
            let shader_changed = both.is_some_and(|(base, new)| shaders(base) != shaders(new));
            Matched { base, new, shader_changed, sizes_changed: both.is_none_or(|(base, new)| base.sizes != new.sizes) }
        }));
    }
    matched
}
