//! The one device that all laps share.
//!
//! - `open`: the device and its functions.
//! - `heaps`: its memory.
//! - `pools`, `pushed_sets`: its command buffers, and descriptor sets that last as long as one does.
//! - `barriers`, `own_buffer`, `resolver`: the replayer's own.
//! - `statistics`: what the driver says of compiled shaders.
//! - `transfer`: bytes to and from memory that the host cannot map.

mod barriers;
pub mod heaps;
mod open;
mod own_buffer;
mod pools;
mod pushed_sets;
mod resolver;
mod statistics;
pub mod transfer;

pub use barriers::{full_barrier, host_barrier, layout_change, transition};
pub use open::Device;
pub use own_buffer::OwnBuffer;
pub use pools::{CommandPool, CommandPools, run_once};
pub use resolver::Resolver;
pub use statistics::statistics;
