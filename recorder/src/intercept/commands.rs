//! The way into the `vkCmd*` path.

use super::{command_buffer::CommandBuffer, device::Device};
use ash::vk;
use vklap_format::schema::{Args, Output, Returned, Spelling};

/// # Safety
/// `args` are as the program passed them to `spelling`, a `vkCmd*` command.
#[inline(always)]
pub unsafe fn record_command<A: Args>(spelling: Spelling, args: &mut A) -> A::Output {
    // SAFETY: the first argument is the command buffer, which this thread has to itself, and the others are valid.
    unsafe {
        let handle = *(args as *const A).cast::<vk::CommandBuffer>();
        let Some(buffer) = CommandBuffer::find(handle) else {
            let function = Device::of(handle).and_then(|device| device.driver.function(spelling));
            return function.map_or(A::Output::restore(Returned(0)), |function| args.call(function));
        };
        buffer.record(spelling, args)
    }
}
