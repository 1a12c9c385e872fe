//! What a trace's calls and shaders are, read without a device.
//!
//! - `inspector`: [`Inspector`], which reads some frames batch by batch.
//! - `catalog`: the code of each shader.
//! - `listing`: a frame's passes and calls. `call`: one of them in full.
//! - `bindings`, `attachments`: what a call reads, and what it draws to. `resources`: how either is described.
#![deny(unsafe_code)]

mod attachments;
mod bindings;
mod call;
mod catalog;
mod inspector;
mod listing;
mod resources;

pub use crate::spirv::Source;
pub use attachments::Attachment;
pub use bindings::{Descriptor, VertexInput};
pub use call::{Call, StageShader};
pub(crate) use catalog::Catalog;
pub use catalog::{ShaderCode, shaders};
pub use inspector::Inspector;
pub(crate) use listing::selected_calls;
pub use listing::{Frame, Listed, Pass};
pub use resources::{Bytes, Resource, Texels};
