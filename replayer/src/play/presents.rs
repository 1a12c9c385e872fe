//! Acquiring and presenting, as a presentation engine with no delay would.

use super::{
    call::{Call, required},
    endings,
    submitter::Submitter,
};
use crate::{
    adapt::{DeviceIndex, Live},
    error::{Result, unknown},
    queue::{Batch, Operation},
    verify::{Presented, Verifier},
};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::pointers,
    schema::{HandleKind, StructId, args},
    view::View,
};

pub fn get_images(live: &mut Live, call: &Call) -> Result {
    let args = call.decoded.view::<args::GetSwapchainImagesKHR>();
    let swapchain = live.swapchains.get_mut(&args.swapchain).ok_or_else(|| unknown("a swapchain"))?;
    let mut images = (0..).zip(args.swapchain_images().iter().map(|image| image.as_raw()));
    images.try_for_each(|image| {
        swapchain.name_image(&live.device, &mut live.memory, &mut live.devices[call.owner], image)
    })
}

/// An image that is bound to a swapchain is just like the one whose memory it shares, and gives way to that.
pub fn bind_alias(
    live: &mut Live,
    submitter: &mut Submitter,
    owner: DeviceIndex,
    alias: vk::Image,
    shared: &vk::BindImageMemorySwapchainInfoKHR,
) -> Result {
    let known = live.devices[owner].all(HandleKind::Image).find(|&(_, image)| image == alias.as_raw());
    let (recorded, _) = known.ok_or_else(|| unknown("an image"))?;
    endings::release(live, submitter, owner, HandleKind::Image, recorded)?;
    let swapchain = live.swapchains.get_mut(&shared.swapchain).ok_or_else(|| unknown("a swapchain"))?;
    swapchain.name_image(&live.device, &mut live.memory, &mut live.devices[owner], (shared.image_index, recorded))
}

/// The semaphore and the fence stand for the image's last present. A signal would also follow all later work.
pub fn acquire(live: &Live, submitter: &mut Submitter, call: &Call) -> Result {
    // A time-out acquires nothing.
    if !matches!(call.returned.result(), vk::Result::SUCCESS | vk::Result::SUBOPTIMAL_KHR) {
        return Ok(());
    }
    let (swapchain, index, semaphore, fence) = match call.decoded.try_view::<args::AcquireNextImageKHR>() {
        Some(args) => (args.swapchain, args.image_index(), args.semaphore, args.fence),
        None => {
            let args = call.decoded.view::<args::AcquireNextImage2KHR>();
            let info = required(args.acquire_info())?;
            (info.swapchain, args.image_index(), info.semaphore, info.fence)
        }
    };
    if let Some(ticket) = index.and_then(|index| live.swapchains.get(&swapchain)?.images.get(index)?.last_present) {
        submitter.fences.extend((!fence.is_null()).then_some((fence, ticket)));
        submitter.acquired.extend((!semaphore.is_null()).then_some((semaphore, ticket)));
    }
    Ok(())
}

/// The id of each swapchain's present, if the program gave ids.
fn present_ids<'a>(info: View<'a, vk::PresentInfoKHR<'static>>) -> &'a [u64] {
    let has_ids = |stype| matches!(StructId::of(stype), Some(StructId::PresentIdKHR | StructId::PresentId2KHR));
    // SAFETY: the chain is decoded. The second version of the struct, which ash lacks, is laid out like the first.
    unsafe {
        let ids = pointers::chain(info.p_next)
            .find(|&node| has_ids((*node).s_type))
            .map(|node| &*node.cast::<vk::PresentIdKHR>());
        ids.map(|ids| pointers::slice(ids.p_present_ids, ids.swapchain_count)).unwrap_or_default()
    }
}

pub fn present(live: &mut Live, submitter: &mut Submitter, verifier: &mut Verifier, call: &Call) -> Result {
    let queue = submitter.queue(call.recorded(HandleKind::Queue))?;
    let info = required(call.decoded.view::<args::QueuePresentKHR>().present_info())?;
    let waits = info.wait_semaphores().iter().map(|&semaphore| Operation::new(semaphore, 0)).collect();
    submitter.push(queue, Batch { waits, ..Batch::default() })?;
    let fences = info.next::<vk::SwapchainPresentFenceInfoEXT>().map(|fences| fences.fences());
    let (ticket, ids) = (submitter.flush(queue, fences.unwrap_or_default())?, present_ids(info));
    for (position, (&swapchain, &index)) in info.swapchains().iter().zip(info.image_indices()).enumerate() {
        let known = live.swapchains.get_mut(&swapchain).ok_or_else(|| unknown("a swapchain image"))?;
        known.note_present(ids.get(position).copied().unwrap_or(0), ticket);
        let image = known.images.get_mut(&index).ok_or_else(|| unknown("a swapchain image"))?;
        image.last_present = Some(ticket);
        let (image, frame) = (image.live, submitter.frames.current);
        if verifier.wants(swapchain, frame) {
            submitter.wait(ticket)?;
            let queue = submitter.queues.get(queue);
            verifier.see(live, Presented { frame, swapchain, image, position, queue: (queue.family, queue.live) })?;
        }
    }
    Ok(())
}

/// A present is through when its semaphores have been waited for.
pub fn wait(live: &Live, submitter: &mut Submitter, call: &Call) -> Result {
    let (swapchain, id) = match call.decoded.try_view::<args::WaitForPresentKHR>() {
        Some(args) => (args.swapchain, args.present_id),
        None => {
            let args = call.decoded.view::<args::WaitForPresent2KHR>();
            let info = required(args.present_wait2_info())?;
            let field = info.id().info().fields.iter().find(|field| field.name == "presentId");
            (args.swapchain, required(field.and_then(|field| info.bits(field, 0)))?)
        }
    };
    let ticket = live.swapchains.get(&swapchain).and_then(|known| known.present(id));
    ticket.map_or(Ok(()), |ticket| submitter.wait(ticket))
}
