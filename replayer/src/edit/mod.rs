//! A trace with some calls left out or some shaders replaced, as a trace of its own. It is surveyed, checked and
//! replayed like any other.
//!
//! - `edits`: what is asked for. `fit`: whether a shader can take another's place. `rewrite`: the new trace.

mod edits;
mod fit;
mod rewrite;

pub use edits::Edits;
