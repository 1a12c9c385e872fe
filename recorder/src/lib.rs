//! The Vulkan layer that writes traces. The `vklap` binary embeds it.
//!
//! - `loader`, `instance`, `device`, `registry`: the way into the layer, and on down the chain.
//! - `command_buffer`: the `vkCmd*` path, which takes no lock. `call`: every other call, and their order.
//! - `ignored`: which pointers and handles must not be followed. `texels`: how many bytes an image copy moves.
//! - `memory`: what the program writes to mapped memory.
//! - `hidden`: what the program is not offered. `present`: presented images, for `--digests`.
//! - `session`, `settings`, `process`: the trace of this process, from its first instance to its exit.
//! - `protocol`: what the layer and `vklap record` tell each other.

mod call;
mod command_buffer;
mod device;
mod hidden;
mod ignored;
mod instance;
mod loader;
mod memory;
mod present;
mod process;
mod protocol;
mod registry;
mod session;
mod settings;
mod texels;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic stops the recording and not the program, which still needs what the lock guards.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
