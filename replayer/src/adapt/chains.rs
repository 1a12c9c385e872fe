//! Takes out of `pNext` chains what has no place in a replay.

use crate::plan::Plan;
use ash::vk;
use vklap_format::{codec::pointers, schema::StructId};

/// # Safety
/// `at` is a decoded `id`.
pub unsafe fn strip(plan: &Plan, id: StructId, at: *mut u8) {
    use StructId::*;
    // The replayer reads these itself and never passes them on.
    let is_read_only =
        matches!(id, MemoryAllocateInfo | SubmitInfo | SwapchainCreateInfoKHR | PresentInfoKHR | BindImageMemoryInfo);
    if id.info().stype.is_some() && !is_read_only {
        let keep = |stype| StructId::of(stype).is_some_and(|id| plan.replays(id));
        // SAFETY: a struct with an sType has its pNext next.
        unsafe { pointers::retain(&mut *(&raw mut (*at.cast::<vk::BaseInStructure>()).p_next).cast(), keep) }
    }
}
