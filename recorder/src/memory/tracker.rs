//! The host-visible memory of one device, its resources, and the work that may write them.

use super::{
    addresses::Addresses,
    allocation::{Allocation, Context},
    backing::Backing,
    effects::{Effect, Span},
    occupants::Layout,
    open::Open,
    progress::{Batch, Point, Progress, Transfer, TransferId},
    queries::QueryResults,
    roads::{Roads, Shaders},
};
use crate::{driver::texels::ImageShape, output::Session};
use ash::{
    prelude::VkResult,
    vk::{self, Handle},
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use vklap_format::trace::Resource;

/// How many bytes of a device's imported memory may be shadowed because shaders can write them.
const DETACHABLE_BYTES: usize = 16 << 20;

/// A buffer or an image.
pub struct Described {
    pub size: u64,
    pub layout: Layout,
    /// Whether the device may write it with no command or descriptor that the recorder follows: a linear image.
    pub is_always_shaded: bool,
    pub shape: Option<ImageShape>,
    /// Whether shaders can write it through a texel view.
    pub has_storage_texels: bool,
    /// False for an image that is only drawn or copied to.
    pub is_readable: bool,
    pub is_sparse: bool,
}

/// How an allocation came to be shared with another device, API or process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shared {
    Exported,
    Imported,
}

struct Known {
    described: Described,
    /// A disjoint image has several.
    memories: Vec<vk::DeviceMemory>,
}

pub struct Tracker {
    context: Context,
    allocations: FxHashMap<vk::DeviceMemory, Allocation>,
    open: Open,
    announcing: FxHashSet<vk::DeviceMemory>,
    shared: FxHashMap<vk::DeviceMemory, Shared>,
    resources: FxHashMap<Resource, Known>,
    addresses: Addresses,
    /// By sparse buffer: each range of memory that it has had, which is bound as if it were a buffer with that handle.
    pages: FxHashMap<vk::Buffer, FxHashSet<(vk::DeviceMemory, Resource)>>,
    last_transfer: TransferId,
    queries: QueryResults,
    pub shaders: Shaders,
    pub progress: Progress,
}

fn buffer(handle: vk::Buffer) -> Resource {
    Resource::Buffer(handle.as_raw())
}

impl Tracker {
    pub fn new(session: &'static Session, device: vk::Device, has_addresses: bool, open: Open) -> Self {
        let word = if has_addresses { 8 } else { 4 };
        Self {
            context: Context { session, device, word, busy: false, detachable: DETACHABLE_BYTES, scratch: Vec::new() },
            allocations: FxHashMap::default(),
            open,
            announcing: FxHashSet::default(),
            shared: FxHashMap::default(),
            resources: FxHashMap::default(),
            addresses: Addresses::default(),
            pages: FxHashMap::default(),
            last_transfer: TransferId::default(),
            queries: QueryResults::default(),
            shaders: Shaders::default(),
            progress: Progress::default(),
        }
    }

    pub fn add_memory(&mut self, memory: vk::DeviceMemory, backing: Backing) {
        let allocation = Allocation::new(memory, backing);
        if allocation.backing.is_always_open {
            self.open.insert(&allocation);
        }
        self.allocations.insert(memory, allocation);
    }

    /// The result must outlive the driver's use of the memory.
    pub fn remove_memory(&mut self, memory: vk::DeviceMemory) -> Option<Allocation> {
        self.shared.remove(&memory);
        let mut allocation = self.allocations.remove(&memory)?;
        self.open.remove(&allocation);
        self.context.detachable += allocation.backing.detached;
        allocation.backing.free_stand_in();
        Some(allocation)
    }

    /// The address of the first byte, or none for memory that is not tracked.
    pub fn map(&mut self, memory: vk::DeviceMemory) -> Option<VkResult<*mut u8>> {
        Some(self.allocations.get_mut(&memory)?.backing.map())
    }

