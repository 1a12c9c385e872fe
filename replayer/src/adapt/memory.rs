//! Places buffers and images anew as they are bound. See [`super::allocation`] for where they go.

use super::{
    allocation::{Allocation, Home, Homes, Repitched},
    pitch::Pitches,
    stand_in::stand_in,
};
use crate::{
    device::{
        Device,
        heaps::{Block, Heaps, Intent},
    },
    error::{Fault, Result, unknown},
    survey::{ObjectId, Survey, ZERO_INITIALIZE},
};
use ash::vk::{self, MemoryPropertyFlags as Flags};
use gpu_allocator::vulkan::AllocationScheme;
use rustc_hash::FxHashMap;
use std::{ops::Range, sync::Arc};
use vklap_format::{
    trace::{Footprint, PhysicalDevice},
    view::View,
};

/// A recorded place: an allocation, by its stand-in handle, and an offset.
pub type Place = (vk::DeviceMemory, u64);

#[derive(Clone)]
pub struct Buffer {
    pub size: u64,
    pub usage: vk::BufferUsageFlags,
    pub place: Option<Place>,
    mirror: usize,
}

#[derive(Clone)]
pub struct Image {
    pub format: vk::Format,
    pub extent: vk::Extent3D,
    pub usage: vk::ImageUsageFlags,
    pub places: Vec<Place>,
    pub ty: vk::ImageType,
    pub levels: u32,
    pub layers: u32,
    pub samples: vk::SampleCountFlags,
    pub linear: bool,
    pub flags: vk::ImageCreateFlags,
    /// It is cleared, and put in the general layout, as soon as it is bound.
    pub is_zeroed: bool,
    footprint: Option<Footprint>,
}

/// An optimal image's own block. Images bound at the same place share it, as aliases must.
struct Displaced {
    block: Block,
    users: Vec<vk::Image>,
    /// An alias may still be bound there after these are gone, and expects their contents.
    outlives_users: bool,
}

/// Which resources there are, and where each byte lives.
pub struct Placements {
    buffers: FxHashMap<vk::Buffer, Buffer>,
    images: FxHashMap<vk::Image, Image>,
    homes: Vec<(vk::DeviceMemory, Homes)>,
    adjusted: (u64, u64),
}

pub struct Memory {
    pub heaps: Heaps,
    pub allocations: FxHashMap<vk::DeviceMemory, Allocation>,
    pub buffers: FxHashMap<vk::Buffer, Buffer>,
    pub images: FxHashMap<vk::Image, Image>,
    displaced: FxHashMap<vk::DeviceMemory, FxHashMap<u64, Vec<Displaced>>>,
    /// What a plain buffer requires, for memory that is written before anything is bound to it.
    any_buffer: vk::MemoryRequirements,
    pub survey: Arc<Survey>,
    pub shifted_buffers: u64,
    pub repitched_images: u64,
}

/// A resource's requirements, and whether it must or would like to have its memory to itself.
fn requirements(ask: impl FnOnce(&mut vk::MemoryRequirements2)) -> (vk::MemoryRequirements, bool, bool) {
    let mut dedicated = vk::MemoryDedicatedRequirements::default();
    let mut wanted = vk::MemoryRequirements2::default().push_next(&mut dedicated);
    ask(&mut wanted);
    let wanted = wanted.memory_requirements;
    (wanted, dedicated.requires_dedicated_allocation != 0, dedicated.prefers_dedicated_allocation != 0)
}

impl Memory {
    pub fn new(device: &Device, survey: Arc<Survey>) -> Result<Self> {
        let usage = vk::BufferUsageFlags::TRANSFER_SRC
            | vk::BufferUsageFlags::STORAGE_BUFFER
            | vk::BufferUsageFlags::UNIFORM_BUFFER;
        // SAFETY: the buffer is made, asked and destroyed here.
        let any_buffer = unsafe {
            let buffer = device.raw.create_buffer(&vk::BufferCreateInfo::default().size(4).usage(usage), None)?;
            let wanted = device.raw.get_buffer_memory_requirements(buffer);
            device.raw.destroy_buffer(buffer, None);
            wanted
        };
        let (allocations, buffers, images, displaced) = Default::default();
        Ok(Self {
            heaps: Heaps::new(device)?,
            allocations,
            buffers,
            images,
            displaced,
            any_buffer,
            survey,
            shifted_buffers: 0,
            repitched_images: 0,
        })
    }

