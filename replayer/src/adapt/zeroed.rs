//! Images that start as all zero. The replay clears them itself, so their first layout is the general one.

use super::memory::{Image, Memory};
use crate::{
    device::{Device, transfer, transition},
    error::{Result, unknown},
    state::{PLANES, aspects},
};
use ash::vk::{self, ImageAspectFlags as Aspects, ImageLayout as Layout};
use vklap_format::schema::FormatInfo;

/// For an image that no clear command takes: copies to all of it, each from the start of a buffer.
fn copies(image: &Image, format: &FormatInfo) -> Vec<vk::BufferImageCopy> {
    let planes = PLANES.into_iter().zip(format.planes).map(|(aspect, plane)| (aspect, plane.divisor));
    let parts = planes.chain(format.planes.is_empty().then_some((Aspects::COLOR, [1, 1])));
    let copy = |(aspect, [across, down]): (Aspects, [u32; 2]), level: u32| {
        let vk::Extent3D { width, height, depth } = image.extent;
        let [width, height, depth] = [width / across, height / down, depth].map(|size| (size >> level).max(1));
        let layers =
            vk::ImageSubresourceLayers::default().aspect_mask(aspect).mip_level(level).layer_count(image.layers);
        vk::BufferImageCopy::default().image_subresource(layers).image_extent(vk::Extent3D { width, height, depth })
    };
    parts.flat_map(|part| (0..image.levels).map(move |level| copy(part, level))).collect()
}

/// Those of the largest of its [`copies`], or more.
fn bytes(image: &Image, format: &FormatInfo) -> usize {
    let vk::Extent3D { width, height, depth } = image.extent;
    let blocks = [width, height, depth].into_iter().zip(format.block_extent).map(|(size, block)| size.div_ceil(block));
    blocks.chain([image.layers, format.block_bytes]).map(|factor| factor as usize).product()
}

/// Does nothing unless the image is such a one, and has all its memory.
pub fn clear(device: &Device, memory: &mut Memory, handle: vk::Image) -> Result {
    let Some(image) = memory.images.get(&handle).filter(|image| image.is_zeroed) else { return Ok(()) };
    let format = FormatInfo::of(image.format).ok_or_else(|| unknown("a format"))?;
    let all = aspects(format, image.flags);
    if image.flags.contains(vk::ImageCreateFlags::DISJOINT) && image.places.len() < format.planes.len() {
        return Ok(());
    }
    let whole = [vk::ImageSubresourceRange::default()
        .aspect_mask(all)
        .level_count(vk::REMAINING_MIP_LEVELS)
        .layer_count(vk::REMAINING_ARRAY_LAYERS)];
    let is_copied = format.block_extent != [1; 3] || !format.planes.is_empty();
    let (copies, size) = if is_copied { (copies(image, format), bytes(image, format)) } else { (Vec::new(), 4) };
    let (raw, queue) = (&device.raw, device.general_queue());
    transfer::through_buffer(device, &mut memory.heaps, queue, &mut vec![0; size], |buffer, zeros| {
        transition(device, buffer, handle, [(whole[0], [Layout::UNDEFINED, Layout::GENERAL])].into_iter());
        // SAFETY: the image is bound and takes transfers, and the buffer has the bytes of each copy.
        unsafe {
            if is_copied {
                raw.cmd_copy_buffer_to_image(buffer, zeros, handle, Layout::GENERAL, &copies)
            } else if all == Aspects::COLOR {
                raw.cmd_clear_color_image(buffer, handle, Layout::GENERAL, &Default::default(), &whole)
            } else {
                raw.cmd_clear_depth_stencil_image(buffer, handle, Layout::GENERAL, &Default::default(), &whole)
            }
        }
    })
}
