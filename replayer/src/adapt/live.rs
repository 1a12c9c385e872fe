//! What stands for the program's objects on this device.

use super::{
    cache::ObjectCache,
    carried_counts::CarriedCounts,
    descriptors::Descriptors,
    handles::Devices,
    memory::Memory,
    relocation::{Patch, Relocation},
    retired::Retired,
    spares::{Spare, Spares},
    sparse::Sparse,
    structures::Structures,
    swapchain::Swapchain,
};
use crate::{
    device::Device,
    error::Result,
    survey::{ObjectId, RecordNumber, Survey},
};
use ash::vk;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use vklap_format::schema::HandleKind;

#[derive(Clone, Copy)]
pub struct QueryPool {
    pub ty: vk::QueryType,
    pub count: u32,
}

/// Its tables go by live handles, or by [stand-ins](super::stand_in).
pub struct Live {
    pub device: Arc<Device>,
    pub devices: Devices,
    pub cache: ObjectCache,
    pub memory: Memory,
    pub relocation: Relocation,
    pub descriptors: Descriptors,
    pub structures: Structures,
    pub sparse: Sparse,
    pub swapchains: FxHashMap<vk::SwapchainKHR, Swapchain>,
    pub query_pools: FxHashMap<vk::QueryPool, QueryPool>,
    pub carried_counts: CarriedCounts,
    pub retired: Retired,
    /// The objects that outlast the lap, whatever the program does.
    pub pinned: FxHashSet<(HandleKind, u64)>,
    pub spares: Spares,
    /// The images that the program takes to be preinitialized, and that are in the general layout.
    pub generalised: FxHashSet<vk::Image>,
}

impl Live {
    pub fn new(device: Arc<Device>, survey: Arc<Survey>) -> Result<Self> {
        let (relocation, memory) = (Relocation::new(survey.mends.clone()), Memory::new(&device, survey)?);
        let (devices, cache, descriptors, swapchains, query_pools, retired) = Default::default();
        let (carried_counts, pinned, spares, generalised, structures, sparse) = Default::default();
        Ok(Self {
            device,
            devices,
            cache,
            memory,
            relocation,
            descriptors,
            structures,
            sparse,
            swapchains,
            query_pools,
            carried_counts,
            retired,
            pinned,
            spares,
            generalised,
        })
    }

    /// Whether what this call creates is idle, and the plan leaves such objects out.
    pub fn skips_creation(&self, survey: &Survey, call: RecordNumber) -> bool {
        self.device.plan.changes.skips_idle && survey.is_idle(call)
    }

    /// Has an object that this lap made outlast it, for the next to take over.
    pub fn keep(&mut self, id: ObjectId, spare: Spare) {
        self.pinned.insert((spare.kind, spare.handle));
        self.spares.made.insert(id, spare);
    }

    /// A snapshot asks again for addresses whose first holders may be gone.
    pub fn patch(&mut self, patches: Vec<Patch>) -> Result {
        for (memory, offset, bytes) in patches {
            if self.memory.allocations.get(&memory).is_some_and(|it| offset + bytes.len() as u64 <= it.size) {
                self.memory.write(&self.device, memory, offset, &bytes)?;
            }
        }
        Ok(())
    }

    /// Forgets the last lap, whose objects have all ended.
    pub fn begin_lap(&mut self) {
        (self.devices, self.generalised) = Default::default();
        self.relocation = Relocation::new(self.relocation.mends.clone());
        (self.memory.shifted_buffers, self.memory.repitched_images, self.sparse.own_tails) = (0, 0, 0);
        self.cache.release_all();
    }

    /// The last lap's objects must have ended.
    pub fn destroy(self) -> Result {
        self.cache.destroy(&self.device)
    }
}
