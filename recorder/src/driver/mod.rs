//! The next layer down, which to the recorder is the driver.
//!
//! - `call`: a call of the program's on its way down. `submit`: both kinds of queue submission in one form.
//! - `instance`, `device`: the next layer's side of each, and the recorder's own questions to it.
//! - `functions`: their tables. `registry`: from a dispatchable handle to the layer's state for it.
//! - `chain`: changes to a `pNext` chain on its way down.
//! - `texels`: how many bytes an image copy moves.

mod call;
pub mod chain;
mod device;
mod functions;
mod instance;
mod registry;
mod submit;
pub mod texels;

pub use call::{AnyArgs, Call, is_frequent};
pub use device::Driver;
pub use instance::InstanceDriver;
pub use registry::Registry;
pub use submit::{Signal, Submission, ends_frame};