    /// Catches up on what the device wrote while the memory was not mapped.
    pub fn mapped(&mut self, memory: vk::DeviceMemory) {
        if let Some(allocation) = self.allocations.get_mut(&memory) {
            allocation.pull(&self.context, Roads::all(), true);
            self.open.insert(allocation);
        }
    }

    /// False for memory that is not tracked.
    pub fn unmap(&mut self, memory: vk::DeviceMemory) -> bool {
        self.collect_one(memory);
        let allocation = self.allocations.get(&memory);
        if let Some(allocation) = allocation.filter(|allocation| !allocation.backing.is_always_open) {
            self.open.remove(allocation);
        }
        allocation.is_some()
    }

    fn change(&mut self, memory: vk::DeviceMemory, change: impl FnOnce(&mut Allocation)) {
        if let Some(allocation) = self.allocations.get_mut(&memory) {
            change(allocation);
            self.open.stir(allocation);
        }
    }

    pub fn add_resource(&mut self, resource: Resource, described: Described) {
        self.resources.insert(resource, Known { described, memories: Vec::new() });
    }

    pub fn described(&self, resource: Resource) -> Option<&Described> {
        self.resources.get(&resource).map(|known| &known.described)
    }

    pub fn remove_resource(&mut self, resource: Resource) {
        if let Resource::Buffer(handle) = resource {
            self.queries.forget(Handle::from_raw(handle));
            self.addresses.remove(Handle::from_raw(handle));
            for (memory, page) in self.pages.remove(&Handle::from_raw(handle)).into_iter().flatten() {
                self.change(memory, |allocation| allocation.unbind(page));
            }
        }
        for memory in self.resources.remove(&resource).into_iter().flat_map(|known| known.memories) {
            self.change(memory, |allocation| allocation.unbind(resource));
        }
    }

    /// `plane_size` is given for one plane of a disjoint image.
    pub fn bind(&mut self, resource: Resource, memory: vk::DeviceMemory, offset: u64, plane_size: Option<u64>) {
        let (Some(known), Some(allocation)) = (self.resources.get_mut(&resource), self.allocations.get_mut(&memory))
        else {
            return;
        };
        known.memories.push(memory);
        let size = plane_size.unwrap_or(known.described.size);
        if allocation.bind(resource, offset, size, known.described.layout) && self.open.contains(memory) {
            allocation.collect(&mut self.context);
            allocation.pull(&self.context, Roads::empty(), false);
        }
        if known.described.is_always_shaded
            && let Some(range) = allocation.occupants.locate(resource, 0, vk::WHOLE_SIZE)
        {
            allocation.announce(resource, range, Roads::IMAGES);
            self.announcing.insert(memory);
        }
        self.open.stir(allocation);
        self.follow_shared(memory);
    }

    pub fn bind_page(&mut self, sparse: vk::Buffer, bind: &vk::SparseMemoryBind) {
        let Some(allocation) = self.allocations.get_mut(&bind.memory) else { return };
        let page = Resource::Buffer(FxBuildHasher.hash_one((sparse, bind.memory_offset, bind.size)));
        self.pages.entry(sparse).or_default().insert((bind.memory, page));
        allocation.bind(page, bind.memory_offset, bind.size, Layout::Linear);
        if let Some(range) = allocation.occupants.locate(page, 0, vk::WHOLE_SIZE) {
            allocation.announce(page, range, Roads::BINDINGS | Roads::ADDRESSES);
            self.announcing.insert(bind.memory);
        }
        self.open.stir(allocation);
    }

    /// For imported memory: ordinary memory of its size, and whether the program has it mapped.
    pub fn stand_in(&mut self, memory: vk::DeviceMemory) -> Option<(vk::DeviceMemory, bool)> {
        Some((self.allocations.get_mut(&memory)?.backing.stand_in()?, self.open.contains(memory)))
    }

