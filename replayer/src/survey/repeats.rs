//! Descriptor updates that a program has made before, as many do in every frame. They can show nothing new.

use rustc_hash::FxHashSet;
use twox_hash::XxHash3_128;
use vklap_format::{
    schema::{
        HandleKind,
        role::{DescriptorCall, Role},
    },
    trace::Call,
};

const MOST_REMEMBERED: usize = 200_000;

#[derive(Default)]
pub struct RepeatedUpdates {
    /// Hashes of their arguments, seeded with the count of changes.
    seen: FxHashSet<u128>,
    /// How often a handle has come to mean something else.
    changes: u64,
}

impl RepeatedUpdates {
    /// Takes each call in turn. `relaid_sets` counts the sets so far that have another layout than their handle had before.
    #[inline]
    pub fn includes(&mut self, call: &Call, relaid_sets: u64) -> bool {
        use HandleKind::{CommandBuffer, DescriptorSet, Fence, Semaphore};
        let command = call.header.spelling.command();
        match command.role() {
            Role::Descriptors(DescriptorCall::Update | DescriptorCall::UpdateWithTemplate) => {
                if self.seen.len() == MOST_REMEMBERED {
                    self.seen.clear();
                }
                let hash = XxHash3_128::oneshot_with_seed(self.changes + relaid_sets, call.payload);
                return !self.seen.insert(hash ^ command as u128);
            }
            Role::Create(kind) | Role::Destroy(kind) => {
                self.changes += u64::from(!matches!(kind, DescriptorSet | CommandBuffer | Fence | Semaphore))
            }
            _ => {}
        }
        false
    }
}
