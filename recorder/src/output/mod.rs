//! Where the recording goes.
//!
//! - `session`: the trace of this process, from its first instance to its exit, and its lock.
//! - `stream`: what that lock guards: the writer, the count of frames, and where `--stop-after` ends them.
//! - `waiting`: blocks and frequent calls, which do without that lock.
//! - `messages`, `protocol`: what the layer tells `vklap record`, or the user. `marks`: what it hears from there.
//! - `files`: creates files without replacing any. `settings`: the user's choices.

mod files;
mod marks;
mod messages;
pub mod protocol;
mod session;
mod settings;
mod stream;
mod waiting;

pub use session::Session;
pub use settings::{Settings, Tracking};
pub use stream::Marking;
