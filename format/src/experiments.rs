//! What `vklap why` asks of a replay, and what comes back. None of it is stored.

use crate::{CallNumber, FrameNumber, Nanos};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Calls that are examined together.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subject {
    pub frame: FrameNumber,
    /// One that begins a render pass stands for the draws in that.
    pub calls: Vec<CallNumber>,
}

impl Subject {
    pub fn new(frame: FrameNumber, calls: Vec<CallNumber>) -> Self {
        Self { frame, calls }
    }
}

/// A way to run draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Experiment {
    AsRecorded,
    /// Fragment shaders read one texel of each texture's smallest level.
    SmallestMip,
    TrivialShader,
    OnePixel,
    /// The first primitive of each draw's first instance, within one pixel.
    OnePrimitive,
    LeftOut,
    /// Only so many of the draws in a multi-draw.
    FirstParts(u32),
}

/// One experiment in each round.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timed {
    pub experiment: Experiment,
    /// Empty if it was not run.
    pub rounds: Vec<Nanos>,
    /// Why it was not run, or what it could not change.
    pub remark: Option<String>,
}

impl Timed {
    pub fn new(experiment: Experiment, rounds: Vec<Nanos>, remark: Option<String>) -> Self {
        Self { experiment, rounds, remark }
    }
}

/// Some of the draws in a multi-draw.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// From 0.
    pub draws: Range<u32>,
    /// In each round: the call up to the first of them, and up to their end.
    pub rounds: Vec<[Nanos; 2]>,
}

impl Part {
    pub fn new(draws: Range<u32>, rounds: Vec<[Nanos; 2]>) -> Self {
        Self { draws, rounds }
    }
}

/// What came of a [`Subject`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Examined {
    /// Why nothing was run on its draws.
    pub refusal: Option<String>,
    /// How many of its calls are draws, and how many of those the experiments ran.
    pub calls: usize,
    pub calls_tried: usize,
    /// The latter, with each draw of a multi-draw counted.
    pub draws: u64,
    /// They all have the same rounds.
    pub timed: Vec<Timed>,
    /// If it is one multi-draw.
    pub parts: Vec<Part>,
    /// If it begins with a dispatch.
    pub dispatch: Option<Dispatch>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dispatch {
    /// Zero where the shader does not tell.
    pub invocations_in_group: u64,
    pub shared_bytes: u64,
    /// Of the buffers and images in its descriptors. It need not touch them all.
    pub bound_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceLimits {
    pub invocations_in_group: u32,
    pub shared_bytes: u32,
    pub groups: [u32; 3],
    pub subgroup_size: u32,
    /// What a large copy reads and writes in a second.
    pub copied_bytes_per_second: Option<f64>,
}
