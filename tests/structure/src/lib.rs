//! Holds the structure of vklap's crates. It reads their source and builds none of them, so
//! `cargo test -p vklap-structure` is quick.
//!
//! - Among the files and folders of one folder, its `mod.rs` included, imports form no cycle. A name counts towards
//!   the file that defines it, whatever re-exports it; `mod` and `pub use` lines do not count themselves.
//! - A type's inherent `impl` blocks are in one file.
//!
//! Test code and generated code are exempt. `modules` reads a crate, `names` resolves paths, and `rules` judges.

mod modules;
mod names;
mod rules;
#[cfg(test)]
mod tests;

pub use rules::faults;
