//! Ways of measuring, as data. Calls no Vulkan.
//!
//! A batch is described by an [`Outline`]. A [`TimingMethod`] turns that into a [`Script`], which says what to add to
//! the batch's calls and what the queries stand for.
//!
//! - `outline`, `script`: those types.
//! - `cuts`, `pairs`, `isolated`, `counts`, `emptied`: the methods.
//! - `probe`: pictures instead of times.
//! - `laps`: which method runs when.
//! - `sites`, `labels`, `selection`: what is timed, in terms that hold across laps. `translators`: whose a label is.
#![deny(unsafe_code)]

mod counts;
mod cuts;
mod emptied;
mod isolated;
mod labels;
mod laps;
mod outline;
mod pairs;
mod probe;
mod script;
mod selection;
mod sites;
#[cfg(test)]
mod tests;
mod translators;

pub use cuts::{BatchWeights, Weights};
pub use emptied::Emptied;
pub use labels::{Label, Labels, Naming, Unended};
pub use laps::{Cutting, LapPlan, Purpose, Quirks, levels, measured_lap, method, schedule};
pub use outline::{Detail, Item, ItemId, ItemKind, Outline, Position, Side, Splits};
pub use probe::{BatchId, Probe, Target};
pub use script::{Op, Script, Slot, Span, Stretch, TimingMethod};
pub use sites::{New, SiteKey, Sites};
