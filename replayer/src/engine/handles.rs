//! From recorded handles to this lap's. An object that the replayer only pretends to have, such as a fence, gets a
//! made-up handle, so that every table elsewhere is keyed by handles that are unique while their object lives.

use crate::adapt::aligned_copies::LiveAlignedCopies;
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vklap_format::schema::HandleKind;

pub type HandleMap = FxHashMap<u64, u64>;

/// The objects of one recorded device.
pub struct Handles {
    pub recorded_device: vk::Device,
    /// The `VkMemoryPropertyFlags` of its memory types.
    pub physical: vklap_format::trace::PhysicalDevice,
    pub aligned_copies: LiveAlignedCopies,
    /// By kind. A command buffer keeps the pipeline layouts as they were when it ended, since those may go first.
    maps: Vec<Rc<HandleMap>>,
    /// A driver may return one value for several identical objects. These count the extra ones.
    twins: FxHashMap<(HandleKind, u64), u32>,
    names: FxHashMap<(HandleKind, u64), Rc<str>>,
}

impl Handles {
    pub fn new(recorded_device: vk::Device, physical: vklap_format::trace::PhysicalDevice) -> Self {
        let maps = (0..HandleKind::COUNT).map(|_| Rc::default()).collect();
        Self {
            recorded_device,
            physical,
            aligned_copies: LiveAlignedCopies::default(),
            maps,
            twins: FxHashMap::default(),
            names: FxHashMap::default(),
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

    pub fn snapshot(&self, kind: HandleKind) -> Rc<HandleMap> {
        self.maps[kind as usize].clone()
    }

    pub fn insert(&mut self, kind: HandleKind, recorded: u64, live: u64) {
        if self.live(kind, recorded) != live {
            Rc::make_mut(&mut self.maps[kind as usize]).insert(recorded, live);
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

    /// The live object, if this was the last use of its handle.
    pub fn remove(&mut self, kind: HandleKind, recorded: u64) -> Option<u64> {
        if let Some(twins @ 1..) = self.twins.get_mut(&(kind, recorded)) {
            *twins -= 1;
            return None;
        }
        self.names.remove(&(kind, recorded));
        Rc::make_mut(&mut self.maps[kind as usize]).remove(&recorded)
    }

    pub fn recorded(&self, kind: HandleKind) -> Vec<u64> {
        self.maps[kind as usize].keys().copied().collect()
    }

    pub fn set_name(&mut self, kind: HandleKind, recorded: u64, name: &str) {
        match name {
            "" => self.names.remove(&(kind, recorded)),
            _ => self.names.insert((kind, recorded), name.into()),
        };
    }

    pub fn name(&self, kind: HandleKind, recorded: u64) -> Option<&Rc<str>> {
        self.names.get(&(kind, recorded))
    }

    /// Drops the twins, so that one `remove` ends each object.
    pub fn forget_twins(&mut self) {
        self.twins.clear();
    }
}
