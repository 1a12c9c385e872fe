//! The calls that bind memory and ask for addresses.

use super::call::{Call, required};
use crate::{
    adapt::Live,
    error::{Result, unknown},
    survey::Survey,
};
use ash::vk;
use vklap_format::{schema::args, view::View};

pub fn bind_buffers(live: &mut Live, call: &Call) -> Result {
    let mut bind = |buffer, memory, offset| live.memory.bind_buffer(&live.device, buffer, (memory, offset));
    match call.decoded.try_view::<args::BindBufferMemory>() {
        Some(args) => bind(args.buffer, args.memory, args.memory_offset),
        None => {
            let mut infos = call.decoded.view::<args::BindBufferMemory2>().bind_infos();
            infos.try_for_each(|info| bind(info.buffer, info.memory, info.memory_offset))
        }
    }
}

pub fn bind_images(live: &mut Live, call: &Call) -> Result {
    let binding = |info: View<vk::BindImageMemoryInfo>| {
        let plane = info.next::<vk::BindImagePlaneMemoryInfo>().map(|plane| plane.plane_aspect);
        (info.image, plane, (info.memory, info.memory_offset))
    };
    let bindings = match call.decoded.try_view::<args::BindImageMemory>() {
        Some(args) => vec![(args.image, None, (args.memory, args.memory_offset))],
        None => call.decoded.view::<args::BindImageMemory2>().bind_infos().map(binding).collect(),
    };
    live.memory.bind_images(&live.device, &bindings, &live.devices[call.owner].physical)
}

pub fn get_address(live: &mut Live, survey: &Survey, call: &Call) -> Result {
    if survey.follows_addresses && live.device.plan.extras.buffer_device_address {
        let args = call.decoded.view::<args::GetBufferDeviceAddress>();
        let buffer = required(args.info())?.buffer;
        let size = live.memory.buffers.get(&buffer).ok_or_else(|| unknown("a buffer"))?.size;
        // SAFETY: the buffer is alive, and the rest is as valid as it was in the recorded call.
        let address =
            unsafe { live.device.call(args::GetBufferDeviceAddress { device: live.device.handle(), ..*args }) }?;
        live.addresses.add(buffer, size, call.returned.0, address);
    }
    Ok(())
}
