//! Repeats a host copy from an image, into tightly packed memory.

use super::picture::Tolerance;
use crate::{
    adapt::Live,
    error::{Result, unknown},
};
use ash::vk::{self, ImageAspectFlags as Aspect};
use vklap_format::{
    Malformed,
    schema::{FormatInfo, args},
    view::View,
};

/// What one region of the copy gave.
pub struct Region {
    format: &'static FormatInfo,
    aspect: Aspect,
    pub bytes: Vec<u8>,
}

impl Region {
    /// The offset of the first byte that differs and how many do, unless those are excused.
    pub fn difference(mut self, wanted: &[u8], across_devices: bool) -> Option<(usize, usize)> {
        let first = self.format.components.first()?;
        if self.aspect == Aspect::DEPTH && first.bits == 24 {
            // Each depth comes in a word whose last byte is undefined.
            self.bytes.iter_mut().zip(wanted).skip(3).step_by(4).for_each(|(found, wanted)| *found = *wanted);
        }
        let like = match self.aspect {
            Aspect::STENCIL => return differing(wanted, &self.bytes),
            Aspect::DEPTH if first.bits == 16 => vk::Format::R16_UNORM,
            Aspect::DEPTH if first.bits == 24 => vk::Format::X8_D24_UNORM_PACK32,
            Aspect::DEPTH => vk::Format::R32_SFLOAT,
            _ => self.format.format,
        };
        let is_rounded = across_devices && !matches!(first.numeric, "UINT" | "SINT");
        differing(wanted, &self.bytes)
            .filter(|_| !(is_rounded && Tolerance::of_texels(like, 0, wanted, &self.bytes).is_met()))
    }
}

fn differing(wanted: &[u8], found: &[u8]) -> Option<(usize, usize)> {
    let mut places = wanted.iter().zip(found).enumerate().filter(|(_, (wanted, found))| wanted != found);
    places.next().map(|(first, _)| (first, 1 + places.count()))
}

/// `info` is translated for this device. The regions must come to `total` bytes.
pub fn read(live: &Live, info: View<vk::CopyImageToMemoryInfoEXT>, total: usize) -> Result<Vec<Region>> {
    let known = live.memory.images.get(&info.src_image).ok_or_else(|| unknown("an image"))?;
    let format = FormatInfo::of(known.format).ok_or_else(|| unknown("a format"))?;
    let size = |region: View<vk::ImageToMemoryCopyEXT>| {
        let (layers, vk::Extent3D { width, height, depth }) = (region.image_subresource, region.image_extent);
        let (bytes, block) = format.copied_block(layers.aspect_mask)?;
        let blocks = [width, height, depth].into_iter().zip(block).map(|(texels, side)| texels.div_ceil(side));
        let layers = layers.layer_count.min(known.layers.saturating_sub(layers.base_array_layer));
        blocks.chain([layers, bytes]).try_fold(1usize, |product, factor| product.checked_mul(factor as usize))
    };
    let sizes: Option<Vec<_>> = info.regions().map(size).collect();
    let adds_up = |sizes: &Vec<usize>| sizes.iter().try_fold(total, |left, &size| left.checked_sub(size)) == Some(0);
    let sizes = sizes.filter(adds_up).ok_or_else(|| Malformed::new("a digest is not the size of its copy"))?;

    let (mut regions, mut copies) = (Vec::new(), Vec::new());
    for (region, size) in info.regions().zip(sizes) {
        let mut bytes = vec![0; size];
        copies.push(region.memory_row_length(0).memory_image_height(0).host_pointer(bytes.as_mut_ptr().cast()));
        regions.push(Region { format, aspect: region.image_subresource.aspect_mask, bytes });
    }
    let mut own = vk::CopyImageToMemoryInfoEXT::default().src_image(info.src_image).regions(&copies);
    own.src_image_layout = info.src_image_layout;
    let call =
        args::CopyImageToMemory { device: live.device.handle(), p_copy_image_to_memory_info: (&raw mut own).cast() };
    // SAFETY: each region has its room, and the rest is as valid as it was in the recorded call.
    unsafe { live.device.call(call) }?.result()?;
    Ok(regions)
}
