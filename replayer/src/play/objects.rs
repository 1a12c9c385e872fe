//! The calls that create, name and destroy objects.

use super::{
    call::{Call, required},
    descriptors,
    submitter::Submitter,
};
use crate::{
    adapt::{
        Description, DeviceIndex, Live, QueryPool, Remains, Spare, Swapchain, aligned_copies, arguments::create_info,
        rewrite, stand_in,
    },
    device::run_once,
    error::Result,
    queue::Queues,
    state::named_object,
    survey::BufferKey,
};
use ash::vk::{self, Handle};
use std::time::Instant;
use vklap_format::{
    codec::Decoded,
    results::Activity,
    schema::{HandleKind, args},
};

/// What stands for the objects of a kind in a replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeping {
    /// One real object for all that have its description, in all laps.
    Cached,
    /// A real object, whose destruction waits for the batches that came before it.
    Real,
    /// A handle that the driver never sees.
    StandIn,
    /// A real set, which ends with its pool.
    DescriptorSet,
    /// Data, under its recorded handle.
    CommandBuffer,
    /// The one real device.
    Device,
    /// Nothing, and its handles are null wherever they are passed.
    Nothing,
}

impl Keeping {
    pub fn of(kind: HandleKind) -> Self {
        use HandleKind::*;
        match kind {
            Sampler
            | SamplerYcbcrConversion
            | DescriptorSetLayout
            | PipelineLayout
            | RenderPass
            | ShaderModule
            | Pipeline
            | ShaderEXT => Self::Cached,
            Framebuffer | ImageView | BufferView | DescriptorPool | Image | Buffer | QueryPool | Event | Semaphore => {
                Self::Real
            }
            Fence | DeviceMemory | SwapchainKHR => Self::StandIn,
            DescriptorSet => Self::DescriptorSet,
            CommandBuffer => Self::CommandBuffer,
            Device => Self::Device,
            Instance
            | PhysicalDevice
            | Queue
            | CommandPool
            | PipelineCache
            | DescriptorUpdateTemplate
            | PrivateDataSlot
            | ValidationCacheEXT
            | SurfaceKHR
            | DisplayKHR
            | DisplayModeKHR
            | DebugReportCallbackEXT
            | DebugUtilsMessengerEXT => Self::Nothing,
        }
    }
}

/// The kinds that end with each lap, those that use others first.
const ENDING_ORDER: [HandleKind; 12] = {
    use HandleKind::*;
    [
        Framebuffer,
        ImageView,
        BufferView,
        DescriptorPool,
        SwapchainKHR,
        Image,
        Buffer,
        QueryPool,
        Event,
        Semaphore,
        Fence,
        DeviceMemory,
    ]
};

pub fn name(live: &mut Live, call: &Call) -> Result {
    let (info, name) = match call.decoded.try_view::<args::SetDebugUtilsObjectNameEXT>() {
        Some(args) => required(args.name_info()).map(|info| (info.erase(), info.object_name()))?,
        None => required(call.decoded.view::<args::DebugMarkerSetObjectNameEXT>().name_info())
            .map(|info| (info.erase(), info.object_name()))?,
    };
    if let Some((kind, recorded)) = named_object(info) {
        live.devices[call.owner].set_name(kind, recorded, &name);
    }
    Ok(())
}

pub fn create_cached(live: &mut Live, submitter: &mut Submitter, call: &mut Call, kind: HandleKind) -> Result {
    let recorded = call.outputs().to_vec();
    if recorded.iter().all(|&handle| handle == 0) {
        return Ok(());
    }
    let description = Description::take(&mut call.decoded)?;
    if live.cache.find(&description).is_none() {
        if kind == HandleKind::Sampler {
            make_room_for_sampler(live, submitter)?;
        }
        let began = Instant::now();
        live.cache.create(&live.device, &mut call.decoded, &description)?;
        if matches!(kind, HandleKind::Pipeline | HandleKind::ShaderEXT) {
            submitter.host_span(Activity::Compile, began);
        }
        if let Some(args) = call.decoded.try_view::<args::CreateDescriptorSetLayout>() {
            live.descriptors.add_layout(Handle::from_raw(call.output()?), required(args.create_info())?);
        }
    }
    let made = live.cache.find(&description).unwrap_or_default().to_vec();
    for (recorded, made) in recorded.into_iter().zip(made).filter(|&(recorded, _)| recorded != 0) {
        live.devices[call.owner].insert(kind, recorded, made);
        live.cache.hold(kind, made);
    }
    Ok(())
}

