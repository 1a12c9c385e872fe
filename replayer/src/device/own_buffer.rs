//! A small buffer of the replayer's own, with memory to itself, which lasts as long as a batch or a pool does.

use super::{heaps::Intent, open::Device};
use crate::error::{Fault, Result};
use ash::vk;

pub struct OwnBuffer {
    pub handle: vk::Buffer,
    memory: vk::DeviceMemory,
    pub size: u64,
}

impl OwnBuffer {
    pub fn new(device: &Device, size: u64, usage: vk::BufferUsageFlags, intent: Intent) -> Result<Self> {
        // SAFETY: the descriptions are whole, and the memory meets the buffer's requirements.
        unsafe {
            let handle = device.raw.create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)?;
            let wanted = device.raw.get_buffer_memory_requirements(handle);
            let mut addressed = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let mut info = vk::MemoryAllocateInfo::default().allocation_size(wanted.size);
            if usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS) {
                info = info.push_next(&mut addressed);
            }
            let mut memory = Err(Fault::Unsupported("it has no memory for a small buffer".into()));
            for kind in intent.rank(&device.gpu.memory, wanted.memory_type_bits) {
                memory = memory.or_else(|_| Ok(device.raw.allocate_memory(&info.memory_type_index(kind), None)?));
            }
            let memory = memory?;
            device.raw.bind_buffer_memory(handle, memory, 0)?;
            Ok(Self { handle, memory, size })
        }
    }

    /// `bytes` are not empty.
    pub fn holding(device: &Device, bytes: &[u8], usage: vk::BufferUsageFlags) -> Result<Self> {
        let own = Self::new(device, bytes.len() as u64, usage, Intent { mapped: true, ..Intent::DEVICE })?;
        // SAFETY: the memory is coherent, unused and that large.
        unsafe { own.map(device)?.copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(own)
    }

    /// Its intent was to be mapped, and it is not yet. It stays so.
    pub fn map(&self, device: &Device) -> Result<*mut u8> {
        // SAFETY: the caller's promise.
        Ok(unsafe { device.raw.map_memory(self.memory, 0, self.size, vk::MemoryMapFlags::empty()) }?.cast())
    }

    /// Its intent was to be mapped, and the work that uses it has finished.
    pub fn into_bytes(self, device: &Device) -> Result<Vec<u8>> {
        // SAFETY: the memory is coherent, unused and that large.
        let bytes = unsafe { std::slice::from_raw_parts(self.map(device)?, self.size as usize) }.to_vec();
        self.destroy(device);
        Ok(bytes)
    }

    /// The work that uses it has finished.
    pub fn destroy(self, device: &Device) {
        // SAFETY: both are unused.
        unsafe {
            device.raw.destroy_buffer(self.handle, None);
            device.raw.free_memory(self.memory, None);
        }
    }
}
