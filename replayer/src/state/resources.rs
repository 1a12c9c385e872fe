//! Buffers and images as the program described them, and where they lie in its allocations.

use super::{history::Key, pages::Pages};
use crate::survey::{AddressMap, ImageKind, ObjectId, ZERO_INITIALIZED};
use ash::vk;
use rustc_hash::FxHashMap;
use std::ops::Range;
use vklap_format::{codec::Decoded, schema::args, trace::Footprint};

/// An allocation, and an offset in it.
pub type Place = (ObjectId, u64);

/// A swapchain, and the index of one of its images.
pub type Slot = (Key, u32);

#[derive(Clone, Copy)]
pub struct Buffer {
    pub size: u64,
    /// A sparse buffer is like an allocation of its own.
    pub place: Option<Place>,
    /// The program has asked for its address.
    pub has_address: bool,
}

impl Buffer {
    /// Where a part of it lies in its allocation. The part may run past its end.
    pub fn locate(&self, part: Range<u64>) -> Option<(ObjectId, Range<u64>)> {
        let (memory, offset) = self.place?;
        let [start, end] = [part.start, part.end].map(|at| offset.saturating_add(at.min(self.size)));
        (start < end).then_some((memory, start..end))
    }
}

#[derive(Clone)]
pub struct Image {
    pub kind: ImageKind,
    pub extent: vk::Extent3D,
    pub levels: u32,
    pub layers: u32,
    pub is_preinitialized: bool,
    pub is_zeroed: bool,
    pub is_bound: bool,
    /// One for each plane, if it is disjoint. None for a swapchain's image.
    places: Vec<Place>,
    /// On the recording device, or zero if it is disjoint.
    size: u64,
}

impl Image {
    fn new(kind: ImageKind, extent: vk::Extent3D, levels: u32, layers: u32) -> Self {
        Self {
            kind,
            extent,
            levels,
            layers,
            is_preinitialized: false,
            is_zeroed: false,
            is_bound: false,
            places: Vec::new(),
            size: 0,
        }
    }

    pub fn is_linear(&self) -> bool {
        self.kind.tiling == vk::ImageTiling::LINEAR
    }

    /// The memory that it took. A linear plane of unknown size runs to the end of its allocation.
    pub fn regions(&self) -> impl Iterator<Item = (ObjectId, Range<u64>)> {
        let size = if self.size == 0 && self.is_linear() { u64::MAX } else { self.size };
        let regions = self.places.iter().map(move |&(memory, offset)| (memory, part(offset, size)));
        regions.filter(|(_, range)| !range.is_empty())
    }
}

#[derive(Clone, Default)]
pub struct Resources {
    pub buffers: FxHashMap<Key, Buffer>,
    pub images: FxHashMap<Key, Image>,
    /// Each with its buffer, and the part of that.
    pub buffer_views: FxHashMap<Key, (vk::Buffer, Range<u64>)>,
    /// Of sparse buffers and images.
    pub pages: FxHashMap<Key, Pages>,
    /// The buffers whose addresses the program has asked for, each with its first.
    pub addresses: AddressMap<Key, (Key, vk::DeviceAddress)>,
    /// What its images are like.
    swapchains: FxHashMap<Key, Image>,
    /// The images that the program has asked a swapchain for, or bound to one.
    slots: FxHashMap<Key, Slot>,
}

/// `size` may be `VK_WHOLE_SIZE`.
pub fn part(offset: u64, size: u64) -> Range<u64> {
    offset..offset.saturating_add(size)
}

