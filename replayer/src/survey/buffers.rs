//! Buffers, their texel views, and the offsets in them that some devices forbid.

use super::{
    context::{Context, Key},
    needs::{CallPlace, Need, TexelOffset, TexelUse, Tiling},
};
use ash::vk::{self, BufferUsageFlags as Usage, FormatFeatureFlags as Features};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use vklap_format::{
    schema::{FormatInfo, StructId, args},
    view::{AnyView, Struct, View},
};

/// The most alignment that a device may ask of a descriptor's offset.
const ALWAYS_ALIGNED: u64 = 256;

/// A recorded buffer. One that later has the same handle and size counts as the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferKey {
    pub handle: vk::Buffer,
    pub size: vk::DeviceSize,
}

impl BufferKey {
    pub fn of(recorded: u64, info: &vk::BufferCreateInfo) -> Self {
        Self { handle: vk::Handle::from_raw(recorded), size: info.size }
    }
}

/// The offsets, modulo 256, at which shaders read a buffer through descriptors that cannot write.
#[derive(Clone, Debug)]
pub struct OddOffsets {
    pub site: CallPlace,
    /// The descriptor's own, and the dynamic one.
    pub uniform: BTreeSet<(u8, u8)>,
    pub texel: BTreeSet<TexelOffset>,
    /// Whether the device may write the buffer.
    pub written: bool,
}

#[derive(Clone, Copy)]
struct Buffer {
    key: BufferKey,
    usage: Usage,
    written: bool,
}

#[derive(Default)]
pub struct Buffers {
    pub odd_offsets: FxHashMap<BufferKey, OddOffsets>,
    live: FxHashMap<Key, Buffer>,
}

/// The usage in a chain, which overrides any other.
fn chained_usage(info: View<impl Struct>) -> Option<Usage> {
    info.next::<vk::BufferUsageFlags2CreateInfoKHR>().map(|wide| Usage::from_raw(wide.usage.as_raw() as u32))
}

fn writable_at(context: &mut Context, limit: &'static str, offset: u64) {
    if !offset.is_multiple_of(ALWAYS_ALIGNED) {
        context.need(Need::Alignment(limit, 1 << offset.trailing_zeros()));
    }
}

impl Buffers {
    pub fn size(&self, buffer: Key) -> Option<u64> {
        self.live.get(&buffer).map(|buffer| buffer.key.size)
    }

    pub fn is_only_copied(&self, buffer: Key) -> bool {
        self.live.get(&buffer).is_some_and(|buffer| (Usage::TRANSFER_SRC | Usage::TRANSFER_DST).contains(buffer.usage))
    }

    fn length(&self, buffer: Key, offset: u64, range: u64) -> Option<u64> {
        self.size(buffer).map(|size| if range == vk::WHOLE_SIZE { size.saturating_sub(offset) } else { range })
    }

    fn odd_offsets_of(&mut self, buffer: Key, site: CallPlace) -> Option<&mut OddOffsets> {
        let Buffer { key, written, .. } = *self.live.get(&buffer)?;
        let new = || OddOffsets { site, uniform: BTreeSet::new(), texel: BTreeSet::new(), written };
        let odd = self.odd_offsets.entry(key).or_insert_with(new);
        odd.written |= written;
        Some(odd)
    }

    fn device_writes(&mut self, buffer: Key) -> Option<()> {
        let buffer = self.live.get_mut(&buffer)?;
        buffer.written = true;
        if let Some(odd) = self.odd_offsets.get_mut(&buffer.key) {
            odd.written = true;
        }
        Some(())
    }

