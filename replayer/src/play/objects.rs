//! The calls that create and name objects.

use super::{
    call::{Call, required},
    captures,
    endings::destroy_finished,
    submitter::Submitter,
};
use crate::{
    adapt::{
        Description, DeviceIndex, Live, QueryPool, Spare, Swapchain, aligned_copies, arguments::create_info, rewrite,
        stand_in,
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
    codec::{self, Arena, Decoded, Verbatim, pointers::find},
    results::Activity,
    schema::{HandleKind, args},
    trace,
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
    let description = Description::take(&live.device, &mut call.decoded)?;
    if live.cache.find(&description).is_none() {
        if kind == HandleKind::Sampler {
            make_room_for_sampler(live, submitter)?;
        }
        let (began, record) = (Instant::now(), call.id(0).call);
        live.cache.create(&live.device, (&mut call.decoded, Some(record)), &description)?;
        if matches!(kind, HandleKind::Pipeline | HandleKind::ShaderEXT) {
            submitter.host_span(Activity::Compile, began);
        }
        if let Some(args) = call.decoded.try_view::<args::CreateDescriptorSetLayout>() {
            live.descriptors.add_layout(Handle::from_raw(call.output()?), required(args.create_info())?);
        }
    }
    name_cached(live, call.owner, kind, &recorded, &description);
    Ok(())
}

/// Has the `recorded` handles stand for what the cache has under a description.
pub fn name_cached(live: &mut Live, owner: DeviceIndex, kind: HandleKind, recorded: &[u64], description: &Description) {
    let made = live.cache.find(description).unwrap_or_default().to_vec();
    for (&recorded, made) in recorded.iter().zip(made).filter(|&(&recorded, _)| recorded != 0) {
        live.devices[owner].insert(kind, recorded, made);
        live.cache.hold(kind, made);
    }
}

pub fn create_device(live: &mut Live, recorded: &trace::Call, arena: &Arena) -> Result {
    let call = codec::decode(recorded.header.spelling.command(), recorded.payload, arena, &mut Verbatim)?;
    let args = call.view::<args::CreateDevice>();
    live.devices.add(*required(args.device())?, args.physical_device);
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
    for (element, &recorded) in (0..).zip(call.outputs()) {
        let handles = &mut live.devices[call.owner];
        let id = call.id(element);
        if kind == HandleKind::Fence && handles.add_twin(kind, recorded) {
            continue;
        }
        handles.insert(kind, recorded, stand_in::<vk::Fence>(id).as_raw());
        if let Some(args) = call.decoded.try_view::<args::AllocateMemory>() {
            live.memory.allocate(id, required(args.allocate_info())?, &handles.physical);
            if live.spares.wanted.contains(&id) {
                live.keep(id, Spare { owner: call.owner, kind, handle: stand_in::<vk::DeviceMemory>(id).as_raw() });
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

pub fn create_real(live: &mut Live, submitter: &mut Submitter, call: &mut Call, kind: HandleKind) -> Result {
    let recorded = call.output()?;
    if live.devices[call.owner].add_twin(kind, recorded) {
        return Ok(());
    }
    if let Some(args) = call.decoded.try_view::<args::CreateAccelerationStructureKHR>() {
        let with = (&*live.device, &mut live.memory.heaps, &*live.memory.survey);
        let made = live.structures.create(with, call.id(0), required(args.create_info())?.ty)?;
        live.devices[call.owner].insert(kind, recorded, made.as_raw());
        return Ok(());
    }
    let (mut is_zeroed, mut is_sparse, mut own_usage) = (false, false, vk::ImageViewUsageCreateInfo::default());
    // SAFETY: each description has the type that its kind is created from, and `own_usage` outlives the call.
    unsafe {
        match kind {
            HandleKind::Buffer => {
                let info = create_info::<vk::BufferCreateInfo>(&mut call.decoded)?;
                info.flags &= !vk::BufferCreateFlags::DEVICE_ADDRESS_CAPTURE_REPLAY;
                aligned_copies::prepare(&live.device, BufferKey::of(recorded, info), info);
                crate::fill::indirect::prepare(info);
            }
            HandleKind::ImageView => {
                let info = create_info::<vk::ImageViewCreateInfo>(&mut call.decoded)?;
                rewrite::view_usage(&live.device.plan, &live.memory, info);
                let usage =
                    live.swapchains.values().find_map(|swapchain| swapchain.view_usage(&live.device.plan, info.image));
                if let Some(usage) = usage.filter(|_| find::<vk::ImageViewUsageCreateInfo>(info.p_next).is_none()) {
                    (own_usage.usage, own_usage.p_next) = (usage, info.p_next);
                    info.p_next = (&raw const own_usage).cast();
                }
            }
            HandleKind::Image => {
                let info = create_info::<vk::ImageCreateInfo>(&mut call.decoded)?;
                if info.tiling == vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT {
                    info.tiling = vk::ImageTiling::OPTIMAL;
                }
                is_sparse = info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING);
                if !info.flags.contains(vk::ImageCreateFlags::SPARSE_RESIDENCY) {
                    info.flags &= !(vk::ImageCreateFlags::SPARSE_BINDING | vk::ImageCreateFlags::SPARSE_ALIASED);
                }
                // Only the zero-initialised layout is translated to this and may come first.
                is_zeroed = info.initial_layout == vk::ImageLayout::GENERAL;
                if is_zeroed {
                    info.initial_layout = vk::ImageLayout::UNDEFINED;
                }
            }
            _ => {}
        }
    }
    let (id, spare) = (call.id(0), live.spares.made.get(&call.id(0)).map(|spare| spare.handle));
    match spare {
        None if kind == HandleKind::Buffer => captures::create_buffer(live, submitter, call)?,
        None => live.device.forward(live.device.handle(), &mut call.decoded)?,
        Some(_) => {}
    }
    let (made, decoded) = (spare.map_or_else(|| call.output(), Ok)?, &call.decoded);
    if live.spares.wanted.contains(&id) && stands_on_pins(live, decoded) {
        live.keep(id, Spare { owner: call.owner, kind, handle: made });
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
        HandleKind::Image => {
            let (image, info) = (Handle::from_raw(made), required(decoded.view::<args::CreateImage>().create_info())?);
            live.memory.add_image(image, &info);
            live.memory.images.entry(image).and_modify(|image| image.is_zeroed = is_zeroed);
            if info.flags.contains(vk::ImageCreateFlags::SPARSE_RESIDENCY) {
                live.memory.images.entry(image).and_modify(|image| image.places.push(Default::default()));
                live.sparse.add_image(image);
            } else if is_sparse {
                live.memory.bind_images(
                    &live.device,
                    &[(image, None, Default::default())],
                    &live.devices[call.owner].physical,
                )?;
            }
        }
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
