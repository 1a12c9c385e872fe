//! Which memory lies behind each part of a sparse buffer or image.

use super::history::Key;
use crate::survey::ObjectId;
use ash::vk::{self, Handle};
use rangemap::RangeMap;
use std::{collections::BTreeMap, ops::Range};
use vklap_format::{codec::Decoded, schema::args, trace::Tiles};

/// No valid bind has more tiles.
const MOST_TILES: usize = 1 << 24;

/// The binds of one resource in one batch.
#[derive(Clone, Default)]
pub struct Binds {
    pub bytes: Vec<vk::SparseMemoryBind>,
    pub tiles: Vec<vk::SparseImageMemoryBind>,
}

/// Of each batch of a `vkQueueBindSparse`.
pub fn binds_of(device: vk::Device, call: &Decoded) -> Vec<Vec<(Key, Binds)>> {
    let bytes = |binds: &[vk::SparseMemoryBind]| Binds { bytes: binds.into(), ..Binds::default() };
    let tiles = |binds: &[vk::SparseImageMemoryBind]| Binds { tiles: binds.into(), ..Binds::default() };
    let batches = call.view::<args::QueueBindSparse>().bind_info().map(|info| {
        (info.buffer_binds().map(|it| (Key::of(device, it.buffer), bytes(it.binds()))))
            .chain(info.image_opaque_binds().map(|it| (Key::of(device, it.image), bytes(it.binds()))))
            .chain(info.image_binds().map(|it| (Key::of(device, it.image), tiles(it.binds()))))
            .collect()
    });
    batches.collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Backing {
    memory: vk::DeviceMemory,
    /// None where nothing is bound.
    id: Option<ObjectId>,
    /// For a tile, its offset in the memory. For bytes, what is added to their own offset, wrapping.
    shift: u64,
    flags: vk::SparseMemoryBindFlags,
}

/// Aspects, level, layer, and the first texel from its depth to its column.
type Tile = (vk::ImageAspectFlags, u32, u32, [u32; 3]);

#[derive(Clone, Default)]
pub struct Pages {
    /// The last one that bound any.
    pub queue: vk::Queue,
    pub(super) shapes: Vec<Tiles>,
    bytes: RangeMap<u64, Backing>,
    tiles: BTreeMap<Tile, (Backing, vk::Extent3D)>,
}

impl Pages {
    /// Of the same resource, with nothing bound yet.
    pub fn blank(&self) -> Self {
        Self { shapes: self.shapes.clone(), ..Self::default() }
    }

    /// `allocation` finds the memory that has a handle now.
    pub fn bind(&mut self, queue: vk::Queue, binds: &Binds, allocation: impl Fn(vk::DeviceMemory) -> Option<ObjectId>) {
        self.queue = queue;
        let backing = |memory, shift, flags| Backing { memory, id: allocation(memory), shift, flags };
        for bind in &binds.bytes {
            let range = bind.resource_offset..bind.resource_offset.saturating_add(bind.size);
            let shift = if bind.memory.is_null() { 0 } else { bind.memory_offset.wrapping_sub(range.start) };
            self.bytes.extend((!range.is_empty()).then(|| (range, backing(bind.memory, shift, bind.flags))));
        }
        for bind in &binds.tiles {
            let (vk::ImageSubresource { aspect_mask, mip_level, array_layer }, first) = (bind.subresource, bind.offset);
            let Some(shape) = self.shapes.iter().find(|shape| shape.aspects.intersects(aspect_mask)) else { continue };
            let along = |start: i32, length: u32, tile: u32| {
                let (start, end) = (start as u32, (start as u32).saturating_add(length));
                (start..end).step_by(tile.max(1) as usize).map(move |at| (at, tile.min(end - at)))
            };
            let (all, tile) = (bind.extent, shape.extent);
            let rows = along(first.z, all.depth, tile.depth)
                .flat_map(|z| along(first.y, all.height, tile.height).map(move |y| (z, y)));
            let tiles = rows.flat_map(|(z, y)| along(first.x, all.width, tile.width).map(move |x| (z, y, x)));
            for (index, ((z, depth), (y, height), (x, width))) in (0u64..).zip(tiles).take(MOST_TILES) {
                let offset = bind.memory_offset.wrapping_add(index.wrapping_mul(shape.bytes));
                let bound = (backing(bind.memory, offset, bind.flags), vk::Extent3D { width, height, depth });
                self.tiles.insert((aspect_mask, mip_level, array_layer, [z, y, x]), bound);
            }
        }
    }

    /// Where a part of a buffer lies.
    pub fn locate(&self, part: Range<u64>) -> impl Iterator<Item = (ObjectId, Range<u64>)> {
        self.bytes.overlapping(part.clone()).filter_map(move |(range, backing)| {
            let [start, end] =
                [range.start.max(part.start), range.end.min(part.end)].map(|at| at.wrapping_add(backing.shift));
            Some((backing.id?, start..end)).filter(|_| start < end)
        })
    }

    pub fn allocations(&self) -> impl Iterator<Item = ObjectId> {
        let all = self.bytes.iter().map(|(_, backing)| backing).chain(self.tiles.values().map(|(backing, _)| backing));
        all.filter_map(|backing| backing.id)
    }

    /// What makes all that `changed` has bound or unbound be as it is here. Memory that is gone counts as none.
    pub fn restoring(&self, changed: &Self, allocation: impl Fn(vk::DeviceMemory) -> Option<ObjectId>) -> Binds {
        let place = |backing: Option<&Backing>, offset: u64| {
            let there = backing.filter(|backing| backing.id.is_some() && backing.id == allocation(backing.memory));
            there.map(|backing| (backing.memory, offset.wrapping_add(backing.shift))).unwrap_or_default()
        };
        let mut binds = Binds::default();
        for (range, &Backing { flags, .. }) in changed.bytes.iter() {
            let known = self
                .bytes
                .overlapping(range)
                .map(|(own, it)| (own.start.max(range.start)..own.end.min(range.end), Some(it)));
            for (part, backing) in known.chain(self.bytes.gaps(range).map(|gap| (gap, None))) {
                let ((memory, memory_offset), size) = (place(backing, part.start), part.end - part.start);
                binds.bytes.push(vk::SparseMemoryBind {
                    resource_offset: part.start,
                    size,
                    memory,
                    memory_offset,
                    flags,
                });
            }
        }
        for (tile @ &(aspect_mask, mip_level, array_layer, first), &(Backing { flags, .. }, extent)) in &changed.tiles {
            let (memory, memory_offset) = place(self.tiles.get(tile).map(|(backing, _)| backing), 0);
            let (subresource, [z, y, x]) =
                (vk::ImageSubresource { aspect_mask, mip_level, array_layer }, first.map(|at| at as i32));
            let offset = vk::Offset3D { x, y, z };
            binds.tiles.push(vk::SparseImageMemoryBind { subresource, offset, extent, memory, memory_offset, flags });
        }
        binds
    }
}
