//! How recorded calls are rewritten for a device.

use super::{offsets::AlignedCopies, records::Records};
use crate::survey::{ATTACHED, ImageKind};
use ash::vk;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use vklap_format::schema::{Command, EnumId};

/// All is empty on the device that recorded them, unless snapshots are taken.
#[derive(Default)]
pub struct Changes {
    /// By enum: values or single flags, and what takes their place.
    values: FxHashMap<EnumId, Vec<(i64, i64)>>,
    /// What is left of the usage of images that the device cannot make with all of it.
    pub image_usages: FxHashMap<ImageKind, vk::ImageUsageFlags>,
    /// What stands in for a sample count that the device lacks, in images that are only placeholders.
    pub image_samples: FxHashMap<ImageKind, vk::SampleCountFlags>,
    /// To be trimmed from shaders.
    pub capabilities: Vec<spirv::Capability>,
    pub spirv_extensions: Vec<Box<str>>,
    /// Commands that are replayed by way of others.
    pub emulated: Vec<Command>,
    /// Commands that are harmless to leave out.
    pub(super) skipped: Vec<Command>,
    pub emulates_push_descriptors: bool,
    /// A stage that holds its code gets a module.
    pub makes_modules: bool,
    /// The survey's idle shaders and pipelines are not created.
    pub skips_idle: bool,
    pub aligned_copies: AlignedCopies,
    /// Images, events and queries are made so that their contents can be read and put back.
    pub allows_snapshots: bool,
    /// Images are made so that they can be copied from now on, though no snapshot is taken.
    copies_later_images: AtomicBool,
    /// Pipelines are made so that the driver keeps its statistics of them.
    pub captures_statistics: bool,
    /// Buffers and memory are asked for at their recorded addresses.
    pub keeps_addresses: bool,
    /// Ray tracing pipelines get the stack size that the driver works out for them.
    pub drops_stack_sizes: bool,
    pub records: Records,
    pub is_recording_device: bool,
    /// Only with several queue families.
    pub sharing: Option<Sharing>,
}

/// Resources belong to all families, so that one queue may copy them, and a lap may begin between a release and its
/// acquire.
pub struct Sharing {
    pub families: Vec<u32>,
    /// Some drivers compress only exclusive attachments, so those stay so unless the program transfers any.
    pub has_attachments: bool,
}

impl Sharing {
    /// A buffer has no image usage.
    pub fn takes(&self, usage: vk::ImageUsageFlags) -> bool {
        self.has_attachments || !usage.intersects(ATTACHED)
    }
}

impl Changes {
    pub fn copies_images(&self) -> bool {
        self.allows_snapshots || self.copies_later_images.load(Ordering::Relaxed)
    }

    /// No image of the program's may be left.
    pub fn begin_copying_images(&self) {
        self.copies_later_images.store(true, Ordering::Relaxed);
    }

    pub(super) fn replace(&mut self, id: EnumId, recorded: i64, with: i64) {
        let pairs = self.values.entry(id).or_default();
        if !pairs.contains(&(recorded, with)) {
            pairs.push((recorded, with));
        }
    }

    /// Whether decoding has anything to change in a call's plain arguments.
    pub fn touches_arguments(&self) -> bool {
        !self.values.is_empty() || !self.aligned_copies.buffers.is_empty()
    }

    pub fn value(&self, id: EnumId, recorded: i64) -> i64 {
        let Some(pairs) = self.values.get(&id) else { return recorded };
        if !id.info().is_flags {
            return pairs.iter().find(|pair| pair.0 == recorded).map_or(recorded, |pair| pair.1);
        }
        if id == EnumId::ShaderStageFlagBits && recorded == i64::from(vk::ShaderStageFlags::ALL.as_raw()) {
            return recorded;
        }
        pairs.iter().filter(|pair| recorded & pair.0 != 0).fold(recorded, |flags, pair| flags & !pair.0 | pair.1)
    }
}
