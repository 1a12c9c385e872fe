//! A place in a lap, saved and come back to, in two ways.
//!
//! - `saved`: from anywhere. It ends all objects and makes them anew from the state's own records.
//! - `rewind`: from the end of a known span. It keeps the objects, and puts back only what the span changes.
//! - `images`, `bytes`, `backup`, `structures`, `signals`: what only the device knew, by subject.
//! - `descriptors`, `pages`: the state's descriptors and sparse binds, as calls.

mod backup;
mod bytes;
mod descriptors;
mod images;
mod pages;
mod rewind;
mod saved;
mod signals;
mod structures;

pub use backup::pieces;
pub use descriptors::encode as encode_descriptor;
pub use images::ImageCopies;
pub use pages::encode as encode_pages;
pub use rewind::{NoRoom, Rewind};
pub use saved::Saved;
pub use signals::{Queries, Signals};
