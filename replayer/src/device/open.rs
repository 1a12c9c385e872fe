//! The one device that a replay runs on.

use crate::{
    error::{Fault, Result},
    gpu::{Gpu, Instance, PhysicalDevice},
    plan::Plan,
};
use ash::vk;
use std::{sync::LazyLock, time::Duration};
use vklap_format::{
    codec::Decoded,
    schema::{Args, Command, Function, HandleKind, Scope, Spelling, Ty, args, role::Role},
};

/// It ends by [`Device::destroy`] or, after a fault, with the process.
pub struct Device {
    pub raw: ash::Device,
    pub gpu: Gpu,
    pub plan: Plan,
    pub instance: Instance,
    /// The longest that any wait may take.
    pub timeout: Duration,
    /// By command, under whichever spelling the device offers.
    functions: Vec<Option<Function>>,
}

impl Device {
    /// # Safety
    /// `gpu` is just as `instance` gave it, and `plan` just as it was made for that device.
    pub unsafe fn create(instance: Instance, gpu: Gpu, plan: Plan, timeout: Duration) -> Result<Self, vk::Result> {
        // SAFETY: the caller's promise, and the device is kept with its instance.
        let raw = unsafe { plan.create_device_on(&PhysicalDevice::from_parts(&instance, &gpu)) }?;
        let mut functions = vec![None; Command::COUNT];
        let is_offered = |provider: &&str| gpu.offers(provider);
        for info in Spelling::all().map(Spelling::info).filter(|info| info.providers.iter().any(is_offered)) {
            let slot = &mut functions[info.command as usize];
            if slot.is_none() && matches!(info.command.info().scope, Scope::Device | Scope::CommandBuffer) {
                // SAFETY: the device is alive and the name ends with a zero.
                *slot = unsafe { instance.raw().get_device_proc_addr(raw.handle(), info.c_name.as_ptr()) };
            }
        }
        Ok(Self { raw, gpu, plan, instance, timeout, functions })
    }

    pub fn handle(&self) -> vk::Device {
        self.raw.handle()
    }

    pub fn timeout_ns(&self) -> u64 {
        self.timeout.as_nanos().try_into().unwrap_or(u64::MAX)
    }

    pub fn family(&self, index: u32) -> &vk::QueueFamilyProperties {
        &self.gpu.families[index as usize]
    }

    /// A family that can do all that the device can, and its first queue.
    pub fn general_queue(&self) -> (u32, vk::Queue) {
        let family = self.plan.queues.general;
        // SAFETY: the plan created this queue.
        (family, unsafe { self.raw.get_device_queue(family, 0) })
    }

    #[inline]
    pub fn function(&self, command: Command) -> Result<Function> {
        self.functions[command as usize].ok_or_else(|| Fault::Unsupported(format!("it lacks {}", command.info().name)))
    }

    /// # Safety
    /// The arguments are valid.
    pub unsafe fn call<A: Args>(&self, args: A) -> Result<A::Output> {
        // SAFETY: the function is this command's, and the caller vouches for the rest.
        Ok(unsafe { args.call(self.function(A::COMMAND)?) })
    }

    /// `buffer` is alive, and has the usage for an address.
    pub fn address_of(&self, buffer: vk::Buffer) -> Result<vk::DeviceAddress> {
        let mut info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
        // SAFETY: the pointer leads to a local.
        unsafe { self.call(args::GetBufferDeviceAddress { device: self.handle(), p_info: &mut info }) }
    }

    /// Makes a recorded call on `target`, with the arguments that the translator gave it.
    #[inline]
    pub fn forward(&self, target: impl vk::Handle, call: &mut Decoded) -> Result {
        // SAFETY: the arguments are whole, and as valid as the recorded program's were. If they were not, the driver
        // may crash, which the worker process exists to contain.
        let returned = unsafe {
            call.retarget(target);
            call.call(self.function(call.command())?)
        };
        match call.command().info().returns {
            Ty::Enum(_) if returned.result().as_raw() < 0 => Err(returned.result().into()),
            _ => Ok(()),
        }
    }

    /// # Safety
    /// `live` is an object of this kind that nothing uses.
    pub unsafe fn destroy_object(&self, kind: HandleKind, live: u64) -> Result {
        static DESTROYERS: LazyLock<Vec<Option<Command>>> = LazyLock::new(|| {
            let destroyer = |&kind| Command::ALL.iter().copied().find(|command| command.role() == Role::Destroy(kind));
            HandleKind::ALL.iter().map(destroyer).collect()
        });
        let command = DESTROYERS[kind as usize].expect("what the replayer creates can be destroyed");
        let (device, buffer) = (self.handle(), vk::Handle::from_raw(live));
        let args = args::DestroyBuffer { device, buffer, p_allocator: std::ptr::null_mut() };
        // SAFETY: every destroy command of a device's child has this signature.
        unsafe { args.call(self.function(command)?) };
        Ok(())
    }

    /// Everything made from the device must be gone, and the device is not used again.
    pub fn destroy(&self) {
        // SAFETY: the caller has destroyed all children.
        unsafe { self.raw.destroy_device(None) }
    }
}
