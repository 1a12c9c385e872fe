//! Device addresses. Any eight bytes from the host that fall inside a buffer whose address the program asked for
//! are taken to be an address, and moved to where that buffer is now.

use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use std::{borrow::Cow, cell::Cell, collections::BTreeMap, ffi::c_void};
use vklap_format::schema::{StructId, args};

#[derive(Default)]
pub struct Addresses {
    /// By recorded address and buffer: the size and the live address. Aliased buffers overlap.
    ranges: BTreeMap<(u64, u64), (u64, u64)>,
    starts: FxHashMap<vk::Buffer, u64>,
    longest: u64,
    relocated: Cell<u64>,
}

impl Addresses {
    pub fn add(&mut self, buffer: vk::Buffer, size: u64, recorded: u64, live: u64) {
        self.ranges.insert((recorded, buffer.as_raw()), (size, live));
        self.starts.insert(buffer, recorded);
        self.longest = self.longest.max(size);
    }

    pub fn remove(&mut self, buffer: vk::Buffer) {
        if let Some(recorded) = self.starts.remove(&buffer) {
            self.ranges.remove(&(recorded, buffer.as_raw()));
        }
    }

    #[inline]
    pub fn in_use(&self) -> bool {
        !self.ranges.is_empty()
    }

    /// How many values have been moved.
    pub fn relocated(&self) -> u64 {
        self.relocated.get()
    }

    pub fn live(&self, recorded: u64) -> Option<u64> {
        let candidates = self.ranges.range((recorded.saturating_sub(self.longest), 0)..=(recorded, u64::MAX));
        candidates
            .rev()
            .find_map(|(&(start, _), &(size, live))| (recorded - start < size).then(|| live + (recorded - start)))
    }

    /// Each address in `bytes`, looked for every `step` bytes, with its position and its new value.
    fn find(&self, bytes: &[u8], step: usize) -> Vec<(usize, u64)> {
        let (Some((&(lowest, _), _)), Some((&(highest, _), _))) =
            (self.ranges.first_key_value(), self.ranges.last_key_value())
        else {
            return Vec::new();
        };
        let (mut found, mut at) = (Vec::new(), 0);
        while let Some(word) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
            let value = u64::from_le_bytes(*word);
            let live =
                (lowest..highest.saturating_add(self.longest)).contains(&value).then(|| self.live(value)).flatten();
            found.extend(live.map(|live| (at, live)));
            at += if live.is_some() { 8 } else { step };
        }
        self.relocated.set(self.relocated.get() + found.len() as u64);
        found
    }

    /// `bytes` as they should be stored at `offset` of an allocation, where addresses are aligned to eight.
    pub fn relocate_memory<'a>(&self, offset: u64, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let skip = (offset.wrapping_neg() % 8) as usize;
        let mut bytes = Cow::from(bytes);
        for (at, live) in self.find(bytes.get(skip..).unwrap_or_default(), 8) {
            bytes.to_mut()[skip + at..][..8].copy_from_slice(&live.to_le_bytes());
        }
        bytes
    }

    /// The same for output that is only compared, and so not counted.
    pub fn relocate_expected<'a>(&self, offset: u64, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let count = self.relocated.get();
        let bytes = self.relocate_memory(offset, bytes);
        self.relocated.set(count);
        bytes
    }

    /// # Safety
    /// `at` is a decoded `id`.
    pub unsafe fn relocate_arguments(&self, id: StructId, at: *mut u8) {
        macro_rules! data {
            ($ty:ty, $pointer:ident, $size:ident) => {
                // SAFETY: `at` is of this type.
                unsafe { ((*at.cast::<$ty>()).$pointer as *mut c_void, (*at.cast::<$ty>()).$size as usize) }
            };
        }
        let (first, size) = match id {
            StructId::CmdPushConstantsArgs => data!(args::CmdPushConstants, p_values, size),
            StructId::PushConstantsInfo => data!(vk::PushConstantsInfoKHR, p_values, size),
            StructId::CmdUpdateBufferArgs => data!(args::CmdUpdateBuffer, p_data, data_size),
            StructId::SpecializationInfo => data!(vk::SpecializationInfo, p_data, data_size),
            StructId::WriteDescriptorSetInlineUniformBlock => {
                data!(vk::WriteDescriptorSetInlineUniformBlock, p_data, data_size)
            }
            _ => return,
        };
        if !first.is_null() {
            // SAFETY: decoded data is writable and as long as its size says.
            let bytes = unsafe { std::slice::from_raw_parts_mut(first.cast::<u8>(), size) };
            for (at, live) in self.find(bytes, 4) {
                bytes[at..][..8].copy_from_slice(&live.to_le_bytes());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_inside_a_live_buffer_move() {
        let mut addresses = Addresses::default();
        let (heap, inner) = (vk::Buffer::from_raw(1), vk::Buffer::from_raw(2));
        addresses.add(heap, 0x1000, 0x7000_0000, 0x9000_0000);
        addresses.add(inner, 0x10, 0x7000_0100, 0x9000_0100);
        addresses.remove(inner);
        let words = |values: [u64; 4]| [&[0; 4][..], values.map(u64::to_le_bytes).as_flattened()].concat();
        let recorded = words([0x6FFF_FFFF, 0x7000_0108, 0x7000_0FFF, 0x7000_1000]);
        assert_eq!(
            addresses.relocate_memory(4, &recorded),
            words([0x6FFF_FFFF, 0x9000_0108, 0x9000_0FFF, 0x7000_1000])
        );
        assert_eq!(addresses.relocated(), 2);
    }
}
