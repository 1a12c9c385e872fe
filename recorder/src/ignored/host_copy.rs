//! A host copy to an image names only the first byte that it reads.

use super::Rules;
use crate::{
    device::Device,
    texels::{self, ImageShape},
};
use ash::vk::{self, Handle};
use std::{marker::PhantomData, ptr};
use vklap_format::{codec::HostData, schema::args::GetImageSubresourceLayout2, trace::Resource};

#[derive(Default)]
pub struct Context {
    image: vk::Image,
    /// Whether the bytes are in the driver's own layout.
    is_raw: bool,
}

impl Context {
    pub fn of(info: &vk::CopyMemoryToImageInfoEXT) -> Self {
        Self { image: info.dst_image, is_raw: info.flags.contains(vk::HostImageCopyFlagsEXT::MEMCPY) }
    }
}

fn raw_bytes(device: &Device, image: vk::Image, shape: &ImageShape, layers: &vk::ImageSubresourceLayers) -> u64 {
    device.session.warn("the program copies to an image in the driver's own layout, which only this driver can replay");
    let (aspect_mask, mip_level, array_layer) = (layers.aspect_mask, layers.mip_level, layers.base_array_layer);
    let mut subresource = vk::ImageSubresource2KHR::default().image_subresource(vk::ImageSubresource {
        aspect_mask,
        mip_level,
        array_layer,
    });
    let mut one = vk::SubresourceHostMemcpySizeEXT::default();
    let mut layout = vk::SubresourceLayout2KHR::default().push_next(&mut one);
    let (p_subresource, p_layout) = (&raw mut subresource, (&raw mut layout).cast());
    // SAFETY: the program is copying to this subresource, and the query comes with host copies.
    unsafe {
        device.functions.call(GetImageSubresourceLayout2 {
            device: device.driver.calls.handle(),
            image,
            p_subresource,
            p_layout,
        })
    };
    one.size * u64::from(texels::layer_count(shape, layers))
}

impl Rules<'_> {
    pub(super) fn attach_host_data(&mut self, copy: &mut vk::MemoryToImageCopyEXT) {
        let Context { image, is_raw } = self.host_copy;
        let size = self.device.and_then(|device| {
            let shape = device.memory.tracker().described(Resource::Image(image.as_raw()))?.shape?;
            let (layers, pitch) = (&copy.image_subresource, [copy.memory_row_length, copy.memory_image_height]);
            Some(if is_raw {
                raw_bytes(device, image, &shape, layers)
            } else {
                texels::copy_bytes(&shape, layers, copy.image_extent, pitch)
            })
        });
        let data =
            size.map(|size| HostData { size: size as usize, p_data: copy.p_host_pointer.cast(), _marker: PhantomData });
        copy.p_host_pointer = data.map_or(ptr::null(), |data| ptr::from_ref(self.arena.alloc(data)).cast());
    }
}
