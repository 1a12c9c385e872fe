//! The devices of this machine.
//!
//! - `abilities`: all that a device offers.
//! - `physical_device`: a device that can be asked questions.
//! - `instance`: the loader, the validation layer and the choice of a device. `application`: whom that is for.
//! - `description`: what a device says of itself.
//! - `features`: features by name, whichever struct holds them.
//! - `chain`, `version`: `pNext` chains and core versions.

mod abilities;
mod application;
mod chain;
mod description;
mod features;
mod instance;
mod physical_device;
mod version;

pub use abilities::Abilities;
pub(crate) use application::Application;
pub use chain::StructChain;
pub use description::Gpu;
pub use features::Feature;
pub use instance::{Instance, Unavailable};
pub use physical_device::PhysicalDevice;
pub use version::ApiVersion;