    pub fn placements(&self) -> Placements {
        let homes = self.allocations.iter().map(|(&memory, allocation)| (memory, allocation.homes.clone())).collect();
        let adjusted = (self.shifted_buffers, self.repitched_images);
        Placements { buffers: self.buffers.clone(), images: self.images.clone(), homes, adjusted }
    }

    /// The resources and allocations of `earlier` must still exist, and no others.
    pub fn set_placements(&mut self, earlier: &Placements) {
        (self.buffers, self.images) = (earlier.buffers.clone(), earlier.images.clone());
        (self.shifted_buffers, self.repitched_images) = earlier.adjusted;
        for (memory, homes) in &earlier.homes {
            self.allocations.entry(*memory).and_modify(|allocation| allocation.homes.clone_from(homes));
        }
    }

    /// Only notes the allocation: what it needs is known once something is bound or written.
    pub fn allocate(&mut self, id: ObjectId, info: View<vk::MemoryAllocateInfo>, recorded_on: &PhysicalDevice) {
        if let Some(spare) = self.allocations.get_mut(&stand_in(id)) {
            return spare.homes.clear();
        }
        let mapped = self.survey.is_mapped(id);
        let types = || recorded_on.memory_types.iter().map(|&flags| Flags::from_raw(flags));
        let flags = types().nth(info.memory_type_index as usize).unwrap_or(Flags::DEVICE_LOCAL);
        let intent = Intent {
            mapped,
            device_local: flags.contains(Flags::DEVICE_LOCAL),
            cached: mapped && flags.contains(Flags::HOST_CACHED),
            lazy: flags.contains(Flags::LAZILY_ALLOCATED),
        };
        let dedicated = info.next::<vk::MemoryDedicatedAllocateInfo>().is_some_and(|d| d.image != vk::Image::null());
        let unified = types().all(|flags| flags.contains(Flags::DEVICE_LOCAL));
        let size = info.allocation_size.min(1 << 48);
        let mut allocation = Allocation::new(self.survey.clone(), id, size, intent, unified, dedicated);
        allocation.is_zeroed =
            info.next::<vk::MemoryAllocateFlagsInfo>().is_some_and(|info| info.flags.contains(ZERO_INITIALIZE));
        self.allocations.insert(stand_in(id), allocation);
    }

    /// The blocks to give back once the device is done with them.
    pub fn free(&mut self, memory: vk::DeviceMemory) -> Vec<Block> {
        let displaced =
            self.displaced.remove(&memory).unwrap_or_default().into_values().flatten().map(|image| image.block);
        self.allocations.remove(&memory).into_iter().flat_map(Allocation::into_blocks).chain(displaced).collect()
    }

    pub fn write(&mut self, device: &Device, memory: vk::DeviceMemory, offset: u64, bytes: &[u8]) -> Result {
        self.allocations.get_mut(&memory).ok_or_else(|| unknown("memory"))?.write(
            (device, &mut self.heaps),
            offset,
            bytes,
            &self.any_buffer,
        )
    }

    pub fn add_buffer(&mut self, buffer: vk::Buffer, info: &vk::BufferCreateInfo) {
        self.buffers.insert(buffer, Buffer { size: info.size, usage: info.usage, place: None, mirror: 0 });
    }

    /// The recorded bytes that a bound buffer covers.
    pub fn range_of(&self, buffer: vk::Buffer) -> Option<(vk::DeviceMemory, Range<u64>)> {
        let buffer = self.buffers.get(&buffer)?;
        buffer.place.map(|(memory, offset)| (memory, offset..offset + buffer.size))
    }

