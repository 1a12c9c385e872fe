//! What a command buffer has bound and pushed for its shaders.

use super::{
    contents::{Giver, Word},
    memory::Region,
    shaders::{Shader, Shaders},
};
use crate::state::{self, Content, Key, MOST_PUSHED, Objects, POINTS, contents, resources::part};
use ash::vk::{self, ShaderStageFlags as Stages};
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    rc::Rc,
};
use vklap_format::{CallNumber, codec::Decoded, view::View};

/// One call's sets and dynamic offsets.
#[derive(PartialEq, Eq, Hash)]
pub struct SetsBound {
    first: u32,
    sets: Vec<vk::DescriptorSet>,
    offsets: Vec<u32>,
}

/// What a shader reads through a descriptor.
pub enum Described<'a> {
    Buffer(vk::Buffer, Range<u64>),
    Inline(&'a [u8]),
}

/// The data in the records of a binding table.
pub struct Table {
    pub stages: Stages,
    /// From that of the first record to the end.
    pub data: Region,
    pub stride: usize,
    pub length: u64,
}

/// For one bind point.
#[derive(Default)]
pub struct Bound {
    /// A pipeline's under no stage, and shader objects under theirs.
    shaders: BTreeMap<Stages, Rc<[Rc<Shader>]>>,
    sets: BTreeMap<u32, Rc<SetsBound>>,
    /// By set, first binding and element, each with the last binding that its write may have run on to.
    pushed: BTreeMap<(u32, u32, u32), (u32, vk::DescriptorBufferInfo)>,
    /// The sets that are in descriptor buffers.
    pub in_buffers: BTreeSet<u32>,
    /// Of the trace in hand. None if only the device knows them.
    pub tables: Option<Vec<Table>>,
    /// By offset, over four.
    pub constants: Vec<Option<Word>>,
}

impl Bound {
    pub fn shaders(&self) -> impl Iterator<Item = &Rc<Shader>> {
        self.shaders.values().flat_map(|shaders| shaders.iter())
    }

    /// What tells the contents of a set from another's within one submission, unless they were pushed.
    pub fn set(&self, set: u32) -> Option<&Rc<SetsBound>> {
        self.sets.get(&set)
    }

    pub fn described<'a>(
        &self,
        objects: &'a Objects,
        device: vk::Device,
        set: u32,
        binding: u32,
    ) -> Vec<Described<'a>> {
        let buffer = |info: vk::DescriptorBufferInfo, shift: u32| {
            Described::Buffer(info.buffer, part(info.offset.saturating_add(shift.into()), info.range))
        };
        let Some(bound) = self.sets.get(&set) else {
            let pushed = self.pushed.range((set, 0, 0)..=(set, binding, u32::MAX)).map(|(_, pushed)| pushed);
            return pushed.filter(|(last, _)| binding <= *last).map(|&(_, info)| buffer(info, 0)).collect();
        };
        let keys: Vec<_> =
            bound.sets.iter().take((set - bound.first) as usize + 1).map(|&set| Key::of(device, set)).collect();
        let dynamic = keys
            .iter()
            .enumerate()
            .flat_map(|(index, &key)| objects.dynamic_places(key).map(move |place| (index, place)));
        let shifts: BTreeMap<_, _> = dynamic.zip(&bound.offsets).collect();
        let described = objects.descriptors_at(keys[keys.len() - 1], binding).filter_map(|write| match write.content {
            Content::Buffer(info) => {
                Some(buffer(info, shifts.get(&(keys.len() - 1, (binding, write.element))).map_or(0, |&&shift| shift)))
            }
            Content::Inline(bytes) => Some(Described::Inline(bytes)),
            Content::Image(_) | Content::Texels(_) | Content::Structure(_) => None,
        });
        described.collect()
    }

    fn push_constants(&mut self, call: CallNumber, offset: u32, bytes: &[u8]) {
        let words = (offset..MOST_PUSHED).step_by(4).zip(bytes.as_chunks().0);
        for (offset, &bytes) in words {
            let index = offset as usize / 4;
            self.constants.resize(self.constants.len().max(index + 1), None);
            self.constants[index] =
                Some(Word { value: u32::from_le_bytes(bytes), giver: Giver::Push(call), offset: offset.into() });
        }
    }

    fn push_descriptors(&mut self, set: u32, writes: &[View<vk::WriteDescriptorSet<'static>>]) {
        self.sets.remove(&set);
        self.in_buffers.remove(&set);
        for &write in writes {
            for (index, content) in (0..).zip(contents(write)) {
                let Content::Buffer(info) = content else { break };
                let place = (set, write.dst_binding, write.dst_array_element.saturating_add(index));
                self.pushed.insert(place, (write.dst_binding.saturating_add(index), info));
            }
        }
    }
}

#[derive(Default)]
pub struct Points(pub [Bound; POINTS.len()]);

impl Points {
    fn of(&mut self, stages: Stages) -> impl Iterator<Item = &mut Bound> {
        self.0.iter_mut().zip(POINTS).filter(move |(_, (_, served))| stages.intersects(*served)).map(|(bound, _)| bound)
    }

    fn bind_sets(&mut self, stages: Stages, first: u32, sets: &[vk::DescriptorSet], offsets: &[u32]) {
        let call = Rc::new(SetsBound { first, sets: sets.into(), offsets: offsets.into() });
        for bound in self.of(stages) {
            bound.in_buffers.clear();
            bound.sets.extend((first..u32::MAX).take(sets.len()).map(|set| (set, call.clone())));
        }
    }

    /// Follows a call that sets state.
    pub fn see(&mut self, call: &Decoded, (device, number): (vk::Device, CallNumber), known: &Shaders) -> Option<()> {
        match state::bound(call)? {
            (stages, state::Bound::Pipeline(pipeline)) => {
                self.of(stages).next()?.shaders = [(Stages::empty(), known.get(Key::of(device, pipeline)))].into()
            }
            (_, state::Bound::Objects(stages, objects)) => {
                for (index, &stage) in stages.iter().enumerate() {
                    let (object, bound) = (objects.get(index).copied().unwrap_or_default(), self.of(stage).next()?);
                    bound.shaders.remove(&Stages::empty());
                    bound.shaders.insert(stage, known.get(Key::of(device, object)));
                }
            }
            (stages, state::Bound::Sets { first, sets, offsets }) => self.bind_sets(stages, first, sets, offsets),
            (_, state::Bound::Buffers(_)) => {}
            (stages, state::Bound::Offsets { first, places, .. }) => {
                self.of(stages).for_each(|bound| bound.in_buffers.extend((first..u32::MAX).take(places.len())))
            }
            (stages, state::Bound::Constants { offset, bytes }) => {
                self.of(stages).for_each(|bound| bound.push_constants(number, offset, bytes))
            }
            (stages, state::Bound::Descriptors { set, writes }) => {
                self.of(stages).for_each(|bound| bound.push_descriptors(set, &writes))
            }
        }
        Some(())
    }
}
