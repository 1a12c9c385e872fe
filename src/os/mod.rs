//! What the binary needs of the system.
//!
//! - `launch`: runs a program to record, and waits for it and for what it started.
//! - `child`: runs vklap itself as a child process, which hands back why it failed.
//! - `allocator`: tunes the C library's allocator, and says so when it has no more.
//! - `executable`: which file a command runs, and which processor that is for.
//! - `tools`: shader compilers and decompilers.
//!
//! `linux` and `windows` each have the rest:
//!
//! - `family`: the recorded program and all that it starts. `processes`: any other process.
//! - `loader`: how the Vulkan loader is led to a layer. `privileges`: processes in which it follows no variable.
//! - `registry`, on Windows alone: the way into those.

pub mod allocator;
pub mod child;
pub mod executable;
pub mod launch;
#[cfg(unix)]
mod linux;
pub mod tools;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use system::{loader, privileges, processes};
#[cfg(windows)]
pub use windows::registry;
