//! Descriptor offsets that the device's alignment forbids.
//!
//! A buffer that shaders only read at such offsets gets an *aligned copy*: a second buffer that holds it once for each
//! remainder in use, moved down by that much. An offset is then replaced by its aligned part within the right one.
//! The mapping is linear, so a descriptor's offset and a dynamic offset are mapped apart and still add up.

use super::{findings::Findings, support::Support};
use crate::survey::{BufferKey, Need, Survey, TexelOffset, TexelUse};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Dynamic offsets have 32 bits, and every device can allocate this much.
const LARGEST_COPY: u64 = 1 << 30;

pub struct AlignedCopy {
    /// How far each copy is moved down.
    pub shifts: BTreeSet<u64>,
    /// The texel views that the device does not allow where they are.
    pub moved_views: BTreeSet<TexelOffset>,
    /// Between one copy and the next.
    pub stride: u64,
    /// Whether the device may write the original, which makes the copies stale.
    pub written: bool,
    pub takes_dynamic_storage: bool,
}

#[derive(Default)]
pub struct AlignedCopies {
    pub buffers: FxHashMap<BufferKey, AlignedCopy>,
    pub uniform_alignment: u64,
    pub storage_alignment: u64,
    pub texel_alignment: u64,
    /// Every shift is a multiple of this.
    step: u64,
    /// The stride of all copies that are bound with odd dynamic offsets, so that a bind need not know its buffers.
    dynamic_stride: u64,
}

impl AlignedCopies {
    pub(super) fn new(survey: &Survey, support: &mut Support) -> Self {
        let limits = &support.enabler.gpu.properties.limits;
        let (uniform, texel) =
            (limits.min_uniform_buffer_offset_alignment.max(1), limits.min_texel_buffer_offset_alignment.max(1));
        let (all, storage) = (|| survey.odd_offsets.values(), limits.min_storage_buffer_offset_alignment.max(1));
        let is_odd = |offset: u8, alignment| !u64::from(offset).is_multiple_of(alignment);
        let has_odd_dynamic = |pairs: &BTreeSet<(u8, u8)>| pairs.iter().any(|&(_, added)| is_odd(added, uniform));
        // A bind cannot tell whose each dynamic offset is, so both kinds of descriptor move alike.
        let moves_storage = all().flat_map(|odd| &odd.storage).any(|&(own, added)| is_odd(own | added, storage))
            || (all().any(|odd| has_odd_dynamic(&odd.uniform)) && all().any(|odd| has_odd_dynamic(&odd.storage)));
        let uniform = if moves_storage { uniform.max(storage) } else { uniform };
        let mut copies =
            Self { uniform_alignment: uniform, storage_alignment: storage, texel_alignment: texel, ..Self::default() };
        let (mut remainders, mut dynamic) = (256u64, Vec::new());
        for (&key, odd) in &survey.odd_offsets {
            let mut moved_views = odd.texel.clone();
            moved_views.retain(|&start| support.texel_misalignment(TexelUse::Uniform, start).is_some());
            let of_uniform = odd
                .uniform
                .iter()
                .chain(odd.storage.iter().filter(|_| moves_storage))
                .map(|&(own, added)| [own, added].map(|offset| u64::from(offset) % uniform));
            let of_views = moved_views.iter().map(|start| [u64::from(start.offset) % texel, 0]);
            let parts: Vec<_> = of_uniform.chain(of_views).collect();
            if support.is_recording_device || parts.iter().all(|&pair| pair == [0, 0]) {
                continue;
            }
            remainders = parts.iter().fold(remainders, |all, pair| all | pair[0] | pair[1]);
            let stride = key.size.min(LARGEST_COPY).next_multiple_of(uniform.max(texel));
            // A dynamic descriptor points into the copy even while its offset is aligned.
            let shifts = parts.iter().map(|pair| pair[0] + pair[1]).chain([0]).collect();
            copies.buffers.insert(
                key,
                AlignedCopy {
                    shifts,
                    moved_views,
                    stride,
                    written: odd.written,
                    takes_dynamic_storage: moves_storage && odd.has_dynamic_storage,
                },
            );
            if parts.iter().any(|pair| pair[1] != 0) {
                copies.dynamic_stride = copies.dynamic_stride.max(stride);
                dynamic.push(key);
            }
        }
        copies.step = 1 << remainders.trailing_zeros();
        for key in dynamic {
            copies.buffers.entry(key).and_modify(|copy| copy.stride = copies.dynamic_stride);
        }
        copies
    }

