//! The default method: single stamps at *cuts*, between which no time is lost.
//!
//! A pair of stamps around a small draw times the stamps, and a pass of its own times the pass. So only costly calls
//! are cut out. The rest lie in stretches of random length, each an equation from which the analyzer fits their costs.
//!
//! - `weights`: what earlier laps have found that each call costs.
//! - `choice`: between which calls a lap cuts.
//! - `method`: the script that makes those cuts.

mod choice;
mod method;
#[cfg(test)]
mod tests;
mod weights;

pub use choice::Aim;
pub use method::Cuts;
pub use weights::{BatchWeights, Weights};
