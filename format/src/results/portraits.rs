//! What calls, passes and shaders are, for people who have no labels to go by.

use super::{Shader, SiteId};
use crate::FrameNumber;
use serde::{Deserialize, Serialize};
use std::fmt;

/// What a subpass draws to. Displayed, it is like `2 colour + depth`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attached {
    pub colours: u32,
    pub has_depth: bool,
    /// Without depth.
    pub has_stencil: bool,
}

impl Attached {
    pub fn new(colours: usize, has_depth: bool, has_stencil: bool) -> Self {
        Self { colours: colours as u32, has_depth, has_stencil: has_stencil && !has_depth }
    }
}

impl fmt::Display for Attached {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let deep = [(self.has_depth, "depth"), (self.has_stencil, "stencil")].into_iter().find(|(has, _)| *has);
        match (self.colours, deep) {
            (0, None) => write!(out, "no attachment"),
            (0, Some((_, deep))) => write!(out, "{deep}"),
            (colours, None) => write!(out, "{colours} colour"),
            (colours, Some((_, deep))) => write!(out, "{colours} colour + {deep}"),
        }
    }
}

/// A small picture of a pass at its end, or of the pixels that some draws changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Thumbnail {
    pub frame: FrameNumber,
    /// A pass, a draw, or like draws that follow one another.
    pub sites: Vec<SiteId>,
    /// The attachment that is shown, like `colour-0` or `depth`.
    pub target: String,
    /// Its width and height, which the picture has in proportion.
    pub size: [u32; 2],
    /// None for a pass.
    pub changed_pixels: Option<u64>,
    pub png: Vec<u8>,
}

/// A shader that was timed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShaderFacts {
    pub shader: Shader,
    /// The source file that its SPIR-V names, without the folder.
    pub file: Option<String>,
    /// The names that its SPIR-V has for its descriptors.
    pub variables: Vec<String>,
    /// The driver's, under its own names, of the costliest pipeline that has the shader.
    pub statistics: Vec<(String, f64)>,
    /// Only the costliest shaders have it.
    pub code: Option<Code>,
}

impl ShaderFacts {
    pub fn new(shader: Shader) -> Self {
        Self { shader, file: None, variables: Vec::new(), statistics: Vec::new(), code: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Code {
    /// SPIR-V.
    pub words: Vec<u32>,
    /// What the compiler embedded in that, or empty.
    pub source: String,
    /// The ids and values of its 32-bit specialization constants, in order.
    pub constants: Vec<(u32, u32)>,
}
