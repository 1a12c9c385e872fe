//! Each way in which a recorded call is fitted to the replay's device, by subject.

pub mod addresses;
pub mod aligned_copies;
mod allocation;
pub mod chains;
pub mod descriptors;
pub mod fallback_commands;
pub mod families;
pub mod heaps;
pub mod memory;
mod pitch;
pub mod push;
pub mod queues;
pub mod rewrite;
pub mod semaphores;
pub mod swapchain;
