//! What is in the sets of descriptor buffers, as far as the host has written them there.

use crate::{
    adapt::set_shapes::declared,
    plan::Sizes,
    state::{Content, Key, Objects},
    survey::{ObjectId, Survey},
};
use ash::vk::{self, DescriptorType as Type};
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::Decoded,
    schema::{Command, args},
    trace::MemoryWrite,
};

const PAGE: u64 = 4096;

struct Binding {
    types: Vec<Type>,
    count: u32,
    offset: u64,
}

pub struct DescriptorBuffers<'a> {
    survey: &'a Survey,
    sizes: Sizes,
    /// By allocation and index.
    pages: FxHashMap<(ObjectId, u64), Box<[u8]>>,
    meanings: FxHashMap<(Type, Box<[u8]>), Content<'static>>,
    /// By set layout and number.
    bindings: FxHashMap<(ObjectId, u32), Binding>,
    pipeline_layouts: FxHashMap<Key, Vec<Option<ObjectId>>>,
}

impl<'a> DescriptorBuffers<'a> {
    pub fn new(survey: &'a Survey) -> Self {
        let (pages, meanings, bindings, pipeline_layouts) = Default::default();
        Self { survey, sizes: Sizes::recorded(survey), pages, meanings, bindings, pipeline_layouts }
    }

    pub fn follows(&self, command: Command) -> bool {
        use Command::*;
        matches!(
            command,
            GetDescriptorEXT
                | GetDescriptorSetLayoutBindingOffsetEXT
                | CreateDescriptorSetLayout
                | CreatePipelineLayout
        ) && self.survey.has_descriptor_buffers()
    }

    pub fn write(&mut self, objects: &Objects, write: &MemoryWrite) -> Option<()> {
        let memory = objects
            .id(Key::of(write.device, write.memory))
            .filter(|id| self.survey.descriptor_allocations.contains(id))?;
        let (mut at, mut rest) = (write.offset.min(1 << 62), write.bytes);
        while !rest.is_empty() {
            let page = self.pages.entry((memory, at / PAGE)).or_insert_with(|| vec![0; PAGE as usize].into());
            let part = rest.split_off(..rest.len().min((PAGE - at % PAGE) as usize))?;
            page[(at % PAGE) as usize..][..part.len()].copy_from_slice(part);
            at += part.len() as u64;
        }
        Some(())
    }

    /// `objects` are those before the call, and `id` is of the first that it makes.
    pub fn see(&mut self, objects: &Objects, (device, id): (vk::Device, ObjectId), call: &Decoded) -> Option<()> {
        if let Some(args) = call.try_view::<args::GetDescriptorEXT>() {
            let info = args.descriptor_info()?;
            self.meanings.insert((info.ty, args.descriptor().into()), objects.content(device, info)?);
        } else if let Some(args) = call.try_view::<args::GetDescriptorSetLayoutBindingOffsetEXT>() {
            self.bindings.get_mut(&(objects.id(Key::of(device, args.layout))?, args.binding))?.offset =
                *args.offset()?;
        } else if let Some(args) = call.try_view::<args::CreateDescriptorSetLayout>() {
            let all = declared(args.create_info()?)?.into_iter();
            self.bindings.extend(all.map(|(number, types, count)| ((id, number), Binding { types, count, offset: 0 })));
        } else {
            let args = call.view::<args::CreatePipelineLayout>();
            let sets = args.create_info()?.set_layouts().iter().map(|&set| objects.id(Key::of(device, set)));
            self.pipeline_layouts.insert(Key::of(device, *args.pipeline_layout()?), sets.collect());
        }
        Some(())
    }

    pub fn set_layout(&self, pipeline_layout: Key, set: u32) -> Option<ObjectId> {
        *self.pipeline_layouts.get(&pipeline_layout)?.get(set as usize)?
    }

    /// Each element of a binding that is known, in the set at a recorded address.
    pub fn descriptors(
        &self,
        objects: &Objects,
        (layout, address): (ObjectId, vk::DeviceAddress),
        binding: u32,
    ) -> Option<Vec<(u32, Type, Content<'static>)>> {
        let (binding, &(buffer, start)) =
            (self.bindings.get(&(layout, binding))?, objects.resources.addresses.get(address)?);
        let (memory, bytes) =
            objects.resources.buffers.get(&buffer)?.locate((address - start).checked_add(binding.offset)?..u64::MAX)?;
        let stride = binding.types.iter().map(|&ty| self.sizes.descriptor(ty)).max().filter(|&stride| stride > 0)?;
        let byte = |at: u64| self.pages.get(&(memory, at / PAGE)).map_or(0, |page| page[(at % PAGE) as usize]);
        let known = |(element, first): (u32, u64)| {
            let meaning =
                |&ty: &Type| self.meanings.get(&(ty, (first..first + self.sizes.descriptor(ty)).map(byte).collect()));
            binding.types.iter().find_map(|ty| Some((element, *ty, *meaning(ty)?)))
        };
        Some((0..binding.count).zip(bytes.step_by(stride as usize)).filter_map(known).collect())
    }
}
