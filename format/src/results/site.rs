//! The things that get timed, described so that they match across frames, laps and recordings.

use serde::{Deserialize, Serialize};

macro_rules! table_id {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
table_id!(PathId, PipelineId, SiteId, QueueId, ExecutionId);

impl PathId {
    /// Outside every label.
    pub const ROOT: Self = Self(0);
}

/// A label region inside its parent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LabelPath {
    pub parent: PathId,
    pub label: String,
}

/// A pipeline, or a set of bound shader objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pipeline {
    /// The name that the program gave it.
    pub name: Option<String>,
    pub shaders: Vec<Shader>,
}

impl Pipeline {
    /// The shader that tells pipelines apart most often.
    pub fn main_shader(&self) -> Option<&Shader> {
        self.shaders
            .iter()
            .find(|shader| matches!(&*shader.stage, "fragment" | "ray generation"))
            .or(self.shaders.last())
    }

    fn given_name(&self) -> Option<&str> {
        self.name.as_deref().filter(|name| !name.is_empty())
    }

    /// The program's name for it, or else its main shader: `fragment main dc46d46d`.
    pub fn title(&self) -> String {
        match (self.given_name(), self.main_shader()) {
            (Some(name), _) => name.into(),
            (_, Some(shader)) => {
                let module = shader.name.as_deref().filter(|name| !name.is_empty()).unwrap_or(&shader.stage);
                format!("{module} {} {:08x}", shader.entry_point, shader.hash >> 32)
            }
            _ => "unnamed pipeline".into(),
        }
    }

    /// With the shaders that its title leaves out, for where that is not its own: `... + vertex 0b1c2d3e`.
    pub fn full_title(&self) -> String {
        let shown = self.main_shader().filter(|_| self.given_name().is_none());
        let others = self.shaders.iter().filter(|&shader| Some(shader) != shown);
        others.fold(self.title(), |title, shader| format!("{title} + {} {:08x}", shader.stage, shader.hash >> 32))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shader {
    /// Like `vertex` or `compute`.
    pub stage: String,
    pub entry_point: String,
    /// Of the SPIR-V and the specialization constants.
    pub hash: u64,
    /// The name that the program gave the module.
    pub name: Option<String>,
}

/// A hash, a stage and an entry point: what a shader is, whatever the program calls it. One module may have several.
pub type ShaderKey<'a> = (u64, &'a str, &'a str);

impl Shader {
    pub fn key(&self) -> ShaderKey<'_> {
        (self.hash, &self.stage, &self.entry_point)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SiteKind {
    /// An action command. Sampled at `call` and `isolated`.
    Call,
    /// A render pass that `isolated` could not split. It stands in for the draws in it, which have no samples.
    WholePass,
    /// A barrier or event wait. Sampled at `call`, and by [cuts](super::cuts).
    Barrier,
    /// A render pass, with its loads, stores and resolves. Sampled at `pass`.
    Pass,
    /// The region of the site's path, children included. Sampled at `pass`, once for each command buffer it covers.
    /// With the root as its path, a [stretch](super::cuts::Stretch) between two cuts.
    Label,
    /// A submitted command buffer. Sampled at every level.
    CommandBuffer,
}

/// One place in a frame. It has at most one sample in each frame of each lap, but for `Label`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub kind: SiteKind,
    /// Like `vkCmdDraw`; for a pass, the command that began it; empty for labels and command buffers.
    pub command: String,
    pub path: PathId,
    pub pipeline: Option<PipelineId>,
    /// How many sites with the same kind, command, path and pipeline come before it: in its frame, or in this
    /// table where calls come and go and are told apart by what they do.
    pub ordinal: u32,
    /// The render pass that a call is in: a site of kind `Pass`, which comes earlier in the table.
    pub pass: Option<SiteId>,
    /// The name that the program gave the pass, the command buffer, or the target of a copy or clear.
    pub object: Option<String>,
    /// The amount of work when first seen, like `36 vertices`, `8x1x1 groups` or `500x500`; may be empty.
    pub size: String,
}

/// A call's pipeline statistics, summed over `executions`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub site: SiteId,
    pub executions: u64,
    pub vertices: u64,
    pub primitives: u64,
    pub vertex_invocations: u64,
    pub fragment_invocations: u64,
    pub compute_invocations: u64,
}
