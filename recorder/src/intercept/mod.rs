//! What happens to each call of the program's.
//!
//! - `commands`: the `vkCmd*` path, which takes no lock. `calls`: every other call. `order`: when each is recorded.
//! - `instance`, `device`: how each is created, and the layer's state for it.
//! - `command_buffer`: the calls of one fill. `pools`: which command buffers there are.
//! - `polls`: which queries a poll found available.

mod calls;
mod command_buffer;
mod commands;
mod device;
mod instance;
mod order;
mod polls;
mod pools;

pub use calls::record_call;
pub use commands::record_command;
pub use device::Device;
pub use instance::Instance;
