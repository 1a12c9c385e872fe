//! How objects end: when the program destroys them, and with the lap.

use super::{descriptors, keeping::Keeping, submitter::Submitter};
use crate::{
    adapt::{DeviceIndex, Live, Remains, Spare},
    error::Result,
};
use ash::vk::Handle;
use vklap_format::schema::HandleKind;

/// The kinds that end with each lap, those that use others first.
const ENDING_ORDER: [HandleKind; 13] = {
    use HandleKind::*;
    [
        Framebuffer,
        ImageView,
        BufferView,
        DescriptorPool,
        AccelerationStructureKHR,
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

/// Ends the real object or stand-in that the program knows as `recorded`.
pub fn release(
    live: &mut Live,
    submitter: &mut Submitter,
    owner: DeviceIndex,
    kind: HandleKind,
    recorded: u64,
) -> Result {
    let Some(handle) = live.devices[owner].remove(kind, recorded) else { return Ok(()) };
    // An image that was bound to a swapchain is only a handle for one of that's own.
    if kind == HandleKind::Image && live.swapchains.values().any(|swapchain| swapchain.has(Handle::from_raw(handle))) {
        return Ok(());
    }
    retire(live, submitter, owner, kind, handle)
}

/// Has the tables forget an object, but keeps it.
fn shelve(live: &mut Live, owner: DeviceIndex, kind: HandleKind, handle: u64) -> Result {
    match kind {
        HandleKind::Image => drop(live.memory.shelve_image(Handle::from_raw(handle))?),
        HandleKind::Buffer => {
            live.memory.buffers.remove(&Handle::from_raw(handle));
            live.relocation.remove(Handle::from_raw(handle));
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
    live.relocation.forget((kind, handle));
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
        HandleKind::DeviceMemory => {
            live.relocation.free(Handle::from_raw(handle));
            blocks = live.memory.free(Handle::from_raw(handle))
        }
        HandleKind::Image => {
            live.sparse.remove_image(Handle::from_raw(handle));
            blocks = live.memory.remove_image(Handle::from_raw(handle))?
        }
        HandleKind::SwapchainKHR => {
            for image in live
                .swapchains
                .remove(&Handle::from_raw(handle))
                .into_iter()
                .flat_map(|known| known.images.into_values())
            {
                // A newer swapchain may have been given the same handle for one of its images.
                for &recorded in &image.recorded {
                    if live.devices[owner].live(HandleKind::Image, recorded) == image.live.as_raw() {
                        live.devices[owner].remove(HandleKind::Image, recorded);
                    }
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
    let backing =
        (kind == HandleKind::AccelerationStructureKHR).then(|| live.structures.remove(Handle::from_raw(handle)));
    live.retired.add(submitter.queues.scheduler.next_serial(), remains.chain(backing.into_iter().flatten()));
    destroy_finished(live, submitter)
}

/// Really destroys what no unfinished batch can use.
pub fn destroy_finished(live: &mut Live, submitter: &mut Submitter) -> Result {
    let oldest = submitter.queues.oldest_unfinished();
    while let Some(remains) = live.retired.take_unused(oldest) {
        match remains {
            Remains::Block(block) => live.memory.heaps.free(block),
            Remains::Object(HandleKind::Semaphore, handle) => {
                submitter.queues.scheduler.semaphores.remove(Handle::from_raw(handle));
                live.retired.semaphores.push(Handle::from_raw(handle));
            }
            // SAFETY: the program has destroyed it, and the batches that came before have finished.
            Remains::Object(kind, handle) => unsafe { live.device.destroy_object(kind, handle) }?,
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

/// Ends whatever the program left.
pub fn close_devices(live: &mut Live, submitter: &mut Submitter) -> Result {
    live.devices.indices().try_for_each(|owner| close_device(live, submitter, owner))?;
    if live.retired.semaphores.is_empty() {
        return Ok(());
    }
    // The wait for an idle device has no time-out of its own.
    submitter.wait_for_all()?;
    // SAFETY: only this thread uses the queues, and they are idle before a semaphore ends.
    unsafe {
        live.device.raw.device_wait_idle()?;
        live.retired.semaphores.drain(..).for_each(|semaphore| live.device.raw.destroy_semaphore(semaphore, None));
    }
    Ok(())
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
