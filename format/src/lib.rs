//! What vklap's other crates agree on. Opens no device.
//!
//! - [`container`]: the checksummed chunks that both kinds of file are made of.
//! - [`results`]: the `.laps` file.
//! - [`limits`]: the sizes past which input is refused.

pub mod container;
mod error;
pub mod limits;
mod packed;
pub mod results;
mod units;

pub use error::{Malformed, ReadError, ReadFault};
pub use units::{FrameNumber, FrameRange, Nanos, ThreadId};
