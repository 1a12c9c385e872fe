//! What all that writes vklap's files needs of Linux.
//!
//! - `staged`: a file that takes its name only once it is whole.
//! - `kept`: files that stay open inside a recorded program.
//! - `signals`: requests to stop, noted so that work can be put in order first.
//! - `drafts`: the staged files of this process, which go with it if it ends at once.

mod drafts;
mod kept;
mod signals;
mod staged;

pub use drafts::{end_at_once, remove_drafts_on_signals};
pub use kept::{Descriptor, KeptFile, past_standard_streams};
pub use signals::{Catching, STOP_SIGNALS, caught_signal, survive_size_limit};
pub use staged::Staged;
