//! What all that writes vklap's files needs of the system.
//!
//! - `staged`: a file that takes its name only once it is whole.
//!
//! `linux` and `windows` each have the rest:
//!
//! - `kept`: files that stay open inside a recorded program.
//! - `signals`: requests to stop, noted so that work can be put in order first.
//! - `drafts`: the staged files of this process, which go with it if it ends at once.
//! - `files`: what the standard library cannot do with a file in one way on both.
//! - `socket`: a line to a child process.

#[cfg(unix)]
mod linux;
mod staged;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use staged::Staged;
#[doc(hidden)]
pub use staged::is_named_as_a_folder;
pub use system::{
    drafts::{end_at_once, remove_drafts_on_signals},
    kept::{KeptFile, past_standard_streams},
    signals::{Catching, caught_signal, survive_size_limit},
};
#[doc(hidden)]
pub use system::{files, socket::Socket};
#[cfg(unix)]
pub use system::{kept::Descriptor, signals::STOP_SIGNALS};
#[cfg(windows)]
#[doc(hidden)]
pub use windows::{handles, jobs};
