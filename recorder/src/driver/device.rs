//! The next layer's side of a device.

use super::{functions::Functions, instance::InstanceDriver};
use ash::vk;
use std::{
    ffi::{CStr, c_void},
    ptr,
    sync::Arc,
};
use vklap_format::schema::{Function, Scope, Spelling};

pub struct Driver {
    pub instance: Arc<InstanceDriver>,
    pub physical: vk::PhysicalDevice,
    /// What the program's calls go down to.
    pub functions: Functions,
    /// For the recorder's own calls.
    pub calls: ash::Device,
    pub properties: vk::PhysicalDeviceProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    next_lookup: vk::PFN_vkGetDeviceProcAddr,
}

impl Driver {
    /// `withheld` names functions of the extensions that only the recorder asked for.
    ///
    /// # Safety
    /// `handle` was created on `physical` by the layer that `next_lookup` belongs to.
    pub unsafe fn load(
        instance: Arc<InstanceDriver>,
        physical: vk::PhysicalDevice,
        handle: vk::Device,
        next_lookup: vk::PFN_vkGetDeviceProcAddr,
        withheld: &[&CStr],
    ) -> Self {
        // SAFETY: as for this function.
        unsafe {
            let next = |name: &CStr| next_lookup(handle, name.as_ptr());
            let offered = |name: &CStr| next(name).filter(|_| !withheld.contains(&name));
            Self {
                functions: Functions::load(&[Scope::Device, Scope::CommandBuffer], offered),
                calls: ash::Device::load_with(|name| next(name).map_or(ptr::null(), |it| it as _), handle),
                properties: instance.calls.get_physical_device_properties(physical),
                memory: instance.calls.get_physical_device_memory_properties(physical),
                instance,
                physical,
                next_lookup,
            }
        }
    }

    /// A program that asked its instance for a function may have got one that the device does not name.
    pub fn function(&self, spelling: Spelling) -> Option<Function> {
        let respelled = || spelling.command().spellings().find_map(|other| self.functions.get(other));
        (self.functions.get(spelling).or_else(respelled))
            .or_else(|| self.instance.next_function(spelling.info().c_name))
    }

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

    pub fn memory_types(&self) -> &[vk::MemoryType] {
        self.memory.memory_types_as_slice()
    }

    /// What an ordinary buffer needs, if it is created for `external` memory or for none.
    pub fn trial_buffer_needs(
        &self,
        external: Option<vk::ExternalMemoryHandleTypeFlags>,
    ) -> Option<vk::MemoryRequirements> {
        use vk::BufferUsageFlags as U;
        let mut mark = vk::ExternalMemoryBufferCreateInfo::default().handle_types(external.unwrap_or_default());
        let info =
            vk::BufferCreateInfo::default().size(100).usage(U::STORAGE_BUFFER | U::UNIFORM_BUFFER | U::TRANSFER_SRC);
        let info = if external.is_some() { info.push_next(&mut mark) } else { info };
        // SAFETY: the buffer is never used.
        unsafe {
            let buffer = self.calls.create_buffer(&info, None).ok()?;
            let needs = self.calls.get_buffer_memory_requirements(buffer);
            self.calls.destroy_buffer(buffer, None);
            Some(needs)
        }
    }

    pub fn memory_flags(&self, index: u32) -> vk::MemoryPropertyFlags {
        self.memory_types().get(index as usize).map(|kind| kind.property_flags).unwrap_or_default()
    }

    /// Whether the host reads this type across a bus, or past its caches.
    pub fn is_slow_to_read(&self, index: u32) -> bool {
        use vk::MemoryPropertyFlags as F;
        !self.is_cpu() && self.memory_flags(index) & (F::HOST_VISIBLE | F::HOST_CACHED) == F::HOST_VISIBLE
    }
}
