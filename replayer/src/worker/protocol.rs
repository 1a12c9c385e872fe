//! What a supervisor asks of a worker, and its replies.

use crate::{
    error::{Error, ErrorKind},
    measure::LapPlan,
    os::Inherited,
    replayer::{Lapped, Looking, Opened, Options, Seen, SeriesPlan},
};
use serde::{Deserialize, Serialize};
use std::{ffi::OsString, path::PathBuf, time::Duration};
use vklap_format::{
    FrameRange,
    experiments::{DeviceLimits, Examined, Subject},
    results::Level,
};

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
    /// None for the default, which measures by cuts.
    pub level: Option<Level>,
    pub frames: Option<FrameRange>,
    pub only: Vec<String>,
    pub verify: bool,
    pub validate: bool,
    pub timeout: Duration,
}

/// What a replay has to say while it runs.
pub enum Event {
    Warning(String),
    /// Another replay has this device.
    WaitingFor(String),
    /// From 0 to 1.
    Progress(f64),
}

impl Settings {
    /// For a worker that times no call, and so has no use for the driver's statistics either.
    pub(super) fn unmeasured(&self) -> Self {
        Self { level: Some(Level::Frame), verify: false, only: Vec::new(), ..self.clone() }
    }

    pub(super) fn into_options(self, device: Option<String>) -> Options {
        let Self { laps, warmup, level, frames, only, verify, validate, timeout } = self;
        Options { device, laps, warmup, level, frames, only, verify, validate, timeout, ..Options::default() }
    }
}

/// Paths travel as `OsString`, which need not be UTF-8.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Open {
        trace: OsString,
        device: Option<String>,
        settings: Settings,
        /// Every image is made so that it can be copied.
        copies_images: bool,
        progress: Inherited,
    },
    SelfTest,
    Begin(SeriesPlan),
    Lap(LapPlan),
    AnnounceLook,
    /// After the measured laps.
    AddShaders {
        keeps_code: bool,
    },
    /// After all laps.
    AddThumbnails,
    Finish,
    /// Instead of laps: write the frames to this file.
    Trim(OsString),
    /// Instead of laps: make pictures.
    Look(Looking),
    /// Instead of laps: experiments. Subjects come in the order of their frames, and then `Limits`.
    Examine(Subject),
    Limits {
        wants_copy_rate: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Opened {
        opened: Opened,
        is_software: bool,
    },
    /// Whether stamps inside a pass read true.
    Tested(bool),
    Begun,
    Lapped(Lapped),
    /// The results have what was asked for.
    Added,
    Looked(Seen),
    Examined(Examined),
    Limits(DeviceLimits),
    Finished {
        warnings: Vec<String>,
    },
    Failed(Error),
}

pub fn out_of_turn() -> Error {
    Error::new(ErrorKind::Replay, "the replay's worker answered out of turn")
}
