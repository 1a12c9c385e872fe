//! What the Vulkan loader calls.

#[cfg(test)]
mod fake;
#[cfg(test)]
mod tests;

use crate::intercept::{self, Device, Instance};
use ash::vk;
use std::{
    ffi::{CStr, c_char},
    mem::transmute,
};
use vklap_format::{
    layer::{self, Interceptor, Negotiation},
    schema::{Args, Command, Function, HandleKind, Output, Scope, Spelling, Ty},
};

const INTERFACE_VERSION: u32 = 2;

struct Recorder;

impl Interceptor for Recorder {
    #[inline(always)]
    unsafe fn intercept<A: Args>(spelling: Spelling, args: &mut A) -> A::Output {
        // SAFETY: the arguments are the program's.
        unsafe {
            if const { matches!(A::SCOPE, Scope::CommandBuffer) } {
                intercept::record_command(spelling, args)
            } else {
                A::Output::restore(intercept::record_call(spelling, args))
            }
        }
    }
}

/// # Safety
/// `negotiation` is the loader's.
#[unsafe(no_mangle)]
unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(negotiation: *mut Negotiation) -> vk::Result {
    // SAFETY: as for this function.
    let Some(negotiation) = unsafe { negotiation.as_mut() }.filter(|it| it.version >= INTERFACE_VERSION) else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    negotiation.version = INTERFACE_VERSION;
    negotiation.get_instance_proc_addr = Some(instance_function);
    negotiation.get_device_proc_addr = Some(device_function);
    negotiation.get_physical_device_proc_addr = Some(physical_device_function);
    vk::Result::SUCCESS
}

/// This layer's function for a name that the next layer answers with `next`.
fn in_front_of(next: Option<Function>, name: &CStr) -> Option<Function> {
    let own = match name.to_str().ok().and_then(Spelling::named) {
        _ if name == c"vkGetInstanceProcAddr" => instance_function as *const (),
        _ if name == c"vkGetDeviceProcAddr" => device_function as *const (),
        _ if name == c"vk_layerGetPhysicalDeviceProcAddr" => physical_device_function as *const (),
        Some(spelling) => {
            let is_offered = match spelling.command() {
                Command::CreateInstance | Command::CreateDevice => true,
                command => next.is_some() && command.info().scope != Scope::Global,
            };
            return if is_offered { Some(layer::entry_point::<Recorder>(spelling)) } else { next };
        }
        None => return next,
    };
    // SAFETY: Vulkan passes all functions around under this one type.
    Some(unsafe { transmute::<*const (), Function>(own) })
}

unsafe extern "system" fn instance_function(instance: vk::Instance, name: *const c_char) -> Option<Function> {
    // SAFETY: the loader passes a C string, and an instance that is null or live.
    unsafe {
        let name = CStr::from_ptr(name);
        in_front_of(Instance::of(instance).and_then(|instance| instance.driver.next_function(name)), name)
    }
}

unsafe extern "system" fn physical_device_function(instance: vk::Instance, name: *const c_char) -> Option<Function> {
    // SAFETY: as in `instance_function`.
    unsafe {
        let (known, text) = (Instance::of(instance)?, CStr::from_ptr(name));
        match text.to_str().ok().and_then(Spelling::named) {
            None => known.driver.next_physical_device_lookup?(instance, name),
            Some(spelling) => {
                let target = spelling.command().info().args.info().fields[0].ty;
                (target == Ty::Handle(HandleKind::PhysicalDevice)).then(|| instance_function(instance, name))?
            }
        }
    }
}

unsafe extern "system" fn device_function(device: vk::Device, name: *const c_char) -> Option<Function> {
    // SAFETY: the loader passes a C string and a live device.
    let (device, name) = unsafe { (Device::of(device)?, CStr::from_ptr(name)) };
    match name.to_str().ok().and_then(Spelling::named) {
        Some(spelling) => device.driver.functions.get(spelling).and_then(|next| in_front_of(Some(next), name)),
        None => in_front_of(device.driver.next_function(name), name),
    }
}
