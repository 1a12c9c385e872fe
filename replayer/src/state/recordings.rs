//! What the program last recorded into each command buffer.

use ash::vk;
use rustc_hash::FxHashMap;

#[derive(Clone, Default)]
pub struct Recording {
    pub handle: vk::CommandBuffer,
    pub device: vk::Device,
    /// How many times it has been begun.
    pub fill: u32,
    /// Its blocks, joined.
    pub calls: Vec<u8>,
    pool: vk::CommandPool,
}

#[derive(Clone, Default)]
pub struct Recordings(FxHashMap<vk::CommandBuffer, Recording>);

impl Recordings {
    pub fn get(&self, handle: vk::CommandBuffer) -> Option<&Recording> {
        self.0.get(&handle)
    }

    pub fn allocate(&mut self, device: vk::Device, pool: vk::CommandPool, handle: vk::CommandBuffer) {
        self.0.insert(handle, Recording { handle, device, pool, ..Recording::default() });
    }

    pub fn free(&mut self, handle: vk::CommandBuffer) {
        self.0.remove(&handle);
    }

    pub fn free_pool(&mut self, device: vk::Device, pool: vk::CommandPool) {
        self.0.retain(|_, recording| (recording.device, recording.pool) != (device, pool));
    }

    pub fn begin(&mut self, handle: vk::CommandBuffer) {
        if let Some(recording) = self.0.get_mut(&handle) {
            recording.calls.clear();
            recording.fill += 1;
        }
    }

    pub fn append(&mut self, handle: vk::CommandBuffer, fill: u32, calls: &[u8]) {
        if let Some(recording) = self.0.get_mut(&handle) {
            recording.fill = fill;
            recording.calls.extend_from_slice(calls);
        }
    }
}
