//! The loader, the validation layer and the choice of a device.

use super::{application::Application, description::Gpu, version::ApiVersion};
use ash::{ext::debug_utils, vk};
use std::{
    ffi::{CStr, c_void},
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};
use vklap_format::codec::pointers;

const VALIDATION: &CStr = c"VK_LAYER_KHRONOS_validation";
/// Later errors are only counted: one mistake in a frame would otherwise repeat in every frame of every lap.
const PRINTED_ERRORS: usize = 50;
/// A layer that is older than the driver objects to questions about extensions that it does not know. Those are ours,
/// not the trace's.
const HARMLESS: [&str; 2] =
    ["VUID-VkPhysicalDeviceProperties2-pNext-pNext", "VUID-VkPhysicalDeviceFeatures2-pNext-pNext"];

/// Why there is no device to replay on.
#[derive(Debug, thiserror::Error)]
pub enum Unavailable {
    #[error("there is no Vulkan loader ({0}). Install one, such as Debian's libvulkan1.")]
    Loader(String),
    #[error("no Vulkan driver offers a device. Install one, such as mesa-vulkan-drivers, or check VK_DRIVER_FILES.")]
    Driver,
    #[error("Vulkan could not be started: {0:?}. Check VK_INSTANCE_LAYERS and VK_DRIVER_FILES.")]
    Start(vk::Result),
    #[error("there is no device \"{wanted}\"; this machine has {}. See \"vklap devices\".", present.join(", "))]
    Device { wanted: String, present: Vec<String> },
    #[error("--validate needs the Khronos validation layer. Install it, such as Debian's vulkan-validationlayers.")]
    Validation,
}

/// A Vulkan instance, which is destroyed when this is dropped.
pub struct Instance {
    pub entry: ash::Entry,
    #[deprecated(note = "a clone of it can outlive the instance; use the method `raw`")]
    pub raw: ash::Instance,
    // The public fields are copies of these two, so what is put in them changes nothing.
    loader: ash::Entry,
    functions: ash::Instance,
    version: ApiVersion,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    errors: Arc<AtomicUsize>,
}

unsafe extern "system" fn report(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    errors: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a message, and the counter that `Instance` keeps alive.
    let (data, errors) = unsafe { (&*data, &*errors.cast::<AtomicUsize>()) };
    // SAFETY: its texts are null or end with a zero.
    let (rule, message) = unsafe { (pointers::text(data.p_message_id_name), pointers::text(data.p_message)) };
    if HARMLESS.contains(&&*rule) {
        return vk::FALSE;
    }
    if errors.fetch_add(1, Ordering::Relaxed) < PRINTED_ERRORS {
        // Messages quote the names that the recorded program gave its objects.
        let message = message.replace(|c: char| c.is_control() && c != '\n', " ");
        let _ = writeln!(io::stderr(), "vklap: validation: {message}");
    }
    vk::FALSE
}

impl Instance {
    pub fn new(validate: bool) -> Result<Self, Unavailable> {
        Self::for_application(&Application::vklap(), validate)
    }

