//! Which call of a trace is which, found before the first lap and from all frames, so that it is the same whichever are
//! measured. Calls no Vulkan.
//!
//! - `table`: [`Roster`], the result. `builder`, `learner`: the readings that make it.
//! - `reader`: a trace's calls in the order that they execute, with their labels. `bound`: what each has bound.
//! - `prints`, `sizes`: what a call does, as hashes and as an amount of work.
//! - `identity`: whether order tells calls apart, and if not, what does. `tags`: the ends of their ids.
//! - `scales`: one call at sizes that are far apart. `names`: what a call works on.
//! - `unended`: labels that the program never ends.
#![deny(unsafe_code)]

mod bound;
mod builder;
mod identity;
mod learner;
pub mod names;
mod prints;
mod reader;
mod scales;
pub mod sizes;
mod table;
mod tags;
mod unended;

pub use builder::{find_unended, take};
pub use table::{Listing, Roll, Roster, Row};
