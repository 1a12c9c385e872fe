//! Acceleration structures. Each lies in a buffer of the replayer's own, with the size that it needs on this device.

use super::retired::Remains;
use crate::{
    device::{
        Device,
        heaps::{Block, Heaps, Intent},
        transfer,
    },
    error::Result,
    survey::{Build, ObjectId, Survey},
};
use ash::vk::{self, BufferUsageFlags as Usage, Handle};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ptr::null_mut;
use vklap_format::{
    codec::Geometry,
    schema::{HandleKind, args},
};

/// Of a structure's place in its buffer, and so the least that one takes.
const ALIGNMENT: u64 = 256;

pub struct Structure {
    pub buffer: vk::Buffer,
    pub size: u64,
    pub address: vk::DeviceAddress,
    block: Block,
}

#[derive(Default)]
pub struct Structures {
    pub all: FxHashMap<vk::AccelerationStructureKHR, Structure>,
    sizes: FxHashMap<ObjectId, u64>,
}

pub fn geometries(build: &Build) -> Vec<vk::AccelerationStructureGeometryKHR<'static>> {
    build.geometries.iter().map(Geometry::to_vulkan).collect()
}

pub fn sizes(device: &Device, build: &Build) -> Result<vk::AccelerationStructureBuildSizesInfoKHR<'static>> {
    let mut counts: Vec<_> = build.geometries.iter().map(|geometry| geometry.range.primitive_count).collect();
    let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
    let geometries = geometries(build);
    let mut info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
        .ty(build.ty)
        .flags(build.flags)
        .geometries(&geometries);
    // SAFETY: each pointer leads to a local, and the build is as valid as the recorded one.
    unsafe {
        device.call(args::GetAccelerationStructureBuildSizesKHR {
            device: device.handle(),
            build_type: vk::AccelerationStructureBuildTypeKHR::DEVICE,
            p_build_info: (&raw mut info).cast(),
            p_max_primitive_counts: counts.as_mut_ptr().cast(),
            p_size_info: &mut sizes,
        })
    }?;
    Ok(sizes)
}

impl Structures {
    /// The most that anything takes which is ever built in it, or in what is copied to it.
    fn size(&mut self, device: &Device, survey: &Survey, id: ObjectId) -> Result<u64> {
        let (mut open, mut seen, mut most) = (vec![id], FxHashSet::default(), ALIGNMENT);
        while let Some(next) = open.pop() {
            if let Some(&known) = self.sizes.get(&next) {
                most = most.max(known);
            } else if let Some(demand) = survey.demands.get(&next).filter(|_| seen.insert(next)) {
                for build in demand.builds.values() {
                    most = most.max(sizes(device, build)?.acceleration_structure_size);
                }
                most = most.max(demand.serialised_size);
                open.extend(&demand.sources);
            }
        }
        Ok(*self.sizes.entry(id).or_insert(most))
    }

    pub fn create(
        &mut self,
        (device, heaps, survey): (&Device, &mut Heaps, &Survey),
        id: ObjectId,
        ty: vk::AccelerationStructureTypeKHR,
    ) -> Result<vk::AccelerationStructureKHR> {
        let (size, usage) =
            (self.size(device, survey, id)?, Usage::ACCELERATION_STRUCTURE_STORAGE_KHR | Usage::SHADER_DEVICE_ADDRESS);
        let (buffer, block) = transfer::allocate_shared(device, heaps, (size, ALIGNMENT), usage, Intent::DEVICE)?;
        let mut info = vk::AccelerationStructureCreateInfoKHR::default().buffer(buffer).size(size).ty(ty);
        let mut asked = vk::AccelerationStructureDeviceAddressInfoKHR::default();
        // SAFETY: each pointer is null or leads to a local, and the buffer is bound and has room.
        let address = unsafe {
            let (p_create_info, p_acceleration_structure) = (&raw mut info, &raw mut asked.acceleration_structure);
            let (device, caller, p_allocator) = (device.handle(), device, null_mut());
            caller
                .call(args::CreateAccelerationStructureKHR {
                    device,
                    p_create_info,
                    p_allocator,
                    p_acceleration_structure,
                })?
                .result()?;
            caller.call(args::GetAccelerationStructureDeviceAddressKHR { device, p_info: &mut asked })?
        };
        self.all.insert(asked.acceleration_structure, Structure { buffer, size, address, block });
        Ok(asked.acceleration_structure)
    }

    /// What is left to destroy after the structure itself.
    pub fn remove(&mut self, structure: vk::AccelerationStructureKHR) -> impl Iterator<Item = Remains> + use<> {
        let gone = self.all.remove(&structure).into_iter();
        gone.flat_map(|it| [Remains::Object(HandleKind::Buffer, it.buffer.as_raw()), Remains::Block(it.block)])
    }
}
