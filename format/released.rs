//! vklap's files, and the Vulkan calls in them.
//!
//! The enums of [`schema`] were released as exhaustive, so they cannot gain a command, a struct or a handle. They and the
//! modules that name them ([`codec`], [`layer`], [`trace`] and [`view`]) therefore know only the calls of release 0.1.0,
//! and refuse a trace with others as that release does. [`current`] has the same modules, from the same source, for every
//! call that vklap records, and its enums may grow. All other items are the same in both.

#[path = "src/codec/mod.rs"]
pub mod codec;
#[path = "src/layer.rs"]
pub mod layer;
#[path = "src/packed.rs"]
mod packed;
#[path = "src/schema/mod.rs"]
pub mod schema;
#[path = "src/trace/mod.rs"]
pub mod trace;
#[path = "src/view/mod.rs"]
pub mod view;

pub use current::*;
pub use vklap_format_current as current;

impl schema::StructId {
    /// None for a struct that came after the release.
    pub fn of_current(id: current::schema::StructId) -> Option<Self> {
        Self::ALL.iter().copied().find(|&known| id == known.into())
    }
}
