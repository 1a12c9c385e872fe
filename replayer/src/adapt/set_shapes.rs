//! Where the bindings of a set lie in a descriptor buffer: as recorded, and on this device.

use super::dictionary::KeyKind;
use crate::{device::Device, error::Result, plan::Sizes};
use ash::vk::{self, DescriptorSetLayoutCreateFlags as Flags, DescriptorType as Type};
use std::collections::BTreeMap;
use vklap_format::{schema::args, view::View};

pub struct Binding {
    /// What it may hold: several types if it is mutable, and none if it is an inline block.
    pub types: Vec<Type>,
    /// Of an inline block, its bytes.
    pub count: u32,
    pub offset: u64,
    /// None while the program cannot know it.
    pub recorded_offset: Option<u64>,
}

pub struct SetShape {
    pub size: u64,
    pub bindings: BTreeMap<u32, Binding>,
}

pub fn descriptor_kind(device: &Device, ty: Type) -> KeyKind {
    KeyKind::new(ty.as_raw() as u16, device.plan.changes.records.recorded.descriptor(ty))
}

impl Binding {
    pub fn stride(&self, sizes: &Sizes) -> u64 {
        self.types.iter().map(|&ty| sizes.descriptor(ty)).max().unwrap_or(1)
    }
}

/// Each binding of a layout for descriptor buffers, with what it may hold and its count. None for any other layout, and for one
/// whose descriptors are in no buffer.
pub fn declared(info: View<vk::DescriptorSetLayoutCreateInfo>) -> Option<Vec<(u32, Vec<Type>, u32)>> {
    let is_elsewhere = info.flags.intersects(Flags::PUSH_DESCRIPTOR_KHR | Flags::EMBEDDED_IMMUTABLE_SAMPLERS_EXT);
    (info.flags.contains(Flags::DESCRIPTOR_BUFFER_EXT) && !is_elsewhere).then_some(())?;
    let lists =
        info.next::<vk::MutableDescriptorTypeCreateInfoEXT>().map(|mutable| mutable.mutable_descriptor_type_lists());
    let one = |(index, binding): (usize, View<vk::DescriptorSetLayoutBinding>)| {
        let types = match binding.descriptor_type {
            Type::INLINE_UNIFORM_BLOCK => Vec::new(),
            Type::MUTABLE_EXT => lists.clone()?.nth(index)?.descriptor_types().into(),
            ty => vec![ty],
        };
        (binding.descriptor_count > 0).then_some((binding.binding, types, binding.descriptor_count))
    };
    Some(info.bindings().enumerate().filter_map(one).collect())
}

impl SetShape {
    /// Each binding with its recorded offset. A program that has not asked for one takes it to follow the binding before.
    pub fn placed<'a>(&'a self, recorded: &'a Sizes) -> impl Iterator<Item = (&'a Binding, u64)> {
        self.bindings.values().scan(0, |end: &mut u64, binding| {
            let offset = binding.recorded_offset.unwrap_or(*end);
            *end = offset.saturating_add(u64::from(binding.count) * binding.stride(recorded));
            Some((binding, offset))
        })
    }

    /// `layout` has just been made with these [`declared`] bindings.
    pub fn new(device: &Device, layout: vk::DescriptorSetLayout, declared: Vec<(u32, Vec<Type>, u32)>) -> Result<Self> {
        let mut shape = Self { size: 0, bindings: BTreeMap::new() };
        let (handle, p_layout_size_in_bytes) = (device.handle(), &raw mut shape.size);
        // SAFETY: the layout is for descriptor buffers, and the pointer leads to a local.
        unsafe { device.call(args::GetDescriptorSetLayoutSizeEXT { device: handle, layout, p_layout_size_in_bytes }) }?;
        for (binding, types, count) in declared {
            let mut offset = 0;
            // SAFETY: as above, and it has this binding.
            unsafe {
                device.call(args::GetDescriptorSetLayoutBindingOffsetEXT {
                    device: handle,
                    layout,
                    binding,
                    p_offset: &mut offset,
                })
            }?;
            let recorded_offset = device.plan.changes.is_recording_device.then_some(offset);
            shape.bindings.insert(binding, Binding { types, count, offset, recorded_offset });
        }
        Ok(shape)
    }
}
