//! The layer's state for an instance, and its own questions to physical devices.

use crate::{call::Call, loader::Functions, registry::Registry, session::Session, settings::Tracking};
use ash::vk::{self, Handle};
use std::{
    env,
    ffi::{CStr, c_char},
    ptr,
    sync::Arc,
};
use vklap_format::{
    codec::pointers::{self, slice},
    layer::{self, DispatchKey},
    schema::{Args, Function, Output, Returned, Scope, Spelling, args::*},
    trace::PhysicalDevice,
};

static INSTANCES: Registry<Arc<Instance>, 16> = Registry::new();

/// What a Vulkan 1.0 instance needs before its devices can import memory. The loader provides both.
const FOR_IMPORT: [&CStr; 2] =
    [vk::KHR_GET_PHYSICAL_DEVICE_PROPERTIES2_NAME, vk::KHR_EXTERNAL_MEMORY_CAPABILITIES_NAME];

pub struct Instance {
    pub session: &'static Session,
    pub functions: Functions,
    pub calls: ash::Instance,
    pub api_version: u32,
    pub may_import: bool,
    pub next_physical_device_lookup: Option<vk::PFN_vkGetInstanceProcAddr>,
    next_lookup: vk::PFN_vkGetInstanceProcAddr,
}

/// `names` and those of `more` that are not among them.
///
/// # Safety
/// `names` are C strings.
pub unsafe fn with_added(names: &[*const c_char], more: &[&CStr]) -> Vec<*const c_char> {
    // SAFETY: as for this function.
    let is_new = |more: &&&CStr| names.iter().all(|&name| unsafe { CStr::from_ptr(name) } != **more);
    names.iter().copied().chain(more.iter().filter(is_new).map(|more| more.as_ptr())).collect()
}

/// A validation layer below would report the recorder's imports as the program's mistakes.
unsafe fn is_validated(info: &vk::InstanceCreateInfo) -> bool {
    // SAFETY: the caller vouches for `info`.
    let asked = unsafe {
        slice(info.pp_enabled_layer_names, info.enabled_layer_count).iter().map(|&name| pointers::text(name))
    };
    let set = ["VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"].into_iter().filter_map(|name| env::var(name).ok());
    asked.map(String::from).chain(set).any(|layers| layers.contains("validation"))
}

impl Instance {
    /// # Safety
    /// `handle` is null, or an instance or physical device that outlives the result.
    pub unsafe fn of<'a>(handle: impl Handle + Copy) -> Option<&'a Arc<Self>> {
        // SAFETY: as for this function.
        unsafe { (*INSTANCES.find((!handle.is_null()).then(|| DispatchKey::of(handle))?.0)?).as_ref() }
    }

    /// Does the program's `vkCreateInstance`.
    ///
    /// # Safety
    /// `call` is the loader's.
    pub unsafe fn create(call: &CreateInstance) -> Returned {
        let failed = vk::Result::ERROR_INITIALIZATION_FAILED.erase();
        // SAFETY: the call is valid, and what is substituted lives through it.
        unsafe {
            let mut info = *call.p_create_info;
            let Some(link) = layer::take_instance_link(&info) else { return failed };
            let (next_lookup, next_physical_device_lookup) = (link.get_instance_proc_addr, link.second);
            let Some(create) = next_lookup(vk::Instance::null(), c"vkCreateInstance".as_ptr()) else { return failed };

            let api_version = info.p_application_info.as_ref().map_or(0, |application| application.api_version);
            let may_import =
                crate::settings::Settings::read().tracking == Some(Tracking::Import) || !is_validated(&info);
            let more = if may_import && api_version < vk::API_VERSION_1_1 { &FOR_IMPORT[..] } else { &[] };
            let extensions = with_added(slice(info.pp_enabled_extension_names, info.enabled_extension_count), more);
            (info.pp_enabled_extension_names, info.enabled_extension_count) =
                (extensions.as_ptr(), extensions.len() as u32);
            let result = CreateInstance { p_create_info: &mut info, ..*call }.call(create);
            if result == vk::Result::SUCCESS {
                let handle = *call.p_instance;
                let find = |name: &CStr| next_lookup(handle, name.as_ptr());
                let instance = Self {
                    session: Session::get(),
                    functions: Functions::load(&[Scope::Instance], find),
                    calls: ash::Instance::load_with(|name| find(name).map_or(ptr::null(), |it| it as _), handle),
                    api_version,
                    may_import,
                    next_physical_device_lookup,
                    next_lookup,
                };
                INSTANCES.insert(DispatchKey::of(handle).0, Arc::new(instance));
            }
            result.erase()
        }
    }

