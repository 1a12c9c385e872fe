//! What a span of records uses and changes of all that came before it. Calls no Vulkan.
//!
//! A loop puts back only what the span changes, and a trim keeps only what it uses. Where the records do not tell, as
//! with a shader's reads and writes, all that it could reach counts.
//!
//! - `findings`: [`Reach`], the result.
//! - `reading`: the records of the span, one by one.
//! - `commands`: what each `vkCmd*` call does with its arguments.
//! - `tracker`: from uses of buffers, images and descriptors to the findings.
#![deny(unsafe_code)]

mod commands;
mod findings;
mod reading;
mod tracker;

pub use findings::Reach;
pub use reading::{find, follow};
