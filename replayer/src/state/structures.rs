//! How each acceleration structure came by its contents.

use super::history::Key;
use ash::vk;
use rustc_hash::FxHashMap;
use vklap_format::{CallNumber, codec::Decoded, schema::args};

/// One of the builds of a `vkCmd*` call, as one submission runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BuildId {
    pub submit: CallNumber,
    pub call: CallNumber,
    pub index: usize,
}

/// The steps that give the same contents again, in their order.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub build: BuildId,
    pub is_compacted: bool,
    /// The last one. It moves every box, so earlier ones leave no trace.
    pub update: Option<BuildId>,
}

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Built(Recipe),
    Deserialised,
}

#[derive(Clone, Default)]
pub struct Structures {
    /// Those that have contents.
    pub origins: FxHashMap<Key, Origin>,
    /// Those whose address the program has asked for.
    pub by_address: FxHashMap<vk::DeviceAddress, Key>,
    addresses: FxHashMap<Key, vk::DeviceAddress>,
}

/// The structures that a call gives new contents.
pub fn targets(call: &Decoded) -> Vec<vk::AccelerationStructureKHR> {
    let builds = call.try_view::<args::CmdBuildAccelerationStructuresKHR>().into_iter().flat_map(|args| args.infos());
    (builds.map(|build| build.dst_acceleration_structure))
        .chain(call.try_view::<args::CmdCopyAccelerationStructureKHR>().and_then(|args| Some(args.info()?.dst)))
        .chain(call.try_view::<args::CmdCopyMemoryToAccelerationStructureKHR>().and_then(|args| Some(args.info()?.dst)))
        .collect()
}

impl Structures {
    pub(super) fn add_address(&mut self, key: Key, address: vk::DeviceAddress) {
        self.by_address.insert(address, key);
        self.addresses.insert(key, address);
    }

    pub(super) fn forget(&mut self, key: Key) {
        self.origins.remove(&key);
        if let Some(address) = self.addresses.remove(&key).filter(|address| self.by_address.get(address) == Some(&key))
        {
            self.by_address.remove(&address);
        }
    }

    /// Follows a build or a copy, as the call `submit` runs it.
    pub(super) fn see(&mut self, device: vk::Device, [submit, number]: [CallNumber; 2], call: &Decoded) -> Option<()> {
        let key = |structure: vk::AccelerationStructureKHR| Key::of(device, structure);
        if let Some(args) = call.try_view::<args::CmdBuildAccelerationStructuresKHR>() {
            for (index, info) in args.infos().enumerate() {
                let id = BuildId { submit, call: number, index };
                // The instances of the first build may be gone, and an update may not bring back one that was left out.
                let is_bottom = info.ty == vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL;
                let origin = match self.origins.get(&key(info.src_acceleration_structure)).filter(|_| is_bottom) {
                    Some(&Origin::Built(recipe)) => Recipe { update: Some(id), ..recipe },
                    _ => Recipe { build: id, is_compacted: false, update: None },
                };
                self.origins.insert(key(info.dst_acceleration_structure), Origin::Built(origin));
            }
        } else if let Some(args) = call.try_view::<args::CmdCopyAccelerationStructureKHR>() {
            let mut origin = *self.origins.get(&key(args.info()?.src))?;
            if let Origin::Built(recipe) = &mut origin {
                recipe.is_compacted |= args.info()?.mode == vk::CopyAccelerationStructureModeKHR::COMPACT;
            }
            self.origins.insert(key(args.info()?.dst), origin);
        } else {
            self.origins.extend(targets(call).into_iter().map(|target| (key(target), Origin::Deserialised)));
        }
        Some(())
    }
}
