//! Sparse binds on this device. Pages and tiles keep their offsets in a mirror of their allocation, and so their aliasing.
//!
//! What the program binds by an image's opaque bytes means something else to each driver. An image that must be wholly
//! resident is therefore an ordinary one. A mip tail that this device lays out otherwise gets memory of its own, once and for
//! all.

use super::memory::Memory;
use crate::{
    device::Device,
    error::{Fault, Result, unknown},
    state::{Binds, Key},
};
use ash::vk::{self, Handle, ImageAspectFlags as Aspects};
use rustc_hash::FxHashMap;
use vklap_format::{
    schema::{FormatInfo, HandleKind},
    trace::Tiles,
};

/// A partly resident image.
#[derive(Default)]
struct Image {
    recorded: Vec<Tiles>,
    has_own_tail: bool,
}

#[derive(Default)]
pub struct Sparse {
    images: FxHashMap<vk::Image, Image>,
    /// How many images have had their tails adapted.
    pub own_tails: u64,
}

/// One batch's binds, by live handles.
pub type LiveBinds = Vec<(Key, Binds)>;

fn other_size(what: &str, bytes: u64) -> Fault {
    Fault::Unsupported(format!("its sparse blocks have {bytes} bytes, and so it cannot bind {what} as recorded"))
}

/// Whether a bind lies within a mip tail.
fn is_in_tail(tiles: &Tiles, bind: &vk::SparseMemoryBind) -> bool {
    let within =
        bind.resource_offset.checked_sub(tiles.tail_offset).map(|at| at.checked_rem(tiles.tail_stride).unwrap_or(at));
    within.is_some_and(|at| at < tiles.tail_size)
}

fn count(extent: vk::Extent3D, tile: vk::Extent3D) -> u64 {
    let sides = [(extent.width, tile.width), (extent.height, tile.height), (extent.depth, tile.depth)];
    sides.into_iter().map(|(all, one)| u64::from(all.div_ceil(one.max(1)))).fold(1, u64::saturating_mul)
}

/// The binds of all that the program has in an image's tails, or this device has in its own.
fn own_tail(
    memory: &mut Memory,
    (image, wanted): (vk::Image, vk::MemoryRequirements),
    (recorded, own): (&[Tiles], &[Tiles]),
) -> Result<Binds> {
    let (like, mut binds) = (memory.images[&image].clone(), Binds::default());
    let mut take = |size| memory.add_block(image, vk::MemoryRequirements { size, ..wanted });
    for tiles in own {
        let is_metadata = tiles.aspects == Aspects::METADATA;
        let flags = if is_metadata { vk::SparseMemoryBindFlags::METADATA } else { Default::default() };
        let layers = if tiles.tail_stride == 0 { 1 } else { like.layers.into() };
        for layer in (0..layers).filter(|_| tiles.tail_size > 0 && (is_metadata || tiles.tail_level < like.levels)) {
            let (resource_offset, size) = (tiles.tail_offset + layer * tiles.tail_stride, tiles.tail_size);
            let (memory, memory_offset) = take(size)?;
            binds.bytes.push(vk::SparseMemoryBind { resource_offset, size, memory, memory_offset, flags });
        }
        let theirs = recorded.iter().find(|theirs| !is_metadata && theirs.aspects.intersects(tiles.aspects));
        let levels = theirs.map_or(0..0, |theirs| theirs.tail_level..tiles.tail_level.min(like.levels));
        for (mip_level, array_layer) in levels.flat_map(|level| (0..like.layers).map(move |layer| (level, layer))) {
            let vk::Extent3D { width, height, depth } = like.extent;
            let [width, height, depth] = [width, height, depth].map(|side| (side >> mip_level).max(1));
            let extent = vk::Extent3D { width, height, depth };
            let (memory, memory_offset) = take(count(extent, tiles.extent) * tiles.bytes)?;
            let subresource = vk::ImageSubresource { aspect_mask: tiles.aspects, mip_level, array_layer };
            binds.tiles.push(vk::SparseImageMemoryBind {
                subresource,
                extent,
                memory,
                memory_offset,
                ..Default::default()
            });
        }
    }
    Ok(binds)
}

