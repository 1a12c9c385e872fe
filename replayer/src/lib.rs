//! Re-executes a trace on a device and times its calls.

pub mod gpu;
pub mod plan;
mod spirv;
pub mod survey;
