//! What a command buffer has bound when one of its calls runs.

use super::{
    reader::Scene,
    resources::{Resource, arguments},
};
use crate::{
    measure::Target,
    spirv::Binding,
    state::{Bound, Content, Key, MOST_PUSHED, bound, contents},
    survey::ObjectId,
};
use ash::vk::{self, DescriptorType as Type, ShaderStageFlags as Stages};
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;
use vklap_format::{
    codec::Decoded,
    schema::{
        args,
        role::{Cmd, Role, Setting},
    },
};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub element: u32,
    /// Like `VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER`.
    #[serde(rename = "type")]
    pub ty: String,
    /// What a shader calls it, or nothing.
    pub variable: String,
    /// None for a sampler, an inline block or a null descriptor.
    #[serde(flatten)]
    pub resource: Option<Resource>,
    /// Of a storage image.
    #[serde(skip)]
    pub(crate) target: Option<Target>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VertexInput {
    /// None for the indices.
    pub binding: Option<u32>,
    #[serde(flatten)]
    pub resource: Resource,
}

enum Set {
    /// With the dynamic offset of each binding and element that has one.
    Allocated(Key, BTreeMap<(u32, u32), u32>),
    Pushed(BTreeMap<(u32, u32), (Type, Content<'static>)>),
    /// Its layout, and its recorded address.
    InBuffer(ObjectId, vk::DeviceAddress),
}

/// Of one bind point.
#[derive(Default)]
pub struct Bindings {
    /// A pipeline under no stage, or shader objects under theirs.
    pub shaders: BTreeMap<Stages, Key>,
    pub constants: Vec<u8>,
    /// The arguments of the last call of each command.
    pub dynamic_state: BTreeMap<&'static str, Value>,
    sets: BTreeMap<u32, Set>,
    descriptor_buffers: Vec<vk::DeviceAddress>,
    /// Each with its offset and size.
    inputs: BTreeMap<Option<u32>, (Key, u64, u64)>,
}

impl Bindings {
    /// Follows a call that sets state, if that is for any of `stages`.
    pub fn see(&mut self, scene: &Scene, device: vk::Device, stages: Stages, call: &Decoded) {
        match bound(call) {
            Some((own, bound)) if own.intersects(stages) => self.bind(scene, device, stages, bound),
            Some(_) => {}
            None if !stages.contains(Stages::VERTEX) => {}
            None if call.command().role() == Role::Cmd(Cmd::SetState(Setting::Dynamic)) => {
                _ = self.dynamic_state.insert(call.command().info().name, arguments(call))
            }
            None => self.bind_inputs(device, call),
        }
    }

    fn bind(&mut self, scene: &Scene, device: vk::Device, stages: Stages, bound: Bound) {
        match bound {
            Bound::Pipeline(pipeline) => self.shaders = [(Stages::empty(), Key::of(device, pipeline))].into(),
            Bound::Objects(all, objects) => {
                self.shaders.remove(&Stages::empty());
                let object = |(index, &stage)| {
                    (stage, Key::of(device, objects.get(index).copied().unwrap_or(vk::ShaderEXT::null())))
                };
                self.shaders.extend(all.iter().enumerate().filter(|(_, stage)| stage.intersects(stages)).map(object));
            }
            Bound::Sets { first, sets, offsets } => {
                let mut offsets = offsets.iter().copied();
                for (number, key) in (first..u32::MAX).zip(sets.iter().map(|&set| Key::of(device, set))) {
                    let shifts = scene.objects.dynamic_places(key).zip(&mut offsets).collect();
                    self.sets.insert(number, Set::Allocated(key, shifts));
                }
            }
            Bound::Buffers(addresses) => self.descriptor_buffers = addresses,
            Bound::Offsets { layout, first, places } => {
                for (number, (buffer, offset)) in (first..u32::MAX).zip(places) {
                    let layout = scene.descriptor_buffers.set_layout(Key::of(device, layout), number);
                    let place = layout.zip(self.descriptor_buffers.get(buffer as usize));
                    self.sets.extend(
                        place.map(|(layout, start)| (number, Set::InBuffer(layout, start.wrapping_add(offset)))),
                    );
                }
            }
            Bound::Constants { offset, bytes } => {
                let range = offset as usize..offset as usize + bytes.len();
                if range.end <= MOST_PUSHED as usize {
                    self.constants.resize(self.constants.len().max(range.end), 0);
                    self.constants[range].copy_from_slice(bytes);
                }
            }
            Bound::Descriptors { set, writes } => {
                let mut pushed =
                    if let Some(Set::Pushed(pushed)) = self.sets.remove(&set) { pushed } else { BTreeMap::new() };
                for write in writes {
                    let places = (write.dst_array_element..u32::MAX).map(|element| (write.dst_binding, element));
                    pushed.extend(places.zip(contents(write).map(|content| (write.descriptor_type, content))));
                }
                self.sets.insert(set, Set::Pushed(pushed));
            }
        }
    }

    fn bind_inputs(&mut self, device: vk::Device, call: &Decoded) {
        let mut add = |first: Option<u32>, buffers: &[vk::Buffer], offsets: &[u64], sizes: &[u64]| {
            for (index, (&buffer, &offset)) in buffers.iter().zip(offsets).enumerate() {
                let input = (Key::of(device, buffer), offset, sizes.get(index).copied().unwrap_or(vk::WHOLE_SIZE));
                self.inputs.insert(first.map(|first| first.saturating_add(index as u32)), input);
            }
        };
        if let Some(bind) = call.try_view::<args::CmdBindVertexBuffers>() {
            add(Some(bind.first_binding), bind.buffers(), bind.offsets(), &[]);
        } else if let Some(bind) = call.try_view::<args::CmdBindVertexBuffers2>() {
            add(Some(bind.first_binding), bind.buffers(), bind.offsets(), bind.sizes());
        } else if let Some(bind) = call.try_view::<args::CmdBindIndexBuffer>() {
            add(None, &[bind.buffer], &[bind.offset], &[]);
        } else if let Some(bind) = call.try_view::<args::CmdBindIndexBuffer2>() {
            add(None, &[bind.buffer], &[bind.offset], &[bind.size]);
        }
    }

    pub fn inputs(&self, scene: &Scene) -> Vec<VertexInput> {
        let input = |(&binding, &(key, offset, size)): (&Option<u32>, &(Key, u64, u64))| {
            Some(VertexInput { binding, resource: Resource::buffer(scene, key, offset, size)? })
        };
        self.inputs.iter().filter_map(input).collect()
    }

    /// What is in a binding, which shaders call `variable`.
    pub fn descriptors(&self, scene: &Scene, device: vk::Device, place: Binding, variable: &str) -> Vec<Descriptor> {
        let Binding { set, number: binding } = place;
        let describe = |element, ty: Type, content, shift: u32| {
            let (resource, target) = match content {
                Content::Image(info) => {
                    Resource::image(scene, Key::of(device, info.image_view), info.image_layout).unzip()
                }
                Content::Buffer(vk::DescriptorBufferInfo { buffer, offset, range }) => {
                    (Resource::buffer(scene, Key::of(device, buffer), offset.saturating_add(shift.into()), range), None)
                }
                Content::Texels(view) => (Resource::texel_buffer(scene, Key::of(device, view)), None),
                Content::Structure(structure) => (Some(Resource::named(scene, Key::of(device, structure), None)), None),
                Content::Inline(_) => (None, None),
            };
            let name = format!("set-{set}-binding-{binding}-{element}");
            let target = target.filter(|_| ty == Type::STORAGE_IMAGE).map(|target| Target { name, ..target });
            let (ty, variable) = (format!("VK_DESCRIPTOR_TYPE_{ty:?}"), variable.into());
            Descriptor { set, binding, element, ty, variable, resource, target }
        };
        match self.sets.get(&set) {
            None => Vec::new(),
            Some(&Set::InBuffer(layout, address)) => {
                let known = scene.descriptor_buffers.descriptors(scene.objects, (layout, address), binding);
                known.into_iter().flatten().map(|(element, ty, content)| describe(element, ty, content, 0)).collect()
            }
            Some(Set::Pushed(pushed)) => (pushed.range((binding, 0)..=(binding, u32::MAX)))
                .map(|(&(_, element), &(ty, content))| describe(element, ty, content, 0))
                .collect(),
            Some(Set::Allocated(key, shifts)) => (scene.objects.descriptors_at(*key, binding))
                .map(|it| {
                    describe(it.element, it.ty, it.content, shifts.get(&(binding, it.element)).copied().unwrap_or(0))
                })
                .collect(),
        }
    }
}