    /// A uniform or storage descriptor, when it is written and when it is bound with a dynamic offset.
    pub fn descriptor(
        &mut self,
        context: &mut Context,
        storage: bool,
        info: vk::DescriptorBufferInfo,
        dynamic: u32,
    ) -> Option<()> {
        let buffer = context.key(info.buffer);
        let length = self.length(buffer, info.offset, info.range)?;
        context.limit(if storage { "maxStorageBufferRange" } else { "maxUniformBufferRange" }, length);
        if storage {
            writable_at(context, "minStorageBufferOffsetAlignment", info.offset | u64::from(dynamic));
            if !u64::from(dynamic).is_multiple_of(ALWAYS_ALIGNED) {
                context.need(Need::DynamicStorageOffset(1 << dynamic.trailing_zeros()));
            }
            self.device_writes(buffer)?;
        } else if !(info.offset | u64::from(dynamic)).is_multiple_of(ALWAYS_ALIGNED) {
            self.odd_offsets_of(buffer, context.place)?.uniform.insert((info.offset as u8, dynamic as u8));
        }
        Some(())
    }

    fn texel_view(&mut self, context: &mut Context, info: View<vk::BufferViewCreateInfo>) -> Option<()> {
        let buffer = context.key(info.buffer);
        let usage = chained_usage(info).or(self.live.get(&buffer).map(|buffer| buffer.usage))?;
        let texel = u64::from(FormatInfo::of(info.format)?.block_bytes);
        context.limit("maxTexelBufferElements", self.length(buffer, info.offset, info.range)? / texel);
        let start = TexelOffset::of(&info).filter(|start| start.offset != 0);
        if usage.contains(Usage::UNIFORM_TEXEL_BUFFER) {
            context.need(Need::Format(info.format, Tiling::Buffer, Features::UNIFORM_TEXEL_BUFFER));
        }
        if usage.contains(Usage::STORAGE_TEXEL_BUFFER) {
            context.need(Need::Format(info.format, Tiling::Buffer, Features::STORAGE_TEXEL_BUFFER));
            self.device_writes(buffer)?;
            context.need(Need::TexelAlignment(TexelUse::Storage, start?));
            if usage.contains(Usage::UNIFORM_TEXEL_BUFFER) {
                context.need(Need::TexelAlignment(TexelUse::Uniform, start?));
            }
        } else if let Some(start) = start {
            self.odd_offsets_of(buffer, context.place)?.texel.insert(start);
        }
        Some(())
    }

    fn add(&mut self, context: &mut Context, args: View<args::CreateBuffer>) -> Option<()> {
        let (info, &handle) = (args.create_info()?, args.buffer()?);
        let usage = chained_usage(info).unwrap_or(info.usage);
        let written = usage.intersects(Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFORM_FEEDBACK_BUFFER_EXT);
        self.live.insert(context.key(handle), Buffer { key: BufferKey { handle, size: info.size }, usage, written });
        context.limit("maxBufferSize", info.size);
        Some(())
    }

    #[inline]
    pub fn see(&mut self, context: &mut Context, any: AnyView) -> Option<()> {
        let written = match any.id() {
            StructId::CreateBufferArgs => return self.add(context, any.view()),
            StructId::DestroyBufferArgs => {
                return self.live.remove(&context.key(any.view::<args::DestroyBuffer>().buffer)).map(drop);
            }
            StructId::BufferViewCreateInfo => return self.texel_view(context, any.view()),
            StructId::CmdCopyBufferArgs => any.view::<args::CmdCopyBuffer>().dst_buffer,
            StructId::CmdFillBufferArgs => any.view::<args::CmdFillBuffer>().dst_buffer,
            StructId::CmdUpdateBufferArgs => any.view::<args::CmdUpdateBuffer>().dst_buffer,
            StructId::CmdCopyImageToBufferArgs => any.view::<args::CmdCopyImageToBuffer>().dst_buffer,
            StructId::CmdCopyQueryPoolResultsArgs => any.view::<args::CmdCopyQueryPoolResults>().dst_buffer,
            StructId::CopyBufferInfo2 => any.view::<vk::CopyBufferInfo2>().dst_buffer,
            StructId::CopyImageToBufferInfo2 => any.view::<vk::CopyImageToBufferInfo2>().dst_buffer,
            _ => return None,
        };
        self.device_writes(context.key(written))
    }
}
