//! Which allocations the host touches, and where buffers lie in them.

use super::{
    buffers::Buffers,
    context::{Context, Key},
    ids::ObjectId,
};
use ash::vk::{self, BufferUsageFlags as Usage, Handle};
use rangemap::RangeSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use vklap_format::{
    schema::{Command, StructId, args},
    trace::Census,
    view::AnyView,
};

/// The flag of an allocation that starts as all zero. ash does not have it.
pub const ZERO_INITIALIZE: vk::MemoryAllocateFlags = vk::MemoryAllocateFlags::from_raw(1 << 3);

/// Of a buffer that holds descriptors of both kinds.
pub const DESCRIPTOR_USAGE: Usage =
    Usage::from_raw(Usage::RESOURCE_DESCRIPTOR_BUFFER_EXT.as_raw() | Usage::SAMPLER_DESCRIPTOR_BUFFER_EXT.as_raw());

#[derive(Default)]
pub struct Memory {
    /// The allocations that the host touches, each with its place among the `vkAllocateMemory` calls.
    pub mapped: FxHashMap<ObjectId, u64>,
    /// Each allocation, with the start and end of a buffer in it.
    pub buffer_ranges: BTreeSet<(ObjectId, u64, u64)>,
    /// The allocations with a buffer that is not only for copies.
    pub working: FxHashSet<ObjectId>,
    /// Where buffers lie that shaders can write, other than through their addresses.
    pub shaded: FxHashMap<ObjectId, RangeSet<u64>>,
    /// The allocations with a descriptor buffer.
    pub with_descriptors: FxHashSet<ObjectId>,
    pub allocates_lazily: bool,
    /// By recorded device, a bit for each lazily allocated type.
    lazy_types: FxHashMap<vk::Device, u32>,
    live: FxHashMap<Key, (ObjectId, u64)>,
    /// Those calls so far, whether or not they failed.
    calls: u64,
}

impl Memory {
    /// Is told of every call before it is seen.
    pub fn count(&mut self, command: Command) {
        self.calls += u64::from(command == Command::AllocateMemory);
    }

    pub fn touch(&mut self, memory: Key) {
        self.mapped.extend(self.live.get(&memory).copied());
    }

    fn bind(&mut self, memory: Key, offset: u64, buffer: Key, buffers: &Buffers) -> Option<()> {
        let (id, _) = *self.live.get(&memory)?;
        let end = offset.saturating_add(buffers.size(buffer)?);
        self.buffer_ranges.insert((id, offset, end));
        self.with_descriptors.extend(buffers.has_any(buffer, DESCRIPTOR_USAGE).then_some(id));
        let shaded = Usage::STORAGE_BUFFER | Usage::STORAGE_TEXEL_BUFFER | Usage::TRANSFORM_FEEDBACK_BUFFER_EXT;
        if buffers.has_any(buffer, shaded) && offset < end {
            self.shaded.entry(id).or_default().insert(offset..end);
        }
        self.working.extend((!buffers.is_only_copied(buffer)).then_some(id));
        Some(())
    }

    #[inline]
    pub fn see(&mut self, context: &Context, any: AnyView, buffers: &Buffers, census: &Census) -> Option<()> {
        match any.id() {
            StructId::CreateDeviceArgs => {
                let args = any.view::<args::CreateDevice>();
                let physical = census.devices.iter().rfind(|known| known.handle == args.physical_device.as_raw())?;
                let is_lazy = |flags| flags & vk::MemoryPropertyFlags::LAZILY_ALLOCATED.as_raw() != 0;
                let types =
                    (0..u32::BITS).zip(&physical.memory_types).map(|(at, &flags)| u32::from(is_lazy(flags)) << at);
                self.lazy_types.insert(*args.device()?, types.sum());
            }
            StructId::AllocateMemoryArgs => {
                let args = any.view::<args::AllocateMemory>();
                let memory = context.key(*args.memory()?);
                self.live.insert(memory, (ObjectId { call: context.record, element: 0 }, self.calls - 1));
                let ty = 1u32.checked_shl(args.allocate_info()?.memory_type_index).unwrap_or(0);
                self.allocates_lazily |= self.lazy_types.get(&context.device).is_some_and(|lazy| lazy & ty != 0);
                if args.allocate_info()?.next::<vk::ImportMemoryHostPointerInfoEXT>().is_some() {
                    self.touch(memory);
                }
            }
            StructId::FreeMemoryArgs => _ = self.live.remove(&context.key(any.view::<args::FreeMemory>().memory)),
            StructId::MapMemoryArgs => self.touch(context.key(any.view::<args::MapMemory>().memory)),
            StructId::MemoryMapInfo => self.touch(context.key(any.view::<vk::MemoryMapInfoKHR>().memory)),
            StructId::BindBufferMemoryArgs => {
                let bind = any.view::<args::BindBufferMemory>();
                self.bind(context.key(bind.memory), bind.memory_offset, context.key(bind.buffer), buffers)?;
            }
            StructId::BindBufferMemoryInfo => {
                let bind = any.view::<vk::BindBufferMemoryInfo>();
                self.bind(context.key(bind.memory), bind.memory_offset, context.key(bind.buffer), buffers)?;
            }
            StructId::SparseMemoryBind => {
                self.working.insert(self.live.get(&context.key(any.view::<vk::SparseMemoryBind>().memory))?.0);
            }
            _ => {}
        }
        Some(())
    }
}
