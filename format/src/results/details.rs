//! What results of format 2 hold beside those of format 1.

use super::{Attached, ShaderFacts, SiteId, Thumbnail};
use crate::{CallNumber, FrameNumber, Nanos};
use serde::{Deserialize, Serialize};

/// All is empty for a file of format 1.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Details {
    /// Indexed by [`SizeId`].
    pub sizes: Vec<Size>,
    /// Each time that a lap runs a call, barrier or render pass that it times. They are the same in every lap.
    pub runs: Vec<CallRun>,
    /// Of calls, barriers and render passes, in no order.
    pub identities: Vec<Identity>,
    /// What a fixed piece of work took on the device, again and again during the replay.
    pub yardstick: Vec<Nanos>,
    /// For a replay that added laps until a verdict was sure, which chance to stop it took, from 1. Otherwise 0.
    pub looks: u32,
    /// Of each render pass's last subpass.
    pub attached: Vec<(SiteId, Attached)>,
    /// Costliest first.
    pub shaders: Vec<ShaderFacts>,
    pub thumbnails: Vec<Thumbnail>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SizeId(pub u32);

impl SizeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An amount of work. That of an indirect call is what its buffer held, where that could be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Size {
    /// As in [`Site::size`](super::Site::size).
    pub text: String,
    /// More than one for a multi-draw.
    pub draws: u64,
    /// Vertices or indices, over all instances.
    pub vertices: u64,
    /// Workgroups of a dispatch or a mesh draw.
    pub groups: u64,
    /// Of a render pass: its area's width and height.
    pub area: [u32; 2],
}

/// One site in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CallRun {
    pub frame: FrameNumber,
    pub site: SiteId,
    /// For a render pass, the call that begins it.
    pub call: CallNumber,
    pub size: SizeId,
    /// Of a dispatch: a hash of its push constants.
    pub constants: u32,
}

impl CallRun {
    pub fn new(frame: FrameNumber, site: SiteId, call: CallNumber, size: SizeId, constants: u32) -> Self {
        Self { frame, site, call, size, constants }
    }
}

/// What a site is known by, whichever frames are measured.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    pub site: SiteId,
    /// Tells it from others with its kind, label path and command: `#3` by order, or `@1a2b3c4d` by what it does.
    pub tag: String,
    /// Where order does not hold, a hash of what it does apart from its pipeline. It holds across recordings.
    pub mark: Option<u64>,
}

impl Identity {
    pub fn new(site: SiteId, tag: String, mark: Option<u64>) -> Self {
        Self { site, tag, mark }
    }
}

/// Like `scene/vkCmdDraw#3`. `path` is the labels joined by `/`.
pub fn call_id(path: &str, command: &str, tag: &str) -> String {
    format!("{path}{}{command}{tag}", if path.is_empty() { "" } else { "/" })
}

/// One step of a results file of format 2 that is no [`Entry`](super::Entry). It follows all that it refers to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Detail {
    /// It takes the next id.
    Size(Size),
    Runs(Vec<CallRun>),
    Identity(Identity),
    Yardstick(Nanos),
    /// The laps that follow end with a chance to stop.
    Look,
    Attached(SiteId, Attached),
    Shader(Box<ShaderFacts>),
    Thumbnail(Box<Thumbnail>),
}
