//! How many bytes a copy between an image and linear memory moves.

use ash::vk::{self, ImageAspectFlags as Aspect};
use std::ops::Range;
use vklap_format::schema::FormatInfo;

const PLANES: [Aspect; 3] = [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2];

#[derive(Clone, Copy)]
pub struct ImageShape {
    pub format: vk::Format,
    pub layers: u32,
}

/// The aspects of an image that have a layout of their own.
pub fn aspects(format: vk::Format) -> Vec<Aspect> {
    let Some(info) = FormatInfo::of(format) else { return Vec::new() };
    let has = |name| info.components.iter().any(|component| component.name == name);
    match (info.planes.len(), has('D'), has('S')) {
        (0, false, false) => vec![Aspect::COLOR],
        (0, depth, stencil) => {
            [depth.then_some(Aspect::DEPTH), stencil.then_some(Aspect::STENCIL)].into_iter().flatten().collect()
        }
        (planes, ..) => PLANES[..planes].into(),
    }
}

pub fn layer_count(shape: &ImageShape, layers: &vk::ImageSubresourceLayers) -> u32 {
    layers.layer_count.min(shape.layers.saturating_sub(layers.base_array_layer))
}

/// How a copy lies in linear memory.
#[derive(Default)]
struct Rows {
    row_bytes: u64,
    height: u64,
    slices: u64,
    row_pitch: u64,
    slice_pitch: u64,
}

impl Rows {
    fn of(shape: &ImageShape, layers: &vk::ImageSubresourceLayers, extent: vk::Extent3D, pitch: [u32; 2]) -> Self {
        let block = FormatInfo::of(shape.format).and_then(|info| info.copied_block(layers.aspect_mask));
        let Some((bytes, [block_width, block_height, block_depth])) = block else { return Self::default() };
        let blocks = |texels: u32, size: u32| u64::from(texels.div_ceil(size));
        let (width, height) = (blocks(extent.width, block_width), blocks(extent.height, block_height));
        let row_pitch = blocks(pitch[0], block_width).max(width) * u64::from(bytes);
        Self {
            row_bytes: width * u64::from(bytes),
            height,
            slices: blocks(extent.depth, block_depth) * u64::from(layer_count(shape, layers)),
            row_pitch,
            slice_pitch: blocks(pitch[1], block_height).max(height) * row_pitch,
        }
    }

    fn row(&self, index: u64) -> Range<u64> {
        let start = index / self.height * self.slice_pitch + index % self.height * self.row_pitch;
        start..start + self.row_bytes
    }
}

/// From the first byte to the last. `pitch` is the row length and image height in texels, where 0 is tight.
pub fn copy_bytes(
    shape: &ImageShape,
    layers: &vk::ImageSubresourceLayers,
    extent: vk::Extent3D,
    pitch: [u32; 2],
) -> u64 {
    let rows = Rows::of(shape, layers, extent, pitch);
    (rows.height * rows.slices).checked_sub(1).map_or(0, |last| rows.row(last).end)
}

/// The bytes of each row of the same.
pub fn copied_rows(
    shape: &ImageShape,
    layers: &vk::ImageSubresourceLayers,
    extent: vk::Extent3D,
    pitch: [u32; 2],
) -> impl Iterator<Item = Range<usize>> + use<> {
    let rows = Rows::of(shape, layers, extent, pitch);
    (0..rows.height * rows.slices).map(move |index| rows.row(index)).map(|row| row.start as usize..row.end as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_ends_with_its_last_texel_and_not_its_last_row() {
        let bytes = |format, aspect_mask, pitch| {
            let layers = vk::ImageSubresourceLayers { aspect_mask, mip_level: 0, base_array_layer: 1, layer_count: !0 };
            copy_bytes(
                &ImageShape { format, layers: 3 },
                &layers,
                vk::Extent3D { width: 6, height: 5, depth: 1 },
                pitch,
            )
        };
        assert_eq!(bytes(vk::Format::R8G8B8A8_UNORM, Aspect::COLOR, [0, 0]), 240);
        assert_eq!(bytes(vk::Format::R8_UNORM, Aspect::COLOR, [10, 8]), 80 + 40 + 6);
        assert_eq!(bytes(vk::Format::BC1_RGB_UNORM_BLOCK, Aspect::COLOR, [0, 0]), 2 * 4 * 8);
        assert_eq!(bytes(vk::Format::D24_UNORM_S8_UINT, Aspect::DEPTH, [0, 0]), 240);
        assert_eq!(bytes(vk::Format::D32_SFLOAT_S8_UINT, Aspect::STENCIL, [0, 0]), 60);
        assert_eq!(bytes(vk::Format::G8_B8R8_2PLANE_420_UNORM, Aspect::PLANE_1, [0, 0]), 120);
    }
}