    pub fn add_address(&mut self, handle: vk::Buffer, address: vk::DeviceAddress) {
        self.addresses.add(handle, address, self.described(buffer(handle)).map_or(0, |described| described.size));
        self.shade(Span::whole(handle), Roads::ADDRESSES);
    }

    /// What the device writes there is no output.
    pub fn add_volatile(&mut self, span: Span) {
        self.locate(span).into_iter().for_each(|(_, allocation, range)| allocation.add_volatile(range));
    }

    /// Others may write `memory` from now on. False if the host cannot see that.
    pub fn share(&mut self, memory: vk::DeviceMemory, how: Shared) -> bool {
        self.shared.entry(memory).or_insert(how);
        self.follow_shared(memory);
        self.allocations.get(&memory).is_some_and(|allocation| allocation.backing.is_coherent)
    }

    /// Starts to compare shared memory, once it holds something that means the same on any device.
    fn follow_shared(&mut self, memory: vk::DeviceMemory) {
        if self.shared.contains_key(&memory)
            && let Some(allocation) = self.allocations.get_mut(&memory)
            && allocation.backing.is_coherent
            && allocation.occupants.all().any(|bound| bound.layout == Layout::Linear)
            && allocation.backing.map().is_ok()
        {
            allocation.backing.is_always_open = true;
            self.open.insert(allocation);
        }
    }

    /// Whether `resource`, which was just bound there, lets work read imported contents that are not recorded.
    pub fn misses_input(&self, resource: Resource, memory: vk::DeviceMemory) -> bool {
        let is_followed = self.allocations.get(&memory).is_some_and(|allocation| allocation.backing.is_always_open);
        self.shared.get(&memory) == Some(&Shared::Imported)
            && self
                .described(resource)
                .is_some_and(|it| it.is_readable && !(is_followed && it.layout == Layout::Linear))
    }

    fn locate(&mut self, span: Span) -> Option<(vk::DeviceMemory, &mut Allocation, std::ops::Range<usize>)> {
        let &memory = self.resources.get(&buffer(span.buffer))?.memories.first()?;
        let allocation = self.allocations.get_mut(&memory)?;
        let range = allocation.occupants.locate(buffer(span.buffer), span.offset, span.size)?;
        Some((memory, allocation, range))
    }

    /// Lets all later work that takes `road` write anywhere in `span`.
    pub fn shade(&mut self, span: Span, road: Roads) {
        if let Some((memory, allocation, range)) = self.locate(span)
            && allocation.announce(buffer(span.buffer), range, road)
        {
            self.announcing.insert(memory);
            self.open.stir(&self.allocations[&memory]);
        }
    }

    pub fn shade_all(&mut self, effects: &[Effect]) {
        for effect in effects {
            match *effect {
                Effect::Shaded(span) => self.shade(span, Roads::BINDINGS),
                Effect::ShadedAt(address @ 1.., size) if let Some(span) = self.addresses.span(address, size) => {
                    self.shade(span, Roads::BINDINGS)
                }
                Effect::Scratch(address) if let Some(span) = self.addresses.span(address, vk::WHOLE_SIZE) => {
                    self.add_volatile(span)
                }
                _ => {}
            }
        }
    }

    pub fn collect_one(&mut self, memory: vk::DeviceMemory) {
        if let Some(allocation) = self.allocations.get_mut(&memory).filter(|_| self.open.contains(memory)) {
            allocation.collect(&mut self.context);
        }
    }

    /// Records all that the program has written, and lets the device see it.
    pub fn collect(&mut self) {
        for memory in self.open.to_collect() {
            self.allocations.entry(memory).and_modify(|allocation| {
                allocation.collect(&mut self.context);
                self.open.settle(allocation)
            });
        }
        self.apply_announced();
    }

