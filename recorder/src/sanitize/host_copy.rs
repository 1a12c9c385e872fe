//! A host copy to an image names only the first byte that it reads.

use crate::{
    driver::{
        Call, Driver,
        texels::{self, ImageShape},
    },
    memory::Memory,
    output::Session,
};
use ash::vk;
use std::marker::PhantomData;
use vklap_format::{
    codec::HostData,
    schema::args::{CopyMemoryToImage, GetImageSubresourceLayout2},
};

pub struct HostCopy<'a> {
    session: &'a Session,
    driver: &'a Driver,
    image: vk::Image,
    shape: ImageShape,
    /// Whether the bytes are in the driver's own layout.
    is_raw: bool,
}

impl<'a> HostCopy<'a> {
    /// None for other calls, and for an image that the program did not create.
    pub fn of(call: &Call, session: &'a Session, driver: &'a Driver, memory: &Memory) -> Option<Self> {
        // SAFETY: the call is valid.
        let info = unsafe { &*call.get::<CopyMemoryToImage>()?.p_copy_memory_to_image_info };
        let (image, is_raw) = (info.dst_image, info.flags.contains(vk::HostImageCopyFlagsEXT::MEMCPY));
        Some(Self { session, driver, image, shape: memory.shape_of(image)?, is_raw })
    }

    /// The bytes that one region of the copy reads.
    pub fn data(&self, region: &vk::MemoryToImageCopyEXT) -> HostData<'static> {
        let (layers, pitch) = (&region.image_subresource, [region.memory_row_length, region.memory_image_height]);
        let size = if self.is_raw {
            self.raw_bytes(layers)
        } else {
            texels::copy_bytes(&self.shape, layers, region.image_extent, pitch)
        };
        HostData { size: size as usize, p_data: region.p_host_pointer.cast(), _marker: PhantomData }
    }

    fn raw_bytes(&self, layers: &vk::ImageSubresourceLayers) -> u64 {
        self.session
            .warn("the program copies to an image in the driver's own layout, which only this driver can replay");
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
            self.driver.functions.call(GetImageSubresourceLayout2 {
                device: self.driver.calls.handle(),
                image: self.image,
                p_subresource,
                p_layout,
            })
        };
        one.size * u64::from(texels::layer_count(&self.shape, layers))
    }
}
