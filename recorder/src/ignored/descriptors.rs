//! A descriptor write uses one of its three arrays, and of an image descriptor only some fields.

use super::{Rules, typed};
use crate::memory::effects::{Effect, Span};
use ash::vk::{self, DescriptorType as Type};
use std::{ffi::c_void, ptr, sync::atomic::Ordering::Relaxed};
use vklap_format::{
    codec::{Keep, TemplateData, pointers::slice},
    schema::{StructId, args::*},
};

pub struct Template {
    bind_point: vk::PipelineBindPoint,
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
}

impl Template {
    /// # Safety
    /// `info` is valid.
    pub unsafe fn new(info: &vk::DescriptorUpdateTemplateCreateInfo) -> Self {
        let is_pushed = info.template_type == vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR;
        // SAFETY: as for this function.
        let entries = unsafe { slice(info.p_descriptor_update_entries, info.descriptor_update_entry_count) };
        Self {
            bind_point: if is_pushed { info.pipeline_bind_point } else { Default::default() },
            entries: entries.iter().copied().filter(|entry| entry.descriptor_count > 0).collect(),
        }
    }
}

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

impl Rules<'_> {
    pub(super) unsafe fn apply_to_descriptors(&mut self, id: StructId, copy: *mut u8) -> Option<Keep> {
        // SAFETY: each arm takes `copy` as the type that `id` names, with valid pointers where they are used.
        unsafe {
            match id {
                StructId::WriteDescriptorSet => self.clean_write(typed(copy)),
                StructId::DescriptorSetLayoutBinding => {
                    let binding = typed::<vk::DescriptorSetLayoutBinding>(copy);
                    if !has_sampler(binding.descriptor_type) || binding.descriptor_count == 0 {
                        binding.p_immutable_samplers = ptr::null();
                    } else if let Some(device) = self.device.filter(|_| !binding.p_immutable_samplers.is_null()) {
                        device.facts.has_immutable_samplers.store(true, Relaxed);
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
                    call.p_data = self.expand(call.descriptor_update_template, call.descriptor_set, call.p_data.cast());
                }
                StructId::CmdPushDescriptorSetWithTemplateArgs => {
                    let call = typed::<CmdPushDescriptorSetWithTemplate>(copy);
                    call.p_data =
                        self.expand(call.descriptor_update_template, vk::DescriptorSet::null(), call.p_data.cast());
                }
                StructId::PushDescriptorSetWithTemplateInfo => {
                    let info = typed::<vk::PushDescriptorSetWithTemplateInfoKHR>(copy);
                    info.p_data =
                        self.expand(info.descriptor_update_template, vk::DescriptorSet::null(), info.p_data).cast();
                }
                _ => return None,
            }
        }
        Some(Keep::Yes)
    }

    unsafe fn clean_write(&mut self, write: &mut vk::WriteDescriptorSet) {
        let (kind, count) = (write.descriptor_type, write.descriptor_count);
        let (images, buffers, views) = (write.p_image_info, write.p_buffer_info, write.p_texel_buffer_view);
        (write.p_image_info, write.p_buffer_info, write.p_texel_buffer_view) = Default::default();
        if self.is_pushing {
            write.dst_set = vk::DescriptorSet::null();
        }
        match source(kind) {
            Source::Images => {
                // SAFETY: this is the array that the type uses. The copy lives in the arena, which is not reset here.
                let cleaned = unsafe { &mut *ptr::from_mut(self.arena.alloc_slice_copy(slice(images, count))) };
                for image in &mut *cleaned {
                    if !has_sampler(kind) || !self.is_sampler(image.sampler) {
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
                    self.effects.extend(unsafe { slice(buffers, count) }.iter().map(|info| {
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
        template: vk::DescriptorUpdateTemplate,
        dst_set: vk::DescriptorSet,
        data: *const c_void,
    ) -> *mut TemplateData<'static> {
        // SAFETY: the program keeps the template alive during its call.
        let Some(template) = self.template(template).map(|template| unsafe { &*template }) else {
            return ptr::null_mut();
        };
        let arena = &self.arena;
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
unsafe fn gather<T>(arena: &vklap_format::codec::Arena, count: usize, at: impl Fn(usize) -> *const c_void) -> *const T {
    // SAFETY: as for this function.
    arena.alloc_slice_fill_with(count, |index| unsafe { at(index).cast::<T>().read_unaligned() }).as_ptr()
}
