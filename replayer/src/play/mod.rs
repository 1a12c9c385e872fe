//! One lap: reads the trace and replays each record.
//!
//! - `player`: the place in the trace, and the state there.
//! - `router`: which handler takes each record. `call`: a call as the handlers see it.
//! - `objects`, `endings`, `memory`, `descriptors`, `queues`, `waits`, `polls`, `presents`: the handlers, by subject.
//! - `ahead`: which records wait for work on several threads. `backlog`, `updates`: the batches and the descriptor
//!   updates that do. `compiling`: pipelines, before the first lap.
//! - `keeping`: what stands for each kind of object.
//! - `submitter`: the queues, with what fills and times their batches.
//! - `snapshot`: a place in a lap, saved and come back to. `halted`: one that is only looked at.
//! - `self_test`: whether stamps inside a pass read true on this device, and what an empty pair costs.
//! - `failure`: saying where a lap stopped. `adjustments`: saying how it differed from the program.

mod adjustments;
mod ahead;
mod backlog;
mod call;
mod captures;
mod compiling;
mod descriptors;
mod endings;
mod failure;
mod halted;
mod keeping;
mod memory;
mod objects;
mod player;
mod polls;
mod presents;
mod questions;
mod queues;
mod router;
pub mod self_test;
mod snapshot;
mod submitter;
mod updates;
mod waits;

pub use failure::outside_lap;
pub use halted::{Halted, NamedQueue};
pub use player::Player;
pub use snapshot::{ImageCopies, Queries, Saved, Signals, encode_descriptor, encode_pages, pieces};
