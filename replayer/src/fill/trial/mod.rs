//! An experiment on some draws, in a lap of its own. All work before them runs as it was recorded, and no work after
//! them runs at all, so nothing meets data that the program could not have made.
//!
//! - `runs`: the draws in a batch, and what is bound for them.
//! - `altered`: one of them, as an experiment records it.
//! - `lap`: the script of each batch, and what the lap found.

mod altered;
mod lap;
mod runs;

pub use altered::Altered;
pub use lap::{Surveyed, Trial};
