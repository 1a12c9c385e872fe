//! Devices that stand for several GPUs. A replay has one, which will do only while all of them do the same.

use super::{context::Context, needs::Need};
use ash::vk;
use rustc_hash::FxHashMap;
use vklap_format::{
    schema::{StructId, args},
    view::AnyView,
};

#[derive(Default)]
pub struct Groups {
    pub largest: u32,
    sizes: FxHashMap<vk::Device, u32>,
}

/// Whether a struct tells the GPUs of a group apart. `all` is the mask of all of them.
fn divides(any: AnyView, all: u32) -> bool {
    let is_part = |mask: u32| mask != all;
    match any.id() {
        StructId::CmdSetDeviceMaskArgs => is_part(any.view::<args::CmdSetDeviceMask>().device_mask),
        StructId::DeviceGroupCommandBufferBeginInfo => {
            is_part(any.view::<vk::DeviceGroupCommandBufferBeginInfo>().device_mask)
        }
        StructId::DeviceGroupRenderPassBeginInfo => {
            let info = any.view::<vk::DeviceGroupRenderPassBeginInfo>();
            is_part(info.device_mask) || info.device_render_area_count > 0
        }
        StructId::DeviceGroupSubmitInfo => {
            any.view::<vk::DeviceGroupSubmitInfo>().command_buffer_device_masks().iter().copied().any(is_part)
        }
        // Here zero means all.
        StructId::CommandBufferSubmitInfo => ![0, all].contains(&any.view::<vk::CommandBufferSubmitInfo>().device_mask),
        StructId::BindBufferMemoryDeviceGroupInfo => {
            any.view::<vk::BindBufferMemoryDeviceGroupInfo>().device_index_count > 0
        }
        StructId::BindImageMemoryDeviceGroupInfo => {
            let info = any.view::<vk::BindImageMemoryDeviceGroupInfo>();
            info.device_index_count > 0 || info.split_instance_bind_region_count > 0
        }
        _ => false,
    }
}

impl Groups {
    #[inline]
    pub fn see(&mut self, context: &mut Context, any: AnyView) -> Option<()> {
        if any.id() == StructId::CreateDeviceArgs {
            let args = any.view::<args::CreateDevice>();
            let group = args.create_info()?.next::<vk::DeviceGroupDeviceCreateInfo>();
            let size = group.map_or(1, |group| group.physical_device_count.clamp(1, u32::BITS));
            self.sizes.insert(*args.device()?, size);
            self.largest = self.largest.max(size);
        } else if self.largest > 1 {
            // A call on a queue or a command buffer does not name its device.
            let size = self.sizes.get(&context.device).copied().unwrap_or(self.largest);
            if size > 1 && divides(any, u32::MAX >> (u32::BITS - size)) {
                context.need(Need::DeviceGroup(size));
            }
        }
        Some(())
    }
}
