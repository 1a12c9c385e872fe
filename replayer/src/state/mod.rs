//! Where the recorded program is, in the trace's own terms. Calls no Vulkan and holds no live handle, so a clone of
//! a [`State`] can be kept and come back to.
//!
//! - `program`: the state, and how each record changes it.
//! - `recordings`, `walk`: command buffers as data, and a batch's calls in the order that they execute.
//! - `binds`: what a call binds for shaders.
//! - `objects`: what else a snapshot needs, which is followed only on request. Its parts are:
//!   - `history`: the records that made what exists now.
//!   - `resources`, `attachments`: buffers and images, and the views and passes that use them.
//!   - `descriptors`, `layouts`: what is in each descriptor set, and which layout each image is in.
//!   - `pages`, `structures`: what is behind sparse resources, and how acceleration structures were built.
//!   - `events`: which command last set each event.
#![deny(unsafe_code)]

mod attachments;
mod binds;
mod descriptors;
mod events;
mod history;
mod layouts;
mod objects;
mod pages;
mod program;
mod recordings;
pub mod resources;
pub mod structures;
#[cfg(test)]
mod tests;
mod walk;

pub use attachments::{Viewed, overwrites};
pub use binds::{Bound, MOST_PUSHED, POINTS, binding_tables, bound, point_of, stages_of};
pub use descriptors::{Content, DescriptorWrite, contents};
pub use history::Key;
pub use layouts::{ImageLayouts, PLANES, aspects};
pub use objects::{Inputs, Objects, named_object};
pub use pages::{Binds, Pages, binds_of};
pub use program::{Frames, Moment, State};
pub use recordings::{FillId, Recording, Recordings};
pub use walk::{Step, Walk};
