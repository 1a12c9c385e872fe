//! Compares what the replay's device computed with what the recording's did, and takes screenshots.
//!
//! - `verifier`: the comparisons, and what is said of a difference.
//! - `holdings`: the memory whose contents no replay repeats exactly.
//! - `picture`: presented images as pixels, their differences and PNG files.
//! - `visible`: pictures of depth, light and integers, and the pixels that a call or an edit changed.
//! - `miniature`: the same, small enough for results.
//! - `readback`: an image's bytes, copied off the device. `host_copy`: the same by the host.

mod holdings;
mod host_copy;
mod miniature;
mod picture;
mod readback;
mod verifier;
mod visible;

pub use miniature::Miniature;
pub use picture::Picture;
pub use verifier::{Expectations, Presented, Verifier};
pub use visible::{Difference, Exposure};