impl Resources {
    /// `call` has made `key`.
    pub(super) fn create(&mut self, key: Key, id @ ObjectId { element, .. }: ObjectId, call: &Decoded) -> Option<()> {
        let mut add_swapchain = |info: &vk::SwapchainCreateInfoKHR| {
            let image = Image::new(ImageKind::presented(info), info.image_extent.into(), 1, info.image_array_layers);
            self.swapchains.insert(key, Image { is_bound: true, ..image });
        };
        if let Some(args) = call.try_view::<args::CreateSwapchainKHR>() {
            add_swapchain(args.create_info()?.get());
        } else if let Some(args) = call.try_view::<args::CreateSharedSwapchainsKHR>() {
            add_swapchain(args.create_infos().nth(element as usize)?.get());
        } else if let Some(args) = call.try_view::<args::GetSwapchainImagesKHR>() {
            let swapchain = Key::of(key.device, args.swapchain);
            self.images.insert(key, self.swapchains.get(&swapchain)?.clone());
            self.slots.insert(key, (swapchain, element));
        } else if let Some(args) = call.try_view::<args::CreateBuffer>() {
            let is_sparse = args.create_info()?.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING);
            self.pages.extend(is_sparse.then(|| (key, Pages::default())));
            self.buffers.insert(
                key,
                Buffer { size: args.create_info()?.size, place: is_sparse.then_some((id, 0)), has_address: false },
            );
        } else if let Some(args) = call.try_view::<args::CreateBufferView>() {
            let info = args.create_info()?;
            self.buffer_views.insert(key, (info.buffer, part(info.offset, info.range)));
        } else if let Some(args) = call.try_view::<args::CreateImage>() {
            let info = args.create_info()?;
            let image = Image::new(ImageKind::of(&info), info.extent, info.mip_levels, info.array_layers);
            let is_preinitialized = info.initial_layout == vk::ImageLayout::PREINITIALIZED;
            let (is_zeroed, is_sparse) =
                (info.initial_layout == ZERO_INITIALIZED, info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING));
            self.pages.extend(is_sparse.then(|| (key, Pages::default())));
            self.images.insert(key, Image { is_preinitialized, is_zeroed, is_bound: is_sparse, ..image });
        }
        Some(())
    }

    pub(super) fn forget(&mut self, key: Key) {
        self.buffers.remove(&key);
        self.images.remove(&key);
        self.buffer_views.remove(&key);
        self.swapchains.remove(&key);
        self.slots.remove(&key);
        self.pages.remove(&key);
        self.addresses.remove(key);
    }

    pub(super) fn add_address(&mut self, key: Key, address: vk::DeviceAddress) {
        let Some(buffer) = self.buffers.get_mut(&key) else { return };
        buffer.has_address = true;
        self.addresses.add(key, part(address, buffer.size), (key, address));
    }

    pub(super) fn slot(&self, image: Key) -> Option<Slot> {
        self.slots.get(&image).copied()
    }

    /// Each handle that the program has for an image of a swapchain.
    pub fn images_in(&self, slot: Slot) -> impl Iterator<Item = Key> {
        self.slots.iter().filter(move |&(_, own)| *own == slot).map(|(&image, _)| image)
    }

    pub(super) fn set_footprint(&mut self, image: Key, footprint: &Footprint) {
        self.images.entry(image).and_modify(|image| image.size = footprint.size);
    }

    /// `allocation` finds the memory that has a handle now.
    pub(super) fn bind(&mut self, device: vk::Device, call: &Decoded, allocation: impl Fn(Key) -> Option<ObjectId>) {
        let mut bind = |key, memory: vk::DeviceMemory, offset| {
            let place = allocation(Key::of(device, memory)).map(|memory| (memory, offset));
            self.buffers.entry(key).and_modify(|buffer| buffer.place = place);
            if let Some(image) = self.images.get_mut(&key) {
                image.places.extend(place);
                image.is_bound = true;
            }
        };
        if let Some(args) = call.try_view::<args::BindBufferMemory>() {
            bind(Key::of(device, args.buffer), args.memory, args.memory_offset);
        } else if let Some(args) = call.try_view::<args::BindImageMemory>() {
            bind(Key::of(device, args.image), args.memory, args.memory_offset);
        } else if let Some(args) = call.try_view::<args::BindBufferMemory2>() {
            args.bind_infos().for_each(|info| bind(Key::of(device, info.buffer), info.memory, info.memory_offset));
        } else if let Some(args) = call.try_view::<args::BindImageMemory2>() {
            for info in args.bind_infos() {
                let (image, shared) = (Key::of(device, info.image), info.next::<vk::BindImageMemorySwapchainInfoKHR>());
                bind(image, info.memory, info.memory_offset);
                self.slots
                    .extend(shared.map(|shared| (image, (Key::of(device, shared.swapchain), shared.image_index))));
            }
        }
    }

    /// The buffers and images that have no memory yet.
    pub fn unbound(&self) -> impl Iterator<Item = Key> {
        let buffers = self.buffers.iter().filter(|(_, buffer)| buffer.place.is_none()).map(|(&key, _)| key);
        buffers.chain(self.images.iter().filter(|(_, image)| !image.is_bound).map(|(&key, _)| key))
    }
}
