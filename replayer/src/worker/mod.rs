//! Each replay runs in a worker process, so that a driver that crashes or hangs takes only that down, and so that
//! replays on different drivers can alternate.
//!
//! - `supervise`: the laps of all workers in turn, and their results files.
//! - `process`: one worker, as the supervisor sees it.
//! - `serve`: the worker's side.
//! - `protocol`: what the two say to each other.

mod process;
mod protocol;
mod serve;
mod supervise;

pub use protocol::{Job, Settings};
#[allow(deprecated)]
pub use serve::serve;
pub use serve::serve_supervisor;
pub use supervise::{Event, Replayed, Until, replay, replay_until};
