//! Ways of measuring, as data. Calls no Vulkan.
//!
//! A batch is described by an [`Outline`]. A [`TimingMethod`] turns that into a [`Script`], which says what to add to
//! the batch's calls and what the queries stand for.
//!
//! - `outline`, `script`: those types.
//! - `pairs`, `isolated`, `counts`, `emptied`: the methods.
//! - `laps`: which method runs when.
//! - `sites`, `labels`, `selection`: what is timed, in terms that hold across laps.
#![deny(unsafe_code)]

mod counts;
mod emptied;
mod isolated;
mod labels;
mod laps;
mod outline;
mod pairs;
mod script;
mod selection;
mod sites;
#[cfg(test)]
mod tests;

pub use emptied::Emptied;
pub use labels::{Labels, Naming};
pub use laps::{LapPlan, Purpose, Quirks, levels_around, method, schedule};
pub use outline::{Detail, Item, ItemId, ItemKind, Outline, Position, Side};
pub use script::{Op, Script, Slot, Span, TimingMethod};
pub use selection::Selection;
pub use sites::{SiteKey, Sites};
