//! The objects of one moment, kept for all laps that begin there.
//!
//! When the program destroys a pinned object, only the tables forget it. Putting the tables back revives it.

use super::{
    cache::Holders, descriptors::Pools, handles::Devices, live::Live, memory::Placements, relocation::Relocation,
    swapchain::Swapchain,
};
use crate::{error::Result, state::Key};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use vklap_format::schema::HandleKind;

pub struct Pins {
    devices: Devices,
    placements: Placements,
    relocation: Relocation,
    pools: Pools,
    holders: Holders,
    swapchains: FxHashMap<vk::SwapchainKHR, Swapchain>,
}

impl Pins {
    /// Pins all that is alive but semaphores, of which there must be none: they cannot go back.
    pub fn set(live: &mut Live) -> Self {
        use HandleKind::*;
        for handles in live.devices.indices().map(|index| &live.devices[index]) {
            for kind in [
                Framebuffer,
                ImageView,
                BufferView,
                DescriptorPool,
                AccelerationStructureKHR,
                Buffer,
                QueryPool,
                Event,
                DeviceMemory,
            ] {
                live.pinned.extend(handles.all(kind).map(|(_, handle)| (kind, handle)));
            }
        }
        // An old swapchain's images may have lost their handles to a newer one.
        live.pinned.extend(live.memory.images.keys().map(|image| (Image, image.as_raw())));
        Self {
            devices: live.devices.tables(),
            placements: live.memory.placements(),
            relocation: live.relocation.clone(),
            pools: live.descriptors.pin(),
            holders: live.cache.pin(),
            swapchains: live.swapchains.clone(),
        }
    }

    /// All other objects must have ended. Returns the descriptor sets that had to be allocated anew, and so are empty.
    pub fn revive(&self, live: &mut Live) -> Result<Vec<Key>> {
        live.devices.set_tables(&self.devices);
        live.memory.set_placements(&self.placements);
        live.cache.set_holders(&self.holders);
        (live.relocation, live.swapchains) = (self.relocation.clone(), self.swapchains.clone());
        let mut emptied = Vec::new();
        for index in live.devices.indices() {
            let handles = &mut live.devices[index];
            for (_, pool) in handles.all(HandleKind::DescriptorPool).collect::<Vec<_>>() {
                for (recorded, set) in live.descriptors.refill(&live.device, Handle::from_raw(pool), &self.pools)? {
                    handles.insert(HandleKind::DescriptorSet, recorded, set.as_raw());
                    emptied.push(Key::new(handles.recorded_device, HandleKind::DescriptorSet, recorded));
                }
            }
        }
        Ok(emptied)
    }

    /// Revives the objects so that they can end like any others.
    pub fn remove(self, live: &mut Live) -> Result {
        live.pinned.clear();
        self.revive(live).map(drop)
    }
}
