//! Real memory: which type suits an intent, and blocks of it from the sub-allocator.

use super::open::Device;
use crate::{
    error::{Fault, Result},
    os::pages,
};
use ash::vk::{self, MemoryPropertyFlags as Flags};
use gpu_allocator::{
    AllocationError, MemoryLocation,
    vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc},
};
use std::{num::NonZeroUsize, ptr::NonNull};

const LEAST_WORTH_A_SUBMISSION: u64 = 64 << 10;
/// Below this the host touches all pages, so that none is first touched in timed work.
const LEAST_LEFT_UNTOUCHED: u64 = 16 << 20;
const NO_TYPE: &str = "it has no suitable memory type for a resource";

fn no_room(size: u64) -> String {
    format!("it has no room for {size} more bytes")
}

/// What a program wanted of a memory type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Intent {
    pub mapped: bool,
    pub device_local: bool,
    pub cached: bool,
    /// It need not be backed, if the resource is a transient attachment.
    pub lazy: bool,
}

impl Intent {
    pub const DEVICE: Self = Self { mapped: false, device_local: true, cached: false, lazy: false };
    pub const READBACK: Self = Self { mapped: true, device_local: false, cached: true, lazy: false };

    /// The types among `allowed` that can serve, the best first.
    pub fn rank(self, memory: &vk::PhysicalDeviceMemoryProperties, allowed: u32) -> Vec<u32> {
        // Coherent types spare the replay every flush and invalidation; the specification guarantees one.
        let required = if self.mapped { Flags::HOST_VISIBLE | Flags::HOST_COHERENT } else { Flags::empty() };
        let unbacked = if self.lazy { Flags::empty() } else { Flags::LAZILY_ALLOCATED };
        let special = Flags::PROTECTED | Flags::DEVICE_COHERENT_AMD | unbacked;
        let flags = |index: u32| memory.memory_types[index as usize].property_flags;
        let mut types: Vec<_> = (0..memory.memory_type_count)
            .filter(|&index| {
                allowed >> index & 1 == 1 && flags(index).contains(required) && !flags(index).intersects(special)
            })
            .collect();
        let wishes = [
            (Flags::LAZILY_ALLOCATED, self.lazy),
            (Flags::DEVICE_LOCAL, self.device_local),
            (Flags::HOST_VISIBLE, self.mapped),
            (Flags::HOST_CACHED, self.cached),
        ];
        types.sort_by_key(|&index| wishes.map(|(flag, wanted)| flags(index).contains(flag) != wanted));
        types
    }
}

pub struct Block {
    /// None if all the memory is its own.
    allocation: Option<Allocation>,
    memory: vk::DeviceMemory,
    offset: u64,
    size: u64,
    /// The host's address of its first byte.
    mapped: Option<NonZeroUsize>,
    memory_type: u32,
    properties: Flags,
    /// It is ordinary memory of this process, as a software driver's is.
    is_plain: bool,
}

impl Block {
    pub fn memory(&self) -> vk::DeviceMemory {
        self.memory
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn has_type_for(&self, wanted: &vk::MemoryRequirements) -> bool {
        wanted.memory_type_bits >> self.memory_type & 1 == 1
    }

    /// Whether a resource can be bound `at` this many bytes into the block.
    pub fn takes(&self, at: u64, wanted: &vk::MemoryRequirements) -> bool {
        self.has_type_for(wanted)
            && (self.offset() + at).is_multiple_of(wanted.alignment)
            && at + wanted.size <= self.size
    }

    pub fn is_mapped(&self) -> bool {
        self.mapped.is_some()
    }

    /// Whether that many of its bytes are best copied by the device. The host reads uncached memory a hundred times slower.
    pub fn is_for_device(&self, bytes: u64) -> bool {
        let is_cached = self.properties.contains(Flags::HOST_CACHED);
        !self.is_mapped() || (!is_cached && bytes >= LEAST_WORTH_A_SUBMISSION)
    }

    /// None unless the block is mapped and has that range.
    pub fn bytes(&mut self, at: u64, len: u64) -> Option<&mut [u8]> {
        // SAFETY: the block stays mapped for as long as it lives, and no other has these bytes.
        let all = unsafe { std::slice::from_raw_parts_mut(self.mapped?.get() as *mut u8, self.size as usize) };
        all.get_mut(at as usize..at.checked_add(len)? as usize)
    }

    /// Fresh memory from a driver is zeroed in practice, and programs come to rely on it.
    pub fn clear(&mut self) {
        self.zero(0, self.size)
    }

    /// Does nothing unless the block is mapped and has that range.
    pub fn zero(&mut self, at: u64, len: u64) {
        let is_sparing = self.is_plain && len >= LEAST_LEFT_UNTOUCHED;
        match self.bytes(at, len) {
            Some(bytes) if is_sparing => pages::zero_sparingly(bytes),
            Some(bytes) => bytes.fill(0),
            None => {}
        }
    }
}

pub struct Heaps {
    allocator: Allocator,
    device: ash::Device,
    types: vk::PhysicalDeviceMemoryProperties,
    is_software: bool,
    /// In bytes: now, and at most so far.
    used: u64,
    peak: u64,
    /// The blocks that found no room in the type that suited them best.
    pub spilled: u64,
}

impl Heaps {
    pub fn new(device: &Device) -> Result<Self> {
        let description = AllocatorCreateDesc {
            // SAFETY: the allocator is dropped before the device, which holds the instance.
            instance: unsafe { device.instance.raw() }.clone(),
            device: device.raw.clone(),
            physical_device: device.gpu.handle,
            debug_settings: Default::default(),
            buffer_device_address: device.plan.extras.buffer_device_address,
            allocation_sizes: gpu_allocator::AllocationSizes::new(64 << 20, 16 << 20),
        };
        let allocator = Allocator::new(&description).map_err(|error| Fault::Unsupported(error.to_string()))?;
        let is_software = device.gpu.is_software();
        Ok(Self {
            allocator,
            device: device.raw.clone(),
            types: device.gpu.memory,
            is_software,
            used: 0,
            peak: 0,
            spilled: 0,
        })
    }