    /// Returns its mirror. `earlier` is the one that an earlier lap has bound it to.
    pub fn bind_buffer(
        &mut self,
        device: &Device,
        buffer: vk::Buffer,
        (memory, offset): Place,
        earlier: Option<usize>,
    ) -> Result<usize> {
        let allocation = self.allocations.get_mut(&memory).ok_or_else(|| unknown("memory"))?;
        let &Buffer { size, usage, .. } = self.buffers.get(&buffer).ok_or_else(|| unknown("a buffer"))?;
        let end = offset
            .checked_add(size)
            .filter(|&end| end <= allocation.size)
            .ok_or_else(|| unknown("a range of memory"))?;
        // SAFETY: the buffer is alive.
        let wanted = unsafe { device.raw.get_buffer_memory_requirements(buffer) };
        let mirror = match earlier.or_else(|| allocation.find_mirror(offset, &wanted)) {
            Some(mirror) => mirror,
            None => {
                let intent = allocation.intent_for_buffers();
                let granularity = if intent.mapped { 1 } else { device.gpu.properties.limits.buffer_image_granularity };
                allocation.add_mirror(&mut self.heaps, offset, &wanted, intent, granularity)?
            }
        };
        let is_parted_alias = |other: &Buffer| {
            other.mirror != mirror
                && other
                    .place
                    .is_some_and(|(within, start)| within == memory && start < end && offset < start + other.size)
        };
        if allocation.is_elsewhere(offset..end, Home::Mirror(mirror)) && self.buffers.values().any(is_parted_alias) {
            let alignment = wanted.alignment;
            return Err(Fault::Unsupported(format!(
                "it aligns buffers to {alignment} bytes, and so cannot keep the one at offset {offset} aliased with another"
            )));
        }
        self.shifted_buffers += u64::from(mirror > 0);
        allocation.settle_in_mirror(device, &mut self.heaps, offset..end, mirror)?;
        self.buffers.insert(buffer, Buffer { size, usage, place: Some((memory, offset)), mirror });
        let (live, at) = allocation.binding(mirror, offset);
        if earlier.is_none() {
            // SAFETY: the mirror meets the buffer's requirements there.
            unsafe { device.raw.bind_buffer_memory(buffer, live, at) }?;
        }
        Ok(mirror)
    }

    /// Where to bind a page or some tiles of a sparse resource. Null stays so.
    pub fn place_page(
        &mut self,
        device: &Device,
        (memory, offset): Place,
        (wanted, is_tile): (&vk::MemoryRequirements, bool),
    ) -> Result<Place> {
        if memory == vk::DeviceMemory::null() {
            return Ok((memory, 0));
        }
        let allocation = self.allocations.get_mut(&memory).filter(|it| offset < it.size && wanted.size < 1 << 48);
        let allocation = allocation.ok_or_else(|| unknown("a range of memory"))?;
        let mirror =
            allocation.settle_pages((device, &mut self.heaps), (offset, is_tile), [wanted, &self.any_buffer])?;
        Ok(allocation.binding(mirror, offset))
    }

    /// One more block that lasts as long as a sparse image.
    pub fn add_block(&mut self, image: vk::Image, wanted: vk::MemoryRequirements) -> Result<Place> {
        self.displace(image, Place::default(), wanted, AllocationScheme::GpuAllocatorManaged)
    }

    pub fn add_image(&mut self, image: vk::Image, info: &vk::ImageCreateInfo) {
        let (linear, places) = (info.tiling == vk::ImageTiling::LINEAR, Vec::new());
        self.images.insert(
            image,
            Image {
                format: info.format,
                extent: info.extent,
                usage: info.usage,
                places,
                ty: info.image_type,
                levels: info.mip_levels,
                layers: info.array_layers,
                samples: info.samples,
                linear,
                flags: info.flags,
                is_zeroed: false,
                footprint: None,
            },
        );
    }

    /// The recorded range and the format of each linear image in an allocation.
    pub fn linear_images(&self, memory: vk::DeviceMemory) -> impl Iterator<Item = (Range<u64>, vk::Format)> {
        self.images.values().filter(|image| image.linear).filter_map(move |image| {
            let (_, offset) = image.places.iter().find(|place| place.0 == memory)?;
            Some((*offset..offset + image.footprint.as_ref()?.size, image.format))
        })
    }

    pub fn set_footprint(&mut self, image: vk::Image, footprint: Footprint) {
        self.images.entry(image).and_modify(|image| image.footprint = Some(footprint));
    }

    /// Binds in one call, as the planes of a disjoint image must be. A null memory stands for a swapchain's.
    pub fn bind_images(
        &mut self,
        device: &Device,
        bindings: &[(vk::Image, Option<vk::ImageAspectFlags>, Place)],
        recorded_on: &PhysicalDevice,
    ) -> Result {
        let mut planes = vec![vk::BindImagePlaneMemoryInfo::default(); bindings.len()];
        let mut infos = Vec::new();
        for (&(image, plane, place), at_plane) in bindings.iter().zip(&mut planes) {
            let (memory, offset) = self.place_image(device, image, plane, place, recorded_on)?;
            let info = vk::BindImageMemoryInfo::default().image(image).memory(memory).memory_offset(offset);
            at_plane.plane_aspect = plane.unwrap_or_default();
            infos.push(if plane.is_some() { info.push_next(at_plane) } else { info });
        }
        // SAFETY: each place meets its image's requirements.
        Ok(unsafe { device.raw.bind_image_memory2(&infos) }?)
    }

