//! The layer's state for a device.

use crate::{
    call::Call,
    command_buffer::Pools,
    hidden,
    ignored::Facts,
    instance::{self, Instance},
    loader::Functions,
    memory::Memory,
    present::Presenter,
    registry::Registry,
    session::{Marking, Session},
};
use ash::vk::{self, Handle};
use std::{
    ffi::{CStr, c_void},
    ptr,
    sync::Arc,
};
use vklap_format::{
    codec::pointers::{find, slice},
    layer::{self, DispatchKey},
    schema::{Args, Function, Output, Returned, Scope, Spelling, args::*},
    trace::{Note, Record},
};

static DEVICES: Registry<Box<Device>, 16> = Registry::new();

/// The device as the recorder uses it for its own purposes.
pub struct Driver {
    pub instance: Arc<Instance>,
    pub physical: vk::PhysicalDevice,
    pub calls: ash::Device,
    pub properties: vk::PhysicalDeviceProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    next_lookup: vk::PFN_vkGetDeviceProcAddr,
}

impl Driver {
    pub fn next_function(&self, name: &CStr) -> Option<Function> {
        // SAFETY: the device is live.
        unsafe { (self.next_lookup)(self.calls.handle(), name.as_ptr()) }
    }

    pub fn address_of(&self, name: &CStr) -> *const c_void {
        self.next_function(name).map_or(ptr::null(), |function| function as _)
    }

    pub fn is_cpu(&self) -> bool {
        self.properties.device_type == vk::PhysicalDeviceType::CPU
    }

    pub fn memory_flags(&self, index: u32) -> vk::MemoryPropertyFlags {
        self.memory.memory_types_as_slice().get(index as usize).map(|kind| kind.property_flags).unwrap_or_default()
    }

    /// Whether the host reads this type across a bus, or past its caches.
    pub fn is_slow_to_read(&self, index: u32) -> bool {
        use vk::MemoryPropertyFlags as F;
        self.properties.device_type == vk::PhysicalDeviceType::DISCRETE_GPU
            && self.memory_flags(index) & (F::HOST_VISIBLE | F::HOST_CACHED) == F::HOST_VISIBLE
    }
}

pub struct Device {
    pub session: &'static Session,
    pub functions: Functions,
    pub driver: Arc<Driver>,
    pub memory: Memory,
    pub facts: Facts,
    pub pools: Pools,
    pub presenter: Presenter,
}

unsafe fn has_addresses(info: &vk::DeviceCreateInfo) -> bool {
    // SAFETY: the caller vouches for the chain.
    let flags = unsafe {
        [
            find::<vk::PhysicalDeviceVulkan12Features>(info.p_next).map(|it| it.buffer_device_address),
            find::<vk::PhysicalDeviceBufferDeviceAddressFeatures>(info.p_next).map(|it| it.buffer_device_address),
            find::<vk::PhysicalDeviceBufferDeviceAddressFeaturesEXT>(info.p_next).map(|it| it.buffer_device_address),
        ]
    };
    flags.contains(&Some(vk::TRUE))
}

impl Device {
    /// # Safety
    /// `handle` is null, or a device, queue or command buffer whose device outlives the result.
    pub unsafe fn of<'a>(handle: impl Handle + Copy) -> Option<&'a Self> {
        // SAFETY: as for this function.
        unsafe { (*DEVICES.find((!handle.is_null()).then(|| DispatchKey::of(handle))?.0)?).as_deref() }
    }

    /// A program that asked its instance for a function may have got one that the device does not name.
    pub fn function(&self, spelling: Spelling) -> Option<Function> {
        let respelled = || spelling.command().spellings().find_map(|other| self.functions.get(other));
        (self.functions.get(spelling).or_else(respelled))
            .or_else(|| self.driver.instance.next_function(spelling.info().c_name))
    }

    /// Does the program's `vkCreateDevice`.
    ///
    /// # Safety
    /// `call` is the loader's.
    pub unsafe fn create(instance: &Arc<Instance>, call: &CreateDevice) -> Returned {
        let (failed, physical, session) =
            (vk::Result::ERROR_INITIALIZATION_FAILED.erase(), call.physical_device, instance.session);
        // SAFETY: the call is valid, and what is substituted lives through it.
        unsafe {
            let mut info = *call.p_create_info;
            let Some(link) = layer::take_device_link(&info) else { return failed };
            let create = (link.get_instance_proc_addr)(instance.calls.handle(), c"vkCreateDevice".as_ptr());
            let (Some(create), next_lookup) = (create, link.second) else { return failed };

            let available = instance.extensions(physical).unwrap_or_default();
            session.write(&Record::Note(Note::PhysicalDevice(instance.describe(physical))));
            session.note_hidden(hidden::names(instance, physical, &available));
            if let Err(refusal) = hidden::check_request(session, &info) {
                return refusal.erase();
            }

            let properties = instance.calls.get_physical_device_properties(physical);
            let is_old = instance.api_version.min(properties.api_version) < vk::API_VERSION_1_1;
            let for_import =
                &[vk::EXT_EXTERNAL_MEMORY_HOST_NAME, vk::KHR_EXTERNAL_MEMORY_NAME][..1 + usize::from(is_old)];
            let is_available = |&name: &&CStr| available.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
            let can_import = instance.may_import && for_import.iter().all(is_available);
            let asked = slice(info.pp_enabled_extension_names, info.enabled_extension_count);
            let extensions = instance::with_added(asked, if can_import { for_import } else { &[] });
            (info.pp_enabled_extension_names, info.enabled_extension_count) =
                (extensions.as_ptr(), extensions.len() as u32);
            let result = CreateDevice { p_create_info: &mut info, ..*call }.call(create);
            if result != vk::Result::SUCCESS {
                return result.erase();
            }

            let is_asked = |name: &CStr| asked.iter().any(|&asked| CStr::from_ptr(asked) == name);
            if is_asked(vk::KHR_SWAPCHAIN_NAME) || is_asked(vk::EXT_FRAME_BOUNDARY_NAME) {
                session.expect_marks(Marking::Possible);
            }
            let handle = *call.p_device;
            let next = |name: &CStr| next_lookup(handle, name.as_ptr());
            let calls = ash::Device::load_with(|name| next(name).map_or(ptr::null(), |it| it as _), handle);
            let memory = instance.calls.get_physical_device_memory_properties(physical);
            let driver =
                Arc::new(Driver { instance: instance.clone(), physical, calls, properties, memory, next_lookup });
            let is_only_ours = |name: &CStr| {
                name == c"vkGetMemoryHostPointerPropertiesEXT" && !is_asked(vk::EXT_EXTERNAL_MEMORY_HOST_NAME)
            };
            let device = Self {
                session,
                functions: Functions::load(&[Scope::Device, Scope::CommandBuffer], |name| {
                    next(name).filter(|_| !is_only_ours(name))
                }),
                memory: Memory::new(session, &driver, can_import, has_addresses(&info)),
                facts: Facts::default(),
                pools: Pools::default(),
                presenter: Presenter::new(layer::device_loader_data(&info)),
                driver,
            };
            DEVICES.insert(DispatchKey::of(handle).0, Box::new(device));
            result.erase()
        }
    }

    /// Takes the state out of reach. It must be kept until the driver is done with the imported pages.
    pub fn forget(call: &Call) -> Option<Box<Self>> {
        // SAFETY: the program is done with the device. Its key is free for reuse as soon as the call goes down.
        let device = unsafe { DEVICES.remove(DispatchKey::of(call.get::<DestroyDevice>()?.device).0) }?;
        device.pools.clear();
        Some(device)
    }
}
