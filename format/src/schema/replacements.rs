//! vklap's own structs, which stand in for untyped pointers whose size depends on another object.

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
