//! Transform feedback, which must pause where a piece of a pass ends and go on in the next.

use super::emit::{Emitter, Feedback};
use crate::error::Result;
use ash::vk;
use vklap_format::{
    codec::Arena,
    schema::{Command, args},
    trace::BlockCall,
};

/// No device has more bindings.
const BINDINGS: usize = u32::BITS as usize;

pub fn follows(command: Command) -> bool {
    use Command::*;
    matches!(command, CmdBindTransformFeedbackBuffersEXT | CmdBeginTransformFeedbackEXT | CmdEndTransformFeedbackEXT)
}

/// `call` has just been recorded.
pub fn follow(out: &mut Emitter, call: BlockCall, arena: &Arena) -> Result {
    let decoded = out.decode(call, arena)?;
    match decoded.try_view::<args::CmdBindTransformFeedbackBuffersEXT>() {
        Some(args) => {
            let bindings = (args.first_binding..).take(args.buffers().len());
            bindings.for_each(|binding| out.feedback.bound |= 1u32.checked_shl(binding).unwrap_or(0))
        }
        None => out.feedback.is_active = decoded.command() == Command::CmdBeginTransformFeedbackEXT,
    }
    Ok(())
}

/// Pauses it, if it is active, or makes it go on from there. A full barrier comes between the two.
pub fn switch(out: &mut Emitter, goes_on: bool) -> Result {
    let (Feedback { bound, is_active: true }, device) = (&out.feedback, out.translator.device) else { return Ok(()) };
    let (counters, counter_buffer_count) =
        (out.pool.feedback_counters(device, 4 * BINDINGS as u64)?, u32::BITS - bound.leading_zeros());
    let mut buffers: [_; BINDINGS] =
        std::array::from_fn(|at| if bound >> at & 1 == 1 { counters } else { vk::Buffer::null() });
    let mut offsets: [_; BINDINGS] = std::array::from_fn(|at| 4 * at as u64);
    macro_rules! call {
        ($args:ident) => {
            device.call(args::$args {
                command_buffer: out.buffer,
                first_counter_buffer: 0,
                counter_buffer_count,
                p_counter_buffers: buffers.as_mut_ptr(),
                p_counter_buffer_offsets: offsets.as_mut_ptr(),
            })
        };
    }
    // SAFETY: a pass is open, and the program has begun the capture with the state that is still bound.
    unsafe { if goes_on { call!(CmdBeginTransformFeedbackEXT) } else { call!(CmdEndTransformFeedbackEXT) } }
}