    /// Finds the offsets that copies cannot mend, and notes the rest.
    pub(super) fn check(&self, survey: &Survey, findings: &mut Findings) {
        let Self { uniform_alignment: uniform, texel_alignment: texel, step, .. } = *self;
        // A bind could not tell the dynamic offsets of a storage buffer from the ones that it must move.
        for (need, &place) in survey.uses.needs.iter().filter(|_| self.dynamic_stride != 0) {
            if matches!(*need, Need::DynamicStorageOffset(offset) if offset < uniform) {
                let detail = format!(" of {step}, not {uniform}, beside dynamic storage buffers at such offsets");
                findings.lack(place, "minUniformBufferOffsetAlignment", detail);
            }
        }
        for (key, copy) in &self.buffers {
            let odd = &survey.odd_offsets[key];
            let (name, alignment) = match copy.moved_views.is_empty() {
                false => ("minTexelBufferOffsetAlignment", texel),
                true if odd.uniform.is_empty() => ("minStorageBufferOffsetAlignment", self.storage_alignment),
                true => ("minUniformBufferOffsetAlignment", uniform),
            };
            if self.size(copy) > LARGEST_COPY {
                let detail = format!(" of {step}, not {alignment}, for a buffer of {} bytes", key.size);
                findings.lack(odd.site, name, detail);
            } else {
                let opening = "Buffers are read from aligned copies, whose upkeep adds to the time of frames";
                findings.note("offsets", opening, format!("{name} is {alignment}"));
            }
        }
    }

    /// Where the copy with this shift starts.
    pub fn start(&self, stride: u64, shift: u64) -> u64 {
        shift / self.step * stride
    }

    pub fn size(&self, copy: &AlignedCopy) -> u64 {
        self.start(copy.stride, copy.shifts.last().copied().unwrap_or(0)).saturating_add(copy.stride)
    }

    /// Where the byte at `offset` is found at a multiple of `alignment`.
    pub fn offset(&self, stride: u64, alignment: u64, offset: u64) -> u64 {
        self.start(stride, offset % alignment).wrapping_add(offset - offset % alignment)
    }

    /// Aligned offsets, and so those of every other buffer, stay as they are.
    pub fn move_dynamic(&self, offsets: &mut [u32]) {
        // Storage buffers may have finer offsets than uniform ones.
        if self.dynamic_stride == 0 {
            return;
        }
        for offset in offsets {
            *offset = self.offset(self.dynamic_stride, self.uniform_alignment, (*offset).into()) as u32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dynamic_offsets_stay_where_no_buffer_is_copied_for_them() {
        let mut offsets = [16, 80];
        AlignedCopies { uniform_alignment: 64, step: 256, ..AlignedCopies::default() }.move_dynamic(&mut offsets);
        assert_eq!(offsets, [16, 80]);
    }

    #[test]
    fn an_offset_and_a_dynamic_offset_still_reach_the_same_byte() {
        let copies =
            AlignedCopies { uniform_alignment: 256, step: 16, dynamic_stride: 4096, ..AlignedCopies::default() };
        for (own, added) in (0..1024).step_by(16).flat_map(|own| (0..1024).step_by(48).map(move |added| (own, added))) {
            let mut dynamic = [added as u32];
            copies.move_dynamic(&mut dynamic);
            let parts = [copies.offset(4096, 256, own), dynamic[0].into()];
            assert_eq!(parts.map(|part| part % 256), [0, 0]);
            let (copy, within) = ((parts[0] + parts[1]) / 4096, (parts[0] + parts[1]) % 4096);
            assert_eq!(copy * 16 + within, own + added);
        }
    }
}
