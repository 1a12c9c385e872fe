//! The `.vklap` file: a stream of [`Record`]s in the order that the calls took effect.
//!
//! - `record`, `block`, `note`: what the stream holds.
//! - `write`: the writer. `journal` keeps committed records safe from a crash while `compressor` works behind, and
//!   `hashed` is what a thread can do to a record before its turn.
//! - `read`, `repeats`: the reader, which unpacks ahead and keeps what records repeat.
//! - `census`: counts of calls and frames. `shaders`: what is in each pipeline.
//! - `timeline`: the frames as they were recorded. `excerpt`: what a trimmed trace says of itself.

mod block;
mod census;
mod compressor;
mod excerpt;
mod hashed;
mod journal;
mod note;
mod read;
mod record;
mod repeats;
#[cfg(not(released))]
mod shaders;
#[cfg(not(released))]
mod timeline;
mod write;

pub use block::{BlockCall, BlockCalls, BlockWriter};
pub use census::{Census, FrameCounter, FrameRule};
pub use compressor::Backlog;
pub use excerpt::{Cue, Excerpt, Tiles};
pub use hashed::HashedRecord;
pub use journal::{journal_path, salvage};
pub use note::*;
pub use read::{Position, Records, Trace};
pub use record::{BlockHeader, Call, CallHeader, CommandTable, MemoryWrite, Outcome, Record};
#[cfg(not(released))]
pub use shaders::{PipelineParts, Shaders};
#[cfg(not(released))]
pub use timeline::Timeline;
pub use write::{Checkpoint, TraceWriter};
