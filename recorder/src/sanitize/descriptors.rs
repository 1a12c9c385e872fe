//! A descriptor write uses one of its three arrays, and of an image descriptor only some fields.

use super::{
    facts::{CachedFacts, Facts},
    fields::typed,
};
use crate::memory::effects::{Effect, Span};
use ash::vk::{self, DescriptorType as Type};
use std::{ffi::c_void, ptr};
use vklap_format::{
    codec::{Arena, DescriptorInfo, Keep, TemplateData, pointers::slice},
    schema::{StructId, args::*},
};

/// The array that a type of descriptor is taken from.
#[derive(PartialEq, Eq)]
enum Source {
    Images,
    Buffers,
    TexelViews,
    Chain,
}

fn source(kind: Type) -> Source {
    match kind {
        Type::SAMPLER
        | Type::COMBINED_IMAGE_SAMPLER
        | Type::SAMPLED_IMAGE
        | Type::STORAGE_IMAGE
        | Type::INPUT_ATTACHMENT
        | Type::SAMPLE_WEIGHT_IMAGE_QCOM
        | Type::BLOCK_MATCH_IMAGE_QCOM => Source::Images,
        Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER | Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => {
            Source::Buffers
        }
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Source::TexelViews,
        _ => Source::Chain,
    }
}

fn has_sampler(kind: Type) -> bool {
    matches!(kind, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER)
}

pub struct Descriptors<'a> {
    known: Option<CachedFacts<'a>>,
    /// Whether the writes are pushed, and so have no set.
    is_pushing: bool,
}

impl<'a> Descriptors<'a> {
    pub fn written(facts: Option<&'a Facts>) -> Self {
        Self { known: facts.map(CachedFacts::new), is_pushing: false }
    }

    pub fn pushed(facts: &'a Facts) -> Self {
        Self { known: Some(CachedFacts::new(facts)), is_pushing: true }
    }

    /// None for a struct that has no rule here. Cleaned arrays go into `arena`, and what the descriptors let the device
    /// write into `effects`.
    ///
    /// # Safety
    /// `copy` is a writable `id`.
    pub unsafe fn clean(
        &mut self,
        id: StructId,
        copy: *mut u8,
        arena: &Arena,
        effects: &mut Vec<Effect>,
    ) -> Option<Keep> {
        // SAFETY: each arm takes `copy` as the type that `id` names, with valid pointers where they are used.
        unsafe {
            match id {
                StructId::WriteDescriptorSet => self.clean_write(typed(copy), arena, effects),
                StructId::DescriptorSetLayoutBinding => {
                    let binding = typed::<vk::DescriptorSetLayoutBinding>(copy);
                    if !has_sampler(binding.descriptor_type) || binding.descriptor_count == 0 {
                        binding.p_immutable_samplers = ptr::null();
                    } else if let Some(known) = self.known.as_ref().filter(|_| !binding.p_immutable_samplers.is_null())
                    {
                        known.facts.note_immutable_samplers();
                    }
                }
                StructId::DescriptorUpdateTemplateCreateInfo => {
                    let info = typed::<vk::DescriptorUpdateTemplateCreateInfo>(copy);
                    if info.template_type == vk::DescriptorUpdateTemplateType::DESCRIPTOR_SET {
                        (info.pipeline_bind_point, info.pipeline_layout, info.set) = Default::default();
                    } else {
                        info.descriptor_set_layout = vk::DescriptorSetLayout::null();
                    }
                }
                StructId::UpdateDescriptorSetWithTemplateArgs => {
                    let call = typed::<UpdateDescriptorSetWithTemplate>(copy);
                    call.p_data =
                        self.expand(arena, call.descriptor_update_template, call.descriptor_set, call.p_data.cast());
                }
                StructId::CmdPushDescriptorSetWithTemplateArgs => {
                    let call = typed::<CmdPushDescriptorSetWithTemplate>(copy);
                    call.p_data = self.expand(
                        arena,
                        call.descriptor_update_template,
                        vk::DescriptorSet::null(),
                        call.p_data.cast(),
                    );
                }
                StructId::PushDescriptorSetWithTemplateInfo => {
                    let info = typed::<vk::PushDescriptorSetWithTemplateInfoKHR>(copy);
                    info.p_data = self
                        .expand(arena, info.descriptor_update_template, vk::DescriptorSet::null(), info.p_data)
                        .cast();
                }
                StructId::GetDescriptorEXTArgs => {
                    let call = typed::<GetDescriptorEXT>(copy);
                    if let Some(given) = call.p_descriptor_info.cast::<vk::DescriptorGetInfoEXT>().as_ref() {
                        let info = arena.alloc(DescriptorInfo::new(given));
                        let is_stored = matches!(info.ty, Type::STORAGE_BUFFER | Type::STORAGE_TEXEL_BUFFER);
                        effects.extend(is_stored.then_some(Effect::ShadedAt(info.address, info.range)));
                        call.p_descriptor_info = info;
                    }
                }
                _ => return None,
            }
        }
        Some(Keep::Yes)
    }