    pub fn destroy(call: &Call) -> Returned {
        // SAFETY: the program is done with the instance. Its key is free for reuse as soon as the call goes down.
        let _kept = unsafe { INSTANCES.remove(DispatchKey::of(call.args::<DestroyInstance>().instance).0) };
        call.go_down()
    }

    pub fn next_function(&self, name: &CStr) -> Option<Function> {
        // SAFETY: the instance is live.
        unsafe { (self.next_lookup)(self.calls.handle(), name.as_ptr()) }
    }

    /// A query that is core in Vulkan 1.1, in the spelling that this instance may use.
    unsafe fn ask<A: Args>(&self, args: A) -> Option<A::Output> {
        let is_usable =
            |spelling: &Spelling| spelling.name().ends_with("KHR") == (self.api_version < vk::API_VERSION_1_1);
        // SAFETY: the caller vouches for the arguments.
        self.functions.get(A::COMMAND.spellings().find(is_usable)?).map(|function| unsafe { args.call(function) })
    }

    /// Leaves `more` as it is where the driver cannot say.
    pub fn extended_properties(
        &self,
        physical_device: vk::PhysicalDevice,
        more: &mut impl vk::ExtendsPhysicalDeviceProperties2,
    ) {
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(more);
        // SAFETY: the chain lives through the call.
        unsafe { self.ask(GetPhysicalDeviceProperties2 { physical_device, p_properties: (&raw mut all).cast() }) };
    }

    pub fn can_import_image(
        &self,
        physical_device: vk::PhysicalDevice,
        image: &vk::ImageCreateInfo,
        kind: vk::ExternalMemoryHandleTypeFlags,
    ) -> bool {
        let mut external = vk::PhysicalDeviceExternalImageFormatInfo::default().handle_type(kind);
        let info = vk::PhysicalDeviceImageFormatInfo2::default().format(image.format).ty(image.image_type);
        let mut info = info.tiling(image.tiling).usage(image.usage).flags(image.flags).push_next(&mut external);
        let mut answer = vk::ExternalImageFormatProperties::default();
        let mut all = vk::ImageFormatProperties2::default().push_next(&mut answer);
        let (p_image_format_info, p_image_format_properties) = ((&raw mut info).cast(), (&raw mut all).cast());
        // SAFETY: both chains live through the call.
        let result = unsafe {
            self.ask(GetPhysicalDeviceImageFormatProperties2 {
                physical_device,
                p_image_format_info,
                p_image_format_properties,
            })
        };
        let features = answer.external_memory_properties.external_memory_features;
        result == Some(vk::Result::SUCCESS)
            && features.contains(vk::ExternalMemoryFeatureFlags::IMPORTABLE)
            && !features.contains(vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY)
    }

    /// The extensions that the driver has, hidden ones too.
    pub fn extensions(&self, physical: vk::PhysicalDevice) -> ash::prelude::VkResult<Vec<vk::ExtensionProperties>> {
        // SAFETY: the physical device is this instance's.
        unsafe { self.calls.enumerate_device_extension_properties(physical) }
    }

    pub fn describe(&self, physical: vk::PhysicalDevice) -> PhysicalDevice {
        // SAFETY: the physical device is this instance's.
        let (properties, memory, families) = unsafe {
            (
                self.calls.get_physical_device_properties(physical),
                self.calls.get_physical_device_memory_properties(physical),
                self.calls.get_physical_device_queue_family_properties(physical),
            )
        };
        PhysicalDevice {
            handle: physical.as_raw(),
            name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into(),
            vendor_id: properties.vendor_id,
            device_id: properties.device_id,
            driver_version: properties.driver_version,
            api_version: properties.api_version,
            buffer_image_granularity: properties.limits.buffer_image_granularity,
            memory_types: memory.memory_types_as_slice().iter().map(|kind| kind.property_flags.as_raw()).collect(),
            queue_families: families
                .iter()
                .map(|family| (family.queue_flags & !vk::QueueFlags::SPARSE_BINDING).as_raw())
                .collect(),
        }
    }
}
