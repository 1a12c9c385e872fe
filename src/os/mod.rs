//! What the binary needs of Linux.
//!
//! - `launch`: runs a program to record, and waits for it and for what it started. `descendants`: those processes.
//! - `child`: runs vklap itself as a child process, which hands back why it failed.
//! - `allocator`: tunes the C library's allocator, and says so when it has no more.
//! - `privileges`: programs in which the loader ignores the recorder.
//! - `tools`: shader compilers and decompilers.

pub mod allocator;
pub mod child;
mod descendants;
pub mod launch;
pub mod privileges;
pub mod tools;
