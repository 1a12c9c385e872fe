//! What the program has destroyed, and a batch may still use: the replay may run ahead of where the program was.

use crate::{device::heaps::Block, queue::Serial};
use ash::vk;
use std::collections::VecDeque;
use vklap_format::schema::HandleKind;

pub enum Remains {
    Object(HandleKind, u64),
    Block(Block),
}

#[derive(Default)]
pub struct Retired {
    /// Each with the first batch that cannot use it.
    waiting: VecDeque<(Serial, Remains)>,
    /// These wait until the device is idle: Mesa's submitting thread still touches a timeline after its batch's fence.
    pub semaphores: Vec<vk::Semaphore>,
}

impl Retired {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn add(&mut self, next_batch: Serial, remains: impl IntoIterator<Item = Remains>) {
        self.waiting.extend(remains.into_iter().map(|one| (next_batch, one)));
    }

    /// Something that no batch from `oldest_unfinished` on can use.
    pub fn take_unused(&mut self, oldest_unfinished: Serial) -> Option<Remains> {
        self.waiting.pop_front_if(|(serial, _)| *serial <= oldest_unfinished).map(|(_, remains)| remains)
    }
}
