//! What is in each descriptor set.

use super::history::Key;
use crate::survey::RecordNumber;
use ash::vk::{self, DescriptorType as Type};
use rustc_hash::FxHashMap;
use std::{collections::BTreeMap, sync::Arc};
use vklap_format::{codec::Decoded, schema::args, view::View};

/// A binding, and an element of its array.
type Place = (u32, u32);

/// What one descriptor refers to, by recorded handles, or a whole inline block.
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    Image(vk::DescriptorImageInfo),
    Buffer(vk::DescriptorBufferInfo),
    Texels(vk::BufferView),
    Structure(vk::AccelerationStructureKHR),
    Inline(&'a [u8]),
}

#[derive(Clone, Copy, Debug)]
pub struct DescriptorWrite<'a> {
    pub device: vk::Device,
    pub set: vk::DescriptorSet,
    pub binding: u32,
    pub element: u32,
    pub ty: Type,
    pub content: Content<'a>,
}

#[derive(Clone, Copy)]
struct Binding {
    count: u32,
    is_inline: bool,
    is_dynamic: bool,
    has_immutable_samplers: bool,
}

type SetLayout = Arc<BTreeMap<u32, Binding>>;

#[derive(Clone, Copy)]
struct Descriptor {
    ty: Type,
    content: Content<'static>,
    /// A handle in it stands for the object that had it then.
    written: RecordNumber,
}

#[derive(Clone, Default)]
struct Set {
    layout: SetLayout,
    descriptors: BTreeMap<Place, Descriptor>,
    /// By binding.
    inline_blocks: BTreeMap<u32, Vec<u8>>,
}

#[derive(Clone, Default)]
pub struct DescriptorSets {
    layouts: FxHashMap<Key, SetLayout>,
    sets: FxHashMap<Key, Set>,
}

/// The places from `first` on. An update that runs past the end of a binding goes on in the next.
fn places(layout: &SetLayout, (first, mut skipped): Place) -> impl Iterator<Item = (Place, Binding)> {
    layout.range(first..).flat_map(move |(&number, &binding)| {
        let start = skipped.min(binding.count);
        skipped -= start;
        (start..binding.count).map(move |element| ((number, element), binding))
    })
}

/// The descriptors of a write, unless it is of an inline block. The recorder has nulled the two arrays that its type
/// does not use.
pub fn contents<'a>(write: View<'a, vk::WriteDescriptorSet<'static>>) -> impl Iterator<Item = Content<'static>> {
    let images = write.image_info().iter().copied().map(Content::Image);
    let buffers = write.buffer_info().iter().copied().map(Content::Buffer);
    let structures =
        write.next::<vk::WriteDescriptorSetAccelerationStructureKHR>().map(|it| it.acceleration_structures());
    let structures = structures.into_iter().flatten().copied().map(Content::Structure);
    images.chain(buffers).chain(write.texel_buffer_view().iter().copied().map(Content::Texels)).chain(structures)
}

impl Content<'_> {
    /// The objects that it names.
    pub fn keys(&self, device: vk::Device) -> impl Iterator<Item = Key> + use<> {
        let keys = match *self {
            Self::Image(image) => [Some(Key::of(device, image.sampler)), Some(Key::of(device, image.image_view))],
            Self::Buffer(buffer) => [Some(Key::of(device, buffer.buffer)), None],
            Self::Texels(view) => [Some(Key::of(device, view)), None],
            Self::Structure(structure) => [Some(Key::of(device, structure)), None],
            Self::Inline(_) => [None; 2],
        };
        keys.into_iter().flatten().filter(|key| key.handle != 0)
    }
}

impl Set {
    fn store_byte(&mut self, (binding, offset): Place, byte: u8) {
        let block = self.inline_blocks.entry(binding).or_default();
        block.resize(block.len().max(offset as usize + 1), 0);
        block[offset as usize] = byte;
    }

    fn write(&mut self, written: RecordNumber, write: View<vk::WriteDescriptorSet<'static>>) {
        let (layout, ty) = (self.layout.clone(), write.descriptor_type);
        let places = places(&layout, (write.dst_binding, write.dst_array_element));
        if let Some(block) = write.next::<vk::WriteDescriptorSetInlineUniformBlock>() {
            return places.zip(block.data()).for_each(|((place, _), &byte)| self.store_byte(place, byte));
        }
        for ((place, binding), mut content) in places.zip(contents(write)) {
            // What Vulkan ignores may hold anything.
            if let Content::Image(image) = &mut content {
                if binding.has_immutable_samplers || !matches!(ty, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER) {
                    image.sampler = vk::Sampler::null();
                }
                if ty == Type::SAMPLER {
                    image.image_view = vk::ImageView::null();
                }
            }
            self.descriptors.insert(place, Descriptor { ty, content, written });
        }
    }
}

