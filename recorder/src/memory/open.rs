//! The allocations that the program can write right now, sorted so that one which nobody touches costs nothing.

use super::{allocation::Allocation, roads::Roads};
use crate::os::watch::Watcher;
use ash::vk;
use rangemap::RangeMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

type Memories = FxHashSet<vk::DeviceMemory>;

#[derive(Default)]
pub struct Open {
    all: Memories,
    watcher: Option<Arc<Watcher>>,
    /// By address, those whose writes the watcher tells of together.
    side_by_side: RangeMap<usize, vk::DeviceMemory>,
    /// The rest, each of which must be asked.
    apart: Memories,
    /// Those that may not be [at rest](Allocation::is_at_rest).
    stirred: Memories,
    /// For each single road, those that it may lead to.
    reached: FxHashMap<Roads, Memories>,
}

impl Open {
    pub fn new(watcher: Option<Arc<Watcher>>) -> Self {
        Self { watcher, ..Self::default() }
    }

    pub fn contains(&self, memory: vk::DeviceMemory) -> bool {
        self.all.contains(&memory)
    }

    pub fn insert(&mut self, allocation: &Allocation) {
        self.all.insert(allocation.handle);
        match allocation.backing.view.addresses_side_by_side() {
            Some(addresses) => self.side_by_side.insert(addresses, allocation.handle),
            None => drop(self.apart.insert(allocation.handle)),
        }
        self.stir(allocation);
    }

    pub fn remove(&mut self, allocation: &Allocation) {
        allocation.backing.view.addresses_side_by_side().into_iter().for_each(|it| self.side_by_side.remove(it));
        for memories in [&mut self.all, &mut self.apart, &mut self.stirred].into_iter().chain(self.reached.values_mut())
        {
            memories.remove(&allocation.handle);
        }
    }

    /// Must follow each change to what is bound to an allocation, or to what may write it.
    pub fn stir(&mut self, allocation: &Allocation) {
        if self.contains(allocation.handle) {
            self.stirred.insert(allocation.handle);
            allocation
                .roads()
                .iter()
                .for_each(|road| _ = self.reached.entry(road).or_default().insert(allocation.handle));
        }
    }

    /// Says that an allocation has been collected or pulled.
    pub fn settle(&mut self, allocation: &Allocation) {
        match allocation.is_at_rest() {
            true => self.stirred.remove(&allocation.handle),
            false => self.stirred.insert(allocation.handle),
        };
    }

    /// Those in which collecting may find something to do.
    pub fn to_collect(&self) -> Memories {
        let watcher = self.watcher.as_ref().filter(|_| !self.side_by_side.is_empty());
        let written = watcher.map(|watcher| watcher.written_side_by_side()).unwrap_or_default();
        let written = written.iter().flat_map(|range| self.side_by_side.overlapping(range)).map(|(_, memory)| memory);
        written.chain(&self.apart).chain(&self.stirred).copied().collect()
    }

    /// The same for pulling what transfers and `roads` have written.
    pub fn to_pull(&self, roads: Roads) -> Memories {
        roads.iter().filter_map(|road| self.reached.get(&road)).flatten().chain(&self.stirred).copied().collect()
    }
}
