//! What commands and descriptors let the device write.

use super::roads::{Code, Roads};
use crate::driver::texels::{self, ImageShape};
use ash::vk::{self, Handle};
use std::ops::Range;
use vklap_format::{
    codec::pointers::slice,
    schema::{Args, Command, args::*},
};

/// Bytes of a buffer. The size may reach past its end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub size: u64,
}

#[derive(Clone, Copy)]
pub enum Effect {
    /// Any work may write anywhere in the span from now on.
    Shaded(Span),
    /// The same for this many bytes at an address.
    ShadedAt(vk::DeviceAddress, u64),
    /// The command uses what lies from there on as scratch space.
    Scratch(vk::DeviceAddress),
    /// The command writes a structure there, in a form of the driver's own.
    Serialised(vk::DeviceAddress),
    /// The work takes these roads.
    Takes(Roads),
    /// The work takes the roads of these shaders.
    Runs(Code),
    /// The command writes the span, from this offset of this buffer if that is not null.
    Transfer(Span, (vk::Buffer, u64)),
    /// The command writes query results, which differ from run to run.
    Queries(Span),
    /// The size depends on the image's format, which is not looked up while commands are recorded.
    ImageCopy(vk::Image, vk::Buffer, vk::BufferImageCopy),
}

impl Span {
    pub fn whole(buffer: vk::Buffer) -> Self {
        Self { buffer, offset: 0, size: vk::WHOLE_SIZE }
    }

    pub fn range(self) -> Range<u64> {
        self.offset..self.offset.saturating_add(self.size)
    }

    /// `part` counts from the span's start.
    pub fn part(self, part: &Range<u64>) -> Self {
        Self { offset: self.offset.saturating_add(part.start), size: part.end - part.start, ..self }
    }

    pub fn of_image_copy(shape: &ImageShape, buffer: vk::Buffer, region: &vk::BufferImageCopy) -> Self {
        let pitch = [region.buffer_row_length, region.buffer_image_height];
        let size = texels::copy_bytes(shape, &region.image_subresource, region.image_extent, pitch);
        Self { buffer, offset: region.buffer_offset, size }
    }
}

/// Whether the command writes an image, whatever its arguments.
const fn paints(command: Command) -> bool {
    use Command::*;
    matches!(
        command,
        CmdBeginRenderPass
            | CmdBeginRenderPass2
            | CmdBeginRendering
            | CmdCopyImage
            | CmdCopyImage2
            | CmdCopyBufferToImage
            | CmdCopyBufferToImage2
            | CmdBlitImage
            | CmdBlitImage2
            | CmdResolveImage
            | CmdResolveImage2
            | CmdClearColorImage
            | CmdClearDepthStencilImage
    )
}

/// Whether [`add`] can find anything in the command.
pub const fn has_any(command: Command) -> bool {
    use Command::*;
    paints(command)
        || matches!(
            command,
            CmdBindPipeline
                | CmdBuildAccelerationStructuresKHR
                | CmdCopyAccelerationStructureToMemoryKHR
                | CmdBindShadersEXT
                | CmdPipelineBarrier
                | CmdPipelineBarrier2
                | CmdWaitEvents
                | CmdWaitEvents2
                | CmdBeginTransformFeedbackEXT
                | CmdCopyBuffer
                | CmdCopyBuffer2
                | CmdCopyImageToBuffer
                | CmdCopyImageToBuffer2
                | CmdFillBuffer
                | CmdUpdateBuffer
                | CmdCopyQueryPoolResults
                | CmdWriteBufferMarkerAMD
                | CmdWriteBufferMarker2AMD
                | CmdBindTransformFeedbackBuffersEXT
                | CmdEndTransformFeedbackEXT
        )
}

/// Whether the command may write an image, if only by changing its layout.
unsafe fn writes_images<A: Args>(args: &mut A) -> bool {
    let has_images = |info: &vk::DependencyInfo| info.image_memory_barrier_count > 0;
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        paints(A::COMMAND)
            || args.downcast::<CmdPipelineBarrier>().is_some_and(|call| call.image_memory_barrier_count > 0)
            || args.downcast::<CmdWaitEvents>().is_some_and(|call| call.image_memory_barrier_count > 0)
            || args.downcast::<CmdPipelineBarrier2>().is_some_and(|call| has_images(&*call.p_dependency_info))
            || args
                .downcast::<CmdWaitEvents2>()
                .is_some_and(|call| slice(call.p_dependency_infos, call.event_count).iter().any(has_images))
    }
}

