//! Compares what the replay's device computed with what the recording's did, and takes screenshots.
//!
//! - `verifier`: the comparisons, and what is said of a difference.
//! - `holdings`: the memory whose contents no replay repeats exactly.
//! - `picture`: presented images as pixels, their differences and PNG files.
//! - `readback`: an image's bytes, copied off the device. `host_copy`: the same by the host.

mod holdings;
mod host_copy;
mod picture;
mod readback;
mod verifier;

pub use verifier::{Expectations, Presented, Verifier};
