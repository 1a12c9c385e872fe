//! vklap's own structs, which stand in for what the schema cannot describe: untyped pointers whose size depends on another
//! object, and unions that hold pointers.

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

/// Stands in for a `VkAccelerationStructureGeometryKHR`, together with the range of it that is built. Fields that its type
/// does not have are zero.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
#[non_exhaustive]
pub struct Geometry<'a> {
    pub geometry_type: vk::GeometryTypeKHR,
    pub flags: vk::GeometryFlagsKHR,
    /// Only its count, where a call gives no more than the most primitives.
    pub range: vk::AccelerationStructureBuildRangeInfoKHR,
    /// Of its vertices, boxes or instances.
    pub data: vk::DeviceAddress,
    pub stride: u64,
    pub vertex_format: vk::Format,
    pub max_vertex: u32,
    pub index_type: vk::IndexType,
    pub array_of_pointers: vk::Bool32,
    pub index_data: vk::DeviceAddress,
    pub transform_data: vk::DeviceAddress,
    _marker: PhantomData<&'a ()>,
}

impl Geometry<'_> {
    /// # Safety
    /// The geometry's type says which member of its union is valid.
    pub unsafe fn new(
        given: &vk::AccelerationStructureGeometryKHR,
        range: vk::AccelerationStructureBuildRangeInfoKHR,
    ) -> Self {
        let head = Self { geometry_type: given.geometry_type, flags: given.flags, range, ..Self::default() };
        // SAFETY: the caller vouches for the member, and an address is eight plain bytes either way.
        unsafe {
            match given.geometry_type {
                vk::GeometryTypeKHR::TRIANGLES => {
                    let triangles = given.geometry.triangles;
                    let is_indexed = triangles.index_type != vk::IndexType::NONE_KHR;
                    Self {
                        data: triangles.vertex_data.device_address,
                        stride: triangles.vertex_stride,
                        vertex_format: triangles.vertex_format,
                        max_vertex: triangles.max_vertex,
                        index_type: triangles.index_type,
                        index_data: if is_indexed { triangles.index_data.device_address } else { 0 },
                        transform_data: triangles.transform_data.device_address,
                        ..head
                    }
                }
                vk::GeometryTypeKHR::AABBS => {
                    Self { data: given.geometry.aabbs.data.device_address, stride: given.geometry.aabbs.stride, ..head }
                }
                _ => {
                    let instances = given.geometry.instances;
                    Self { data: instances.data.device_address, array_of_pointers: instances.array_of_pointers, ..head }
                }
            }
        }
    }

    /// As Vulkan takes it, beside its `range`.
    pub fn to_vulkan(&self) -> vk::AccelerationStructureGeometryKHR<'static> {
        let at = |device_address| vk::DeviceOrHostAddressConstKHR { device_address };
        let geometry = match self.geometry_type {
            vk::GeometryTypeKHR::TRIANGLES => vk::AccelerationStructureGeometryDataKHR {
                triangles: (vk::AccelerationStructureGeometryTrianglesDataKHR::default().vertex_data(at(self.data)))
                    .vertex_stride(self.stride)
                    .vertex_format(self.vertex_format)
                    .max_vertex(self.max_vertex)
                    .index_type(self.index_type)
                    .index_data(at(self.index_data))
                    .transform_data(at(self.transform_data)),
            },
            vk::GeometryTypeKHR::AABBS => vk::AccelerationStructureGeometryDataKHR {
                aabbs: vk::AccelerationStructureGeometryAabbsDataKHR::default().data(at(self.data)).stride(self.stride),
            },
            _ => vk::AccelerationStructureGeometryDataKHR {
                instances: (vk::AccelerationStructureGeometryInstancesDataKHR::default().data(at(self.data)))
                    .array_of_pointers(self.array_of_pointers != vk::FALSE),
            },
        };
        vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(self.geometry_type)
            .flags(self.flags)
            .geometry(geometry)
    }
}

/// Stands in for a `VkDescriptorGetInfoEXT` and what it points to. Fields that its type does not use are zero, as all are in
/// a null descriptor.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
#[non_exhaustive]
pub struct DescriptorInfo<'a> {
    pub ty: vk::DescriptorType,
    pub image_layout: vk::ImageLayout,
    pub sampler: vk::Sampler,
    pub image_view: vk::ImageView,
    /// Of a buffer's bytes, or of an acceleration structure.
    pub address: vk::DeviceAddress,
    pub range: u64,
    pub format: vk::Format,
    _marker: PhantomData<&'a ()>,
}

impl DescriptorInfo<'_> {
    /// # Safety
    /// `given` is valid.
    pub unsafe fn new(given: &vk::DescriptorGetInfoEXT) -> Self {
        use vk::DescriptorType as Type;
        let mut info = Self { ty: given.ty, ..Self::default() };
        // SAFETY: the type says which member is valid, and those that point to one kind of struct are alike.
        unsafe {
            match given.ty {
                Type::SAMPLER => info.sampler = *given.data.p_sampler,
                Type::ACCELERATION_STRUCTURE_KHR => info.address = given.data.acceleration_structure,
                _ if info.is_of_image() => {
                    let image = given.data.p_sampled_image.as_ref().copied().unwrap_or_default();
                    (info.image_view, info.image_layout) = (image.image_view, image.image_layout);
                    info.sampler = if given.ty == Type::COMBINED_IMAGE_SAMPLER { image.sampler } else { info.sampler };
                }
                _ => {
                    let bytes = given.data.p_uniform_buffer.as_ref().copied().unwrap_or_default();
                    (info.address, info.range) = (bytes.address, bytes.range);
                    info.format = if info.is_of_texels() { bytes.format } else { info.format };
                }
            }
        }
        info
    }

    pub fn is_of_image(&self) -> bool {
        use vk::DescriptorType as Type;
        matches!(
            self.ty,
            Type::COMBINED_IMAGE_SAMPLER | Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE | Type::INPUT_ATTACHMENT
        )
    }

    pub fn is_of_texels(&self) -> bool {
        matches!(self.ty, vk::DescriptorType::UNIFORM_TEXEL_BUFFER | vk::DescriptorType::STORAGE_TEXEL_BUFFER)
    }

    /// Gives `take` the same as Vulkan has it.
    pub fn with_vulkan<T>(&self, take: impl FnOnce(&vk::DescriptorGetInfoEXT) -> T) -> T {
        use vk::{DescriptorDataEXT as Data, DescriptorType as Type, Handle};
        let Self { ty, image_layout, sampler, image_view, address, range, format, .. } = *self;
        let image = vk::DescriptorImageInfo { sampler, image_view, image_layout };
        let bytes = vk::DescriptorAddressInfoEXT::default().address(address).range(range).format(format);
        let data = match ty {
            Type::SAMPLER => Data { p_sampler: &sampler },
            Type::COMBINED_IMAGE_SAMPLER => Data { p_combined_image_sampler: &image },
            Type::ACCELERATION_STRUCTURE_KHR => Data { acceleration_structure: address },
            _ if !image_view.is_null() => Data { p_sampled_image: &image },
            _ if address != 0 => Data { p_uniform_buffer: &bytes },
            _ => Data { p_uniform_buffer: std::ptr::null() },
        };
        take(&vk::DescriptorGetInfoEXT::default().ty(ty).data(data))
    }
}
