//! A place in a lap, saved and come back to.
//!
//! Coming back ends all objects and makes them anew from the state's own records, so nothing that happened in between
//! can show. Then it puts back what only the device knew.
//!
//! - `saved`: those steps.
//! - `images`, `bytes`, `signals`: contents, by subject.
//! - `descriptors`: the state's descriptors, as calls.

mod bytes;
mod descriptors;
mod images;
mod saved;
mod signals;

pub use images::ImageCopies;
pub use saved::Saved;
