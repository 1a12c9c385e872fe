//! Loading and steady stretches of a run.

use vklap_format::{FrameRange, results::Results};

/// The frames that the headline, the typical frame and the gate describe.
pub fn focus(results: &Results) -> FrameRange {
    results.run.frames
}
