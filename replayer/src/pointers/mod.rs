//! Finds which bytes of a trace are device addresses. Calls no Vulkan.
//!
//! A value alone does not tell: a number can lie among a buffer's addresses, and an address can arrive in halves. So the
//! trace is played on paper. Bytes that the host gives keep their origin through copies, and when a shader reads them
//! where its code [follows an address](crate::spirv::Flow), that origin is noted for mending.
//!
//! - `reading`: the records, one by one.
//! - `bound`: what a command buffer binds and pushes.
//! - `shaders`: the code in each pipeline.
//! - `follower`, `cargo`: what one shader reads, and the addresses that it stores for others.
//! - `by_value`: the guess, where the shaders do not tell.
//! - `memory`, `contents`: the buffers that have addresses, and the bytes that may be some.
//! - `ledger`: from an address that is followed to the bytes that must be mended.
#![deny(unsafe_code)]

mod bound;
mod by_value;
mod cargo;
mod contents;
mod follower;
mod ledger;
mod memory;
mod reading;
mod shaders;

pub use reading::find_addresses;
pub(crate) use reading::find_watched;
