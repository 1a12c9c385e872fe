//! Which words of its input a shader may take for device addresses, and which it may store for another to do so.
//!
//! An address is known by its high word: offsets and counts are added only to the low one. The answer may name words
//! that are never used so, but leaves out none that are.
//!
//! - `declared`, `stripe`: types, and where their parts lie.
//! - `places`: where a pointer leads.
//! - `builder`, `graph`: how values pass from instruction to instruction.
//! - `summary`: [`Flow`], the result.

mod builder;
mod declared;
mod graph;
mod places;
mod stripe;
mod summary;

pub use graph::Passage;
pub use places::Space;
pub use stripe::Stripe;
pub use summary::{Flow, PointerIndex, Read, Use};