fn make_room_for_sampler(live: &mut Live, submitter: &mut Submitter) -> Result {
    let evicted = live.cache.make_room_for_sampler(&live.device);
    if evicted.is_empty() {
        return Ok(());
    }
    live.retired.add(submitter.queues.scheduler.next_serial(), evicted);
    submitter.with_queues(Queues::drain)?;
    destroy_finished(live, submitter)
}

pub fn create_stand_in(live: &mut Live, call: &Call, kind: HandleKind) -> Result {
    let handles = &mut live.devices[call.owner];
    for (element, &recorded) in (0..).zip(call.outputs()) {
        let id = call.id(element);
        if kind == HandleKind::Fence && handles.add_twin(kind, recorded) {
            continue;
        }
        handles.insert(kind, recorded, stand_in::<vk::Fence>(id).as_raw());
        if let Some(args) = call.decoded.try_view::<args::AllocateMemory>() {
            live.memory.allocate(id, required(args.allocate_info())?, &handles.physical);
            if live.spares.wanted.contains(&id) {
                let handle = stand_in::<vk::DeviceMemory>(id).as_raw();
                live.pinned.insert((kind, handle));
                live.spares.made.insert(id, Spare { owner: call.owner, kind, handle });
            }
        } else if kind == HandleKind::SwapchainKHR {
            let info = match call.decoded.try_view::<args::CreateSharedSwapchainsKHR>() {
                Some(args) => args.create_infos().nth(element as usize),
                None => call.decoded.view::<args::CreateSwapchainKHR>().create_info(),
            };
            live.swapchains.insert(stand_in(id), Swapchain::new(required(info)?));
        }
    }
    Ok(())
}

pub fn allocate_command_buffers(live: &mut Live, call: &Call) {
    for &buffer in call.outputs() {
        live.devices[call.owner].insert(HandleKind::CommandBuffer, buffer, buffer);
        live.devices.adopt(call.owner, vk::CommandBuffer::from_raw(buffer));
    }
}

pub fn free_command_buffers(live: &mut Live, call: &Call) {
    let buffers = call.decoded.view::<args::FreeCommandBuffers>().command_buffers();
    buffers.iter().for_each(|&buffer| live.devices[call.owner].free_recording(buffer));
}

/// Whether the resources and views that a new object is made of outlast the lap.
fn stands_on_pins(live: &Live, call: &Decoded) -> bool {
    let is_pinned = |kind, handle: u64| live.pinned.contains(&(kind, handle));
    if let Some(info) = call.try_view::<args::CreateImageView>().and_then(|args| args.create_info()) {
        is_pinned(HandleKind::Image, info.image.as_raw())
    } else if let Some(info) = call.try_view::<args::CreateBufferView>().and_then(|args| args.create_info()) {
        is_pinned(HandleKind::Buffer, info.buffer.as_raw())
    } else {
        let info = call.try_view::<args::CreateFramebuffer>().and_then(|args| args.create_info());
        info.is_none_or(|info| info.attachments().iter().all(|view| is_pinned(HandleKind::ImageView, view.as_raw())))
    }
}

/// Ends what laps have made and kept, and keeps no more. No lap may be in progress.
pub fn end_spares(live: &mut Live, submitter: &mut Submitter) -> Result {
    let mut spares = Vec::from_iter(std::mem::take(&mut live.spares).made.into_values());
    spares.sort_by_key(|spare| ENDING_ORDER.iter().position(|&kind| kind == spare.kind));
    for Spare { owner, kind, handle } in spares {
        live.pinned.remove(&(kind, handle));
        retire(live, submitter, owner, kind, handle)?;
    }
    Ok(())
}

