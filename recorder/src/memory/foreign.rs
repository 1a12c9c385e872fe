//! Memory that the recorder cannot stand in front of: the program's own, imported by pointer, and memory that is
//! shared with other processes or APIs. It is compared in place.

use super::{
    diff::{changed, joined, overlap, shifted},
    mirror::{CHEAP_GAP, Found, Hazards},
};
use crate::os::pages::{self, Baseline, Live, PAGE};
use rangemap::RangeSet;
use std::{io, ops::Range};

pub struct Foreign {
    pub memory: Live,
    pub baseline: Baseline,
    /// Bytes that changed while either side could write them, which are recorded as the program's.
    unsure: RangeSet<usize>,
}

impl Foreign {
    pub fn new(memory: Live) -> io::Result<Self> {
        Ok(Self { memory, baseline: Baseline::zeroed(memory.len())?, unsure: RangeSet::new() })
    }

    pub fn collect(&mut self, hazards: &Hazards) -> Found {
        let (mut found, end) = (Found::default(), self.memory.len());
        for range in hazards.transferred.gaps(&(0..end)) {
            self.absorb(range, |run, page| {
                found.contested |= hazards.shaded.overlaps(&run);
                found.exact.push(hazards.words(run, end), if hazards.in_flight(page) { 0 } else { CHEAP_GAP });
            });
        }
        for range in std::mem::take(&mut self.unsure) {
            found.contested |= hazards.in_flight(&range);
            found.exact.push(hazards.words(range, end), 0);
        }
        found
    }

    /// Takes in what a finished transfer wrote.
    pub fn pull_transfer(&mut self, range: &Range<usize>, on_change: &mut impl FnMut(Range<usize>)) {
        self.absorb(range.clone(), |run, _| on_change(run));
    }

    /// Takes in what shaders may have written, so that the program putting the old bytes back is a change.
    pub fn pull_shaded(&mut self, range: &Range<usize>) {
        let mut runs = Vec::new();
        self.absorb(range.clone(), |run, _| runs.push(run));
        self.unsure.extend(joined(runs.into_iter(), CHEAP_GAP));
    }

    fn absorb(&mut self, range: Range<usize>, mut on_change: impl FnMut(Range<usize>, &Range<usize>)) {
        for page in pages::split(overlap(&range, &(0..self.memory.len()))) {
            let old = self.baseline.get(page.clone());
            if !self.memory.equals(page.start, old) {
                let new = &mut [0; PAGE][..page.len()];
                self.memory.read(page.start, new);
                changed(old, new).for_each(|run| on_change(shifted(run, page.start), &page));
                old.copy_from_slice(new);
            }
        }
    }
}
