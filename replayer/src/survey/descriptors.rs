//! Layouts against the limits on descriptors, and what is written into sets.

use super::{
    Need,
    scan::{Key, Scanner, view},
};
use ash::vk::{self, DescriptorType as Type, FormatFeatureFlags, Handle, ImageUsageFlags as Usage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::BTreeMap, rc::Rc};
use vklap_format::{
    codec::pointers::{find, slice},
    schema::{FormatInfo, StructId, args},
};

/// Descriptor types that are counted together.
struct Class {
    types: &'static [Type],
    /// For one stage and for a whole layout: without the sets that allow updates after binding, then with them.
    limits: [[&'static str; 2]; 2],
}

macro_rules! class {
    ($name:literal, $($ty:ident),*) => {
        Class {
            types: &[$(Type::$ty),*],
            limits: [
                [concat!("maxPerStageDescriptor", $name), concat!("maxDescriptorSet", $name)],
                [concat!("maxPerStageDescriptorUpdateAfterBind", $name), concat!("maxDescriptorSetUpdateAfterBind", $name)],
            ],
        }
    };
}

const CLASSES: &[Class] = &[
    class!("Samplers", SAMPLER, COMBINED_IMAGE_SAMPLER),
    class!("UniformBuffers", UNIFORM_BUFFER, UNIFORM_BUFFER_DYNAMIC),
    class!("StorageBuffers", STORAGE_BUFFER, STORAGE_BUFFER_DYNAMIC),
    class!("UniformBuffersDynamic", UNIFORM_BUFFER_DYNAMIC),
    class!("StorageBuffersDynamic", STORAGE_BUFFER_DYNAMIC),
    class!("SampledImages", SAMPLED_IMAGE, COMBINED_IMAGE_SAMPLER, UNIFORM_TEXEL_BUFFER),
    class!("StorageImages", STORAGE_IMAGE, STORAGE_TEXEL_BUFFER),
    class!("InputAttachments", INPUT_ATTACHMENT),
    class!("InlineUniformBlocks", INLINE_UNIFORM_BLOCK),
];

#[derive(Clone, Copy)]
struct Binding {
    ty: Type,
    count: u32,
    stages: vk::ShaderStageFlags,
}

struct Layout {
    after_bind: bool,
    bindings: BTreeMap<u32, Binding>,
    dynamic_count: usize,
}

impl Layout {
    /// Where a dynamic descriptor's offset is among those of its set.
    fn dynamic_index(&self, binding: u32, element: u32) -> Option<usize> {
        self.bindings.get(&binding).filter(|binding| is_dynamic(binding.ty))?;
        let earlier = self.bindings.range(..binding).filter(|(_, binding)| is_dynamic(binding.ty));
        Some(earlier.map(|(_, binding)| binding.count as usize).sum::<usize>() + element as usize)
    }
}

/// A set with dynamic descriptors.
struct DynamicSet {
    layout: Rc<Layout>,
    /// By dynamic index: whether it is a storage buffer, and what it holds.
    buffers: BTreeMap<usize, (bool, vk::DescriptorBufferInfo)>,
}

#[derive(Default)]
pub struct Descriptors {
    layouts: FxHashMap<Key, Rc<Layout>>,
    dynamic_sets: FxHashMap<Key, DynamicSet>,
    linear_samplers: FxHashSet<Key>,
}

fn is_dynamic(ty: Type) -> bool {
    matches!(ty, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC)
}

fn is_storage(ty: Type) -> bool {
    matches!(ty, Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC)
}

fn after_bind_feature(ty: Type) -> &'static str {
    match ty {
        Type::UNIFORM_BUFFER => "descriptorBindingUniformBufferUpdateAfterBind",
        Type::STORAGE_BUFFER => "descriptorBindingStorageBufferUpdateAfterBind",
        Type::STORAGE_IMAGE => "descriptorBindingStorageImageUpdateAfterBind",
        Type::UNIFORM_TEXEL_BUFFER => "descriptorBindingUniformTexelBufferUpdateAfterBind",
        Type::STORAGE_TEXEL_BUFFER => "descriptorBindingStorageTexelBufferUpdateAfterBind",
        Type::INLINE_UNIFORM_BLOCK => "descriptorBindingInlineUniformBlockUpdateAfterBind",
        _ => "descriptorBindingSampledImageUpdateAfterBind",
    }
}

impl Scanner {
    unsafe fn set_layout(&mut self, info: &vk::DescriptorSetLayoutCreateInfo, handle: vk::DescriptorSetLayout) {
        // SAFETY: decoded pointers are null or valid.
        let (given, flags) = unsafe {
            let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
            let flags = flags.map_or(&[][..], |flags| slice(flags.p_binding_flags, flags.binding_count));
            (slice(info.p_bindings, info.binding_count), flags)
        };
        for (binding, flags) in given.iter().zip(flags) {
            let after_bind = flags.contains(vk::DescriptorBindingFlags::UPDATE_AFTER_BIND);
            self.feature_if(after_bind, after_bind_feature(binding.descriptor_type));
        }
        let mut bindings = BTreeMap::new();
        for binding in given {
            let (ty, mut count) = (binding.descriptor_type, binding.descriptor_count);
            if ty == Type::INLINE_UNIFORM_BLOCK {
                self.limit("maxInlineUniformBlockSize", count);
                count = count.min(1);
            }
            bindings.insert(binding.binding, Binding { ty, count, stages: binding.stage_flags });
        }
        let total = |wanted: fn(Type) -> bool| -> u64 {
            bindings.values().filter(|binding| wanted(binding.ty)).map(|binding| u64::from(binding.count)).sum()
        };
        if info.flags.contains(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR) {
            self.limit("maxPushDescriptors", total(|_| true));
        }
        let after_bind = info.flags.contains(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL);
        let layout = Layout { after_bind, dynamic_count: total(is_dynamic) as usize, bindings };
        self.descriptors.layouts.insert(self.key(handle), Rc::new(layout));
    }

