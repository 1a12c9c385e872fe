//! What was replayed, where and how.

use crate::{FrameNumber, FrameRange, Nanos, ThreadId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The version of vklap that replayed.
    pub tool_version: String,
    /// Seconds since 1970 when the replay began.
    pub started_unix: u64,
    /// Equal in results whose laps alternated with one another, and otherwise different.
    pub alternation: u64,
    pub trace: TraceSummary,
    pub device: Device,
    pub method: Method,
    /// The frames that were measured, within those that the trace has. Empty for a trace without frames.
    pub frames: FrameRange,
    /// Indexed by [`QueueId`](super::QueueId): the program's queues, named like `graphics 0`.
    pub queues: Vec<String>,
    /// Indexed by [`RecordedCall::command`].
    pub command_names: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TraceSummary {
    /// The file's name, without its folder.
    pub file: String,
    /// Equal for replays of the same recording.
    pub id: u64,
    pub program: String,
    /// The name of the device that the program ran on.
    pub recorded_on: String,
    pub frames: u32,
    pub complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    /// Like `1.3.230`.
    pub api_version: String,
    pub vendor_id: u32,
    pub device_id: u32,
    /// Nanoseconds in one tick of its clock.
    pub timestamp_period: f32,
}

/// Where a lap puts its timestamps. Each level also stamps every command buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Command buffers only: the true total.
    Frame,
    /// Render passes and label regions.
    Pass,
    /// Each action command and barrier.
    Call,
    /// Each action command, alone in its render pass and between full barriers; or stretches of them,
    /// between [cuts](super::cuts).
    Isolated,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Frame => "frame",
            Self::Pass => "pass",
            Self::Call => "call",
            Self::Isolated => "isolated",
        }
    }

    pub fn times_calls(self) -> bool {
        self >= Self::Call
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Method {
    /// The levels that each lap number runs at. `Frame` is always among them; `Call` and `Isolated` never both.
    pub levels: Vec<Level>,
    /// Why `auto` chose as it did; none when the user chose.
    pub reason: Option<String>,
    pub warmup: u32,
    /// The `--only` patterns. With any, the calls cover just a part of each frame.
    pub only: Vec<String>,
    /// What a pair of stamps around nothing reads, at the finest of `levels`.
    pub floor: Nanos,
}

/// A way in which the replay differs from the recording.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adjustment {
    /// A word such as `memory`, `queues` or `features`.
    pub topic: String,
    /// One sentence.
    pub text: String,
}

/// One API call's time on the CPU of the recording machine. Its clock is unrelated to any lap's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedCall {
    pub command: u16,
    pub thread: ThreadId,
    pub frame: FrameNumber,
    pub start: Nanos,
    pub duration: Nanos,
}
