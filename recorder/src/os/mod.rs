//! Living in somebody else's process on Linux.
//!
//! - `pages`: private and shared mappings. `watch`: which of their pages were written.
//! - `process`: threads, fork, unloading and exit.
//! - `signals`: keeps the recorder's work from raising or taking the program's signals.
//! - `disk`: how much may still be written.

pub mod disk;
pub mod pages;
pub mod process;
pub mod signals;
pub mod watch;
