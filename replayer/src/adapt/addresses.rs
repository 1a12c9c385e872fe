//! Device addresses. Any eight bytes from the host that fall inside a buffer whose address the program asked for
//! are taken to be an address, and moved to where that buffer is now.

use ash::vk;
use rangemap::RangeMap;
use rustc_hash::FxHashMap;
use std::{
    borrow::Cow,
    ffi::c_void,
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};
use vklap_format::schema::{StructId, args};

/// A buffer, and what is added to its recorded addresses, wrapping.
type Move = (vk::Buffer, u64);

#[derive(Default)]
pub struct Addresses {
    /// The buffers at each recorded address. Aliased buffers overlap, and the last one counts.
    covering: RangeMap<u64, Vec<Move>>,
    buffers: FxHashMap<vk::Buffer, Range<u64>>,
    relocated: AtomicU64,
}

impl Clone for Addresses {
    fn clone(&self) -> Self {
        Self { covering: self.covering.clone(), buffers: self.buffers.clone(), relocated: self.relocated().into() }
    }
}

impl Addresses {
    pub fn add(&mut self, buffer: vk::Buffer, size: u64, recorded: u64, live: u64) {
        let range = recorded..recorded.saturating_add(size);
        if !range.is_empty() && self.buffers.get(&buffer) != Some(&range) {
            self.remove(buffer);
            self.change(&range, |moves| moves.push((buffer, live.wrapping_sub(recorded))));
            self.buffers.insert(buffer, range);
        }
    }

    pub fn remove(&mut self, buffer: vk::Buffer) {
        if let Some(range) = self.buffers.remove(&buffer) {
            self.change(&range, |moves| moves.retain(|&(other, _)| other != buffer));
        }
    }

    fn change(&mut self, range: &Range<u64>, change: impl Fn(&mut Vec<Move>)) {
        let clip = |part: &Range<u64>| part.start.max(range.start)..part.end.min(range.end);
        let covered = self.covering.overlapping(range).map(|(part, moves)| (clip(part), moves.clone()));
        let parts: Vec<_> = covered.chain(self.covering.gaps(range).map(|gap| (gap, Vec::new()))).collect();
        for (part, mut moves) in parts {
            change(&mut moves);
            if moves.is_empty() { self.covering.remove(part) } else { self.covering.insert(part, moves) }
        }
    }

    #[inline]
    pub fn in_use(&self) -> bool {
        !self.buffers.is_empty()
    }

    /// How many values have been moved.
    pub fn relocated(&self) -> u64 {
        self.relocated.load(Relaxed)
    }

    pub fn live(&self, recorded: u64) -> Option<u64> {
        Some(recorded.wrapping_add(self.covering.get(&recorded)?.last()?.1))
    }

    /// The recorded addresses of each buffer.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.buffers.values().cloned()
    }

    /// What moves this device's addresses back to the recorded ones.
    pub fn reversed(&self) -> Self {
        let mut reversed = Self::default();
        for (recorded, moves) in self.covering.iter() {
            // Each part is a buffer of its own here, since aliases need not be aliases on this device.
            for &(_, distance) in moves {
                let (part, size) =
                    (vk::Handle::from_raw(reversed.buffers.len() as u64 + 1), recorded.end - recorded.start);
                reversed.add(part, size, recorded.start.wrapping_add(distance), recorded.start);
            }
        }
        reversed
    }

    /// Each address in `bytes`, looked for every `step` bytes, with its position and its new value.
    fn find(&self, bytes: &[u8], step: usize) -> Vec<(usize, u64)> {
        let (Some((first, _)), Some((last, _))) = (self.covering.first_range_value(), self.covering.last_range_value())
        else {
            return Vec::new();
        };
        let (mut found, mut at) = (Vec::new(), 0);
        while let Some(word) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
            let value = u64::from_le_bytes(*word);
            let live = (first.start..last.end).contains(&value).then(|| self.live(value)).flatten();
            found.extend(live.map(|live| (at, live)));
            at += if live.is_some() { 8 } else { step };
        }
        self.relocated.fetch_add(found.len() as u64, Relaxed);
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
        let count = self.relocated();
        let bytes = self.relocate_memory(offset, bytes);
        self.relocated.store(count, Relaxed);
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
    use ash::vk::Handle;

    #[test]
    fn buffers_that_come_go_and_overlap_give_what_a_plain_list_does() {
        let (mut random, mut addresses, mut list) = (fastrand::Rng::with_seed(11), Addresses::default(), Vec::new());
        for handle in 1..400 {
            if random.u8(..3) == 0 && !list.is_empty() {
                let (buffer, _, _) = list.remove(random.usize(..list.len()));
                addresses.remove(buffer);
            } else {
                let (start, size, live) = (random.u64(..4000), random.u64(1..200), random.u64(..1 << 40));
                addresses.add(vk::Buffer::from_raw(handle), size, start, live);
                list.push((vk::Buffer::from_raw(handle), start..start + size, live));
            }
            for value in std::iter::repeat_with(|| random.u64(..4300)).take(20) {
                let holder = list.iter().rfind(|(_, range, _)| range.contains(&value));
                assert_eq!(addresses.live(value), holder.map(|(_, range, live)| live + (value - range.start)));
            }
        }
        list.into_iter().for_each(|(buffer, _, _)| addresses.remove(buffer));
        assert!(addresses.covering.is_empty() && !addresses.in_use());
    }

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