    /// Collects, and then takes the batches to be in flight.
    pub fn submit(&mut self, queue: vk::Queue, batches: Vec<(Batch, Vec<&[Effect]>)>, fence: vk::Fence) {
        batches.iter().flat_map(|(_, effects)| effects).for_each(|effects| self.shade_all(effects));
        self.collect();
        for (mut batch, effects) in batches {
            batch.roads = effects.iter().copied().flatten().map(|effect| self.roads_of(effect)).collect();
            batch.transfers = effects.into_iter().flatten().filter_map(|effect| self.begin_transfer(effect)).collect();
            self.progress.submit(queue, batch);
        }
        if !fence.is_null() {
            self.progress.set_fence(fence, queue);
        }
        self.context.busy = self.progress.is_busy();
    }

    fn apply_announced(&mut self) {
        for memory in std::mem::take(&mut self.announcing) {
            self.change(memory, Allocation::apply_announced);
        }
    }

    fn roads_of(&self, effect: &Effect) -> Roads {
        match *effect {
            Effect::Takes(roads) => roads,
            Effect::Runs(code) => self.shaders.roads(code),
            Effect::Transfer(Span { buffer, .. }, _)
            | Effect::Queries(Span { buffer, .. })
            | Effect::ImageCopy(_, buffer, _)
                if self.pages.contains_key(&buffer) =>
            {
                Roads::BINDINGS
            }
            _ => Roads::empty(),
        }
    }

    fn begin_transfer(&mut self, effect: &Effect) -> Option<Transfer> {
        let (span, results) = match *effect {
            Effect::Shaded(_) | Effect::ShadedAt(..) | Effect::Scratch(_) | Effect::Takes(_) | Effect::Runs(_) => {
                return None;
            }
            Effect::Serialised(address) => {
                return self.begin_transfer(&Effect::Queries(self.addresses.span(address, vk::WHOLE_SIZE)?));
            }
            Effect::Queries(span) => (span, std::iter::once(0..span.size).collect()),
            Effect::Transfer(span, (buffer, offset)) => (span, self.queries.within(Span { buffer, offset, ..span })),
            Effect::ImageCopy(image, target, region) => {
                let shape = self.described(Resource::Image(image.as_raw())).and_then(|image| image.shape.as_ref());
                let rest = Span { offset: region.buffer_offset, ..Span::whole(target) };
                (shape.map_or(rest, |shape| Span::of_image_copy(shape, target, &region)), Vec::new())
            }
        };
        self.queries.write(span, &results);
        self.last_transfer.0 += 1;
        let id = self.last_transfer;
        let (memory, allocation, range) = self.locate(span)?;
        let parts = results.iter().map(|part| span.part(part));
        let volatile =
            parts.filter_map(|part| allocation.occupants.locate(buffer(span.buffer), part.offset, part.size));
        let volatile = volatile.collect();
        self.change(memory, |allocation| allocation.begin_transfer(range.clone(), id, volatile));
        Some(Transfer { id, memory, range })
    }

    /// The program has seen that the work up to `points` is finished.
    pub fn finished(&mut self, points: Vec<Point>) {
        if self.progress.reach(points) {
            self.context.busy = self.progress.is_busy();
            self.pull(false);
        }
    }

    /// The program has seen that some work got somewhere, and may read whatever that wrote.
    pub fn advanced(&mut self) {
        if self.context.busy {
            self.pull(true);
        }
    }

    /// The driver wrote an image on the calling thread.
    pub fn copied_on_host(&mut self) {
        self.apply_announced();
        self.progress.travelled |= Roads::IMAGES;
        self.pull(false);
    }

    fn pull(&mut self, unfinished: bool) {
        for Transfer { id, memory, range } in std::mem::take(&mut self.progress.landed) {
            self.change(memory, |allocation| allocation.end_transfer(range, id));
        }
        let mut roads = std::mem::take(&mut self.progress.travelled);
        if unfinished {
            roads |= self.progress.in_use;
        }
        for memory in self.open.to_pull(roads) {
            self.allocations.entry(memory).and_modify(|allocation| {
                allocation.pull(&self.context, roads, unfinished);
                self.open.settle(allocation)
            });
        }
    }
}
