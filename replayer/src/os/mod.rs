//! All that a replay needs of Linux.
//!
//! - `channel`: lines of JSON between a supervisor and its worker.
//! - `progress`: what a worker was doing, readable after its death.
//! - `process`: how a worker ends.
//! - `signals`: Ctrl-C, which ends a replay as a failure does.
//! - `lock`: one timing job on a device at a time.

mod channel;
pub mod lock;
pub mod process;
mod progress;
pub mod signals;

pub use channel::{Channel, Received};
pub use progress::SharedProgress;
