//! Buffers, their texel views, and the offsets in them that some devices forbid.

use super::{
    context::{Context, Key},
    needs::{CallPlace, Need, TexelOffset, TexelUse, Tiling, Uses},
    writers::{Slot, Writers},
};
use ash::vk::{self, BufferUsageFlags as Usage, FormatFeatureFlags as Features};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use vklap_format::{
    schema::{FormatInfo, StructId, args},
    view::{AnyView, Struct, View},
};

/// The most alignment that a device may ask of a descriptor's offset.
pub const ALWAYS_ALIGNED: u64 = 256;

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
    /// The same for storage descriptors.
    pub storage: BTreeSet<(u8, u8)>,
    /// Whether some of those are dynamic. All its dynamic storage descriptors then only read.
    pub has_dynamic_storage: bool,
    pub texel: BTreeSet<TexelOffset>,
    /// Whether the device may write the buffer.
    pub written: bool,
}

#[derive(Clone, Copy)]
struct Buffer {
    key: BufferKey,
    usage: Usage,
}

/// How a shader may use a buffer's descriptor.
#[derive(Clone, Copy)]
pub enum Access {
    Uniform,
    Storage(StorageUse),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StorageUse {
    pub slot: Slot,
    pub is_dynamic: bool,
}

/// With its own and its dynamic offset, modulo 256.
type StorageOffsets = (StorageUse, (u8, u8));

#[derive(Default)]
pub struct Buffers {
    /// Each with the first call that has it.
    storage: FxHashMap<BufferKey, BTreeMap<StorageOffsets, CallPlace>>,
    /// Those that the device writes otherwise than through storage descriptors.
    written: FxHashSet<BufferKey>,
    odd_offsets: FxHashMap<BufferKey, OddOffsets>,
    live: FxHashMap<Key, Buffer>,
}

/// The usage in a chain, which overrides any other.
fn chained_usage(info: View<impl Struct>) -> Option<Usage> {
    info.next::<vk::BufferUsageFlags2CreateInfoKHR>().map(|wide| Usage::from_raw(wide.usage.as_raw() as u32))
}

impl OddOffsets {
    fn new(site: CallPlace) -> Self {
        let (uniform, storage, has_dynamic_storage, texel, written) = Default::default();
        Self { site, uniform, storage, has_dynamic_storage, texel, written }
    }
}

impl Buffers {
    pub fn size(&self, buffer: Key) -> Option<u64> {
        self.live.get(&buffer).map(|buffer| buffer.key.size)
    }

    pub fn is_only_copied(&self, buffer: Key) -> bool {
        self.live.get(&buffer).is_some_and(|buffer| (Usage::TRANSFER_SRC | Usage::TRANSFER_DST).contains(buffer.usage))
    }

    pub fn has_any(&self, buffer: Key, usages: Usage) -> bool {
        self.live.get(&buffer).is_some_and(|buffer| buffer.usage.intersects(usages))
    }

    fn length(&self, buffer: Key, offset: u64, range: u64) -> Option<u64> {
        self.size(buffer).map(|size| if range == vk::WHOLE_SIZE { size.saturating_sub(offset) } else { range })
    }

    fn odd_offsets_of(&mut self, buffer: Key, site: CallPlace) -> Option<&mut OddOffsets> {
        Some(self.odd_offsets.entry(self.live.get(&buffer)?.key).or_insert_with(|| OddOffsets::new(site)))
    }

    fn device_writes(&mut self, buffer: Key) -> Option<()> {
        self.written.insert(self.live.get(&buffer)?.key);
        Some(())
    }

    /// Adds to `uses` the alignment of each storage descriptor that may be written through. The rest can be copied.
    pub fn into_odd_offsets(mut self, writers: &Writers, uses: &mut Uses) -> FxHashMap<BufferKey, OddOffsets> {
        let is_written = writers.judge();
        for (key, all) in self.storage {
            let written = || all.keys().map(|(used, _)| used).filter(|used| is_written(used.slot));
            // All of a buffer's dynamic descriptors point into its copy, or none does.
            let has_written_dynamic = written().any(|used| used.is_dynamic);
            self.written.extend(written().next().map(|_| key));
            for (&(used, (own, added)), &place) in all.iter().filter(|((_, offsets), _)| *offsets != (0, 0)) {
                if is_written(used.slot) || (used.is_dynamic && has_written_dynamic) {
                    let alignment =
                        Need::Alignment("minStorageBufferOffsetAlignment", 1 << (own | added).trailing_zeros());
                    let dynamic = (added != 0).then(|| Need::DynamicStorageOffset(1 << added.trailing_zeros()));
                    for need in dynamic.into_iter().chain([alignment]) {
                        uses.needs.entry(need).and_modify(|first| *first = place.min(*first)).or_insert(place);
                    }
                } else {
                    let odd = self.odd_offsets.entry(key).or_insert_with(|| OddOffsets::new(place));
                    odd.storage.insert((own, added));
                    odd.has_dynamic_storage |= used.is_dynamic;
                }
            }
        }
        self.odd_offsets.iter_mut().for_each(|(key, odd)| odd.written = self.written.contains(key));
        self.odd_offsets
    }

    /// A uniform or storage descriptor, when it is written and when it is bound with a dynamic offset.
    pub fn descriptor(
        &mut self,
        context: &mut Context,
        access: Access,
        info: vk::DescriptorBufferInfo,
        dynamic: u32,
    ) -> Option<()> {
        let buffer = context.key(info.buffer);
        let length = self.length(buffer, info.offset, info.range)?;
        let is_storage = matches!(access, Access::Storage(_));
        context.limit(if is_storage { "maxStorageBufferRange" } else { "maxUniformBufferRange" }, length);
        if let Access::Storage(used) = access {
            let known = self.storage.entry(self.live.get(&buffer)?.key).or_default();
            known.entry((used, (info.offset as u8, dynamic as u8))).or_insert(context.place);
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
        let key = BufferKey { handle, size: info.size };
        self.live.insert(context.key(handle), Buffer { key, usage });
        self.written.extend(written.then_some(key));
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
