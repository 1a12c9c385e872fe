//! Changing a decoded call.

use crate::error::{Result, unknown};
use vklap_format::codec::Decoded;

/// The description that a call which creates one object takes after its device.
///
/// # Safety
/// `T` is that description's type, and it is left whole.
pub unsafe fn create_info<'a, T>(call: &'a mut Decoded) -> Result<&'a mut T> {
    // SAFETY: the pointer is the second argument, and is decoded.
    unsafe { (*call.as_ptr().cast::<*mut T>().add(1)).as_mut() }.ok_or_else(|| unknown("a description"))
}
