//! Which allocations the host touches, and where buffers lie in them.

use super::{
    buffers::Buffers,
    context::{Context, Key},
    ids::ObjectId,
};
use ash::vk;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use vklap_format::{
    schema::{Command, StructId, args},
    view::AnyView,
};

#[derive(Default)]
pub struct Memory {
    /// The allocations that the host touches, each with its place among the `vkAllocateMemory` calls.
    pub mapped: FxHashMap<ObjectId, u64>,
    /// Each allocation, with the start and end of a buffer in it.
    pub buffer_ranges: BTreeSet<(ObjectId, u64, u64)>,
    /// The allocations with a buffer that is not only for copies.
    pub working: FxHashSet<ObjectId>,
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
        self.buffer_ranges.insert((id, offset, offset.saturating_add(buffers.size(buffer)?)));
        self.working.extend((!buffers.is_only_copied(buffer)).then_some(id));
        Some(())
    }

    #[inline]
    pub fn see(&mut self, context: &Context, any: AnyView, buffers: &Buffers) -> Option<()> {
        match any.id() {
            StructId::AllocateMemoryArgs => {
                let args = any.view::<args::AllocateMemory>();
                let memory = context.key(*args.memory()?);
                self.live.insert(memory, (ObjectId { call: context.record, element: 0 }, self.calls - 1));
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
            _ => {}
        }
        Some(())
    }
}
