//! Instances, binding tables and descriptor buffers hold bytes that only the recording's driver understands. The program's
//! memory keeps those, so that it verifies, loops and trims like any other. Before the device uses such records, a shader
//! copies them to the replayer's own memory and puts this driver's bytes in their place. So it does not matter who wrote them,
//! and bytes that mean nothing here never reach the driver.
//!
//! - `planner`: the walk through a batch that decides what is translated, and when. `writes`: what may have changed by then.
//! - `builds`, `tables`, `sets`: the three subjects. `plan`: what they add to.
//! - `jobs`: the shader, and what it is told to do. `workspace`: a batch's memory.
//! - `inputs`: what builds read, kept for a trim.

mod builds;
mod inputs;
mod jobs;
mod plan;
mod planner;
mod sets;
mod tables;
mod workspace;
mod writes;

pub use inputs::Inputs;
pub use plan::{Compute, Plan, Point, rewrites};
pub use planner::{Held, Translating};
