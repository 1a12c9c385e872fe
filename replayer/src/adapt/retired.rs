//! What the program has destroyed, and a batch may still use: the replay may run ahead of where the program was.

use crate::{device::heaps::Block, queue::Serial};
use std::collections::VecDeque;
use vklap_format::schema::HandleKind;

pub enum Remains {
    Object(HandleKind, u64),
    Block(Block),
}

/// Each with the first batch that cannot use it.
#[derive(Default)]
pub struct Retired(VecDeque<(Serial, Remains)>);

impl Retired {
    pub fn add(&mut self, next_batch: Serial, remains: impl IntoIterator<Item = Remains>) {
        self.0.extend(remains.into_iter().map(|one| (next_batch, one)));
    }

    /// Something that no batch from `oldest_unfinished` on can use.
    pub fn take_unused(&mut self, oldest_unfinished: Serial) -> Option<Remains> {
        self.0.pop_front_if(|(serial, _)| *serial <= oldest_unfinished).map(|(_, remains)| remains)
    }
}
