//! The Vulkan layer that writes traces. The `vklap` binary embeds it. Each module imports only from those after it.
//!
//! - `layer`: the loader's entry points.
//! - `intercept`: the order of calls, the `vkCmd*` path, and the instance and device that own the subjects below.
//! - `present`: presented images, for `--digests`. `copies`: the same for host copies from images.
//! - `sanitize`: hidden extensions, and pointers that may hold junk.
//! - `boundaries`: frame marks, and the extension for them where the driver lacks it.
//! - `captures`: device addresses that a replay can ask for again.
//! - `memory`: what the program writes to mapped memory.
//! - `driver`: the next layer's functions, and a call on its way to them.
//! - `output`: this process's trace and its lock, the settings, and messages to `vklap record`.
//! - `lanes`: where threads leave things without waiting for one another.
//! - `os`: watched and shared pages, signals, fork and exit.
//! - `panics`: a panic stops the recording and not the program.

mod boundaries;
mod captures;
mod copies;
mod driver;
mod intercept;
mod lanes;
mod layer;
mod memory;
mod os;
mod output;
mod panics;
mod present;
mod sanitize;