pub fn create_real(live: &mut Live, submitter: &mut Submitter, call: &mut Call, kind: HandleKind) -> Result {
    let recorded = call.output()?;
    if live.devices[call.owner].add_twin(kind, recorded) {
        return Ok(());
    }
    // SAFETY: each description has the type that its kind is created from, and only plain fields change.
    unsafe {
        match kind {
            HandleKind::Buffer => {
                let info = create_info::<vk::BufferCreateInfo>(&mut call.decoded)?;
                info.flags &= !vk::BufferCreateFlags::DEVICE_ADDRESS_CAPTURE_REPLAY;
                aligned_copies::prepare(&live.device, BufferKey::of(recorded, info), info);
                crate::fill::indirect::prepare(info);
            }
            HandleKind::ImageView => {
                rewrite::view_usage(&live.device.plan, &live.memory, create_info(&mut call.decoded)?)
            }
            HandleKind::Image => {
                let info = create_info::<vk::ImageCreateInfo>(&mut call.decoded)?;
                if info.tiling == vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT {
                    info.tiling = vk::ImageTiling::OPTIMAL;
                }
            }
            _ => {}
        }
    }
    let (id, spare) = (call.id(0), live.spares.made.get(&call.id(0)).map(|spare| spare.handle));
    if spare.is_none() {
        live.device.forward(live.device.handle(), &mut call.decoded)?;
    }
    let (made, decoded) = (spare.map_or_else(|| call.output(), Ok)?, &call.decoded);
    if live.spares.wanted.contains(&id) && stands_on_pins(live, decoded) {
        live.pinned.insert((kind, made));
        live.spares.made.insert(id, Spare { owner: call.owner, kind, handle: made });
    }
    live.devices[call.owner].insert(kind, recorded, made);
    match kind {
        HandleKind::Buffer => {
            let (buffer, info) =
                (Handle::from_raw(made), required(decoded.view::<args::CreateBuffer>().create_info())?);
            live.memory.add_buffer(buffer, &info);
            let copies = &mut live.devices[call.owner].aligned_copies;
            if spare.is_none() {
                copies.add(&live.device, &mut live.memory, BufferKey::of(recorded, &info), buffer, &info)?;
            }
        }
        HandleKind::Image => live
            .memory
            .add_image(Handle::from_raw(made), &*required(decoded.view::<args::CreateImage>().create_info())?),
        HandleKind::DescriptorPool => {
            let info = required(decoded.view::<args::CreateDescriptorPool>().create_info())?;
            live.descriptors.add_pool(Handle::from_raw(made), info.flags)
        }
        HandleKind::QueryPool => {
            let info = required(decoded.view::<args::CreateQueryPool>().create_info())?;
            add_query_pool(live, Handle::from_raw(made), QueryPool { ty: info.query_type, count: info.query_count })?
        }
        HandleKind::Semaphore => {
            let typed =
                required(decoded.view::<args::CreateSemaphore>().create_info())?.next::<vk::SemaphoreTypeCreateInfo>();
            let timeline = typed.filter(|typed| typed.semaphore_type == vk::SemaphoreType::TIMELINE);
            submitter
                .queues
                .scheduler
                .semaphores
                .add(Handle::from_raw(made), timeline.map(|typed| typed.initial_value));
        }
        _ => {}
    }
    Ok(())
}

fn add_query_pool(live: &mut Live, handle: vk::QueryPool, pool: QueryPool) -> Result {
    live.query_pools.insert(handle, pool);
    let device = &*live.device;
    // A snapshot asks which queries are available, and may not ask that of one that was never reset.
    if !device.plan.changes.allows_snapshots {
        return Ok(());
    }
    // SAFETY: the pool is new, and has that many queries.
    unsafe {
        if device.plan.extras.host_query_reset {
            return device.call(args::ResetQueryPool {
                device: device.handle(),
                query_pool: handle,
                first_query: 0,
                query_count: pool.count,
            });
        }
        let (family, queue) = device.general_queue();
        run_once(device, family, queue, |buffer| device.raw.cmd_reset_query_pool(buffer, handle, 0, pool.count))
            .map(drop)
    }
}

/// Ends the real object or stand-in that the program knows as `recorded`.
pub fn release(
    live: &mut Live,
    submitter: &mut Submitter,
    owner: DeviceIndex,
    kind: HandleKind,
    recorded: u64,
) -> Result {
    live.devices[owner].remove(kind, recorded).map_or(Ok(()), |handle| retire(live, submitter, owner, kind, handle))
}

