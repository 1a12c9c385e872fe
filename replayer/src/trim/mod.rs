//! Some frames of a trace as a trace of their own: a set-up that makes what they use, and then their records.
//!
//! All is written in the recording's terms, with its handles, formats, queue families and addresses.
//!
//! - `steps`: the order of it.
//! - `cut`: where the set-up takes over from the records, and what it must hold.
//! - `objects`: creations, descriptors and recordings, which the trace itself tells.
//! - `buffers`, `images`, `structures`, `signals`: what only a device can tell.
//! - `frames`: the records that are copied.
//! - `scribe`, `uploader`: calls of the set-up's own, and its submissions.

mod buffers;
mod cut;
mod frames;
mod images;
mod objects;
mod scribe;
mod signals;
mod steps;
mod structures;
mod uploader;

pub use scribe::{Scribe, pointer};
pub use steps::write;
