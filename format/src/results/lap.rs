//! The samples of one pass over the trace.

use super::{ExecutionId, Level, QueueId, SiteId};
use crate::{FrameNumber, Nanos};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One replay of the trace at one level. All its instants are on the host's clock, from the lap's start.
#[derive(Clone, Debug, PartialEq)]
pub struct Lap {
    pub summary: LapSummary,
    /// Indexed by [`ExecutionId`].
    pub executions: Vec<Execution>,
    /// Those of one execution are together; executions are in the order they finished.
    pub samples: Vec<Sample>,
    pub host_spans: Vec<HostSpan>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LapSummary {
    /// From 1. Each number runs once at each level of the method.
    pub number: u32,
    pub level: Level,
    pub wall: Nanos,
    pub clock: ClockLink,
    pub dropped: Dropped,
    /// Action commands executed in the measured frames and chosen by `--only`, by name. The same at every level.
    pub executed: BTreeMap<String, u64>,
}

/// How the device's timestamps were placed on the host's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockLink {
    /// By calibrated timestamps, rather than by a submit between two readings of the host's clock.
    pub calibrated: bool,
    pub uncertainty: Nanos,
}

/// Samples that were left out, by reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dropped {
    pub unavailable: u64,
    pub zero: u64,
    pub reversed: u64,
    pub clock_jump: u64,
    /// On a queue that has no timestamps.
    pub no_timestamps: u64,
}

impl Dropped {
    pub fn total(self) -> u64 {
        [self.unavailable, self.zero, self.reversed, self.clock_jump, self.no_timestamps]
            .into_iter()
            .fold(0, u64::saturating_add)
    }
}

/// One run of one command buffer, primary or secondary: the shared part of its calls' measurement IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Execution {
    pub frame: FrameNumber,
    /// The queue submission, counted from 1 over the whole trace.
    pub submission: u32,
    pub queue: QueueId,
    /// The handle in the trace.
    pub command_buffer: u64,
    /// How many times the program had begun that command buffer.
    pub fill: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    pub site: SiteId,
    pub execution: ExecutionId,
    /// The number of action commands before it in its command buffer.
    pub index: u32,
    pub start: Nanos,
    pub duration: Nanos,
}

/// What the replayer's submitting thread was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostSpan {
    pub activity: Activity,
    pub frame: FrameNumber,
    pub start: Nanos,
    pub duration: Nanos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Activity {
    /// Filling command buffers.
    Record,
    Submit,
    /// Waiting for the device. A lap with little of this was paced by the replayer.
    Wait,
    /// Writing to mapped memory.
    Upload,
    /// Creating pipelines.
    Compile,
}
