//! Capture-replay addresses: where the driver has them, a replay on it can ask for the program's own device addresses.

use crate::{
    driver::{Call, Driver, InstanceDriver, chain},
    output::Session,
};
use ash::vk::{self, Handle, MemoryAllocateFlags as Flags};
use std::sync::Arc;
use vklap_format::{
    codec::{Arena, pointers::find},
    schema::{Args, Command, HandleKind, Returned, args::*},
    trace::{Cue, Record},
};

/// Switches the feature on, if the program has device addresses and the driver can give them again.
///
/// # Safety
/// As for [`chain::edit`], and `physical` is of that instance.
pub unsafe fn enable(
    instance: &InstanceDriver,
    physical: vk::PhysicalDevice,
    info: &mut vk::DeviceCreateInfo,
    arena: &Arena,
) -> bool {
    // The two structs have the same field names.
    macro_rules! enable_in {
        ($features:ty) => {
            // SAFETY: as for this function.
            unsafe {
                find::<$features>(info.p_next).is_some_and(|asked| asked.buffer_device_address != vk::FALSE) && {
                    let mut offered = <$features>::default();
                    instance.extended_features(physical, &mut offered);
                    let copy = chain::edit::<$features>(&mut info.p_next, arena);
                    let copy = copy.filter(|_| offered.buffer_device_address_capture_replay != vk::FALSE);
                    copy.map(|copy| copy.buffer_device_address_capture_replay = vk::TRUE).is_some()
                }
            }
        };
    }
    enable_in!(vk::PhysicalDeviceVulkan12Features) || enable_in!(vk::PhysicalDeviceBufferDeviceAddressFeatures)
}

/// Of a device that has the feature enabled.
pub struct Captures {
    pub session: &'static Session,
    pub driver: Arc<Driver>,
}

impl Captures {
    /// Has `run` make a buffer or memory with an address so that it can be made again, and notes how.
    pub fn substitute(&self, call: &Call, run: impl Fn(&Call) -> Returned) -> Option<Returned> {
        let (arena, device) = (Arena::new(), self.driver.calls.handle());
        // SAFETY: the call is valid, the copies live through it, and it has written its handle if it succeeded.
        let (kind, handle, opaque) = unsafe {
            let made = |edited: &dyn crate::driver::AnyArgs| {
                Some(()).filter(|()| {
                    run(&Call::new(call.spelling(), edited, call.function)).result() == vk::Result::SUCCESS
                })
            };
            if let Some(&args) = call.get::<CreateBuffer>() {
                let mut info = *args.p_create_info;
                let wide = find::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next);
                let usage = wide.map_or(info.usage, |wide| vk::BufferUsageFlags::from_raw(wide.usage.as_raw() as u32));
                usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS).then_some(())?;
                info.flags |= vk::BufferCreateFlags::DEVICE_ADDRESS_CAPTURE_REPLAY;
                made(&CreateBuffer { p_create_info: &mut info, ..args })?;
                let mut question = vk::BufferDeviceAddressInfo::default().buffer(*args.p_buffer);
                let opaque = self.ask(GetBufferOpaqueCaptureAddress { device, p_info: &mut question });
                (HandleKind::Buffer, question.buffer.as_raw(), opaque)
            } else {
                let args = *call.get::<AllocateMemory>()?;
                let mut info = *args.p_allocate_info;
                let flags = &mut chain::edit::<vk::MemoryAllocateFlagsInfo>(&mut info.p_next, &arena)?.flags;
                *flags |=
                    Some(Flags::DEVICE_ADDRESS_CAPTURE_REPLAY).filter(|_| flags.contains(Flags::DEVICE_ADDRESS))?;
                made(&AllocateMemory { p_allocate_info: &mut info, ..args })?;
                let mut question = vk::DeviceMemoryOpaqueCaptureAddressInfo::default().memory(*args.p_memory);
                let opaque = self.ask(GetDeviceMemoryOpaqueCaptureAddress { device, p_info: &mut question });
                (HandleKind::DeviceMemory, question.memory.as_raw(), opaque)
            }
        };
        let returned = call.answer(Returned::default());
        let cue = |opaque| Cue::Captured { device, is_memory: kind == HandleKind::DeviceMemory, handle, opaque };
        opaque.into_iter().for_each(|opaque| self.session.write(&Record::Note(cue(opaque).note())));
        Some(returned)
    }

    /// # Safety
    /// `question` is valid.
    unsafe fn ask<A: Args<Output = u64>>(&self, question: A) -> Option<u64> {
        let function = Command::spellings(A::COMMAND).find_map(|spelling| self.driver.function(spelling))?;
        // SAFETY: as for this function.
        Some(unsafe { question.call(function) })
    }
}