    pub(crate) fn for_application(application: &Application, validate: bool) -> Result<Self, Unavailable> {
        // SAFETY: the system's loader is trusted, and every pointer passed to it outlives its call.
        unsafe {
            let entry = ash::Entry::load().map_err(|error| Unavailable::Loader(error.to_string()))?;
            // Only a 1.0 loader refuses a version above its own.
            let loader = entry.try_enumerate_instance_version().ok().flatten();
            let mut version = if loader.is_some() { ApiVersion::NEWEST } else { ApiVersion::V1_0 };
            let (layers, mut extensions) = ([VALIDATION.as_ptr()], Vec::new());
            let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
            let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
            let mut info = vk::InstanceCreateInfo::default();
            if validate {
                let found = entry.enumerate_instance_layer_properties().unwrap_or_default();
                let layer = found.iter().find(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION));
                // The layer would pass the handles of commands that it does not know on without unwrapping them.
                version = version.min(ApiVersion::of(layer.ok_or(Unavailable::Validation)?.spec_version));
                extensions.extend([debug_utils::NAME, ash::ext::validation_features::NAME].map(CStr::as_ptr));
                info = info.enabled_layer_names(&layers).push_next(&mut checks);
            }
            // The loader lists the devices of portability drivers only to those who ask.
            let offered = entry.enumerate_instance_extension_properties(None).unwrap_or_default();
            if offered.iter().any(|found| found.extension_name_as_c_str() == Ok(vk::KHR_PORTABILITY_ENUMERATION_NAME)) {
                extensions.push(vk::KHR_PORTABILITY_ENUMERATION_NAME.as_ptr());
                info.flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
            }
            let (info, application) =
                (info.enabled_extension_names(&extensions), application.info().api_version(version.packed()));
            let raw =
                entry.create_instance(&info.application_info(&application), None).map_err(|error| match error {
                    vk::Result::ERROR_INCOMPATIBLE_DRIVER => Unavailable::Driver,
                    vk::Result::ERROR_LAYER_NOT_PRESENT if validate => Unavailable::Validation,
                    other => Unavailable::Start(other),
                })?;
            let (loader, functions) = (entry.clone(), raw.clone());
            #[allow(deprecated)]
            let mut instance = Self { entry, raw, loader, functions, version, messenger: None, errors: Arc::default() };
            if validate {
                let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                    .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
                    .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                    .pfn_user_callback(Some(report))
                    .user_data(instance.errors.as_ptr().cast());
                let messenger = instance.debug_utils().create_debug_utils_messenger(&info, None);
                instance.messenger = Some(messenger.map_err(Unavailable::Start)?);
            }
            Ok(instance)
        }
    }

    /// # Safety
    /// No clone of it, and nothing that is made from it, is used once this is dropped. The caller does not destroy it.
    #[allow(clippy::misnamed_getters, reason = "the field of this name may have been replaced")]
    pub unsafe fn raw(&self) -> &ash::Instance {
        &self.functions
    }

    fn debug_utils(&self) -> debug_utils::Instance {
        debug_utils::Instance::new(&self.loader, &self.functions)
    }

    pub fn validation_errors(&self) -> usize {
        self.errors.load(Ordering::Relaxed)
    }

    /// In the loader's order.
    pub fn gpus(&self) -> Vec<Gpu> {
        // SAFETY: the instance is alive.
        let handles = unsafe { self.functions.enumerate_physical_devices() }.unwrap_or_default();
        // SAFETY: the handles are its own.
        let query = |(index, handle)| unsafe { Gpu::query(&self.functions, self.version, index, handle) };
        handles.into_iter().enumerate().map(query).collect()
    }

    /// By index or by a part of the name. Among several, the kind that is likely to be fastest.
    pub fn choose(&self, wanted: Option<&str>) -> Result<Gpu, Unavailable> {
        use vk::PhysicalDeviceType as Type;
        let gpus = self.gpus();
        // One digit is an index even when it is out of range; `4090` is a part of a name.
        let index = wanted.and_then(|text| text.parse::<usize>().ok()).filter(|&index| index < gpus.len().max(10));
        let matches = |gpu: &&Gpu| match (index, wanted.map(str::to_lowercase)) {
            (Some(index), _) => gpu.index == index,
            (None, Some(part)) => {
                let name = gpu.name().to_lowercase();
                name.contains(&part) || (part == "lavapipe" && name.starts_with("llvmpipe"))
            }
            (None, None) => true,
        };
        let order = [Type::DISCRETE_GPU, Type::INTEGRATED_GPU, Type::VIRTUAL_GPU, Type::CPU];
        let rank = |gpu: &&Gpu| order.iter().take_while(|&&kind| kind != gpu.properties.device_type).count();
        gpus.iter().filter(matches).min_by_key(rank).cloned().ok_or_else(|| match wanted {
            Some(wanted) if !gpus.is_empty() => Unavailable::Device {
                wanted: wanted.into(),
                present: gpus.iter().map(|gpu| format!("{}: {}", gpu.index, gpu.name())).collect(),
            },
            _ => Unavailable::Driver,
        })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: both were made in `new`, and whoever made a device has promised that it is gone.
        unsafe {
            if let Some(messenger) = self.messenger {
                self.debug_utils().destroy_debug_utils_messenger(messenger, None);
            }
            self.functions.destroy_instance(None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[allow(deprecated)]
    fn an_instance_works_and_ends_whatever_is_put_in_its_public_fields() {
        let (mut kept, dropped) = (Instance::new(false).unwrap(), Instance::new(false).unwrap());
        let names = |instance: &Instance| instance.gpus().iter().map(Gpu::name).collect::<Vec<_>>();
        let before = names(&kept);
        assert!(!before.is_empty());
        (kept.entry, kept.raw) = (dropped.entry.clone(), dropped.raw.clone());
        drop(dropped);
        assert_eq!(names(&kept), before);
    }
}
