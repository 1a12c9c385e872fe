//! Each replay runs in a worker process, so that a driver that crashes or hangs takes only that down, and so that
//! replays on different drivers can alternate.
//!
//! - `supervise`: the laps of all workers in turn, and their results files.
//! - `trimming`: a worker that trims instead. `pictures`: one that makes pictures of a frame. `examining`: one that
//!   experiments.
//! - `opening`: what comes before any of those. `hang`: what comes after a time-out.
//! - `process`: one worker, as the supervisor sees it.
//! - `serve`: the worker's side.
//! - `protocol`: what the two say to each other.

mod examining;
mod hang;
mod opening;
mod pictures;
mod process;
mod protocol;
mod serve;
mod supervise;
mod trimming;

pub use examining::examine;
pub use pictures::Camera;
pub use protocol::{Event, Job, Settings};
#[allow(deprecated)]
pub use serve::serve;
pub use serve::serve_supervisor;
pub use supervise::{Replayed, Until, replay, replay_until};
pub use trimming::{Trimmed, trim};
