//! Command buffers are data until they are submitted. Only then is a real one filled, with its secondaries inlined,
//! so that every execution has timestamps of its own.
//!
//! - `recordings`: the data, and a walk through it in the order of execution.
//! - `fill`: that walk into a real command buffer, with stamps where the lap's level wants them.
//! - `split`: a render pass in pieces, for the `isolated` level.
//! - `describe`: the size and target of a call, in words.
//! - `pools`: real command buffers.

mod describe;
mod fill;
mod pools;
mod recordings;
mod split;

pub use fill::{Filled, Filler};
pub use pools::{CommandPools, full_barrier, run_once};
pub use recordings::Recordings;
pub use split::Passes;
