//! Takes out of `pNext` chains what has no place in a replay.

use crate::plan::Plan;
use ash::vk;
use std::sync::LazyLock;
use vklap_format::{codec::pointers, schema::StructId};

/// Parts of the names of structs that tie an object to a window, another process, a device group or a debugger.
const NEVER_REPLAYED: [&str; 13] = [
    "VkExternalMemory",
    "VkExport",
    "VkImport",
    "DeviceGroup",
    "Opaque",
    "VkBufferDeviceAddressCreateInfo",
    "VkDedicatedAllocation",
    "DrmFormatModifier",
    "VkImageSwapchain",
    "VkDebugUtils",
    "ValidationCache",
    "Feedback",
    "VkBindMemoryStatus",
];

static IS_NEVER_REPLAYED: LazyLock<Vec<bool>> = LazyLock::new(|| {
    let matches = |name: &str| NEVER_REPLAYED.iter().any(|part| name.contains(part)) && !name.contains("FeedbackLoop");
    StructId::ALL.iter().map(|id| matches(id.info().name)).collect()
});

/// # Safety
/// `at` is a decoded `id`.
pub unsafe fn strip(plan: &Plan, id: StructId, at: *mut u8) {
    use StructId::*;
    // The replayer reads these itself and never passes them on.
    let is_read_only = matches!(id, MemoryAllocateInfo | SubmitInfo | SwapchainCreateInfoKHR | BindImageMemoryInfo);
    if id.info().stype.is_some() && !is_read_only {
        let keep = |stype| StructId::of(stype).is_some_and(|id| !IS_NEVER_REPLAYED[id as usize] && plan.keeps(id));
        // SAFETY: a struct with an sType has its pNext next.
        unsafe { pointers::retain(&mut *(&raw mut (*at.cast::<vk::BaseInStructure>()).p_next).cast(), keep) }
    }
}
