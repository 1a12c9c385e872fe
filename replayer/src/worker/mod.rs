//! Each replay runs in a worker process, so that a driver that crashes or hangs takes only that down, and so that
//! replays on different drivers can alternate.
//!
//! - `supervise`: the order of laps over all workers, and their results files.
//! - `process`: one worker, as the supervisor sees it.
//! - `serve`: the worker's side.
//! - `breadcrumb`: what a worker was doing, readable after its death.
//! - `interrupt`: Ctrl-C, which ends a replay as a failure does.
//! - `lock`: one timing job on a device at a time.

mod breadcrumb;
mod interrupt;
mod lock;
mod process;
mod serve;
mod supervise;

pub(crate) use breadcrumb::Breadcrumb;
pub use serve::serve;
pub use supervise::{Event, Replayed, replay};

use crate::{error::Error, timing::LapPlan};
use serde::{Deserialize, Serialize};
use std::{ffi::OsString, path::PathBuf, time::Duration};
use vklap_format::{FrameRange, results::Level};

/// One trace on one device.
#[derive(Clone, Debug)]
pub struct Job {
    pub trace: PathBuf,
    pub output: PathBuf,
    /// An index or a part of a name.
    pub device: Option<String>,
    /// A driver's manifest, to be used instead of the installed ones.
    pub driver: Option<PathBuf>,
    pub screenshots: Option<PathBuf>,
}

/// What all jobs of a replay share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub laps: u32,
    pub warmup: u32,
    /// None to test the device and choose.
    pub level: Option<Level>,
    pub frames: Option<FrameRange>,
    pub only: Vec<String>,
    pub verify: bool,
    pub validate: bool,
    pub timeout: Duration,
}

/// Paths travel as `OsString`, which need not be UTF-8.
#[derive(Serialize, Deserialize)]
enum Request {
    Open {
        trace: OsString,
        device: Option<String>,
        settings: Settings,
        breadcrumb: OsString,
    },
    ChooseLevel,
    Begin {
        levels: Vec<Level>,
        reason: Option<String>,
        alternation: u64,
        results: OsString,
        screenshots: Option<OsString>,
        difference: OsString,
    },
    Lap(LapPlan),
    Finish,
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Opened(Opened),
    Level(Level, String),
    Begun,
    Lapped { dropped: u64, verified: u64 },
    Finished { warnings: Vec<String> },
    Failed(Error),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Opened {
    device: String,
    uuid: [u8; 16],
    frames: u32,
    has_statistics: bool,
    warnings: Vec<String>,
}
