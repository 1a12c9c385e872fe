//! The state's descriptors, written as the program would have, so that they are translated like its own.

use crate::{
    adapt::{Live, Translator},
    error::Result,
    state::{Content, DescriptorWrite},
};
use ash::vk::{self, Handle};
use std::{ptr, slice};
use vklap_format::{
    codec::{self, Arena, Outputs, Verbatim},
    schema::{Command, args},
};

/// The arguments of a `vkUpdateDescriptorSets`.
pub fn encode(DescriptorWrite { device, set, binding, element, ty, content }: DescriptorWrite) -> Result<Vec<u8>> {
    let write = vk::WriteDescriptorSet::default()
        .dst_set(set)
        .dst_binding(binding)
        .dst_array_element(element)
        .descriptor_type(ty);
    let mut block = vk::WriteDescriptorSetInlineUniformBlock::default();
    let mut structures = vk::WriteDescriptorSetAccelerationStructureKHR::default();
    let mut write = match &content {
        Content::Image(image) => write.image_info(slice::from_ref(image)),
        Content::Buffer(buffer) => write.buffer_info(slice::from_ref(buffer)),
        Content::Texels(view) => write.texel_buffer_view(slice::from_ref(view)),
        Content::Structure(structure) => {
            structures = structures.acceleration_structures(slice::from_ref(structure));
            write.descriptor_count(1).push_next(&mut structures)
        }
        Content::Inline(bytes) => {
            block = block.data(bytes);
            write.descriptor_count(block.data_size).push_next(&mut block)
        }
    };
    let args = args::UpdateDescriptorSets {
        device,
        descriptor_write_count: 1,
        p_descriptor_writes: (&raw mut write).cast(),
        descriptor_copy_count: 0,
        p_descriptor_copies: ptr::null_mut(),
    };
    let mut payload = Vec::new();
    // SAFETY: each pointer is null or leads to a local.
    unsafe { codec::encode(&args, Outputs::Absent, &mut payload, &mut Verbatim) }?;
    Ok(payload)
}

pub fn write(live: &Live, write: DescriptorWrite) -> Result {
    let (payload, arena) = (encode(write)?, Arena::new());
    let mut translator = Translator::new(live, live.devices.owner(write.device.as_raw())?);
    live.device.forward(
        live.device.handle(),
        &mut codec::decode(Command::UpdateDescriptorSets, &payload, &arena, &mut translator)?,
    )
}
