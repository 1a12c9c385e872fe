//! What the program last recorded into each command buffer.

use crate::survey::BlockFacts;
use ash::vk;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vklap_format::CallNumber;

#[derive(Clone, Default)]
pub struct Recording {
    pub handle: vk::CommandBuffer,
    pub device: vk::Device,
    /// How many times it has been begun.
    pub fill: u32,
    /// Its blocks, joined.
    pub calls: Vec<u8>,
    /// For each block: how many calls there are up to its end, and the number of the call after it.
    blocks: Vec<(u64, CallNumber)>,
    has_structure: bool,
    pool: vk::CommandPool,
}

impl Recording {
    /// How many calls it has, if it is known to have no [structure](BlockFacts::has_structure).
    pub fn plain_calls(&self) -> Option<u64> {
        self.blocks.last().map(|&(calls, _)| calls).filter(|_| !self.has_structure)
    }

    /// Of the call that has `index` others before it.
    pub fn number(&self, index: u64) -> CallNumber {
        let block = self.blocks.get(self.blocks.partition_point(|&(calls, _)| calls <= index));
        block.map(|&(calls, next)| CallNumber(next.0 - (calls - index))).unwrap_or_default()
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
        self.0.values().map(|recording| recording.calls.len()).sum()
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
        let mut calls = match Arc::get_mut(last) {
            Some(own) => std::mem::take(&mut own.calls),
            None => Vec::with_capacity(last.calls.len()),
        };
        calls.clear();
        *last = Arc::new(Recording { handle, device, pool, fill: fill + 1, calls, ..Recording::default() });
    }

    /// `surveyed` is the number of the block's first call, and what the survey found in it.
    pub fn append(
        &mut self,
        handle: vk::CommandBuffer,
        fill: u32,
        calls: &[u8],
        surveyed: Option<(CallNumber, BlockFacts)>,
    ) {
        if let Some(recording) = self.0.get_mut(&handle).map(Arc::make_mut) {
            recording.fill = fill;
            recording.calls.extend_from_slice(calls);
            let Some((first, facts)) = surveyed else { return };
            let before = recording.blocks.last().map_or(0, |&(calls, _)| calls);
            recording.blocks.push((before + facts.calls, CallNumber(first.0 + facts.calls)));
            recording.has_structure |= facts.has_structure;
        }
    }
}
