//! The calls that allocate and bind memory, fill descriptor sets, and copy images on the host.

use super::{Call, Engine, objects::create_info};
use crate::error::{Result, unknown};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::pointers,
    schema::{Command, HandleKind, args},
};

impl Engine {
    /// False if the call is none of this module's.
    pub(super) fn resource_call(&mut self, call: &mut Call) -> Result<bool> {
        Ok(self.memory_call(call)? || self.descriptor_call(call)?)
    }

    fn memory_call(&mut self, call: &mut Call) -> Result<bool> {
        let (owner, device) = (call.owner, &self.device);
        // SAFETY: all pointers are decoded, and each description has its command's type.
        unsafe {
            match call.decoded.command() {
                Command::AllocateMemory => {
                    let recorded = call
                        .decoded
                        .args::<args::AllocateMemory>()
                        .p_memory
                        .as_ref()
                        .ok_or_else(|| unknown("memory"))?;
                    let memory = self.make_up(owner, HandleKind::DeviceMemory, recorded.as_raw());
                    let mapped = self.survey.mapped.contains(&(self.lap.allocations - 1));
                    self.memory.allocate(
                        memory,
                        create_info(&call.decoded)?,
                        mapped,
                        &self.lap.devices[owner].physical,
                    );
                }
                Command::FreeMemory => {
                    self.release(owner, HandleKind::DeviceMemory, call.recorded(HandleKind::DeviceMemory))?
                }
                Command::BindBufferMemory => {
                    let args = call.decoded.args::<args::BindBufferMemory>();
                    self.memory.bind_buffer(device, args.buffer, (args.memory, args.memory_offset))?;
                }
                Command::BindBufferMemory2 => {
                    let args = call.decoded.args::<args::BindBufferMemory2>();
                    for info in pointers::slice(args.p_bind_infos, args.bind_info_count) {
                        self.memory.bind_buffer(device, info.buffer, (info.memory, info.memory_offset))?;
                    }
                }
                Command::BindImageMemory => {
                    let args = call.decoded.args::<args::BindImageMemory>();
                    self.memory.bind_images(
                        device,
                        &[(args.image, None, (args.memory, args.memory_offset))],
                        &self.lap.devices[owner].physical,
                    )?;
                }
                Command::BindImageMemory2 => {
                    let args = call.decoded.args::<args::BindImageMemory2>();
                    let binding = |info: &vk::BindImageMemoryInfo| {
                        let plane =
                            pointers::find::<vk::BindImagePlaneMemoryInfo>(info.p_next).map(|plane| plane.plane_aspect);
                        (info.image, plane, (info.memory, info.memory_offset))
                    };
                    let bindings: Vec<_> =
                        pointers::slice(args.p_bind_infos, args.bind_info_count).iter().map(binding).collect();
                    self.memory.bind_images(device, &bindings, &self.lap.devices[owner].physical)?;
                }
                Command::GetBufferDeviceAddress
                    if self.survey.follows_addresses && device.plan.extras.buffer_device_address =>
                {
                    let args = *call.decoded.args::<args::GetBufferDeviceAddress>();
                    let buffer = create_info::<vk::BufferDeviceAddressInfo>(&call.decoded)?.buffer;
                    let size = self.memory.buffers.get(&buffer).ok_or_else(|| unknown("a buffer"))?.size;
                    let live = device.call(args::GetBufferDeviceAddress { device: device.handle(), ..args })?;
                    self.lap.addresses.add(buffer, size, call.returned.0, live);
                }
                Command::CopyMemoryToImage | Command::CopyImageToImage | Command::TransitionImageLayout => {
                    device.forward(device.handle(), &mut call.decoded)?
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn descriptor_call(&mut self, call: &mut Call) -> Result<bool> {
        let (owner, device) = (call.owner, &self.device);
        // SAFETY: all pointers are decoded, and each description has its command's type.
        unsafe {
            match call.decoded.command() {
                Command::UpdateDescriptorSets => device.forward(device.handle(), &mut call.decoded)?,
                Command::UpdateDescriptorSetWithTemplate => {
                    let args = call.decoded.args::<args::UpdateDescriptorSetWithTemplate>();
                    let data = args.p_data.as_ref().ok_or_else(|| unknown("an update template"))?;
                    let writes = pointers::slice_mut(data.p_descriptor_writes, data.descriptor_write_count);
                    writes.iter_mut().for_each(|write| write.dst_set = args.descriptor_set);
                    device.raw.update_descriptor_sets(writes, &[]);
                }
                Command::AllocateDescriptorSets => {
                    let info = create_info::<vk::DescriptorSetAllocateInfo>(&call.decoded)?;
                    let recorded = call.decoded.args::<args::AllocateDescriptorSets>().p_descriptor_sets;
                    for (index, recorded) in pointers::slice(recorded, info.descriptor_set_count).iter().enumerate() {
                        let set = self.descriptors.allocate(device, info, index, recorded.as_raw())?;
                        self.lap.devices[owner].insert(HandleKind::DescriptorSet, recorded.as_raw(), set.as_raw());
                    }
                }
                Command::FreeDescriptorSets => {
                    let args = *call.decoded.args::<args::FreeDescriptorSets>();
                    for &set in pointers::slice(args.p_descriptor_sets, args.descriptor_set_count) {
                        let recorded = self.descriptors.free(&self.device, args.descriptor_pool, set)?;
                        self.forget_sets(owner, recorded);
                    }
                }
                Command::ResetDescriptorPool => {
                    let recorded = self
                        .descriptors
                        .reset(device, call.decoded.args::<args::ResetDescriptorPool>().descriptor_pool)?;
                    self.forget_sets(owner, recorded);
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    pub(super) fn forget_sets(&mut self, owner: usize, recorded: impl IntoIterator<Item = u64>) {
        for set in recorded {
            self.lap.devices[owner].remove(HandleKind::DescriptorSet, set);
        }
    }
}
