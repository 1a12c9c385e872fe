//! Calls to bytes and back, driven by the schema's steps.
//!
//! A struct is written as its plain fields without padding, then what it points to. A pointer is a byte, 0 or 1,
//! and then its elements, whose number follows from the fields. A chain is `1, sType, struct` for each node, then 0.

mod decode;
mod encode;
pub mod pointers;
mod print;
#[cfg(test)]
mod tests;

pub use bumpalo::Bump as Arena;
pub use decode::{DecodeHooks, Decoded, decode, decode_and_call};
pub(crate) use encode::append;
pub use encode::{EncodeHooks, Keep, Outputs, encode};
pub use print::{print_args, print_returned};

use ash::vk;
use std::marker::PhantomData;

/// Stands in for the `pData` of an update template: the same update as ordinary writes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TemplateData<'a> {
    /// For push descriptors.
    pub pipeline_bind_point: vk::PipelineBindPoint,
    pub descriptor_write_count: u32,
    pub p_descriptor_writes: *const vk::WriteDescriptorSet<'a>,
}

/// Stands in for the `pHostPointer` of a host copy to an image: the bytes that the copy reads.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct HostData<'a> {
    pub size: usize,
    pub p_data: *const u8,
    pub _marker: PhantomData<&'a [u8]>,
}

/// Hooks that change nothing.
pub struct Verbatim;

impl EncodeHooks for Verbatim {}
impl DecodeHooks for Verbatim {}
