//! A place in a lap, saved and come back to, in two ways.
//!
//! - `saved`: from anywhere. It ends all objects and makes them anew from the state's own records.
//! - `rewind`: from the end of a known span. It keeps the objects, and puts back only what the span changes.
//! - `images`, `bytes`, `backup`, `signals`: what only the device knew, by subject.
//! - `descriptors`: the state's descriptors, as calls.

mod backup;
mod bytes;
mod descriptors;
mod images;
mod rewind;
mod saved;
mod signals;

pub use backup::pieces;
pub use descriptors::encode as encode_descriptor;
pub use images::ImageCopies;
pub use rewind::{NoRoom, Rewind};
pub use saved::Saved;
pub use signals::{Queries, Signals};
