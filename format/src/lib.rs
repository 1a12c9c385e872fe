//! What vklap's other crates agree on. Opens no device.
//!
//! - [`schema`]: the Vulkan API as tables.
//! - [`view`]: safe, read-only views of decoded calls.
//! - [`codec`]: the one walker that encodes, decodes, translates and prints calls.
//! - [`layer`]: the loader's interface, and an entry point for each command.
//! - [`container`]: the checksummed chunks that both kinds of file are made of.
//! - [`trace`]: the `.vklap` file.
//! - [`results`]: the `.laps` file.
//! - [`experiments`]: what `vklap why` asks of a replay, and what comes back.
//! - [`FrameChoice`]: the ways to name some frames.
//! - [`limits`]: the sizes past which input is refused.
//! - [`os`]: files that appear whole or not at all, whatever signal comes.

mod choice;
pub mod codec;
pub mod container;
mod error;
pub mod experiments;
pub mod layer;
pub mod limits;
pub mod os;
mod packed;
pub mod results;
pub mod schema;
pub mod trace;
mod units;
pub mod view;

pub use choice::{FrameChoice, Pick};
pub use error::{Malformed, ReadError, ReadFault};
pub use units::{CallNumber, FrameNumber, FrameRange, Nanos, ThreadId};
