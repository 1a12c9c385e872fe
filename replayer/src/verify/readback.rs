//! Copies a presented image to the host.

use super::picture::Picture;
use crate::{
    adapt::Live,
    device::transfer,
    error::{Result, unknown},
};
use ash::vk;
use vklap_format::schema::FormatInfo;

/// The first layer of `image`, which is in the general layout and which the queue, given with its family, has finished with.
pub fn read(live: &mut Live, queue: (u32, vk::Queue), image: vk::Image) -> Result<Picture> {
    let known = live.memory.images.get(&image).ok_or_else(|| unknown("an image"))?;
    let (format, extent) = (FormatInfo::of(known.format).ok_or_else(|| unknown("a format"))?, known.extent);
    let mut bytes = vec![0; extent.width as usize * extent.height as usize * format.block_bytes as usize];
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
    let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent);
    transfer::through_buffer(&live.device, &mut live.memory.heaps, queue, &mut bytes, |buffer, target| {
        // SAFETY: the buffer has room for the layer.
        unsafe { live.device.raw.cmd_copy_image_to_buffer(buffer, image, vk::ImageLayout::GENERAL, target, &[region]) }
    })?;
    Ok(Picture { format, width: extent.width, height: extent.height, bytes })
}