/// Has the tables forget an object, but keeps it.
fn shelve(live: &mut Live, owner: DeviceIndex, kind: HandleKind, handle: u64) -> Result {
    match kind {
        HandleKind::Image => drop(live.memory.shelve_image(Handle::from_raw(handle))?),
        HandleKind::Buffer => {
            live.memory.buffers.remove(&Handle::from_raw(handle));
            live.addresses.remove(Handle::from_raw(handle));
        }
        HandleKind::DescriptorPool => {
            descriptors::forget(&mut live.devices[owner], live.descriptors.sets(Handle::from_raw(handle)))
        }
        HandleKind::QueryPool => live.carried_counts.reset(Handle::from_raw(handle), 0, u32::MAX),
        _ => {}
    }
    Ok(())
}

fn retire(live: &mut Live, submitter: &mut Submitter, owner: DeviceIndex, kind: HandleKind, handle: u64) -> Result {
    if live.pinned.contains(&(kind, handle)) {
        return shelve(live, owner, kind, handle);
    }
    let (mut objects, mut blocks) =
        (Vec::from_iter((Keeping::of(kind) == Keeping::Real).then_some(handle)), Vec::new());
    match kind {
        HandleKind::Fence => drop(submitter.fences.remove(&Handle::from_raw(handle))),
        HandleKind::QueryPool => {
            shelve(live, owner, kind, handle)?;
            live.query_pools.remove(&Handle::from_raw(handle));
        }
        HandleKind::DeviceMemory => blocks = live.memory.free(Handle::from_raw(handle)),
        HandleKind::Image => blocks = live.memory.remove_image(Handle::from_raw(handle))?,
        HandleKind::SwapchainKHR => {
            for image in live.swapchains.remove(&Handle::from_raw(handle)).into_iter().flat_map(|known| known.images) {
                // A newer swapchain may have been given the same handle for one of its images.
                if live.devices[owner].live(HandleKind::Image, image.recorded) == image.live.as_raw() {
                    live.devices[owner].remove(HandleKind::Image, image.recorded);
                }
                retire(live, submitter, owner, HandleKind::Image, image.live.as_raw())?;
            }
        }
        HandleKind::Buffer => {
            shelve(live, owner, kind, handle)?;
            if let Some((buffer, block)) = live.devices[owner].aligned_copies.remove(Handle::from_raw(handle)) {
                objects.push(buffer.as_raw());
                blocks.push(block);
            }
        }
        HandleKind::DescriptorPool => {
            shelve(live, owner, kind, handle)?;
            objects.extend(live.descriptors.remove_pool(Handle::from_raw(handle)).into_iter().map(Handle::as_raw));
        }
        _ => {}
    }
    let remains =
        objects.into_iter().map(|handle| Remains::Object(kind, handle)).chain(blocks.into_iter().map(Remains::Block));
    live.retired.add(submitter.queues.scheduler.next_serial(), remains);
    destroy_finished(live, submitter)
}

/// Really destroys what no unfinished batch can use.
pub fn destroy_finished(live: &mut Live, submitter: &mut Submitter) -> Result {
    let oldest = submitter.queues.oldest_unfinished();
    while let Some(remains) = live.retired.take_unused(oldest) {
        match remains {
            Remains::Block(block) => live.memory.heaps.free(block),
            Remains::Object(kind, handle) => {
                if kind == HandleKind::Semaphore {
                    submitter.queues.scheduler.semaphores.remove(Handle::from_raw(handle));
                }
                // SAFETY: the program has destroyed it, and the batches that came before have finished.
                unsafe { live.device.destroy_object(kind, handle) }?;
            }
        }
    }
    Ok(())
}

/// Ends whatever the program left of a device.
pub fn close_device(live: &mut Live, submitter: &mut Submitter, owner: DeviceIndex) -> Result {
    submitter.wait_for_device(live.devices[owner].recorded_device)?;
    live.devices[owner].forget_twins();
    for kind in ENDING_ORDER {
        for (recorded, _) in live.devices[owner].all(kind).collect::<Vec<_>>() {
            release(live, submitter, owner, kind, recorded)?;
        }
    }
    destroy_finished(live, submitter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_that_belongs_to_a_lap_ends_with_it() {
        for &kind in HandleKind::ALL {
            assert_eq!(
                ENDING_ORDER.contains(&kind),
                matches!(Keeping::of(kind), Keeping::Real | Keeping::StandIn),
                "{kind:?}"
            );
        }
    }
}
