//! Acquiring and presenting, as a presentation engine with no delay would.

use super::{
    call::{Call, required},
    submitter::Submitter,
};
use crate::{
    adapt::Live,
    error::{Result, unknown},
    queue::{Batch, Operation},
    verify::{Presented, Verifier},
};
use ash::vk;
use vklap_format::{
    codec::pointers,
    schema::{HandleKind, StructId, args},
    view::View,
};

pub fn get_images(live: &mut Live, call: &Call) -> Result {
    let args = call.decoded.view::<args::GetSwapchainImagesKHR>();
    let swapchain = live.swapchains.get_mut(&args.swapchain).ok_or_else(|| unknown("a swapchain"))?;
    swapchain.add_images(&live.device, &mut live.memory, &mut live.devices[call.owner], args.swapchain_images())
}

/// Signals once the image's last present is through.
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
    let presenter = index.and_then(|&index| live.swapchains.get(&swapchain)?.images.get(index as usize)?.presenter);
    let queue = presenter.unwrap_or(submitter.queues.own());
    submitter.queues.scheduler.push(queue, Batch { signals: vec![Operation::new(semaphore, 0)], ..Batch::default() });
    submitter.flush(queue, &[fence]).map(drop)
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
    submitter.queues.scheduler.push(queue, Batch { waits, ..Batch::default() });
    let fences = info.next::<vk::SwapchainPresentFenceInfoEXT>().map(|fences| fences.fences());
    let (ticket, ids) = (submitter.flush(queue, fences.unwrap_or_default())?, present_ids(info));
    for (position, (&swapchain, &index)) in info.swapchains().iter().zip(info.image_indices()).enumerate() {
        let known = live.swapchains.get_mut(&swapchain).ok_or_else(|| unknown("a swapchain image"))?;
        known.note_present(ids.get(position).copied().unwrap_or(0), ticket);
        let image = known.images.get_mut(index as usize).ok_or_else(|| unknown("a swapchain image"))?;
        image.presenter = Some(queue);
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
