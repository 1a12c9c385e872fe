//! The settings of a replay in this process.

use std::{path::PathBuf, time::Duration};
use vklap_format::{FrameRange, results::Level};

/// How a [`Replayer`](super::Replayer) replays. The defaults are those of `vklap replay`, whose options these are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// An index or a part of a name.
    pub device: Option<String>,
    pub laps: u32,
    pub warmup: u32,
    /// None for the default, which measures by cuts.
    pub level: Option<Level>,
    /// The frames to measure; none for all.
    pub frames: Option<FrameRange>,
    pub only: Vec<String>,
    pub verify: bool,
    pub validate: bool,
    pub timeout: Duration,
    /// A folder.
    pub screenshots: Option<PathBuf>,
    /// Whether [`snapshot`](super::Replayer::snapshot) can be used. Every image is then made so that it can be copied,
    /// which may change times on some devices.
    pub snapshots: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (device, level, frames, only, verify, validate, screenshots, snapshots) = Default::default();
        let timeout = Duration::from_secs(120);
        Self { device, laps: 10, warmup: 1, level, frames, only, verify, validate, timeout, screenshots, snapshots }
    }
}
