//! Reads what a SPIR-V module asks of a device.
//!
//! Compilers declare every capability that the recording device had, so `usage` finds those that are really used and
//! `trim` takes the others out. `workgroup` works out sizes that specialization constants decide, and `flow` where
//! a shader gets its device addresses from. `interface` is what it shares with its pipeline, and `sources` its text.
//! `cheaper` edits it for an experiment.
//!
//! Only a few dozen opcodes matter to the readers, so instructions are walked in place: a module with opcodes newer than any
//! grammar at hand must still be surveyed and passed on unchanged.
#![deny(unsafe_code)]

mod bindings;
pub mod cheaper;
mod flow;
mod instruction;
mod interface;
mod module;
mod sources;
#[cfg(test)]
mod tests;
mod trim;
mod usage;
mod workgroup;

pub use bindings::Binding;
pub use flow::{Flow, Passage, PointerIndex, Read, Space, Stripe, Use};
pub use interface::{Interface, entry_points};
pub use module::Module;
pub use sources::{Source, sources};
pub use trim::{is_removable, trim};
pub use workgroup::Specialization;