    /// For an optimal image that an earlier lap has bound there.
    pub fn bind_image_again(&mut self, device: &Device, image: vk::Image, (memory, offset): Place) -> Result {
        self.images.get_mut(&image).ok_or_else(|| unknown("an image"))?.places.push((memory, offset));
        if let Some(block) = self.own_block(image, (memory, offset)) {
            block.clear();
            return Ok(());
        }
        // SAFETY: the image is alive.
        let size = unsafe { device.raw.get_image_memory_requirements(image) }.size;
        let allocation = self.allocations.get_mut(&memory).ok_or_else(|| unknown("memory"))?;
        allocation.settle_in_mirror(device, &mut self.heaps, offset..offset + size, 0)
    }

    fn own_block(&mut self, image: vk::Image, (memory, offset): Place) -> Option<&mut Block> {
        let here = self.displaced.get_mut(&memory)?.get_mut(&offset)?;
        here.iter_mut().find(|displaced| displaced.users.contains(&image)).map(|displaced| &mut displaced.block)
    }

    fn place_image(
        &mut self,
        device: &Device,
        image: vk::Image,
        plane: Option<vk::ImageAspectFlags>,
        place: Place,
        recorded_on: &PhysicalDevice,
    ) -> Result<(vk::DeviceMemory, u64)> {
        let known = self.images.get_mut(&image).ok_or_else(|| unknown("an image"))?;
        known.places.push(place);
        let mut of_plane = vk::ImagePlaneMemoryRequirementsInfo::default().plane_aspect(plane.unwrap_or_default());
        let mut of_image = vk::ImageMemoryRequirementsInfo2::default().image(image);
        if plane.is_some() {
            of_image = of_image.push_next(&mut of_plane);
        }
        // SAFETY: the image is alive.
        let (wanted, must_be_alone, likes_to_be_alone) =
            requirements(|out| unsafe { device.raw.get_image_memory_requirements2(&of_image, out) });
        let allocation = self.allocations.get(&place.0);
        let (mapped, dedicated) =
            allocation.map_or((false, true), |allocation| (allocation.intent.mapped, allocation.dedicated));
        let recorded_size = known.footprint.as_ref().map_or(0, |footprint| footprint.size);
        let granularity = device.gpu.properties.limits.buffer_image_granularity;

        if known.linear && mapped {
            self.place_linear(device, image, plane, place, &wanted)
        } else if must_be_alone || (likes_to_be_alone && dedicated && plane.is_none()) {
            self.displace(image, place, wanted, AllocationScheme::DedicatedImage(image))
        } else if !mapped
            && !dedicated
            // Clearing it must not touch what else is there.
            && !known.is_zeroed
            && wanted.size <= recorded_size
            && granularity <= recorded_on.buffer_image_granularity
            && let Some(binding) = self.keep_in_place(device, place, &wanted, granularity)?
        {
            Ok(binding)
        } else {
            self.displace(image, place, wanted, AllocationScheme::GpuAllocatorManaged)
        }
    }

    /// Leaves an image that has not grown where the program put it, so that transient images still share memory.
    fn keep_in_place(
        &mut self,
        device: &Device,
        (memory, offset): Place,
        wanted: &vk::MemoryRequirements,
        granularity: u64,
    ) -> Result<Option<(vk::DeviceMemory, u64)>> {
        let allocation = self.allocations.get_mut(&memory).ok_or_else(|| unknown("memory"))?;
        if !allocation.has_mirror() && offset.is_multiple_of(wanted.alignment) {
            allocation.add_mirror(&mut self.heaps, offset, wanted, allocation.intent, granularity)?;
        }
        if allocation.find_mirror(offset, wanted) != Some(0) {
            return Ok(None);
        }
        allocation.settle_in_mirror(device, &mut self.heaps, offset..offset + wanted.size, 0)?;
        Ok(Some(allocation.binding(0, offset)))
    }

