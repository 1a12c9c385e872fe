//! The next layer's side of an instance, and the recorder's own questions to physical devices.

use super::functions::Functions;
use ash::vk::{self, Handle};
use std::{ffi::CStr, ptr};
use vklap_format::{
    layer::InstanceLink,
    schema::{Args, Function, Scope, Spelling, args::*},
    trace::PhysicalDevice,
};

pub struct InstanceDriver {
    /// What the program's calls go down to.
    pub functions: Functions,
    /// For the recorder's own calls.
    pub calls: ash::Instance,
    pub api_version: u32,
    pub next_physical_device_lookup: Option<vk::PFN_vkGetInstanceProcAddr>,
    next_lookup: vk::PFN_vkGetInstanceProcAddr,
}

impl InstanceDriver {
    /// # Safety
    /// `handle` was created by the layer that `link` leads to.
    pub unsafe fn load(handle: vk::Instance, link: &InstanceLink, api_version: u32) -> Self {
        let next_lookup = link.get_instance_proc_addr;
        // SAFETY: as for this function.
        unsafe {
            let next = |name: &CStr| next_lookup(handle, name.as_ptr());
            Self {
                functions: Functions::load(&[Scope::Instance], next),
                calls: ash::Instance::load_with(|name| next(name).map_or(ptr::null(), |it| it as _), handle),
                api_version,
                next_physical_device_lookup: link.second,
                next_lookup,
            }
        }
    }

    pub fn next_function(&self, name: &CStr) -> Option<Function> {
        // SAFETY: the instance is live.
        unsafe { (self.next_lookup)(self.calls.handle(), name.as_ptr()) }
    }

    /// A query that is core in Vulkan 1.1, in the spelling that this instance may use.
    unsafe fn ask<A: Args>(&self, args: A) -> Option<A::Output> {
        let has_core = self.api_version >= vk::API_VERSION_1_1;
        let is_usable = |spelling: &Spelling| spelling.info().providers.contains(&"VK_VERSION_1_1") == has_core;
        // SAFETY: the caller vouches for the arguments.
        self.functions.get(A::COMMAND.spellings().find(is_usable)?).map(|function| unsafe { args.call(function) })
    }

    /// Leaves `more` as it is where the driver cannot say.
    pub fn extended_features(
        &self,
        physical_device: vk::PhysicalDevice,
        more: &mut impl vk::ExtendsPhysicalDeviceFeatures2,
    ) {
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(more);
        // SAFETY: the chain lives through the call.
        unsafe { self.ask(GetPhysicalDeviceFeatures2 { physical_device, p_features: (&raw mut all).cast() }) };
    }

    /// The same for properties.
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
