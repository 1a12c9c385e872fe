//! All that a replay needs of the system.
//!
//! - `channel`: lines of JSON between a supervisor and its worker.
//! - `progress`: what a worker was doing, readable after its death.
//! - `signals`: Ctrl-C, which ends a replay as a failure does.
//! - `lock`: one timing job on a device at a time.
//!
//! `linux` and `windows` each have the rest:
//!
//! - `process`: how a worker starts and ends. `inheritance`: a file that it gets.
//! - `machine`: what the users of one machine share. `pages`: zeros in memory that was never touched.

mod channel;
#[cfg(unix)]
mod linux;
pub mod lock;
mod progress;
pub mod signals;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use channel::{Channel, Received};
pub use progress::{SharedProgress, THREADS};
pub use system::{inheritance::Inherited, pages, process};
