//! From recorded handles to this lap's.

use super::aligned_copies::LiveAlignedCopies;
use crate::error::{Result, unknown};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use std::{
    ops::{Index, IndexMut},
    sync::Arc,
};
use vklap_format::{schema::HandleKind, trace::PhysicalDevice};

pub type HandleMap = FxHashMap<u64, u64>;

/// The objects of one recorded device.
pub struct Handles {
    pub recorded_device: vk::Device,
    pub physical: PhysicalDevice,
    pub aligned_copies: LiveAlignedCopies,
    /// By kind.
    maps: Vec<Arc<HandleMap>>,
    /// A command buffer keeps the pipeline layouts as they were when it ended, since those may go first.
    layouts_at_end: FxHashMap<vk::CommandBuffer, Arc<HandleMap>>,
    /// A driver may return one value for several identical objects. These count the extra ones.
    twins: FxHashMap<(HandleKind, u64), u32>,
    names: FxHashMap<(HandleKind, u64), Box<str>>,
}

impl Handles {
    fn new(recorded_device: vk::Device, physical: PhysicalDevice) -> Self {
        let maps = (0..HandleKind::COUNT).map(|_| Arc::default()).collect();
        let (aligned_copies, layouts_at_end, twins, names) = Default::default();
        Self { recorded_device, physical, aligned_copies, maps, layouts_at_end, twins, names }
    }

    /// A copy, but for the aligned copies, which are objects themselves.
    fn tables(&self) -> Self {
        Self {
            recorded_device: self.recorded_device,
            physical: self.physical.clone(),
            aligned_copies: LiveAlignedCopies::default(),
            maps: self.maps.clone(),
            layouts_at_end: self.layouts_at_end.clone(),
            twins: self.twins.clone(),
            names: self.names.clone(),
        }
    }

    /// Null for a handle that was never created: the specification lets ignored arguments hold any value.
    #[inline]
    pub fn live(&self, kind: HandleKind, recorded: u64) -> u64 {
        self.maps[kind as usize].get(&recorded).copied().unwrap_or(0)
    }

    pub fn get<H: Handle>(&self, kind: HandleKind, recorded: u64) -> H {
        H::from_raw(self.live(kind, recorded))
    }

    /// Each recorded handle of a kind, with its live one.
    pub fn all(&self, kind: HandleKind) -> impl Iterator<Item = (u64, u64)> {
        self.maps[kind as usize].iter().map(|(&recorded, &live)| (recorded, live))
    }

    pub fn insert(&mut self, kind: HandleKind, recorded: u64, live: u64) {
        if self.live(kind, recorded) != live {
            Arc::make_mut(&mut self.maps[kind as usize]).insert(recorded, live);
        }
        self.names.remove(&(kind, recorded));
    }

    /// Counts one more object under `recorded` if there already is one, which then serves for both.
    pub fn add_twin(&mut self, kind: HandleKind, recorded: u64) -> bool {
        let exists = self.live(kind, recorded) != 0;
        if exists {
            *self.twins.entry((kind, recorded)).or_default() += 1;
        }
        exists
    }

    /// Drops the twins, so that one `remove` ends each object.
    pub fn forget_twins(&mut self) {
        self.twins.clear();
    }

    /// The live object, if this was the last use of its handle.
    pub fn remove(&mut self, kind: HandleKind, recorded: u64) -> Option<u64> {
        if let Some(twins @ 1..) = self.twins.get_mut(&(kind, recorded)) {
            *twins -= 1;
            return None;
        }
        self.names.remove(&(kind, recorded));
        Arc::make_mut(&mut self.maps[kind as usize]).remove(&recorded)
    }

    pub fn end_recording(&mut self, buffer: vk::CommandBuffer) {
        self.layouts_at_end.insert(buffer, self.maps[HandleKind::PipelineLayout as usize].clone());
    }

    pub fn free_recording(&mut self, buffer: vk::CommandBuffer) {
        self.layouts_at_end.remove(&buffer);
    }

    pub fn layouts_at_end(&self, buffer: vk::CommandBuffer) -> Option<&HandleMap> {
        self.layouts_at_end.get(&buffer).map(Arc::as_ref)
    }

    /// Whether ending the command buffer now would leave its view of the pipeline layouts as it is.
    pub fn has_current_layouts(&self, buffer: vk::CommandBuffer) -> bool {
        let current = &self.maps[HandleKind::PipelineLayout as usize];
        self.layouts_at_end.get(&buffer).is_none_or(|own| Arc::ptr_eq(own, current))
    }

    pub fn set_name(&mut self, kind: HandleKind, recorded: u64, name: &str) {
        match name {
            "" => self.names.remove(&(kind, recorded)),
            _ => self.names.insert((kind, recorded), name.into()),
        };
    }

    pub fn name(&self, kind: HandleKind, recorded: u64) -> Option<String> {
        self.names.get(&(kind, recorded)).map(|name| name.to_string())
    }
}

/// A recorded device's place among those of the lap.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct DeviceIndex(usize);

/// The recorded devices, all of which the one real device serves.
#[derive(Default)]
pub struct Devices {
    all: Vec<Handles>,
    /// The device of each recorded device, queue and command buffer.
    owners: FxHashMap<u64, DeviceIndex>,
    physical: FxHashMap<u64, PhysicalDevice>,
}

impl Devices {
    /// A copy of how the objects are found.
    pub fn tables(&self) -> Self {
        let all = self.all.iter().map(Handles::tables).collect();
        Self { all, owners: self.owners.clone(), physical: self.physical.clone() }
    }

    /// Goes back to earlier [`tables`](Self::tables). The devices that came since must have no objects left.
    pub fn set_tables(&mut self, earlier: &Self) {
        let later = std::mem::replace(self, earlier.tables());
        self.all.iter_mut().zip(later.all).for_each(|(own, later)| own.aligned_copies = later.aligned_copies);
    }

    pub fn describe_physical(&mut self, physical: PhysicalDevice) {
        self.physical.insert(physical.handle, physical);
    }

    pub fn add(&mut self, recorded: vk::Device, physical: vk::PhysicalDevice) -> DeviceIndex {
        let index = DeviceIndex(self.all.len());
        self.all.push(Handles::new(recorded, self.physical.get(&physical.as_raw()).cloned().unwrap_or_default()));
        self.adopt(index, recorded);
        index
    }

    /// Notes that calls on `dispatchable` are calls on that device.
    pub fn adopt(&mut self, owner: DeviceIndex, dispatchable: impl Handle) {
        self.owners.insert(dispatchable.as_raw(), owner);
    }

    pub fn owner(&self, dispatchable: u64) -> Result<DeviceIndex> {
        self.owners.get(&dispatchable).copied().ok_or_else(|| unknown("a device, queue or command buffer"))
    }

    pub fn of(&self, dispatchable: u64) -> Result<&Handles> {
        Ok(&self[self.owner(dispatchable)?])
    }

    pub fn indices(&self) -> impl Iterator<Item = DeviceIndex> + use<> {
        (0..self.all.len()).map(DeviceIndex)
    }
}

impl Index<DeviceIndex> for Devices {
    type Output = Handles;

    fn index(&self, index: DeviceIndex) -> &Handles {
        &self.all[index.0]
    }
}

impl IndexMut<DeviceIndex> for Devices {
    fn index_mut(&mut self, index: DeviceIndex) -> &mut Handles {
        &mut self.all[index.0]
    }
}
