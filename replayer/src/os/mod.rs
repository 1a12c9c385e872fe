//! All that a replay needs of Linux.
//!
//! - `channel`: lines of JSON between a supervisor and its worker.
//! - `progress`: what a worker was doing, readable after its death.
//! - `process`: how a worker ends.
//! - `signals`: Ctrl-C, which ends a replay as a failure does.
//! - `lock`: one timing job on a device at a time.
//! - `staged`: a file that takes its name only once it is whole.

mod channel;
pub mod lock;
pub mod process;
mod progress;
pub mod signals;
mod staged;

pub use channel::{Channel, Received};
pub use progress::SharedProgress;
pub use staged::Staged;
