//! What a span of records reaches.

use crate::{
    state::{ImageLayouts, Key, Objects, Pages, aspects, resources::Image},
    survey::{ObjectId, RecordNumber},
};
use ash::vk;
use rangemap::RangeSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use vklap_format::schema::FormatInfo;

#[derive(Default)]
pub struct ImageReach {
    /// Its contents or its layouts change.
    pub is_changed: bool,
    /// Its texels are read or written, and not only given another layout.
    pub is_used: bool,
    /// Its layouts at the start, less the parts that are discarded before its first use.
    pub(super) kept: Option<ImageLayouts>,
}

impl ImageReach {
    /// The parts whose texels at the start can show.
    pub fn needed_parts(&self, image: &Image) -> Vec<vk::ImageSubresourceRange> {
        let known = self.kept.as_ref().zip(FormatInfo::of(image.kind.format)).filter(|_| self.is_used);
        let parts =
            known.map(|(kept, format)| kept.parts(aspects(format, image.kind.flags), image.levels, image.layers));
        parts.into_iter().flatten().map(|(part, _)| part).collect()
    }
}

/// Ranges of one allocation.
#[derive(Default)]
pub struct MemoryReach {
    /// Read before the host has written them.
    pub needed: RangeSet<u64>,
    pub written_by_host: RangeSet<u64>,
    /// Through buffers and mapped linear images.
    pub written_by_device: RangeSet<u64>,
    /// Under other images that change.
    pub overlaid: RangeSet<u64>,
    /// The start and end of each buffer that is read.
    pub buffers: BTreeSet<(u64, u64)>,
}

impl MemoryReach {
    fn changes(&self) -> impl Iterator<Item = &RangeSet<u64>> {
        [&self.written_by_host, &self.written_by_device, &self.overlaid].into_iter()
    }

    /// What one lap leaves otherwise than the next one needs it.
    pub fn spoilt(&self) -> RangeSet<u64> {
        self.changes().flat_map(|changed| changed.intersection(&self.needed)).collect()
    }
}

#[derive(Default)]
pub struct Reach {
    /// Each object that a call names, but to destroy it.
    pub named: FxHashSet<ObjectId>,
    /// Only those that are there at the start.
    pub images: FxHashMap<Key, ImageReach>,
    pub memory: FxHashMap<ObjectId, MemoryReach>,
    pub updated_sets: FxHashSet<Key>,
    /// The acceleration structures that get new contents, and what is bound anew to each sparse resource. Both have only those
    /// that are there at the start.
    pub structures: FxHashSet<Key>,
    pub rebound: FxHashMap<Key, Pages>,
    /// The command buffers that run as they were begun before the start.
    pub recordings: FxHashSet<vk::CommandBuffer>,
    /// The expected outputs that work before the start has written.
    pub earlier_outputs: FxHashSet<RecordNumber>,
    /// The memory, resources and views that it makes on earlier devices, and that last until all is submitted.
    pub lasting: FxHashSet<ObjectId>,
    pub at_end: Objects,
}

impl Reach {
    /// `objects` are those at the start.
    pub fn names(&self, objects: &Objects, key: Key) -> bool {
        objects.id(key).is_some_and(|id| self.named.contains(&id))
    }

    /// Whether the image, or anything that shares its memory, is changed.
    pub fn disturbs(&self, key: Key, image: &Image) -> bool {
        let is_written = |(memory, range)| {
            self.memory.get(&memory).is_some_and(|reach| reach.changes().any(|changed| changed.overlaps(&range)))
        };
        self.images.get(&key).is_some_and(|reach| reach.is_changed || image.regions().any(is_written))
    }
}
