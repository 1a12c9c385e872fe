//! Keeps out of the trace what cannot go in.
//!
//! - `hidden`: extensions and features that the program is not offered.
//! - `sanitizer`: the pointers and handles that the specification says to ignore, and which may therefore hold junk.
//!   The encoder hands over a copy of each struct that has such fields, and they are cleared there before it follows
//!   any. The rules are in:
//!   - `descriptors`: writes, and the templates that are turned into writes.
//!   - `pipeline`: state that is dynamic, discarded or outside a library's part.
//!   - `builds`: the geometries of acceleration structures.
//!   - `host_copy`: the bytes that a host copy to an image reads.
//!   - `fields`: structs whose own fields say what is ignored.
//! - `facts`: what these rules need to know of earlier objects.

mod builds;
mod descriptors;
mod facts;
mod fields;
pub mod hidden;
mod host_copy;
mod pipeline;
mod sanitizer;

pub use facts::Facts;
pub use host_copy::HostCopy;
pub use sanitizer::Sanitizer;
