//! What every replay does without the driver's help, and so never asks of a device.

use crate::gpu::Feature;
use vklap_format::schema::Extension;

/// Parts of the names of such extensions.
const REPLACED: &[&str] = &[
    "swapchain",
    "surface",
    "present",
    "display",
    "_hdr_metadata",
    "_hdr_vivid",
    "full_screen",
    "_debug_",
    "_tooling_info",
    "_validation_",
    "_private_data",
    "latency",
    "_anti_lag",
    "_external_",
    "_queue_family_foreign",
    "_drm",
    "_device_group",
    "_frame_boundary",
    "_global_priority",
    "_memory_report",
    "_address_binding_report",
    "_memory_budget",
    "_memory_priority",
    "_pageable_",
    "_map_memory2",
    "_NV_dedicated_allocation",
    "_memory_overallocation",
    "_device_fault",
    "_diagnostic",
    "_EXT_buffer_device_address",
    "_AMD_negative_viewport_height",
    "_internally_synchronized_queues",
];

pub(super) fn replaces(extension: &str) -> bool {
    REPLACED.iter().any(|part| extension.contains(part))
        || Extension::named(extension).is_some_and(|extension| extension.is_instance)
}

pub(super) fn replaces_feature(feature: Feature) -> bool {
    feature.0.ends_with("CaptureReplay")
        || matches!(feature.0, "privateData" | "bufferDeviceAddressMultiDevice" | "globalPriorityQuery")
}
