//! Which buffer lies at a device address.

use super::effects::Span;
use ash::vk::{self, DeviceAddress};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Addresses {
    /// Each with its size.
    in_order: BTreeMap<(DeviceAddress, vk::Buffer), u64>,
    starts: FxHashMap<vk::Buffer, DeviceAddress>,
}

impl Addresses {
    pub fn add(&mut self, buffer: vk::Buffer, start: DeviceAddress, size: u64) {
        self.starts.insert(buffer, start);
        self.in_order.insert((start, buffer), size);
    }

    pub fn remove(&mut self, buffer: vk::Buffer) {
        self.starts.remove(&buffer).map(|start| self.in_order.remove(&(start, buffer)));
    }

    pub fn span(&self, address: DeviceAddress, size: u64) -> Option<Span> {
        let mut before = self.in_order.range(..(address.checked_add(1)?, vk::Buffer::null())).rev();
        let (&(start, buffer), _) = before.find(|&(&(start, _), &size)| address - start < size)?;
        Some(Span { buffer, offset: address - start, size })
    }
}
