//! Whether a call is recorded before or after it goes down.
//!
//! What frees a handle or lets other work proceed is recorded before, everything else after. So no thread can act on
//! a call's effect, or be given the same handle again, before the call is in the trace.

use vklap_format::schema::{Command, role::Role};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Before,
    /// Before, and safe from a crash: the device acts on it.
    Committed,
    After,
}

impl Order {
    pub fn of(command: Command) -> Self {
        use Command::*;
        match command {
            QueueSubmit | QueueSubmit2 | QueueBindSparse | QueuePresentKHR | SignalSemaphore | SetEvent => {
                Self::Committed
            }
            ResetDescriptorPool | ResetEvent | ReleaseSwapchainImagesKHR => Self::Before,
            _ if matches!(command.role(), Role::Destroy(_)) => Self::Before,
            _ => Self::After,
        }
    }
}