impl DescriptorSets {
    /// `call` has made `key` as its output number `element`.
    pub fn create(&mut self, key: Key, element: u32, call: &Decoded) {
        if let Some(info) = call.try_view::<args::CreateDescriptorSetLayout>().and_then(|args| args.create_info()) {
            let binding = |given: View<vk::DescriptorSetLayoutBinding>| {
                let is_inline = given.descriptor_type == Type::INLINE_UNIFORM_BLOCK;
                let has_immutable_samplers = !given.immutable_samplers().is_empty();
                let is_dynamic =
                    [Type::UNIFORM_BUFFER_DYNAMIC, Type::STORAGE_BUFFER_DYNAMIC].contains(&given.descriptor_type);
                (
                    given.binding,
                    Binding { count: given.descriptor_count, is_inline, is_dynamic, has_immutable_samplers },
                )
            };
            self.layouts.insert(key, Arc::new(info.bindings().map(binding).collect()));
        }
        if let Some(info) = call.try_view::<args::AllocateDescriptorSets>().and_then(|args| args.allocate_info()) {
            let layout = info.set_layouts().get(element as usize);
            let layout = layout.and_then(|&layout| self.layouts.get(&Key::of(key.device, layout)));
            self.sets.insert(key, Set { layout: layout.cloned().unwrap_or_default(), ..Set::default() });
        }
    }

    pub fn forget(&mut self, key: Key) {
        self.layouts.remove(&key);
        self.sets.remove(&key);
    }

    pub fn update(&mut self, device: vk::Device, number: RecordNumber, call: &Decoded) {
        let mut write = |set: vk::DescriptorSet, write| {
            self.sets.entry(Key::of(device, set)).and_modify(|set| set.write(number, write));
        };
        if let Some(args) = call.try_view::<args::UpdateDescriptorSetWithTemplate>() {
            let writes = args.data().into_iter().flat_map(|data| data.descriptor_writes());
            writes.for_each(|one| write(args.descriptor_set, one));
        }
        if let Some(args) = call.try_view::<args::UpdateDescriptorSets>() {
            args.descriptor_writes().for_each(|one| write(one.dst_set, one));
            args.descriptor_copies().for_each(|copy| _ = self.copy(device, &copy));
        }
    }

    fn copy(&mut self, device: vk::Device, copy: &vk::CopyDescriptorSet) -> Option<()> {
        let from = self.sets.get(&Key::of(device, copy.src_set))?;
        let read = |(place, _): (Place, Binding)| {
            let byte = from.inline_blocks.get(&place.0).and_then(|block| block.get(place.1 as usize));
            (from.descriptors.get(&place).copied(), byte.copied().unwrap_or(0))
        };
        let sources = places(&from.layout, (copy.src_binding, copy.src_array_element));
        let copied: Vec<_> = sources.take(copy.descriptor_count as usize).map(read).collect();
        let to = self.sets.get_mut(&Key::of(device, copy.dst_set))?;
        let layout = to.layout.clone();
        for ((place, binding), (descriptor, byte)) in
            places(&layout, (copy.dst_binding, copy.dst_array_element)).zip(copied)
        {
            match descriptor {
                _ if binding.is_inline => to.store_byte(place, byte),
                Some(descriptor) => _ = to.descriptors.insert(place, descriptor),
                None => _ = to.descriptors.remove(&place),
            }
        }
        Some(())
    }

    /// The places of a set that take dynamic offsets, in order.
    pub fn dynamic_places(&self, set: Key) -> impl Iterator<Item = Place> {
        let bindings = self.sets.get(&set).into_iter().flat_map(|set| set.layout.iter());
        let dynamic = bindings.filter(|(_, binding)| binding.is_dynamic);
        dynamic.flat_map(|(&number, binding)| (0..binding.count).map(move |element| (number, element)))
    }

    /// What is in a set, from its `first` to its `last` binding. `has_lived_since` says whether an object is alive and was made before a record.
    pub fn writes(
        &self,
        set: Key,
        (first, last): (u32, u32),
        has_lived_since: impl Fn(Key, RecordNumber) -> bool + Copy,
    ) -> impl Iterator<Item = DescriptorWrite<'_>> {
        let Key { device, handle, .. } = set;
        self.sets.get(&set).into_iter().flat_map(move |set| {
            let is_whole =
                move |one: &Descriptor| one.content.keys(device).all(|key| has_lived_since(key, one.written));
            let whole = set
                .descriptors
                .range((first, 0)..=(last, u32::MAX))
                .filter(move |(_, descriptor)| is_whole(descriptor));
            let inline = set.inline_blocks.range(first..=last);
            (whole.map(|(&place, descriptor)| (place, descriptor.ty, descriptor.content)))
                .chain(
                    inline.map(|(&binding, bytes)| ((binding, 0), Type::INLINE_UNIFORM_BLOCK, Content::Inline(bytes))),
                )
                .map(move |((binding, element), ty, content)| DescriptorWrite {
                    device,
                    set: vk::Handle::from_raw(handle),
                    binding,
                    element,
                    ty,
                    content,
                })
        })
    }

    /// Whether the descriptor that `write` stands for is still in its place in `later`.
    pub fn stays(&self, write: &DescriptorWrite, later: &Self) -> bool {
        let (set, place) = (Key::of(write.device, write.set), (write.binding, write.element));
        let [now, then] = [self, later].map(|all| {
            let Descriptor { content, written, .. } = all.sets.get(&set)?.descriptors.get(&place)?;
            let range = if let Content::Buffer(buffer) = content { (buffer.offset, buffer.range) } else { (0, 0) };
            Some((*written, Vec::from_iter(content.keys(write.device)), range))
        });
        now.is_some() && now == then
    }
}
