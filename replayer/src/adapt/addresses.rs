//! Device addresses: where each recorded one leads on this device.

use crate::survey::AddressMap;
use ash::vk;

pub const ADDRESS_BYTES: u64 = 8;

/// What is added to a buffer's addresses, wrapping.
#[derive(Clone, Default)]
pub struct Addresses(AddressMap<vk::Buffer, u64>);

impl Addresses {
    pub fn add(&mut self, buffer: vk::Buffer, size: u64, from: u64, to: u64) {
        self.0.add(buffer, from..from.saturating_add(size), to.wrapping_sub(from));
    }

    pub fn remove(&mut self, buffer: vk::Buffer) {
        self.0.remove(buffer);
    }

    pub fn get(&self, address: u64) -> Option<u64> {
        Some(address.wrapping_add(*self.0.get(address)?))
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
