//! Living in somebody else's process.
//!
//! - `watch`: which pages were written. `fields`: where small mappings lie side by side for that.
//! - `pages`: runs of whole pages. `live`: bytes that somebody else may be writing.
//!
//! `linux` and `windows` each have the rest:
//!
//! - `mapping`: private and shared mappings. `scanner`: asks the system for their written pages.
//! - `process`: the program's name, threads, fork, unloading and exit.
//! - `signals`: keeps the recorder's work from raising or taking the program's signals.
//! - `disk`: how much may still be written.

mod fields;
#[cfg(unix)]
mod linux;
mod live;
pub mod pages;
pub mod watch;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use system::{disk, process, signals};
