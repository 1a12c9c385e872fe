//! The calls that bind memory and ask for addresses.

use super::{
    call::{Call, required},
    presents,
    submitter::Submitter,
};
use crate::{
    adapt::{Live, zeroed},
    error::{Fault, Result, unknown},
    survey::Survey,
};
use ash::vk::{self, Handle};
use vklap_format::schema::{HandleKind, args};

pub fn bind_buffers(live: &mut Live, call: &Call) -> Result {
    let mut bind = |buffer: vk::Buffer, memory, offset| {
        let object = (HandleKind::Buffer, buffer.as_raw());
        let earlier = live.spares.bound.get(&object).copied();
        let mirror = live.memory.bind_buffer(&live.device, buffer, (memory, offset), earlier)?;
        live.spares.bound.extend(live.pinned.contains(&object).then_some((object, mirror)));
        Ok(())
    };
    match call.decoded.try_view::<args::BindBufferMemory>() {
        Some(args) => bind(args.buffer, args.memory, args.memory_offset),
        None => {
            let mut infos = call.decoded.view::<args::BindBufferMemory2>().bind_infos();
            infos.try_for_each(|info| bind(info.buffer, info.memory, info.memory_offset))
        }
    }
}

pub fn bind_images(live: &mut Live, submitter: &mut Submitter, call: &Call) -> Result {
    let mut bindings = Vec::new();
    if let Some(args) = call.decoded.try_view::<args::BindImageMemory>() {
        bindings.push((args.image, None, (args.memory, args.memory_offset)));
    }
    for info in call.decoded.try_view::<args::BindImageMemory2>().into_iter().flat_map(|args| args.bind_infos()) {
        let plane = info.next::<vk::BindImagePlaneMemoryInfo>().map(|plane| plane.plane_aspect);
        match info.next::<vk::BindImageMemorySwapchainInfoKHR>().filter(|shared| !shared.swapchain.is_null()) {
            Some(shared) => presents::bind_alias(live, submitter, call.owner, info.image, &shared)?,
            None => bindings.push((info.image, plane, (info.memory, info.memory_offset))),
        }
    }
    let mut images: Vec<_> = bindings.iter().map(|&(image, ..)| image).collect();
    let is_bound_already = |&mut (image, ..): &mut (vk::Image, _, _)| {
        let object = (HandleKind::Image, image.as_raw());
        live.pinned.contains(&object) && live.spares.bound.insert(object, 0).is_some()
    };
    for (image, _, place) in bindings.extract_if(.., is_bound_already) {
        live.memory.bind_image_again(&live.device, image, place)?;
    }
    if !bindings.is_empty() {
        live.memory.bind_images(&live.device, &bindings, &live.devices[call.owner].physical)?;
    }
    images.dedup();
    images.into_iter().try_for_each(|image| zeroed::clear(&live.device, &mut live.memory, image))
}

pub fn get_address(live: &mut Live, survey: &Survey, call: &Call) -> Result {
    if survey.uses_addresses() && live.device.plan.extras.buffer_device_address {
        let args = call.decoded.view::<args::GetBufferDeviceAddress>();
        let buffer = required(args.info())?.buffer;
        let size = live.memory.buffers.get(&buffer).ok_or_else(|| unknown("a buffer"))?.size;
        let address = live.device.address_of(buffer)?;
        let has_moved = live.device.plan.changes.keeps_addresses && address != call.returned.0;
        if let Some(lost) = survey.mends.lost.as_ref().filter(|_| has_moved) {
            return Err(Fault::Unsupported(format!(
                "it gives a buffer another address than the recorded one, and {lost}"
            )));
        }
        live.relocation.add(buffer, size, call.returned.0, address);
        let patches = live.relocation.after_question(call.id(0).call);
        live.patch(patches)?;
    }
    Ok(())
}
