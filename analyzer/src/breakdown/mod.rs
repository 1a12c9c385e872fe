//! The mean frame, in rows that do not overlap and add up to it.
//!
//! - `parts`: what each call, group of like calls, barrier and pass takes alone.
//! - `overlap`: how much of that is hidden in the frame.
//! - `rows`: the result, and what is said about it.

mod overlap;
mod parts;
mod rows;

pub(crate) use parts::TRUSTED_FLOORS;
pub use rows::{Breakdown, Kind, Row};