    fn displace(
        &mut self,
        image: vk::Image,
        (memory, offset): Place,
        wanted: vk::MemoryRequirements,
        scheme: AllocationScheme,
    ) -> Result<(vk::DeviceMemory, u64)> {
        let Image { linear, flags, .. } = self.images[&image];
        let aliased = flags.contains(vk::ImageCreateFlags::ALIAS) && memory != vk::DeviceMemory::null();
        let here = self.displaced.entry(memory).or_default().entry(offset).or_default();
        let shared = here.iter().position(|other| aliased && other.outlives_users && other.block.takes(0, &wanted));
        let index = shared.unwrap_or(here.len());
        if shared.is_none() {
            let scheme = if aliased { AllocationScheme::GpuAllocatorManaged } else { scheme };
            let lazy = self.allocations.get(&memory).is_some_and(|allocation| allocation.intent.lazy);
            let mut block = self.heaps.allocate(wanted, Intent { lazy, ..Intent::DEVICE }, linear, scheme)?;
            block.clear();
            here.push(Displaced { block, users: Vec::new(), outlives_users: aliased });
        }
        here[index].users.push(image);
        Ok((here[index].block.memory(), here[index].block.offset()))
    }

    fn place_linear(
        &mut self,
        device: &Device,
        image: vk::Image,
        plane: Option<vk::ImageAspectFlags>,
        (memory, offset): Place,
        wanted: &vk::MemoryRequirements,
    ) -> Result<(vk::DeviceMemory, u64)> {
        let allocation = self.allocations.get_mut(&memory).ok_or_else(|| unknown("memory"))?;
        let known = &self.images[&image];
        let footprint = known.footprint.as_ref().ok_or_else(|| unknown("the layout of a linear image"))?;
        let in_plane = |layout: &&vklap_format::trace::SubresourceLayout| {
            plane.is_none_or(|plane| plane.as_raw() == layout.aspect)
        };
        let layouts: Vec<_> = footprint.subresources.iter().filter(in_plane).copied().collect();
        let pitches = Pitches::new(device, image, known.format, known.extent, &layouts);
        let texels_end =
            pitches.spans(0..allocation.size.saturating_sub(offset)).map(|(span, _)| span.end).max().unwrap_or(0);
        let recorded = offset..offset + texels_end;
        if pitches.are_unchanged() {
            let mirror = match allocation.find_mirror(offset, wanted) {
                Some(mirror) => mirror,
                None => allocation.add_mirror(&mut self.heaps, offset, wanted, allocation.intent, 1)?,
            };
            allocation.settle(recorded, Home::Mirror(mirror));
            return Ok(allocation.binding(mirror, offset));
        }
        if plane.is_some() {
            return Err(Fault::Unsupported(
                "it lays out the planes of a mapped, disjoint, linear image differently".into(),
            ));
        }
        self.repitched_images += 1;
        let block = self.heaps.allocate(*wanted, allocation.intent, true, AllocationScheme::GpuAllocatorManaged)?;
        let binding = (block.memory(), block.offset());
        allocation.add_repitched(image, Repitched { block, recorded, pitches });
        Ok(binding)
    }

    /// Makes an image's memory like fresh, where the host can reach it.
    pub fn clear_image(&mut self, image: vk::Image) {
        let Some(Image { places, footprint, .. }) = self.images.get(&image) else { return };
        let size = footprint.as_ref().map_or(0, |taken| taken.size);
        for (memory, offset) in places.clone() {
            if let Some(block) = self.own_block(image, (memory, offset)) {
                block.clear();
            } else if let Some(allocation) = self.allocations.get_mut(&memory).filter(|_| size > 0) {
                allocation.visit_homes(offset..offset.saturating_add(size), |_, bytes| bytes.fill(0));
            }
        }
    }

    /// Forgets an image, which keeps its blocks. Returns where it was bound.
    pub fn shelve_image(&mut self, image: vk::Image) -> Result<Vec<Place>> {
        let places = self.images.remove(&image).map(|image| image.places).unwrap_or_default();
        for (memory, _) in &places {
            let allocation = self.allocations.get_mut(memory);
            allocation.map_or(Ok(()), |allocation| allocation.vacate(&mut self.heaps, image, &self.any_buffer))?;
        }
        Ok(places)
    }

    /// The blocks to give back once the device is done with them.
    pub fn remove_image(&mut self, image: vk::Image) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for (memory, offset) in self.shelve_image(image)? {
            blocks.extend(self.allocations.get_mut(&memory).and_then(|allocation| allocation.remove_repitched(image)));
            if let Some(here) = self.displaced.get_mut(&memory).and_then(|offsets| offsets.get_mut(&offset)) {
                here.iter_mut().for_each(|displaced| displaced.users.retain(|&user| user != image));
                blocks.extend(
                    here.extract_if(.., |d| d.users.is_empty() && !d.outlives_users).map(|displaced| displaced.block),
                );
            }
        }
        Ok(blocks)
    }
}
