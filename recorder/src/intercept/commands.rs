//! The way into the `vkCmd*` path.

use super::{command_buffer::CommandBuffer, device::Device};
use ash::vk;
use vklap_format::schema::{Args, Output, Returned, Spelling};

#[inline(always)]
fn buffer_of<A: Args>(args: &A) -> vk::CommandBuffer {
    // SAFETY: every command's first argument is a handle or a pointer.
    unsafe { *(args as *const A).cast() }
}

/// # Safety
/// `args` are as the program passed them to `spelling`, a `vkCmd*` command.
#[inline(always)]
pub unsafe fn record_command<A: Args>(spelling: Spelling, args: &mut A) -> A::Output {
    // SAFETY: this thread has the command buffer to itself, and the other arguments are valid.
    unsafe {
        if let Some(buffer) = CommandBuffer::find(buffer_of(args))
            && let Some(function) = buffer.record_short(spelling, args)
        {
            return args.call(function);
        }
        record_any(spelling, *args)
    }
}

/// It takes a copy, so that on the short way the arguments stay in registers.
#[inline(never)]
unsafe fn record_any<A: Args>(spelling: Spelling, mut args: A) -> A::Output {
    let handle = buffer_of(&args);
    // SAFETY: as above.
    unsafe {
        let Some(buffer) = CommandBuffer::find(handle) else {
            let function = Device::of(handle).and_then(|device| device.driver.function(spelling));
            return function.map_or(A::Output::restore(Returned(0)), |function| args.call(function));
        };
        buffer.record(spelling, &mut args)
    }
}
