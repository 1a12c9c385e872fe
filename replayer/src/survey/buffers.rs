//! Buffers, their texel views, and the offsets in them that some devices forbid.

use super::{
    CallPlace, Need, Tiling,
    scan::{Key, Scanner, view},
};
use ash::vk::{self, BufferUsageFlags as Usage, FormatFeatureFlags as Features};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use vklap_format::{
    codec::pointers::find,
    schema::{FormatInfo, StructId, args},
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
    pub texel: BTreeSet<u8>,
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
pub struct Buffers(FxHashMap<Key, Buffer>);

impl Scanner {
    fn odd_offsets(&mut self, buffer: vk::Buffer) -> Option<&mut OddOffsets> {
        let (Buffer { key, written, .. }, site) = (*self.buffers.0.get(&self.key(buffer))?, self.site);
        let new = || OddOffsets { site, uniform: BTreeSet::new(), texel: BTreeSet::new(), written };
        let odd = self.survey.odd_offsets.entry(key).or_insert_with(new);
        odd.written |= written;
        Some(odd)
    }

    fn device_writes(&mut self, buffer: vk::Buffer) -> Option<()> {
        let key = self.key(buffer);
        let buffer = self.buffers.0.get_mut(&key)?;
        buffer.written = true;
        self.survey.odd_offsets.get_mut(&buffer.key).map(|odd| odd.written = true)
    }

    fn writable_at(&mut self, limit: &'static str, offset: u64) {
        if !offset.is_multiple_of(ALWAYS_ALIGNED) {
            self.need(Need::Alignment(limit, 1 << offset.trailing_zeros()));
        }
    }

    fn length(&self, buffer: vk::Buffer, offset: u64, range: u64) -> Option<u64> {
        let size = self.buffers.0.get(&self.key(buffer))?.key.size;
        Some(if range == vk::WHOLE_SIZE { size.saturating_sub(offset) } else { range })
    }

    /// A uniform or storage descriptor, when it is written and when it is bound with a dynamic offset.
    pub(super) fn buffer_descriptor(
        &mut self,
        storage: bool,
        info: vk::DescriptorBufferInfo,
        dynamic: u32,
    ) -> Option<()> {
        let length = self.length(info.buffer, info.offset, info.range)?;
        self.limit(if storage { "maxStorageBufferRange" } else { "maxUniformBufferRange" }, length);
        if storage {
            self.writable_at("minStorageBufferOffsetAlignment", info.offset | u64::from(dynamic));
            if !u64::from(dynamic).is_multiple_of(ALWAYS_ALIGNED) {
                self.need(Need::DynamicStorageOffset(1 << dynamic.trailing_zeros()));
            }
            self.device_writes(info.buffer)?;
        } else if !(info.offset | u64::from(dynamic)).is_multiple_of(ALWAYS_ALIGNED) {
            self.odd_offsets(info.buffer)?.uniform.insert((info.offset as u8, dynamic as u8));
        }
        Some(())
    }

    fn texel_view(&mut self, info: &vk::BufferViewCreateInfo, own_usage: Option<Usage>) -> Option<()> {
        let usage = own_usage.or(self.buffers.0.get(&self.key(info.buffer)).map(|buffer| buffer.usage))?;
        let texel = u64::from(FormatInfo::of(info.format)?.block_bytes);
        self.limit("maxTexelBufferElements", self.length(info.buffer, info.offset, info.range)? / texel);
        if usage.contains(Usage::UNIFORM_TEXEL_BUFFER) {
            self.need(Need::Format(info.format, Tiling::Buffer, Features::UNIFORM_TEXEL_BUFFER));
        }
        if usage.contains(Usage::STORAGE_TEXEL_BUFFER) {
            self.need(Need::Format(info.format, Tiling::Buffer, Features::STORAGE_TEXEL_BUFFER));
            self.writable_at("minTexelBufferOffsetAlignment", info.offset);
            self.device_writes(info.buffer)?;
        } else if !info.offset.is_multiple_of(ALWAYS_ALIGNED) {
            self.odd_offsets(info.buffer)?.texel.insert(info.offset as u8);
        }
        Some(())
    }

    pub(super) unsafe fn buffer_rules(&mut self, id: StructId, at: *const u8) -> Option<()> {
        // SAFETY: `at` is an `id`, and decoded pointers are null or valid.
        unsafe {
            let wide_usage = |next| {
                find::<vk::BufferUsageFlags2CreateInfoKHR>(next).map(|wide| Usage::from_raw(wide.usage.as_raw() as u32))
            };
            match id {
                StructId::CreateBufferArgs => {
                    let args: &args::CreateBuffer = view(at);
                    let (info, &handle) = (args.p_create_info.as_ref()?, args.p_buffer.as_ref()?);
                    let usage = wide_usage(info.p_next).unwrap_or(info.usage);
                    let written = usage.intersects(Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFORM_FEEDBACK_BUFFER_EXT);
                    let key = BufferKey { handle, size: info.size };
                    self.buffers.0.insert(self.key(handle), Buffer { key, usage, written });
                    self.limit("maxBufferSize", info.size);
                    Some(())
                }
                StructId::DestroyBufferArgs => {
                    self.buffers.0.remove(&self.key(view::<args::DestroyBuffer>(at).buffer)).map(drop)
                }
                StructId::BufferViewCreateInfo => {
                    let info: &vk::BufferViewCreateInfo = view(at);
                    self.texel_view(info, wide_usage(info.p_next))
                }
                StructId::CmdCopyBufferArgs => self.device_writes(view::<args::CmdCopyBuffer>(at).dst_buffer),
                StructId::CmdFillBufferArgs => self.device_writes(view::<args::CmdFillBuffer>(at).dst_buffer),
                StructId::CmdUpdateBufferArgs => self.device_writes(view::<args::CmdUpdateBuffer>(at).dst_buffer),
                StructId::CmdCopyImageToBufferArgs => {
                    self.device_writes(view::<args::CmdCopyImageToBuffer>(at).dst_buffer)
                }
                StructId::CmdCopyQueryPoolResultsArgs => {
                    self.device_writes(view::<args::CmdCopyQueryPoolResults>(at).dst_buffer)
                }
                StructId::CopyBufferInfo2 => self.device_writes(view::<vk::CopyBufferInfo2>(at).dst_buffer),
                StructId::CopyImageToBufferInfo2 => {
                    self.device_writes(view::<vk::CopyImageToBufferInfo2>(at).dst_buffer)
                }
                _ => None,
            }
        }
    }
}
