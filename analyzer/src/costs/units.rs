//! Which calls share an unknown: those with one label, command, pipeline and size, as far as there is room.

use crate::names::magnitude;
use rustc_hash::FxHashMap;
use vklap_format::results::{PathId, PipelineId, Site, SiteId};

/// How many units of one context are told apart at each fineness. The cheapest calls beyond that are one last unit.
const MOST_UNITS: [(Fineness, usize); 3] = [(Fineness::Size, 96), (Fineness::Magnitude, 48), (Fineness::Pipeline, 48)];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fineness {
    Size,
    /// Sizes within a factor of four or so are alike.
    Magnitude,
    Pipeline,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Likeness<'a> {
    path: PathId,
    command: &'a str,
    pipeline: Option<PipelineId>,
    size: &'a str,
    magnitude: u32,
}

impl<'a> Likeness<'a> {
    fn new(site: &'a Site, fineness: Fineness) -> Self {
        let magnitude = if fineness == Fineness::Magnitude { magnitude(&site.size).max(1).ilog(4) } else { 0 };
        let size = if fineness == Fineness::Size { &site.size } else { "" };
        Self { path: site.path, command: &site.command, pipeline: site.pipeline, size, magnitude }
    }
}

/// Sorts sites, each given with a rough total of its time, into units. Each unit's sites are in order.
pub fn pool(all: &[Site], mut sites: Vec<(SiteId, f64)>) -> Vec<Vec<SiteId>> {
    let mut units: Vec<Vec<_>> = Vec::new();
    for (fineness, most) in MOST_UNITS {
        let mut alike = FxHashMap::<_, Vec<_>>::default();
        sites.sort_by_key(|&(site, _)| site);
        sites
            .drain(..)
            .for_each(|site| alike.entry(Likeness::new(&all[site.0.index()], fineness)).or_default().push(site));
        let mut alike: Vec<_> =
            alike.into_values().map(|sites| (sites.iter().map(|site| site.1).sum::<f64>(), sites)).collect();
        alike.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1[0].0.cmp(&b.1[0].0)));
        sites.extend(alike.drain(most.min(alike.len())..).flat_map(|(_, sites)| sites));
        units.extend(alike.into_iter().map(|(_, sites)| sites));
    }
    sites.sort_by_key(|&(site, _)| site);
    units.extend((!sites.is_empty()).then_some(sites));
    units.into_iter().map(|unit| unit.into_iter().map(|(site, _)| site).collect()).collect()
}
