//! The program's memory, as far as addresses go.

use super::{
    cargo::CargoId,
    contents::{Contents, Giver, Word},
    ledger::{Address, Target},
};
use crate::{
    spirv::Stripe,
    state::Key,
    survey::{AddressMap, ObjectId, RecordNumber},
};
use rangemap::RangeSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// An allocation, and a part of it.
pub type Region = (ObjectId, Range<u64>);

#[derive(Default)]
pub struct Allocation {
    pub contents: Contents,
    /// Where shaders may have stored the high halves of addresses.
    pub stored: FxHashSet<(Stripe, CargoId)>,
    /// The last of [`Memory::changes`] that was here.
    pub changed: u64,
}

#[derive(Default)]
pub struct Memory {
    pub allocations: FxHashMap<ObjectId, Allocation>,
    /// Counts all that may change what a shader finds.
    pub changes: u64,
    /// The last of them that gave an address to a second buffer.
    pub recycled: u64,
    targets: AddressMap<Key, Target>,
    /// By address. None for one that is left as it is: only the replayer's own shader reads it.
    structures: FxHashMap<u64, Option<Target>>,
    structure_addresses: FxHashMap<Key, u64>,
    /// As in [`Survey::addresses`](crate::survey::Survey::addresses).
    pub addresses: RangeSet<u64>,
    /// Those that buffers have had so far.
    used: RangeSet<u64>,
}

impl Memory {
    /// Returns its addresses, if some were another buffer's before.
    pub fn add_target(&mut self, buffer: Key, target: Target) -> Option<Range<u64>> {
        let range = target.address..target.address.checked_add(target.bytes.end - target.bytes.start)?;
        self.targets.add(buffer, range.clone(), target).then_some(())?;
        let is_recycled = self.used.overlaps(&range);
        self.used.insert(range.clone());
        is_recycled.then(|| {
            self.changes += 1;
            self.recycled = self.changes;
            range
        })
    }

    pub fn remove_target(&mut self, buffer: Key) {
        self.targets.remove(buffer);
        self.structure_addresses.remove(&buffer).map(|address| self.structures.remove(&address));
    }

    pub fn add_structure(&mut self, structure: Key, address: u64, target: Option<Target>) {
        if self.structure_addresses.insert(structure, address).is_none() {
            self.changes += 1;
            self.recycled = self.changes;
            self.structures.insert(address, target);
        }
    }

    pub fn address(&self, low: Word, high: Word) -> Option<Address> {
        let value = u64::from(high.value) << 32 | u64::from(low.value);
        let target = self.structures.get(&value).map_or_else(|| self.targets.get(value), Option::as_ref)?;
        Some(Address { low, high, target: target.clone() })
    }

    /// Where `size` bytes at an address lie, as far as their buffer goes.
    pub fn region(&self, address: u64, size: u64) -> Option<Region> {
        let target = self.targets.get(address)?;
        let start = target.bytes.start + (address - target.address);
        Some((target.memory, start..target.bytes.end.min(start.saturating_add(size))))
    }

    pub fn change(&mut self, memory: ObjectId) -> &mut Allocation {
        self.changes += 1;
        let allocation = self.allocations.entry(memory).or_default();
        allocation.changed = self.changes;
        allocation
    }

    /// `from` is the giver of `bytes`, and their offset in it.
    pub fn write(&mut self, (memory, offset): (ObjectId, u64), bytes: &[u8], from: (Giver, u64)) {
        self.change(memory);
        self.allocations.entry(memory).or_default().contents.write(offset, bytes, from, &self.addresses);
    }

    pub fn clear(&mut self, (memory, range): Region) {
        self.allocations.entry(memory).and_modify(|allocation| allocation.contents.clear(range));
    }

    /// Returns how many steps that took.
    pub fn copy(&mut self, (source, from): Region, (target, to): Region, now: RecordNumber) -> usize {
        let from = from.start..from.end.min(from.start + (to.end - to.start));
        let Some(source) = self.allocations.get(&source) else {
            self.clear((target, to));
            return 1;
        };
        let moved = |&(stripe, cargo): &(Stripe, CargoId)| {
            let Stripe { first, step, last } = stripe.within(from.clone())?;
            Some((Stripe { first: first - from.start, step, last: last - from.start }.after(to.start), cargo))
        };
        let stored: Vec<_> = source.stored.iter().filter_map(moved).collect();
        let (cutting, steps) = (source.contents.cut(&from, to.start, now), source.stored.len());
        let target = self.change(target);
        target.contents.clear(to);
        target.stored.extend(stored);
        steps + target.contents.paste(cutting)
    }
}
