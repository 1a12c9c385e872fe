//! Device addresses: where each recorded one leads on this device.

use crate::survey::AddressMap;
use ash::vk;
use std::ops::Range;

pub const ADDRESS_BYTES: u64 = 8;

/// A live buffer, as an address leads to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reached {
    pub buffer: vk::Buffer,
    /// Its first address, and the one after its last.
    pub start: u64,
    pub end: u64,
    /// What is added to its addresses, wrapping.
    pub shift: u64,
}

#[derive(Clone, Default)]
pub struct Addresses(AddressMap<vk::Buffer, Reached>);

impl Addresses {
    pub fn add(&mut self, buffer: vk::Buffer, size: u64, start: u64, to: u64) {
        let end = start.saturating_add(size);
        self.0.add(buffer, start..end, Reached { buffer, start, end, shift: to.wrapping_sub(start) });
    }

    pub fn remove(&mut self, buffer: vk::Buffer) {
        self.0.remove(buffer);
    }

    pub fn get(&self, address: u64) -> Option<u64> {
        Some(address.wrapping_add(self.0.get(address)?.shift))
    }

    pub fn all_at(&self, address: u64) -> impl Iterator<Item = &Reached> {
        self.0.all_at(address)
    }

    /// Of the buffers that hold an address, the one that goes on furthest.
    pub fn reached(&self, address: u64) -> Option<Reached> {
        self.0.all_at(address).max_by_key(|reached| reached.end).copied()
    }

    /// In order, each range that has buffers, with the newest of them.
    pub fn ranges(&self) -> impl Iterator<Item = (&Range<u64>, &Reached)> {
        self.0.ranges()
    }

    /// Moves each value in `bytes` that lies in a buffer, where `choose` gives a value for its position and its new one.
    pub fn move_all(&self, bytes: &mut [u8], choose: impl Fn(usize, u64) -> Option<u64>) {
        let (bounds, mut at) = (self.0.bounds(), 0);
        while let Some(word) = bytes.get_mut(at..).and_then(<[u8]>::first_chunk_mut).filter(|_| !bounds.is_empty()) {
            let value = Some(u64::from_le_bytes(*word)).filter(|value| bounds.contains(value));
            let moved = value.and_then(|value| choose(at, self.get(value)?));
            moved.into_iter().for_each(|moved| *word = moved.to_le_bytes());
            at += if moved.is_some() { 8 } else { 1 };
        }
    }
}
