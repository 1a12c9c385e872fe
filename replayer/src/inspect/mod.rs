//! What a trace's calls and shaders are, read without a device.
//!
//! - `inspector`: [`Inspector`], which has `reader` go through some frames batch by batch.
//! - `catalog`: the code of each shader. `facts`: what results keep of those that were timed.
//! - `listing`: a frame's passes and calls. `call`: one of them in full.
//! - `costliest`: the passes and draws that get a thumbnail. `sittings`: where their pictures are taken.
//! - `bindings`, `attachments`: what a call reads, and what it draws to. `resources`: how either is described.
//!   `descriptor_buffers`: what is in the sets that lie in those.
#![deny(unsafe_code)]

mod attachments;
mod bindings;
mod call;
mod catalog;
mod costliest;
mod descriptor_buffers;
mod facts;
mod inspector;
mod listing;
mod reader;
mod resources;
mod sittings;

pub use crate::spirv::Source;
pub use attachments::Attachment;
pub use bindings::{Descriptor, VertexInput};
pub use call::{Call, StageShader};
pub(crate) use catalog::Catalog;
pub use catalog::{ShaderCode, shaders};
pub(crate) use facts::shader_facts;
pub use inspector::Inspector;
pub(crate) use listing::selected_calls;
pub use listing::{Frame, Listed, Pass};
pub(crate) use reader::Reader;
pub use resources::{Bytes, Resource, Texels};
pub(crate) use sittings::{Sitting, sittings};
