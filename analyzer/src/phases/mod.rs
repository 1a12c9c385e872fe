//! Loading and steady stretches of a run, found from what its frames do.
//!
//! - `work`: what each frame does, and when two do alike.
//! - `stretches`: frames that are alike, with the few others among them.
//! - `repeats`: a pattern of submissions that comes again and again.
//! - `course`: the phases of a run, and the one that matters.

mod course;
mod repeats;
mod stretches;
mod work;

pub use course::{Course, Phase, PhaseKind};
