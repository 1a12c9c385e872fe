//! What lies at each device address.

use rangemap::RangeMap;
use rustc_hash::FxHashMap;
use std::{hash::Hash, ops::Range};

/// Buffers, each with a `T`. Aliases overlap.
#[derive(Clone)]
pub struct AddressMap<B, T> {
    /// In the order that they were added.
    covering: RangeMap<u64, Vec<(B, T)>>,
    buffers: FxHashMap<B, Range<u64>>,
}

impl<B: Clone + Eq, T: Clone + Eq> Default for AddressMap<B, T> {
    fn default() -> Self {
        Self { covering: RangeMap::new(), buffers: FxHashMap::default() }
    }
}

impl<B: Copy + Eq + Hash, T: Clone + Eq> AddressMap<B, T> {
    /// False if it is there already.
    pub fn add(&mut self, buffer: B, range: Range<u64>, what: T) -> bool {
        let is_new = !range.is_empty() && self.buffers.get(&buffer) != Some(&range);
        if is_new {
            self.remove(buffer);
            self.change(&range, |all| all.push((buffer, what.clone())));
            self.buffers.insert(buffer, range);
        }
        is_new
    }

    pub fn remove(&mut self, buffer: B) {
        if let Some(range) = self.buffers.remove(&buffer) {
            self.change(&range, |all| all.retain(|&(other, _)| other != buffer));
        }
    }

    fn change(&mut self, range: &Range<u64>, change: impl Fn(&mut Vec<(B, T)>)) {
        let clip = |part: &Range<u64>| part.start.max(range.start)..part.end.min(range.end);
        let covered = self.covering.overlapping(range).map(|(part, all)| (clip(part), all.clone()));
        let parts: Vec<_> = covered.chain(self.covering.gaps(range).map(|gap| (gap, Vec::new()))).collect();
        for (part, mut all) in parts {
            change(&mut all);
            if all.is_empty() { self.covering.remove(part) } else { self.covering.insert(part, all) }
        }
    }

    /// The newest buffer that holds `address`, or else that ends there.
    pub fn get(&self, address: u64) -> Option<&T> {
        let all = self.covering.get(&address).or_else(|| self.covering.get(&address.checked_sub(1)?))?;
        all.last().map(|(_, what)| what)
    }

    /// All that hold `address`.
    pub fn all_at(&self, address: u64) -> impl Iterator<Item = &T> {
        self.covering.get(&address).into_iter().flatten().map(|(_, what)| what)
    }

    /// In order, each range that has buffers, with the newest of them.
    pub fn ranges(&self) -> impl Iterator<Item = (&Range<u64>, &T)> {
        self.covering.iter().filter_map(|(range, all)| Some((range, &all.last()?.1)))
    }

    /// No address outside this is in a buffer.
    pub fn bounds(&self) -> Range<u64> {
        let ends = self.covering.first_range_value().zip(self.covering.last_range_value());
        ends.map_or(0..0, |((first, _), (last, _))| first.start..last.end.saturating_add(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_that_come_go_and_overlap_give_what_a_plain_list_does() {
        let (mut random, mut map, mut list) = (fastrand::Rng::with_seed(11), AddressMap::default(), Vec::new());
        for buffer in 1..400 {
            if random.u8(..3) == 0 && !list.is_empty() {
                let (buffer, _) = list.remove(random.usize(..list.len()));
                map.remove(buffer);
            } else {
                let (start, size) = (random.u64(..40_000), random.u64(1..200));
                map.add(buffer, start..start + size, buffer);
                list.push((buffer, start..start + size));
            }
            for value in std::iter::repeat_with(|| random.u64(..40_300)).take(200) {
                let holder = list.iter().rfind(|(_, range)| range.contains(&value));
                let holder = holder.or(list.iter().rfind(|(_, range)| range.end == value));
                assert_eq!(map.get(value), holder.map(|(buffer, _)| buffer));
            }
        }
        list.into_iter().for_each(|(buffer, _)| map.remove(buffer));
        assert!(map.covering.is_empty() && map.buffers.is_empty());
    }
}
