//! Layouts against the limits on descriptors, and what is written into sets.

use super::{
    buffers::{ALWAYS_ALIGNED, Access, Buffers, StorageUse},
    context::{Context, Key},
    images::Images,
    needs::{Need, TexelOffset, TexelUse, Tiling},
    writers::{Slot, Writers},
};
use ash::vk::{self, DescriptorType as Type, FormatFeatureFlags, Handle, ImageUsageFlags as Usage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::BTreeMap, ops::Range, rc::Rc};
use vklap_format::{
    codec::DescriptorInfo,
    schema::{FormatInfo, StructId, args},
    view::{AnyView, View},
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
    class!("AccelerationStructures", ACCELERATION_STRUCTURE_KHR),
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
    /// Each binding of dynamic descriptors in order, and how many come before it.
    dynamic: Vec<(u32, usize)>,
    dynamic_count: usize,
}

impl Layout {
    /// Where a dynamic descriptor's offset is among those of its set.
    fn dynamic_index(&self, binding: u32, element: u32) -> Option<usize> {
        let at = self.dynamic.binary_search_by_key(&binding, |&(number, _)| number).ok()?;
        Some(self.dynamic[at].1 + element as usize)
    }
}

/// The other subjects that descriptors bear on.
type Subjects<'a> = (&'a mut Images, &'a mut Buffers, &'a Writers);

/// A set with dynamic descriptors.
struct DynamicSet {
    layout: Rc<Layout>,
    /// Those that are written, in the order of their dynamic indices.
    buffers: Vec<(usize, DynamicBuffer)>,
}

type DynamicBuffer = (Access, vk::DescriptorBufferInfo);

impl DynamicSet {
    fn put(&mut self, (index, buffer): (usize, DynamicBuffer)) {
        match self.buffers.binary_search_by_key(&index, |&(known, _)| known) {
            Ok(at) => self.buffers[at].1 = buffer,
            Err(at) => self.buffers.insert(at, (index, buffer)),
        }
    }

    fn within(&self, indices: Range<usize>) -> impl Iterator<Item = (usize, DynamicBuffer)> {
        self.buffers.iter().copied().filter(move |(index, _)| indices.contains(index))
    }
}

#[derive(Default)]
pub struct Descriptors {
    layouts: FxHashMap<Key, Rc<Layout>>,
    dynamic_sets: FxHashMap<Key, DynamicSet>,
    linear_samplers: FxHashSet<Key>,
    /// A dynamic offset that suits every device adds nothing to what the write has shown. So the writes are not
    /// remembered until another kind turns up, and then the survey begins again.
    pub remembers_writes: bool,
    pub has_odd_dynamic_offset: bool,
}

fn is_dynamic(ty: Type) -> bool {
    matches!(ty, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC)
}

fn access(ty: Type, slot: Slot) -> Access {
    let is_storage = matches!(ty, Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC);
    if is_storage { Access::Storage(StorageUse { slot, is_dynamic: is_dynamic(ty) }) } else { Access::Uniform }
}

fn after_bind_feature(ty: Type) -> &'static str {
    match ty {
        Type::UNIFORM_BUFFER => "descriptorBindingUniformBufferUpdateAfterBind",
        Type::STORAGE_BUFFER => "descriptorBindingStorageBufferUpdateAfterBind",
        Type::STORAGE_IMAGE => "descriptorBindingStorageImageUpdateAfterBind",
        Type::UNIFORM_TEXEL_BUFFER => "descriptorBindingUniformTexelBufferUpdateAfterBind",
        Type::STORAGE_TEXEL_BUFFER => "descriptorBindingStorageTexelBufferUpdateAfterBind",
        Type::INLINE_UNIFORM_BLOCK => "descriptorBindingInlineUniformBlockUpdateAfterBind",
        Type::ACCELERATION_STRUCTURE_KHR => "descriptorBindingAccelerationStructureUpdateAfterBind",
        _ => "descriptorBindingSampledImageUpdateAfterBind",
    }
}

