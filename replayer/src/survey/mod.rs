//! One pass over a trace that finds what it uses, as opposed to what it enabled. It needs no device.
//!
//! - `findings`: [`Survey`], the result.
//! - `surveyor`, `skim`, `repeats`: the pass itself, and its short cuts for the commonest commands.
//! - `applications`, `buffers`, `descriptors`, `devices`, `failures`, `fixed_function`, `groups`, `images`, `labels`,
//!   `maintenance`, `memory`, `names`, `neutral`, `passes`, `pipelines`, `sparse`, `structures`, `writers`: the rules, by
//!   subject.
//! - `edges`, `stalls`: where a range of frames can begin and end. `batches`: what a call submits.
//! - `polls`: what a poll of an event or of queries waited for.
//! - `context`: the call in hand, and the needs and limits that all subjects add to.
//! - `needs`, `ids`: what is found, and where.
//! - `mends`, `address_map`: what a second pass finds of device addresses.
#![deny(unsafe_code)]

mod address_map;
mod applications;
mod batches;
mod buffers;
mod context;
mod descriptors;
mod devices;
mod edges;
mod failures;
mod findings;
mod fixed_function;
mod groups;
mod ids;
mod images;
mod labels;
mod maintenance;
mod memory;
mod mends;
mod names;
mod needs;
mod neutral;
mod passes;
mod pipelines;
mod polls;
mod repeats;
mod skim;
mod sparse;
mod stalls;
mod structures;
mod surveyor;
#[cfg(test)]
mod tests;
mod writers;

pub use devices::RecordedQueue;
pub use findings::Survey;

pub(crate) use address_map::AddressMap;
pub(crate) use applications::first_application;
pub(crate) use batches::{SubmittedBatch, batches};
pub(crate) use buffers::BufferKey;
pub(crate) use devices::FamilyUse;
pub(crate) use edges::Span;
pub(crate) use ids::{BlockFacts, ObjectId, RecordNumber};
pub(crate) use images::{ATTACHED, ImageUse, ZERO_INITIALIZED};
pub(crate) use memory::{DESCRIPTOR_USAGE, ZERO_INITIALIZE};
pub(crate) use mends::{ConstantsHash, Half, Mend, Mends};
pub(crate) use needs::ImageKind;
pub(crate) use needs::{CallPlace, Limit, Need, TexelOffset, TexelUse, Tiling, Uses};
pub(crate) use structures::Build;