    pub fn allocate(
        &mut self,
        wanted: vk::MemoryRequirements,
        intent: Intent,
        linear: bool,
        scheme: AllocationScheme,
    ) -> Result<Block> {
        let mut reason = NO_TYPE.to_owned();
        for (rank, memory_type) in intent.rank(&self.types, wanted.memory_type_bits).into_iter().enumerate() {
            let requirements = vk::MemoryRequirements { memory_type_bits: 1 << memory_type, ..wanted };
            let location = MemoryLocation::Unknown;
            match self.allocator.allocate(&AllocationCreateDesc {
                name: "",
                requirements,
                location,
                linear,
                allocation_scheme: scheme,
            }) {
                Ok(allocation) => {
                    // SAFETY: the memory is only bound to, never mapped or freed.
                    let (memory, offset, size) =
                        (unsafe { allocation.memory() }, allocation.offset(), allocation.size());
                    let (mapped, properties) =
                        (allocation.mapped_ptr().map(NonNull::expose_provenance), allocation.memory_properties());
                    self.spilled += u64::from(rank > 0);
                    let (allocation, is_plain) = (Some(allocation), self.is_software);
                    return Ok(self.count(Block {
                        allocation,
                        memory,
                        offset,
                        size,
                        mapped,
                        memory_type,
                        properties,
                        is_plain,
                    }));
                }
                Err(AllocationError::OutOfMemory) => reason = no_room(wanted.size),
                Err(error) => reason = error.to_string(),
            }
        }
        Err(Fault::Unsupported(reason))
    }

    /// Memory for buffers with capture-replay addresses, at an opaque address unless that is zero. It is of the first
    /// of `types` that can serve.
    pub fn allocate_captured(&mut self, size: u64, (intent, types): (Intent, &[u32]), opaque: u64) -> Result<Block> {
        let memory_type = types.iter().find_map(|&allowed| intent.rank(&self.types, allowed).first().copied());
        let memory_type = memory_type.ok_or_else(|| Fault::Unsupported(NO_TYPE.into()))?;
        let flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS | vk::MemoryAllocateFlags::DEVICE_ADDRESS_CAPTURE_REPLAY;
        let (mut flags, mut address) = (
            vk::MemoryAllocateFlagsInfo::default().flags(flags),
            vk::MemoryOpaqueCaptureAddressAllocateInfo::default().opaque_capture_address(opaque),
        );
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(memory_type);
        let properties = self.types.memory_types[memory_type as usize].property_flags;
        // SAFETY: the description is whole, and only memory that the host can see is mapped.
        unsafe {
            let memory = match self.device.allocate_memory(&info.push_next(&mut flags).push_next(&mut address), None) {
                // Older drivers say this of an address that is taken.
                Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY) if opaque != 0 => {
                    Err(vk::Result::ERROR_INVALID_OPAQUE_CAPTURE_ADDRESS)?
                }
                Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY) => Err(Fault::Unsupported(no_room(size)))?,
                made => made?,
            };
            let map = || self.device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
            let start = properties.contains(Flags::HOST_VISIBLE).then(map).transpose();
            let start = start.inspect_err(|_| self.device.free_memory(memory, None))?;
            let mapped = start.and_then(NonNull::new).map(NonNull::expose_provenance);
            let is_plain = self.is_software;
            Ok(self.count(Block {
                allocation: None,
                memory,
                offset: 0,
                size,
                mapped,
                memory_type,
                properties,
                is_plain,
            }))
        }
    }

    fn count(&mut self, block: Block) -> Block {
        self.used += block.size;
        self.peak = self.peak.max(self.used);
        block
    }

    /// Whether the device's own memory would hold twice the most that has been in use.
    pub fn has_room_twice(&self) -> bool {
        let mut own = self.types.memory_heaps_as_slice().iter();
        self.spilled == 0
            && own.any(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL) && heap.size / 2 >= self.peak)
    }

    pub fn free(&mut self, block: Block) {
        self.used -= block.size;
        match block.allocation {
            Some(allocation) => self.allocator.free(allocation).expect("every block comes from this allocator"),
            // SAFETY: the device is done with a block that is given back.
            None => unsafe { self.device.free_memory(block.memory, None) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_discrete_device_gets_the_type_that_the_program_meant() {
        let host = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let flags = [Flags::empty(), Flags::DEVICE_LOCAL, host, host | Flags::HOST_CACHED, host | Flags::DEVICE_LOCAL];
        let types = flags.map(|property_flags| vk::MemoryType { property_flags, heap_index: 0 });
        let memory = vk::PhysicalDeviceMemoryProperties::default().memory_types(&types);
        assert_eq!(Intent::DEVICE.rank(&memory, !0)[0], 1);
        assert_eq!(Intent::READBACK.rank(&memory, !0), [3, 2, 4]);
        assert_eq!(Intent { mapped: true, ..Intent::DEVICE }.rank(&memory, !0)[0], 4);
        assert_eq!(Intent::DEVICE.rank(&memory, 0b01100)[0], 2);
    }
}
