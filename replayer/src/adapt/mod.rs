//! The program's objects on this device, and each way in which a recorded call is fitted to it.
//!
//! - `live`: all of that together. `handles`, `stand_in`, `retired`: how it is found, and how it ends.
//! - `pins`, `spares`: what is kept from lap to lap.
//! - `translate`: recorded arguments to live ones, by `chains`, `families` and `rewrite`. `arguments`: changing them.
//! - `cache`, `descriptions`: immutable objects, which last for all laps, and what is known about them.
//! - `recipes`, `variants`: how shaders and pipelines were made, and cheaper ones for an experiment.
//! - `memory`, `allocation`, `pitch`, `aligned_copies`, `addresses`, `relocation`: where bytes are.
//! - `structures`, `sparse`: acceleration structures, and sparse resources.
//! - `dictionary`, `groups`, `set_shapes`: what a driver hands out as bytes, for [`translate`](crate::translate).
//! - `descriptors`, `push`, `swapchain`, `render_pass`, `attached`, `fallback_commands`, `carried_counts`,
//!   `depth_texels`, `zeroed`: those subjects.

mod addresses;
pub mod aligned_copies;
mod allocation;
pub mod arguments;
mod attached;
mod cache;
mod carried_counts;
mod chains;
mod depth_texels;
mod descriptions;
mod descriptors;
pub mod dictionary;
pub mod fallback_commands;
mod families;
pub mod groups;
mod handles;
mod live;
pub mod memory;
mod pins;
mod pitch;
pub mod push;
mod recipes;
mod relocation;
pub mod render_pass;
mod retired;
pub mod rewrite;
pub mod set_shapes;
mod spares;
pub mod sparse;
mod stand_in;
pub mod structures;
mod swapchain;
mod translate;
pub mod variants;
pub mod zeroed;

pub use addresses::{ADDRESS_BYTES, Addresses, Reached};
pub use cache::Description;
pub use carried_counts::CarriedCounts;
pub use depth_texels::DepthTexel;
pub use descriptions::Descriptions;
pub use handles::{DeviceIndex, HandleMap, Handles};
pub use live::{Live, QueryPool};
pub use pins::Pins;
pub use relocation::{Pushed, Relocation};
pub use retired::Remains;
pub use spares::Spare;
pub use stand_in::stand_in;
pub use swapchain::{Swapchain, plain_layout};
pub use translate::Translator;
