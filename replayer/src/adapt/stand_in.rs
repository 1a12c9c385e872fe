//! Handles for objects that the driver never sees: fences, allocations and swapchains.

use crate::survey::ObjectId;
use ash::vk::Handle;

/// It is never null, and is the same in every lap.
pub fn stand_in<H: Handle>(id: ObjectId) -> H {
    H::from_raw((id.call.0 + 1) << 16 | u64::from(id.element as u16))
}
