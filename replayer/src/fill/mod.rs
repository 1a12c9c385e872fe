//! Command buffers are data until they are submitted. Only then is a real one filled, with its secondaries inlined,
//! so that every execution has timestamps of its own.
//!
//! - `filler`: the three steps for a batch: its outline, a method's script for that, and the real command buffers.
//! - `outliner`: recordings to an outline. `subjects`: its items as sites. `indirect`: what their buffers hold.
//! - `shares`: the parts of batches that can be filled at once. `shelf`: batches that need not be filled again.
//! - `encode`: recordings and a script to command buffers. `pieces`: passes that it splits, and `feedback`: the
//!   captures in them. `breaks`: batches that it divides. `emit`: single calls.
//! - `capture`: images that are copied between calls. `trial`: draws that are changed for an experiment.
//! - `interruptions`: where records are [translated](crate::translate) among the calls.
//! - `treatments`: what the two walks do with each command.

mod breaks;
mod capture;
mod emit;
mod encode;
mod feedback;
mod filler;
pub mod indirect;
mod interruptions;
mod outliner;
mod pieces;
mod shares;
mod shelf;
mod subjects;
mod treatments;
mod trial;

pub use capture::Texels;
pub use filler::{Draft, Filled, Filler, Measuring, Order};
pub use outliner::LEAST_SHARE;
pub use trial::{Surveyed, Trial};
