//! Each way in which a recorded call is fitted to the replay's device, by subject.

pub mod addresses;
mod allocation;
pub mod chains;
pub mod descriptors;
pub mod families;
pub mod heaps;
pub mod memory;
pub mod older;
mod pitch;
pub mod push;
pub mod queues;
pub mod rewrite;
pub mod semaphores;
pub mod spread;
pub mod swapchain;
