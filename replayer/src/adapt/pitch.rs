//! Linear images, whose rows lie elsewhere on another device.

use crate::device::Device;
use ash::vk;
use std::ops::Range;
use vklap_format::{schema::FormatInfo, trace::SubresourceLayout};

/// The rows of one slice of one subresource. Pairs are recorded, then live.
#[derive(Debug, PartialEq)]
struct Rows {
    offsets: [u64; 2],
    pitches: [u64; 2],
    count: u64,
    bytes: u64,
}

pub struct Pitches(Vec<Rows>);

impl Pitches {
    pub fn new(
        device: &Device,
        image: vk::Image,
        format: vk::Format,
        extent: vk::Extent3D,
        recorded: &[SubresourceLayout],
    ) -> Self {
        let mut all = Vec::new();
        for layout in recorded {
            let aspect_mask = vk::ImageAspectFlags::from_raw(layout.aspect);
            let subresource =
                vk::ImageSubresource { aspect_mask, mip_level: layout.mip_level, array_layer: layout.array_layer };
            // SAFETY: the image is linear, and has the subresources that the recorded one had.
            let live = unsafe { device.raw.get_image_subresource_layout(image, subresource) };
            let planes = [vk::ImageAspectFlags::PLANE_0, vk::ImageAspectFlags::PLANE_1, vk::ImageAspectFlags::PLANE_2];
            let plane =
                FormatInfo::of(format).and_then(|info| info.planes.get(planes.iter().position(|&p| p == aspect_mask)?));
            let Some(info) = FormatInfo::of(plane.map_or(format, |plane| plane.format)) else { continue };
            let divisor = plane.map_or([1, 1], |plane| plane.divisor);
            let blocks =
                |size: u32, per: u32| u64::from(size.checked_shr(layout.mip_level).unwrap_or(0).max(1).div_ceil(per));
            all.extend((0..blocks(extent.depth, info.block_extent[2])).map(|slice| Rows {
                offsets: [layout.offset + slice * layout.depth_pitch, live.offset + slice * live.depth_pitch],
                pitches: [layout.row_pitch.max(1), live.row_pitch],
                count: blocks(extent.height, divisor[1] * info.block_extent[1]),
                bytes: blocks(extent.width, divisor[0] * info.block_extent[0]) * u64::from(info.block_bytes),
            }));
        }
        Self(all)
    }

    pub fn are_unchanged(&self) -> bool {
        self.0.iter().all(|rows| rows.offsets[0] == rows.offsets[1] && rows.pitches[0] == rows.pitches[1])
    }

    /// The texels among `recorded` bytes of the image, a row at a time, each with its live offset.
    pub fn spans(&self, recorded: Range<u64>) -> impl Iterator<Item = (Range<u64>, u64)> {
        self.0.iter().flat_map(move |rows| {
            let row_at = |offset: u64| offset.saturating_sub(rows.offsets[0]) / rows.pitches[0];
            (row_at(recorded.start)..rows.count.min(row_at(recorded.end) + 1)).filter_map(move |row| {
                let start = rows.offsets[0] + row * rows.pitches[0];
                let span = start.max(recorded.start)..(start + rows.bytes).min(recorded.end);
                let live = rows.offsets[1] + row * rows.pitches[1] + (span.start - start);
                (!span.is_empty()).then_some((span, live))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_cut_into_rows_without_their_padding() {
        let pitches = Pitches(vec![Rows { offsets: [0, 1000], pitches: [16, 100], count: 3, bytes: 10 }]);
        assert_eq!(pitches.spans(4..35).collect::<Vec<_>>(), [(4..10, 1004), (16..26, 1100), (32..35, 1200)]);
        assert_eq!(pitches.spans(42..99).count(), 0);
    }
}
