//! The buffers and images that are bound to one allocation, and where they overlap.

use super::diff::{overlap, update};
use rangemap::{RangeMap, RangeSet};
use rustc_hash::FxHashMap;
use std::ops::Range;
use vklap_format::trace::Resource;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// A buffer or a linear image.
    Linear,
    /// An image whose bytes mean nothing to the host.
    Opaque,
}

pub struct Bound {
    pub range: Range<usize>,
    pub layout: Layout,
    pub is_shaded: bool,
}

#[derive(Default)]
pub struct Occupants {
    bound: FxHashMap<Resource, Bound>,
    /// How many resources of each layout cover each byte.
    covers: RangeMap<usize, [u32; 2]>,
    pub opaque: RangeSet<usize>,
    /// Where an opaque image and a linear resource take turns.
    pub aliased: RangeSet<usize>,
    /// Where an opaque image used to be, and nothing is now.
    spoiled: RangeSet<usize>,
}

/// The parts of `range` that are in `set`.
pub fn within(set: &RangeSet<usize>, range: &Range<usize>) -> Vec<Range<usize>> {
    set.overlapping(range).map(|part| overlap(part, range)).collect()
}

impl Occupants {
    pub fn get_mut(&mut self, resource: Resource) -> Option<&mut Bound> {
        self.bound.get_mut(&resource)
    }

    pub fn all(&self) -> impl Iterator<Item = &Bound> {
        self.bound.values()
    }

    /// The part of the allocation that these bytes of a resource are, if any.
    pub fn locate(&self, resource: Resource, offset: u64, size: u64) -> Option<Range<usize>> {
        let whole = &self.bound.get(&resource)?.range;
        let start = whole.start.saturating_add(offset as usize);
        Some(overlap(whole, &(start..start.saturating_add(size as usize)))).filter(|range| !range.is_empty())
    }

    /// Returns the parts of `range` that hold what an image left there.
    pub fn bind(&mut self, resource: Resource, mut range: Range<usize>, layout: Layout) -> Vec<Range<usize>> {
        let spoiled = within(&self.spoiled, &range);
        self.spoiled.remove(range.clone());
        // The planes of a disjoint image count as one range.
        if let Some(plane) = self.bound.remove(&resource) {
            self.cover(&plane.range, layout, -1);
            range = plane.range.start.min(range.start)..plane.range.end.max(range.end);
        }
        self.cover(&range, layout, 1);
        self.bound.insert(resource, Bound { range, layout, is_shaded: false });
        spoiled
    }

    /// Returns it, and the parts of it that were aliased.
    pub fn unbind(&mut self, resource: Resource) -> Option<(Bound, Vec<Range<usize>>)> {
        let gone = self.bound.remove(&resource)?;
        let aliased = within(&self.aliased, &gone.range);
        self.cover(&gone.range, gone.layout, -1);
        if gone.layout == Layout::Opaque {
            self.spoiled.extend(self.covers.gaps(&gone.range));
        }
        Some((gone, aliased))
    }

    fn cover(&mut self, range: &Range<usize>, layout: Layout, by: i32) {
        self.opaque.remove(range.clone());
        self.aliased.remove(range.clone());
        update(&mut self.covers, range, |part, mut counts| {
            counts[layout as usize] = counts[layout as usize].saturating_add_signed(by);
            let [is_linear, is_opaque] = counts.map(|count| count > 0);
            self.opaque.extend(is_opaque.then(|| part.clone()));
            self.aliased.extend((is_opaque && is_linear).then(|| part.clone()));
            counts
        });
    }
}