    fn pipeline_layout(&mut self, sets: &[vk::DescriptorSetLayout], constants: &[vk::PushConstantRange]) {
        self.limit("maxBoundDescriptorSets", sets.len() as u64);
        for range in constants {
            self.limit("maxPushConstantsSize", u64::from(range.offset) + u64::from(range.size));
        }
        let sets: Vec<_> =
            sets.iter().filter_map(|&set| self.descriptors.layouts.get(&self.key(set)).cloned()).collect();
        for after_bind in [false, true].into_iter().take(1 + usize::from(sets.iter().any(|set| set.after_bind))) {
            let counted = sets.iter().filter(|set| after_bind || !set.after_bind).flat_map(|set| set.bindings.values());
            for class in CLASSES {
                let count = |stages: u32| -> u64 {
                    let seen =
                        |binding: &&Binding| class.types.contains(&binding.ty) && binding.stages.as_raw() & stages != 0;
                    counted.clone().filter(seen).map(|binding| u64::from(binding.count)).sum()
                };
                let ([per_stage, whole], total) = (class.limits[usize::from(after_bind)], count(!0));
                if total > 0 {
                    self.limit(whole, total);
                    self.limit(per_stage, (0..8).map(|stage| count(1 << stage)).max().unwrap_or(0));
                }
            }
        }
    }

    fn image_descriptor(&mut self, ty: Type, info: &vk::DescriptorImageInfo) -> Option<()> {
        let usage = match ty {
            Type::SAMPLER => return None,
            Type::STORAGE_IMAGE => Usage::STORAGE,
            Type::INPUT_ATTACHMENT => Usage::INPUT_ATTACHMENT,
            _ => Usage::SAMPLED,
        };
        self.feature_if(info.image_view.is_null(), "nullDescriptor");
        let (kind, format) = self.exercise_view(info.image_view, usage)?;
        if ty == Type::COMBINED_IMAGE_SAMPLER && self.descriptors.linear_samplers.contains(&self.key(info.sampler)) {
            // Programs fill unused slots with integer and depth images, which many devices cannot filter.
            let first = FormatInfo::of(format)?.components.first()?;
            (!first.numeric.ends_with("INT") && !"DS".contains(first.name)).then_some(())?;
            self.need(Need::Format(format, kind.format_tiling(), FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR));
        }
        Some(())
    }

    /// Remembers what dynamic offsets will be added to.
    unsafe fn dynamic_write(&mut self, set: vk::DescriptorSet, write: &vk::WriteDescriptorSet) -> Option<()> {
        let key = is_dynamic(write.descriptor_type).then(|| self.key(set))?;
        let set = self.descriptors.dynamic_sets.get_mut(&key)?;
        let first = set.layout.dynamic_index(write.dst_binding, write.dst_array_element)?;
        // SAFETY: decoded pointers are null or valid.
        let buffers = unsafe { slice(write.p_buffer_info, write.descriptor_count) };
        set.buffers.extend((first..).zip(buffers.iter().map(|&info| (is_storage(write.descriptor_type), info))));
        Some(())
    }

    fn dynamic_copy(&mut self, copy: &vk::CopyDescriptorSet) -> Option<()> {
        let (source, target) = (self.key(copy.src_set), self.key(copy.dst_set));
        let source = self.descriptors.dynamic_sets.get(&source)?;
        let from = source.layout.dynamic_index(copy.src_binding, copy.src_array_element)?;
        let copied = source.buffers.range(from..from + copy.descriptor_count as usize);
        let copied: Vec<_> = copied.map(|(index, &buffer)| (index - from, buffer)).collect();
        let target = self.descriptors.dynamic_sets.get_mut(&target)?;
        let to = target.layout.dynamic_index(copy.dst_binding, copy.dst_array_element)?;
        target.buffers.extend(copied.into_iter().map(|(index, buffer)| (to + index, buffer)));
        Some(())
    }

