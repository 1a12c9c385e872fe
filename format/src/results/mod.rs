//! The `.laps` file: what one replay measured.
//!
//! The replayer streams [`Entry`] values through a [`ResultsWriter`]; [`Results::read`] gathers them. The encoding
//! is positional, so a released type never changes: new data goes into a new, last [`Detail`] variant.

#![forbid(unsafe_code)]

mod bounds;
pub mod cuts;
mod details;
mod entry;
mod file;
mod lap;
mod portraits;
mod run;
mod site;

pub use details::*;
pub use entry::{Entry, ResultsWriter};
pub use file::{Detailed, Results};
pub use lap::*;
pub use portraits::*;
pub use run::*;
pub use site::*;