/// # Safety
/// `args` are valid.
pub unsafe fn add<A: Args>(args: &mut A, effects: &mut Vec<Effect>) {
    let copy = |buffer, offset, size, source| Effect::Transfer(Span { buffer, offset, size }, source);
    let fill = |buffer, offset, size| copy(buffer, offset, size, (vk::Buffer::null(), 0));
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        if let Some(call) = args.downcast::<CmdCopyBuffer>() {
            let regions = slice(call.p_regions, call.region_count).iter();
            effects.extend(regions.map(|region| {
                copy(call.dst_buffer, region.dst_offset, region.size, (call.src_buffer, region.src_offset))
            }));
        } else if let Some(call) = args.downcast::<CmdBindPipeline>() {
            effects.push(Effect::Runs(Code::Pipeline(call.pipeline)));
        } else if let Some(call) = args.downcast::<CmdBindShadersEXT>() {
            let bound = slice(call.p_shaders, call.stage_count).iter().filter(|shader| !shader.is_null());
            effects.extend(bound.map(|&shader| Effect::Runs(Code::Object(shader))));
        } else if let Some(call) = args.downcast::<CmdBuildAccelerationStructuresKHR>() {
            let builds = slice(call.p_infos, call.info_count).iter();
            effects.extend(builds.map(|build| Effect::Scratch(build.scratch_data.device_address)));
        } else if let Some(call) = args.downcast::<CmdCopyAccelerationStructureToMemoryKHR>() {
            effects.push(Effect::Serialised((*call.p_info).dst.device_address));
        } else if writes_images(args) {
            effects.push(Effect::Takes(Roads::IMAGES));
        } else if A::COMMAND == Command::CmdBeginTransformFeedbackEXT {
            effects.push(Effect::Takes(Roads::BINDINGS));
        } else if let Some(call) = args.downcast::<CmdCopyBuffer2>() {
            let info = &*call.p_copy_buffer_info;
            let regions = slice(info.p_regions, info.region_count).iter();
            effects.extend(regions.map(|region| {
                copy(info.dst_buffer, region.dst_offset, region.size, (info.src_buffer, region.src_offset))
            }));
        } else if let Some(call) = args.downcast::<CmdCopyImageToBuffer>() {
            let regions = slice(call.p_regions, call.region_count).iter();
            effects.extend(regions.map(|&region| Effect::ImageCopy(call.src_image, call.dst_buffer, region)));
        } else if let Some(call) = args.downcast::<CmdCopyImageToBuffer2>() {
            let info = &*call.p_copy_image_to_buffer_info;
            effects.extend(slice(info.p_regions, info.region_count).iter().map(|region| {
                let region = vk::BufferImageCopy {
                    buffer_offset: region.buffer_offset,
                    buffer_row_length: region.buffer_row_length,
                    buffer_image_height: region.buffer_image_height,
                    image_subresource: region.image_subresource,
                    image_offset: region.image_offset,
                    image_extent: region.image_extent,
                };
                Effect::ImageCopy(info.src_image, info.dst_buffer, region)
            }));
        } else if let Some(call) = args.downcast::<CmdFillBuffer>() {
            effects.push(fill(call.dst_buffer, call.dst_offset, call.size));
        } else if let Some(call) = args.downcast::<CmdUpdateBuffer>() {
            effects.push(fill(call.dst_buffer, call.dst_offset, call.data_size));
        } else if let Some(call) = args.downcast::<CmdWriteBufferMarkerAMD>() {
            effects.push(fill(call.dst_buffer, call.dst_offset, 4));
        } else if let Some(call) = args.downcast::<CmdWriteBufferMarker2AMD>() {
            effects.push(fill(call.dst_buffer, call.dst_offset, 4));
        } else if let Some(call) = args.downcast::<CmdCopyQueryPoolResults>() {
            // A query has at most 14 statistics and an availability, of 8 bytes each. Several fit their stride.
            let size = if call.query_count > 1 { u64::from(call.query_count) * call.stride } else { 15 * 8 };
            effects.push(Effect::Queries(Span { buffer: call.dst_buffer, offset: call.dst_offset, size }));
        } else if let Some(call) = args.downcast::<CmdBindTransformFeedbackBuffersEXT>() {
            let buffers = slice(call.p_buffers, call.binding_count).iter();
            effects.extend(buffers.map(|&buffer| Effect::Shaded(Span::whole(buffer))));
        } else if let Some(call) = args.downcast::<CmdEndTransformFeedbackEXT>() {
            let offsets = slice(call.p_counter_buffer_offsets, call.counter_buffer_count);
            let buffers = slice(call.p_counter_buffers, call.counter_buffer_count).iter().enumerate();
            effects.extend(buffers.map(|(i, &buffer)| fill(buffer, offsets.get(i).copied().unwrap_or(0), 4)));
        }
    }
}