    unsafe fn clean_write(&mut self, write: &mut vk::WriteDescriptorSet, arena: &Arena, effects: &mut Vec<Effect>) {
        let (kind, count) = (write.descriptor_type, write.descriptor_count);
        let (images, buffers, views) = (write.p_image_info, write.p_buffer_info, write.p_texel_buffer_view);
        (write.p_image_info, write.p_buffer_info, write.p_texel_buffer_view) = Default::default();
        if self.is_pushing {
            write.dst_set = vk::DescriptorSet::null();
        }
        match source(kind) {
            Source::Images => {
                // SAFETY: this is the array that the type uses.
                let cleaned = arena.alloc_slice_copy(unsafe { slice(images, count) });
                for image in &mut *cleaned {
                    if !has_sampler(kind) || self.known.as_mut().is_some_and(|known| !known.is_sampler(image.sampler)) {
                        image.sampler = vk::Sampler::null();
                    }
                    if kind == Type::SAMPLER {
                        (image.image_view, image.image_layout) = Default::default();
                    }
                }
                write.p_image_info = cleaned.as_ptr();
            }
            Source::Buffers => {
                write.p_buffer_info = buffers;
                if matches!(kind, Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC) {
                    // SAFETY: this is the array that the type uses.
                    effects.extend(unsafe { slice(buffers, count) }.iter().map(|info| {
                        let size = if kind == Type::STORAGE_BUFFER { info.range } else { vk::WHOLE_SIZE };
                        Effect::Shaded(Span { buffer: info.buffer, offset: info.offset, size })
                    }));
                }
            }
            Source::TexelViews => write.p_texel_buffer_view = views,
            Source::Chain => {}
        }
    }

    /// The same update as ordinary writes, which are cleaned like any other when they are encoded.
    unsafe fn expand(
        &mut self,
        arena: &Arena,
        template: vk::DescriptorUpdateTemplate,
        dst_set: vk::DescriptorSet,
        data: *const c_void,
    ) -> *mut TemplateData<'static> {
        let Some(template) = self.known.as_mut().and_then(|known| known.template(template)) else {
            return ptr::null_mut();
        };
        let writes = arena.alloc_slice_fill_iter(template.entries.iter().map(|entry| {
            let mut write = vk::WriteDescriptorSet {
                dst_set,
                dst_binding: entry.dst_binding,
                dst_array_element: entry.dst_array_element,
                descriptor_count: entry.descriptor_count,
                descriptor_type: entry.descriptor_type,
                ..Default::default()
            };
            let (count, at) = (entry.descriptor_count as usize, |index: usize| {
                data.wrapping_byte_add(entry.offset + index * entry.stride)
            });
            // SAFETY: the template says that `data` holds descriptors of this type at these places.
            unsafe {
                match source(entry.descriptor_type) {
                    Source::Images => write.p_image_info = gather(arena, count, at),
                    Source::Buffers => write.p_buffer_info = gather(arena, count, at),
                    Source::TexelViews => write.p_texel_buffer_view = gather(arena, count, at),
                    Source::Chain if entry.descriptor_type == Type::ACCELERATION_STRUCTURE_KHR => {
                        let structures = vk::WriteDescriptorSetAccelerationStructureKHR {
                            acceleration_structure_count: count as u32,
                            p_acceleration_structures: gather(arena, count, at),
                            ..Default::default()
                        };
                        write.p_next = ptr::from_ref(arena.alloc(structures)).cast();
                    }
                    Source::Chain => {
                        let block = vk::WriteDescriptorSetInlineUniformBlock {
                            data_size: count as u32,
                            p_data: at(0),
                            ..Default::default()
                        };
                        write.p_next = ptr::from_ref(arena.alloc(block)).cast();
                    }
                }
            }
            write
        }));
        let (descriptor_write_count, p_descriptor_writes) = (writes.len() as u32, writes.as_ptr());
        arena.alloc(TemplateData {
            pipeline_bind_point: template.bind_point,
            descriptor_write_count,
            p_descriptor_writes,
        })
    }
}

/// # Safety
/// There is a `T` at each of the `count` places.
unsafe fn gather<T>(arena: &Arena, count: usize, at: impl Fn(usize) -> *const c_void) -> *const T {
    // SAFETY: as for this function.
    arena.alloc_slice_fill_with(count, |index| unsafe { at(index).cast::<T>().read_unaligned() }).as_ptr()
}
