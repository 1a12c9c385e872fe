//! What a device says of itself.

use super::version::ApiVersion;
use ash::vk;
use std::ffi::CStr;
use vklap_format::results;

/// What a physical device says of itself. This is plain data, which anyone may change or keep; to ask the device more,
/// take a [`PhysicalDevice`](super::PhysicalDevice).
#[derive(Clone)]
pub struct Gpu {
    pub handle: vk::PhysicalDevice,
    /// Its place in `vklap devices`.
    pub index: usize,
    pub properties: vk::PhysicalDeviceProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub families: Vec<vk::QueueFamilyProperties>,
    pub uuid: [u8; 16],
    /// The version in effect: the lower of the device's and the instance's.
    pub version: ApiVersion,
    pub extensions: Vec<String>,
    driver: String,
}

fn text<E>(name: Result<&CStr, E>) -> String {
    name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}

impl Gpu {
    pub(crate) fn is_software(&self) -> bool {
        self.properties.device_type == vk::PhysicalDeviceType::CPU
    }

    /// # Safety
    /// `raw` is alive and was made for the version `newest`, and `handle` is one of its devices.
    pub(super) unsafe fn query(
        raw: &ash::Instance,
        newest: ApiVersion,
        index: usize,
        handle: vk::PhysicalDevice,
    ) -> Self {
        // SAFETY: the handle is this instance's, and each struct is chained only where the device knows it.
        unsafe {
            let properties = raw.get_physical_device_properties(handle);
            let version = ApiVersion::of(properties.api_version).min(newest);
            let extensions = raw.enumerate_device_extension_properties(handle).unwrap_or_default();
            let extensions: Vec<_> = extensions.iter().map(|found| text(found.extension_name_as_c_str())).collect();
            let (mut id, mut driver) =
                <(vk::PhysicalDeviceIDProperties, vk::PhysicalDeviceDriverProperties)>::default();
            if version >= ApiVersion::V1_1 {
                let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut id);
                if version >= ApiVersion::V1_2 || extensions.iter().any(|name| name == "VK_KHR_driver_properties") {
                    all = all.push_next(&mut driver);
                }
                raw.get_physical_device_properties2(handle, &mut all);
            }
            let driver = format!("{} {}", text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str()));
            Self {
                handle,
                index,
                properties,
                memory: raw.get_physical_device_memory_properties(handle),
                families: raw.get_physical_device_queue_family_properties(handle),
                uuid: id.device_uuid,
                version,
                extensions,
                driver: match driver.trim() {
                    "" => format!("version {:#x}", properties.driver_version),
                    named => named.into(),
                },
            }
        }
    }

    pub fn name(&self) -> String {
        text(self.properties.device_name_as_c_str())
    }

    pub fn kind(&self) -> &'static str {
        match self.properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => "discrete",
            vk::PhysicalDeviceType::INTEGRATED_GPU => "integrated",
            vk::PhysicalDeviceType::VIRTUAL_GPU => "virtual",
            vk::PhysicalDeviceType::CPU => "software",
            _ => "other",
        }
    }

    /// The most that a queue family can do.
    pub fn family_kind(flags: vk::QueueFlags) -> &'static str {
        use vk::QueueFlags as Flags;
        let kinds = [(Flags::GRAPHICS, "graphics"), (Flags::COMPUTE, "compute"), (Flags::TRANSFER, "transfer")];
        kinds.into_iter().find(|kind| flags.contains(kind.0)).map_or("other", |kind| kind.1)
    }

    /// The size of its largest device-local heap.
    pub fn local_bytes(&self) -> u64 {
        let heaps = self.memory.memory_heaps_as_slice().iter();
        heaps
            .filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL))
            .map(|heap| heap.size)
            .max()
            .unwrap_or(0)
    }

    /// Whether it has a core version (`VK_VERSION_1_2`) or an extension.
    pub fn offers(&self, provider: &str) -> bool {
        match ApiVersion::named(provider) {
            Some(version) => version <= self.version,
            None => self.extensions.iter().any(|name| name == provider),
        }
    }

    pub fn describe(&self) -> results::Device {
        let version = self.properties.api_version;
        results::Device {
            name: self.name(),
            driver: self.driver.clone(),
            api_version: format!("{}.{}", ApiVersion::of(version), vk::api_version_patch(version)),
            vendor_id: self.properties.vendor_id,
            device_id: self.properties.device_id,
            timestamp_period: self.properties.limits.timestamp_period,
        }
    }
}
