//! What the program last recorded into each command buffer.

use crate::survey::BlockFacts;
use ash::vk;
use bytes::Bytes;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vklap_format::CallNumber;

/// A block that is at least this part of its chunk may keep the whole chunk in memory.
const LEAST_PART_OF_A_CHUNK: usize = 16;

#[derive(Clone)]
pub struct Block {
    pub calls: Bytes,
    /// How many calls the recording has up to its end.
    count: u64,
    /// Of the call after it in the trace.
    next: CallNumber,
}

/// Tells a recording from every other of its trace that has other calls.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
pub struct FillId(Option<CallNumber>);

#[derive(Clone, Default)]
pub struct Recording {
    pub handle: vk::CommandBuffer,
    pub device: vk::Device,
    /// How many times it has been begun.
    pub fill: u32,
    pub blocks: Vec<Block>,
    /// False if it is known to have no [structure](BlockFacts::has_structure).
    has_structure: bool,
    pool: vk::CommandPool,
}

impl Recording {
    /// How many calls it has, unless it has structure.
    pub fn plain_calls(&self) -> Option<u64> {
        self.blocks.last().map(|last| last.count).filter(|_| !self.has_structure)
    }

    /// Of the call that has `index` others before it.
    pub fn number(&self, index: u64) -> CallNumber {
        let block = self.blocks.get(self.blocks.partition_point(|block| block.count <= index));
        block.map(|block| CallNumber(block.next.0 - (block.count - index))).unwrap_or_default()
    }

    pub fn id(&self) -> FillId {
        FillId(self.blocks.last().map(|last| last.next))
    }

    pub fn joined_calls(&self) -> Vec<u8> {
        Vec::from_iter(self.blocks.iter().map(|block| &block.calls[..])).concat()
    }
}

#[derive(Clone, Default)]
pub struct Recordings(FxHashMap<vk::CommandBuffer, Arc<Recording>>);

impl Recordings {
    pub fn get(&self, handle: vk::CommandBuffer) -> Option<&Recording> {
        self.0.get(&handle).map(Arc::as_ref)
    }

    /// Takes in a recording of `all`, as it is now.
    pub fn share(&mut self, all: &Self, handle: vk::CommandBuffer) {
        self.0.extend(all.0.get(&handle).map(|recording| (handle, recording.clone())));
    }

    pub fn bytes(&self) -> usize {
        self.0.values().flat_map(|recording| &recording.blocks).map(|block| block.calls.len()).sum()
    }

    pub fn allocate(&mut self, device: vk::Device, pool: vk::CommandPool, handle: vk::CommandBuffer) {
        self.0.insert(handle, Arc::new(Recording { handle, device, pool, ..Recording::default() }));
    }

    pub fn free(&mut self, handle: vk::CommandBuffer) {
        self.0.remove(&handle);
    }

    pub fn free_pool(&mut self, device: vk::Device, pool: vk::CommandPool) {
        self.0.retain(|_, recording| (recording.device, recording.pool) != (device, pool));
    }

    pub fn begin(&mut self, handle: vk::CommandBuffer) {
        let Some(last) = self.0.get_mut(&handle) else { return };
        let Recording { device, pool, fill, .. } = **last;
        *last = Arc::new(Recording { handle, device, pool, fill: fill + 1, ..Recording::default() });
    }

    /// `first` is the number of the block's first call, and `facts` what the survey found in it.
    pub fn append(
        &mut self,
        (handle, fill): (vk::CommandBuffer, u32),
        (calls, chunk): (&[u8], Option<&Bytes>),
        (first, facts): (CallNumber, Option<BlockFacts>),
    ) {
        let Some(recording) = self.0.get_mut(&handle).map(Arc::make_mut) else { return };
        // A command buffer that is filled only once tends to live long.
        let shared = chunk.filter(|chunk| fill > 1 && calls.len() >= chunk.len() / LEAST_PART_OF_A_CHUNK);
        let calls = shared.map_or_else(|| Bytes::copy_from_slice(calls), |chunk| chunk.slice_ref(calls));
        let (before, own) = (recording.blocks.last().map_or(0, |last| last.count), facts.map_or(0, |it| it.calls));
        recording.blocks.push(Block { calls, count: before + own, next: CallNumber(first.0 + own) });
        recording.fill = fill;
        recording.has_structure |= facts.is_none_or(|facts| facts.has_structure);
    }
}
