//! The `.laps` file: what one replay measured.
//!
//! The replayer streams [`Entry`] values through a [`ResultsWriter`]; [`Results::read`] gathers them. The encoding
//! is positional, so a released type never changes: new data goes into a new, last `Entry` variant.

#![forbid(unsafe_code)]

pub mod cuts;
mod entry;
mod file;
mod lap;
mod run;
mod site;

pub use entry::{Entry, ResultsWriter};
pub use file::Results;
pub use lap::*;
pub use run::*;
pub use site::*;
