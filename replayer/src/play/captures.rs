//! Asks the driver that made a trace for the recorded device addresses. What it refuses lies elsewhere, and is relocated.

use super::{
    call::{Call, required},
    endings::destroy_finished,
    submitter::Submitter,
};
use crate::{
    adapt::{Live, arguments::create_info, stand_in},
    error::{Fault, Result},
    queue::Queues,
};
use ash::vk;
use vklap_format::schema::{HandleKind, args};

/// What a driver says of an address that is taken.
const TAKEN: vk::Result = vk::Result::ERROR_INVALID_OPAQUE_CAPTURE_ADDRESS;

/// Runs `make` with the opaque address of what the call makes, or with zero for any.
fn at_recorded_address(
    (live, submitter): (&mut Live, &mut Submitter),
    call: &mut Call,
    kind: HandleKind,
    make: impl Fn(&mut Live, &mut Call, u64) -> Result,
) -> Result {
    let key = (live.devices[call.owner].recorded_device, kind, call.output()?);
    let Some(opaque) = live.relocation.captured.remove(&key) else { return make(live, call, 0) };
    let is_taken = |made: &Result| matches!(made, Err(Fault::Vulkan(TAKEN)));
    let mut made = make(live, call, opaque);
    // Its last holder may be waiting for other batches to finish.
    if is_taken(&made) && !live.retired.is_empty() && !live.memory.survey.edges.stalls.contains(&call.id(0).call) {
        submitter.with_queues(Queues::drain)?;
        destroy_finished(live, submitter)?;
        made = make(live, call, opaque);
    }
    if is_taken(&made) { make(live, call, 0) } else { made }
}

/// Makes the call, with the buffer at its recorded address if it has one.
pub fn create_buffer(live: &mut Live, submitter: &mut Submitter, call: &mut Call) -> Result {
    at_recorded_address((live, submitter), call, HandleKind::Buffer, |live, call, opaque| {
        let mut wanted = vk::BufferOpaqueCaptureAddressCreateInfo::default().opaque_capture_address(opaque);
        // SAFETY: it is a buffer's description, and is put back before `wanted` ends.
        unsafe {
            let info: *mut vk::BufferCreateInfo = create_info(&mut call.decoded)?;
            let plain = *info;
            if opaque != 0 {
                (*info).flags |= vk::BufferCreateFlags::DEVICE_ADDRESS_CAPTURE_REPLAY;
                wanted.p_next = plain.p_next;
                (*info).p_next = (&raw const wanted).cast();
            }
            let made = live.device.forward(live.device.handle(), &mut call.decoded);
            *info = plain;
            made
        }
    })
}

/// Gives an allocation that has just been noted its memory, if buffers with addresses can be in it.
pub fn allocate(live: &mut Live, submitter: &mut Submitter, call: &mut Call) -> Result {
    let info = required(call.decoded.view::<args::AllocateMemory>().allocate_info())?;
    let flags = info.next::<vk::MemoryAllocateFlagsInfo>().map(|info| info.flags).unwrap_or_default();
    let (id, memory_type) = (call.id(0), info.memory_type_index);
    if !flags.contains(vk::MemoryAllocateFlags::DEVICE_ADDRESS) || live.memory.survey.buffer_ranges(id).next().is_none()
    {
        return Ok(());
    }
    at_recorded_address((live, submitter), call, HandleKind::DeviceMemory, |Live { memory, .. }, _, opaque| {
        required(memory.allocations.get_mut(&stand_in(id)))?.capture(&mut memory.heaps, memory_type, opaque)
    })
}
