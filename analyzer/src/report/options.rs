//! What a user may choose about a report.

use crate::summary::{DEFAULT_WINDOW, Unit};
use vklap_format::FrameRange;

/// Start from [`Options::default`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The frames in the moving average.
    pub window: usize,
    /// Only these of the measured frames.
    pub frames: Option<FrameRange>,
    /// What to count the run in, instead of frames or a pattern that is found.
    pub unit: Option<Unit>,
    /// Whether it shows the thumbnails that the results have.
    pub pictures: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { window: DEFAULT_WINDOW, frames: None, unit: None, pictures: true }
    }
}

/// An option that a run has nothing for.
#[derive(Debug, thiserror::Error)]
#[error("{run}: {reason}.")]
#[non_exhaustive]
pub struct OptionError {
    /// The name of its results file.
    pub run: String,
    pub reason: String,
}