fn place_bytes(
    device: &Device,
    memory: &mut Memory,
    (wanted, is_tile): (vk::MemoryRequirements, bool),
    binds: &mut [vk::SparseMemoryBind],
) -> Result {
    for bind in binds {
        // The last block of a resource may be bound in part.
        let is_last = bind.resource_offset.saturating_add(bind.size).next_multiple_of(wanted.alignment) >= wanted.size;
        if is_last {
            bind.size = wanted.size.saturating_sub(bind.resource_offset);
        }
        if !(bind.resource_offset | bind.size).is_multiple_of(wanted.alignment) || bind.size == 0 {
            return Err(other_size(
                &format!("{} bytes at offset {}", bind.size, bind.resource_offset),
                wanted.alignment,
            ));
        }
        let wanted = vk::MemoryRequirements { size: bind.size, ..wanted };
        (bind.memory, bind.memory_offset) =
            memory.place_page(device, (bind.memory, bind.memory_offset), (&wanted, is_tile))?;
    }
    Ok(())
}

impl Sparse {
    /// `image` has just been made partly resident.
    pub fn add_image(&mut self, image: vk::Image) {
        self.images.insert(image, Image::default());
    }

    pub fn remove_image(&mut self, image: vk::Image) {
        self.images.remove(&image);
    }

    pub fn note(&mut self, image: vk::Image, tiles: Tiles) {
        self.images.entry(image).and_modify(|image| image.recorded.push(tiles));
    }

    fn image(&mut self, device: &Device, memory: &mut Memory, handle: vk::Image, binds: &mut Binds) -> Result {
        let Some(image) = self.images.get_mut(&handle) else {
            *binds = Binds::default();
            return Ok(());
        };
        // SAFETY: the image is alive, and partly resident.
        let (wanted, own) = unsafe {
            (device.raw.get_image_memory_requirements(handle), device.raw.get_image_sparse_memory_requirements(handle))
        };
        let own: Vec<_> = own.iter().map(|given| Tiles::new(given, &wanted)).collect();
        let is_alike = own == image.recorded;
        let shape = |aspects| own.iter().find(|own: &&Tiles| own.aspects.intersects(aspects));
        binds.tiles.retain(|bind| {
            shape(bind.subresource.aspect_mask).is_some_and(|own| bind.subresource.mip_level < own.tail_level)
        });
        for bind in &mut binds.tiles {
            let own = shape(bind.subresource.aspect_mask).expect("the others are gone");
            if image.recorded.iter().any(|recorded| recorded.bytes != own.bytes) {
                return Err(other_size("a tile", own.bytes));
            }
            let wanted =
                vk::MemoryRequirements { size: count(bind.extent, own.extent).saturating_mul(own.bytes), ..wanted };
            (bind.memory, bind.memory_offset) =
                memory.place_page(device, (bind.memory, bind.memory_offset), (&wanted, true))?;
        }
        if is_alike {
            return place_bytes(device, memory, (wanted, true), &mut binds.bytes);
        }
        if binds.bytes.drain(..).any(|bind| !image.recorded.iter().any(|tiles| is_in_tail(tiles, &bind))) {
            let format =
                memory.images.get(&handle).and_then(|image| FormatInfo::of(image.format)).map_or("", |it| it.name);
            let reason =
                format!("it lays out a sparse {format} image otherwise, and the program binds that by opaque offsets");
            return Err(Fault::Unsupported(reason));
        }
        if !std::mem::replace(&mut image.has_own_tail, true) {
            let tail = own_tail(memory, (handle, wanted), (&image.recorded, &own))?;
            binds.bytes = tail.bytes;
            binds.tiles.extend(tail.tiles);
            self.own_tails += 1;
        }
        Ok(())
    }

    /// `all` have live resources and stand-ins for memory, and get real memory.
    pub fn place(&mut self, device: &Device, memory: &mut Memory, mut all: LiveBinds) -> Result<LiveBinds> {
        for (key, binds) in &mut all {
            match key.kind {
                _ if key.handle == 0 => return Err(unknown("a sparse resource")),
                HandleKind::Image => self.image(device, memory, Handle::from_raw(key.handle), binds)?,
                _ => {
                    // SAFETY: the buffer is alive.
                    let wanted = unsafe { device.raw.get_buffer_memory_requirements(Handle::from_raw(key.handle)) };
                    place_bytes(device, memory, (wanted, false), &mut binds.bytes)?
                }
            }
        }
        Ok(all)
    }
}
