//! `vklap compare`: did the new run get slower, and where?
//!
//! - `scope` chooses the frames, `matching` pairs the calls, and `series` reduces each to a number a lap.
//! - `inference` and `change_test` test one thing, allowing for the `yardstick`, and `trial` tests them all.
//! - `findings` says each `change` once, and `verdict` sums them up.
//! - `account` and `slow_frames` say where a loss went, and `work` what the program does differently.
//!   `shader_edits` shows how shaders changed, as source or as a `listing`. With the total, those are the `context`.
//! - `comparison` holds the findings, and `assessment` their context too. `presentation` and `picture` show either.

mod account;
mod assessment;
mod change;
mod change_test;
mod comparison;
mod context;
mod findings;
mod inference;
mod listing;
pub(crate) mod matching;
mod picture;
mod presentation;
mod scope;
mod series;
mod shader_edits;
mod slow_frames;
mod trial;
mod verdict;
mod work;
mod yardstick;

pub use crate::measured::nothing_measured;
pub use assessment::{Assessment, DEFAULT_THRESHOLD, NoFrames, Options};
pub use change::{Blame, Change, Kind};
pub use comparison::{Compared, Comparison};
pub use verdict::Verdict;