impl Descriptors {
    fn add_layout(&mut self, context: &mut Context, args: View<args::CreateDescriptorSetLayout>) -> Option<()> {
        let (info, &handle) = (args.create_info()?, args.set_layout()?);
        let flags = info.next::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>().map(|flags| flags.binding_flags());
        for (binding, flags) in info.bindings().zip(flags.unwrap_or_default()) {
            let after_bind = flags.contains(vk::DescriptorBindingFlags::UPDATE_AFTER_BIND);
            context.feature_if(after_bind, after_bind_feature(binding.descriptor_type));
        }
        let mut bindings = BTreeMap::new();
        for binding in info.bindings() {
            let (ty, mut count) = (binding.descriptor_type, binding.descriptor_count);
            if ty == Type::INLINE_UNIFORM_BLOCK {
                context.limit("maxInlineUniformBlockSize", count);
                count = count.min(1);
            }
            bindings.insert(binding.binding, Binding { ty, count, stages: binding.stage_flags });
        }
        let total = |wanted: fn(Type) -> bool| -> u64 {
            bindings.values().filter(|binding| wanted(binding.ty)).map(|binding| u64::from(binding.count)).sum()
        };
        if info.flags.contains(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR) {
            context.limit("maxPushDescriptors", total(|_| true));
        }
        if info.flags.contains(vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT) {
            let is_pushed = info.flags.contains(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
            let has_array = bindings.values().any(|it| it.ty == Type::COMBINED_IMAGE_SAMPLER && it.count > 1);
            context.feature_if(is_pushed, "descriptorBufferPushDescriptors");
            let relied_on =
                [("bufferlessPushDescriptors", is_pushed), ("combinedImageSamplerDescriptorSingleArray", has_array)];
            relied_on.into_iter().filter(|it| it.1).for_each(|(name, _)| context.need(Need::OnBothDevices(name)));
        }
        let after_bind = info.flags.contains(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL);
        let (mut dynamic, mut dynamic_count) = (Vec::new(), 0);
        for (&number, binding) in bindings.iter().filter(|(_, binding)| is_dynamic(binding.ty)) {
            dynamic.push((number, dynamic_count));
            dynamic_count += binding.count as usize;
        }
        let layout = Layout { after_bind, bindings, dynamic, dynamic_count };
        self.layouts.insert(context.key(handle), Rc::new(layout));
        Some(())
    }

    fn pipeline_layout(
        &self,
        context: &mut Context,
        sets: &[vk::DescriptorSetLayout],
        constants: &[vk::PushConstantRange],
    ) {
        context.limit("maxBoundDescriptorSets", sets.len() as u64);
        for range in constants {
            context.limit("maxPushConstantsSize", u64::from(range.offset) + u64::from(range.size));
        }
        let sets: Vec<_> = sets.iter().filter_map(|&set| self.layouts.get(&context.key(set))).collect();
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
                    context.limit(whole, total);
                    context.limit(per_stage, (0..8).map(|stage| count(1 << stage)).max().unwrap_or(0));
                }
            }
        }
    }

    fn allocate(&mut self, context: &Context, args: View<args::AllocateDescriptorSets>) -> Option<()> {
        for (&set, &layout) in args.descriptor_sets().iter().zip(args.allocate_info()?.set_layouts()) {
            match self.layouts.get(&context.key(layout)).filter(|layout| layout.dynamic_count > 0).cloned() {
                Some(layout) => self.dynamic_sets.insert(context.key(set), DynamicSet { layout, buffers: Vec::new() }),
                None => self.dynamic_sets.remove(&context.key(set)),
            };
        }
        Some(())
    }

    fn add_sampler(&mut self, context: &mut Context, args: View<args::CreateSampler>) -> Option<()> {
        let (info, sampler) = (args.create_info()?, context.key(*args.sampler()?));
        context.feature_if(info.anisotropy_enable != 0, "samplerAnisotropy");
        match [info.min_filter, info.mag_filter].contains(&vk::Filter::LINEAR) {
            true => self.linear_samplers.insert(sampler),
            false => self.linear_samplers.remove(&sampler),
        };
        Some(())
    }

    fn image_descriptor(
        &self,
        context: &mut Context,
        ty: Type,
        info: &vk::DescriptorImageInfo,
        images: &mut Images,
    ) -> Option<()> {
        let usage = match ty {
            Type::SAMPLER => return None,
            Type::STORAGE_IMAGE => Usage::STORAGE,
            Type::INPUT_ATTACHMENT => Usage::INPUT_ATTACHMENT,
            _ => Usage::SAMPLED,
        };
        context.feature_if(info.image_view.is_null(), "nullDescriptor");
        let (kind, format) = images.exercise_view(context.key(info.image_view), usage)?;
        if ty == Type::COMBINED_IMAGE_SAMPLER && self.linear_samplers.contains(&context.key(info.sampler)) {
            // Programs fill unused slots with integer and depth images, which many devices cannot filter.
            let first = FormatInfo::of(format)?.components.first()?;
            (!first.numeric.ends_with("INT") && !"DS".contains(first.name)).then_some(())?;
            context.need(Need::Format(format, kind.format_tiling(), FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR));
        }
        Some(())
    }

    pub fn write(
        &mut self,
        context: &mut Context,
        write: View<vk::WriteDescriptorSet>,
        (images, buffers, writers): Subjects,
    ) {
        for info in write.image_info() {
            self.image_descriptor(context, write.descriptor_type, info, images);
        }
        for (index, &info) in (0..).zip(write.buffer_info()) {
            context.feature_if(info.buffer.is_null(), "nullDescriptor");
            let slot = writers.slot(context.key(write.dst_set), write.dst_binding, index);
            buffers.descriptor(context, access(write.descriptor_type, slot), info, 0);
        }
        context.feature_if(write.texel_buffer_view().contains(&vk::BufferView::null()), "nullDescriptor");
        self.dynamic_write(context.key(write.dst_set), write, writers);
    }

    /// One for a descriptor buffer.
    fn single(&self, context: &mut Context, info: &DescriptorInfo, images: &mut Images) -> Option<()> {
        let &DescriptorInfo { ty, sampler, image_view, image_layout, address, .. } = info;
        if info.is_of_image() {
            return self.image_descriptor(
                context,
                ty,
                &vk::DescriptorImageInfo { sampler, image_view, image_layout },
                images,
            );
        }
        context.feature_if(address == 0 && ty != Type::SAMPLER, "nullDescriptor");
        let (alignment, texels) = match ty {
            _ if address == 0 => return None,
            Type::UNIFORM_BUFFER => ("minUniformBufferOffsetAlignment", None),
            Type::STORAGE_BUFFER => ("minStorageBufferOffsetAlignment", None),
            Type::UNIFORM_TEXEL_BUFFER => ("", Some((TexelUse::Uniform, FormatFeatureFlags::UNIFORM_TEXEL_BUFFER))),
            Type::STORAGE_TEXEL_BUFFER => ("", Some((TexelUse::Storage, FormatFeatureFlags::STORAGE_TEXEL_BUFFER))),
            _ => return None,
        };
        match texels {
            Some((usage, features)) => {
                context.need(Need::Format(info.format, Tiling::Buffer, features));
                let start = TexelOffset::of(&vk::BufferViewCreateInfo::default().format(info.format).offset(address));
                context.need(Need::TexelAlignment(usage, start.filter(|start| start.offset != 0)?))
            }
            None => context.need(Need::AddressAlignment(alignment, 1 << (address as u8).trailing_zeros())),
        }
        Some(())
    }

    /// Remembers what dynamic offsets will be added to.
    fn dynamic_write(&mut self, key: Key, write: View<vk::WriteDescriptorSet>, writers: &Writers) -> Option<()> {
        (self.remembers_writes && is_dynamic(write.descriptor_type)).then_some(())?;
        let set = self.dynamic_sets.get_mut(&key)?;
        let first = set.layout.dynamic_index(write.dst_binding, write.dst_array_element)?;
        let access = |index| access(write.descriptor_type, writers.slot(key, write.dst_binding, index));
        let buffers = (0..).map(access).zip(write.buffer_info().iter().copied());
        (first..).zip(buffers).for_each(|buffer| set.put(buffer));
        Some(())
    }

    fn dynamic_copy(&mut self, context: &Context, copy: View<vk::CopyDescriptorSet>) -> Option<()> {
        let (source, target) = (context.key(copy.src_set), context.key(copy.dst_set));
        let source = self.dynamic_sets.get(&source)?;
        let from = source.layout.dynamic_index(copy.src_binding, copy.src_array_element)?;
        let copied = source.within(from..from + copy.descriptor_count as usize);
        let copied: Vec<_> = copied.map(|(index, buffer)| (index - from, buffer)).collect();
        let target = self.dynamic_sets.get_mut(&target)?;
        let to = target.layout.dynamic_index(copy.dst_binding, copy.dst_array_element)?;
        copied.into_iter().for_each(|(index, buffer)| target.put((to + index, buffer)));
        Some(())
    }

    fn bind_sets(
        &mut self,
        context: &mut Context,
        sets: &[vk::DescriptorSet],
        mut offsets: &[u32],
        buffers: &mut Buffers,
    ) {
        self.has_odd_dynamic_offset |= offsets.iter().any(|&offset| !u64::from(offset).is_multiple_of(ALWAYS_ALIGNED));
        for &set in sets {
            let Some(set) = self.dynamic_sets.get(&context.key(set)) else { continue };
            let own = offsets.split_off(..set.layout.dynamic_count).unwrap_or_default();
            for (index, (access, info)) in set.within(0..own.len()) {
                buffers.descriptor(context, access, info, own[index]);
            }
        }
    }

    #[inline]
    pub fn see(&mut self, context: &mut Context, any: AnyView, (images, buffers, writers): Subjects) -> Option<()> {
        match any.id() {
            StructId::CreateDescriptorSetLayoutArgs => self.add_layout(context, any.view())?,
            StructId::DestroyDescriptorSetLayoutArgs => {
                self.layouts.remove(&context.key(any.view::<args::DestroyDescriptorSetLayout>().descriptor_set_layout));
            }
            StructId::PipelineLayoutCreateInfo => {
                let info = any.view::<vk::PipelineLayoutCreateInfo>();
                self.pipeline_layout(context, info.set_layouts(), info.push_constant_ranges());
            }
            StructId::ShaderCreateInfoEXT => {
                let info = any.view::<vk::ShaderCreateInfoEXT>();
                self.pipeline_layout(context, info.set_layouts(), info.push_constant_ranges());
            }
            StructId::AllocateDescriptorSetsArgs => self.allocate(context, any.view())?,
            // A template's writes do not name their set.
            StructId::UpdateDescriptorSetWithTemplateArgs => {
                let args = any.view::<args::UpdateDescriptorSetWithTemplate>();
                for write in args.data()?.descriptor_writes() {
                    self.dynamic_write(context.key(args.descriptor_set), write, writers);
                }
            }
            StructId::CopyDescriptorSet => self.dynamic_copy(context, any.view())?,
            StructId::CmdBindDescriptorSetsArgs => {
                let bind = any.view::<args::CmdBindDescriptorSets>();
                self.bind_sets(context, bind.descriptor_sets(), bind.dynamic_offsets(), buffers);
            }
            StructId::BindDescriptorSetsInfo => {
                let bind = any.view::<vk::BindDescriptorSetsInfoKHR>();
                self.bind_sets(context, bind.descriptor_sets(), bind.dynamic_offsets(), buffers);
            }
            StructId::DescriptorInfo => self.single(context, &any.view::<DescriptorInfo>(), images)?,
            StructId::CreateSamplerArgs => self.add_sampler(context, any.view())?,
            _ => {}
        }
        Some(())
    }
}