    fn bind_sets(&mut self, sets: &[vk::DescriptorSet], mut offsets: &[u32]) {
        for &set in sets {
            let Some(set) = self.descriptors.dynamic_sets.get(&self.key(set)) else { continue };
            let own = offsets.split_off(..set.layout.dynamic_count).unwrap_or_default();
            let bound = set.buffers.iter().filter_map(|(&index, &buffer)| Some((buffer, *own.get(index)?)));
            for ((storage, info), offset) in bound.collect::<Vec<_>>() {
                self.buffer_descriptor(storage, info, offset);
            }
        }
    }

    pub(super) unsafe fn descriptor_rules(&mut self, id: StructId, at: *const u8) -> Option<()> {
        // SAFETY: `at` is an `id`, and decoded pointers are null or valid.
        unsafe {
            match id {
                StructId::CreateDescriptorSetLayoutArgs => {
                    let args: &args::CreateDescriptorSetLayout = view(at);
                    self.set_layout(args.p_create_info.as_ref()?, *args.p_set_layout.as_ref()?);
                }
                StructId::DestroyDescriptorSetLayoutArgs => {
                    let layout = view::<args::DestroyDescriptorSetLayout>(at).descriptor_set_layout;
                    self.descriptors.layouts.remove(&self.key(layout));
                }
                StructId::PipelineLayoutCreateInfo => {
                    let info: &vk::PipelineLayoutCreateInfo = view(at);
                    let constants = slice(info.p_push_constant_ranges, info.push_constant_range_count);
                    self.pipeline_layout(slice(info.p_set_layouts, info.set_layout_count), constants);
                }
                StructId::ShaderCreateInfoEXT => {
                    let info: &vk::ShaderCreateInfoEXT = view(at);
                    let constants = slice(info.p_push_constant_ranges, info.push_constant_range_count);
                    self.pipeline_layout(slice(info.p_set_layouts, info.set_layout_count), constants);
                }
                StructId::AllocateDescriptorSetsArgs => {
                    let args: &args::AllocateDescriptorSets = view(at);
                    let info = args.p_allocate_info.as_ref()?;
                    let layouts = slice(info.p_set_layouts, info.descriptor_set_count);
                    for (&set, &layout) in slice(args.p_descriptor_sets, info.descriptor_set_count).iter().zip(layouts)
                    {
                        let (set, layout) = (self.key(set), self.descriptors.layouts.get(&self.key(layout)));
                        match layout.filter(|layout| layout.dynamic_count > 0).cloned() {
                            Some(layout) => self
                                .descriptors
                                .dynamic_sets
                                .insert(set, DynamicSet { layout, buffers: BTreeMap::new() }),
                            None => self.descriptors.dynamic_sets.remove(&set),
                        };
                    }
                }
                StructId::WriteDescriptorSet => {
                    let write: &vk::WriteDescriptorSet = view(at);
                    for info in slice(write.p_image_info, write.descriptor_count) {
                        self.image_descriptor(write.descriptor_type, info);
                    }
                    for &info in slice(write.p_buffer_info, write.descriptor_count) {
                        self.feature_if(info.buffer.is_null(), "nullDescriptor");
                        self.buffer_descriptor(is_storage(write.descriptor_type), info, 0);
                    }
                    let views = slice(write.p_texel_buffer_view, write.descriptor_count);
                    self.feature_if(views.contains(&vk::BufferView::null()), "nullDescriptor");
                    self.dynamic_write(write.dst_set, write)?;
                }
                // A template's writes do not name their set.
                StructId::UpdateDescriptorSetWithTemplateArgs => {
                    let args: &args::UpdateDescriptorSetWithTemplate = view(at);
                    let data = args.p_data.as_ref()?;
                    for write in slice(data.p_descriptor_writes, data.descriptor_write_count) {
                        self.dynamic_write(args.descriptor_set, write);
                    }
                }
                StructId::CopyDescriptorSet => self.dynamic_copy(view(at))?,
                StructId::CmdBindDescriptorSetsArgs => {
                    let bind: &args::CmdBindDescriptorSets = view(at);
                    let offsets = slice(bind.p_dynamic_offsets, bind.dynamic_offset_count);
                    self.bind_sets(slice(bind.p_descriptor_sets, bind.descriptor_set_count), offsets);
                }
                StructId::BindDescriptorSetsInfo => {
                    let bind: &vk::BindDescriptorSetsInfoKHR = view(at);
                    let offsets = slice(bind.p_dynamic_offsets, bind.dynamic_offset_count);
                    self.bind_sets(slice(bind.p_descriptor_sets, bind.descriptor_set_count), offsets);
                }
                StructId::CreateSamplerArgs => {
                    let args: &args::CreateSampler = view(at);
                    let (info, sampler) = (args.p_create_info.as_ref()?, self.key(*args.p_sampler.as_ref()?));
                    self.feature_if(info.anisotropy_enable != 0, "samplerAnisotropy");
                    match [info.min_filter, info.mag_filter].contains(&vk::Filter::LINEAR) {
                        true => self.descriptors.linear_samplers.insert(sampler),
                        false => self.descriptors.linear_samplers.remove(&sampler),
                    };
                }
                _ => {}
            }
        }
        Some(())
    }
}
