//! A program that paces itself by waiting for its presents is paced so in a replay. No software driver has these waits,
//! so they take the place of the fence waits in a trace of vkcube.

use crate::{
    editing::{edit_trace, write_call},
    harness::{Driver, Lab},
    observing::{driver_calls, observed_replay},
};
use ash::vk::{self, Handle};
use std::{collections::HashSet, ffi::c_void, ptr};
use vklap_format::{
    Nanos,
    codec::{self, Arena, Verbatim},
    schema::{Command, Output, args},
    trace::{CallHeader, Outcome, Record, TraceWriter},
};

const FRAMES: usize = 5;
// ash has neither of these structs. `VkPresentId2KHR` is laid out like `VkPresentIdKHR`.
const PRESENT_ID_2: vk::StructureType = vk::StructureType::from_raw(1_000_479_001);
const PRESENT_WAIT_2_INFO: vk::StructureType = vk::StructureType::from_raw(1_000_480_002);

#[repr(C)]
struct PresentWait2Info {
    s_type: vk::StructureType,
    p_next: *const c_void,
    present_id: u64,
    timeout: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wait {
    Id,
    Id2,
    Fence,
}

/// One present, with an id and a fence that are both made from its number.
#[derive(Clone, Copy)]
struct Present {
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    id: u64,
}

impl Present {
    fn fence(self) -> vk::Fence {
        vk::Fence::from_raw(0x1000 + self.id)
    }

    /// Writes the present that `original` describes, with what `wait` needs.
    ///
    /// # Safety
    /// `original` is decoded.
    unsafe fn write(self, writer: &mut TraceWriter, header: CallHeader, original: args::QueuePresentKHR, wait: Wait) {
        let (ids, mut fences) = ([self.id], [self.fence()]);
        let mut id = vk::PresentIdKHR::default().present_ids(&ids);
        if wait == Wait::Id2 {
            id.s_type = PRESENT_ID_2;
        }
        // SAFETY: the pointers are decoded, or lead to locals.
        unsafe {
            if wait == Wait::Fence {
                let create = args::CreateFence {
                    device: self.device,
                    p_create_info: &mut vk::FenceCreateInfo::default(),
                    p_allocator: ptr::null_mut(),
                    p_fence: &mut fences[0],
                };
                write_call(writer, returning(header, vk::Result::SUCCESS), &create);
            }
            let fence = vk::SwapchainPresentFenceInfoEXT::default().fences(&fences);
            let p_next = if wait == Wait::Fence { (&raw const fence).cast() } else { (&raw const id).cast() };
            let mut info = vk::PresentInfoKHR { p_next, ..*original.p_present_info };
            write_call(writer, header, &args::QueuePresentKHR { p_present_info: &mut info, ..original });
        }
    }

    fn write_wait(self, writer: &mut TraceWriter, header: CallHeader, wait: Wait) {
        let (Self { device, swapchain, id: present_id }, timeout) = (self, 1_000_000_000);
        let mut info = PresentWait2Info { s_type: PRESENT_WAIT_2_INFO, p_next: ptr::null(), present_id, timeout };
        let (p_present_wait2_info, p_fences) = ((&raw mut info).cast(), &mut self.fence());
        // SAFETY: the pointers lead to locals.
        unsafe {
            match wait {
                Wait::Id => {
                    write_call(writer, header, &args::WaitForPresentKHR { device, swapchain, present_id, timeout })
                }
                Wait::Id2 => {
                    write_call(writer, header, &args::WaitForPresent2KHR { device, swapchain, p_present_wait2_info })
                }
                Wait::Fence => {
                    let args = args::WaitForFences { device, fence_count: 1, p_fences, wait_all: vk::TRUE, timeout };
                    write_call(writer, header, &args)
                }
            }
        }
    }
}

fn returning(header: CallHeader, result: vk::Result) -> CallHeader {
    CallHeader { outcome: Some(Outcome { duration: Nanos(1), returned: result.erase() }), ends_frame: false, ..header }
}

/// Records vkcube. Where it waits for a fence, it now waits with `result` for the present that `choose` picks.
fn cube(wait: Wait, result: vk::Result, choose: fn(&[Present]) -> Option<&Present>) -> Lab {
    let lab = Lab::new();
    lab.vklap(&format!("record -o t.vklap -- vkcube --c {FRAMES} --width 64 --height 64")).with_display().succeeds();
    let (mut device, mut presents) = (vk::Device::null(), Vec::new());
    edit_trace(&lab, |record, writer| match record {
        Record::Call(call) if call.header.spelling.command() == Command::QueuePresentKHR => {
            let arena = Arena::new();
            let decoded = codec::decode(Command::QueuePresentKHR, call.payload, &arena, &mut Verbatim).unwrap();
            // SAFETY: these are that command's arguments, decoded, and vkcube presents to one swapchain.
            unsafe {
                let original = *decoded.as_ptr().cast::<args::QueuePresentKHR>();
                let swapchain = *(*original.p_present_info).p_swapchains;
                let present = Present { device, swapchain, id: 10 * (presents.len() as u64 + 1) };
                present.write(writer, call.header, original, wait);
                presents.push(present);
            }
        }
        Record::Call(call) if call.header.spelling.command() == Command::WaitForFences => {
            assert!(call.header.outcome.is_some(), "a wait is recorded after it ran");
            device = vk::Device::from_raw(call.target());
            match choose(&presents) {
                Some(present) => present.write_wait(writer, returning(call.header, result), wait),
                None => writer.write(&record).unwrap(),
            }
        }
        _ => writer.write(&record).unwrap(),
    });
    lab
}

/// What a replay knew and had done when it submitted a frame.
#[derive(Debug)]
struct Pace {
    /// The earlier frames that it had not seen finish.
    unfinished: usize,
    /// Whether it had blocked on a fence since the frame before.
    blocked: bool,
}

/// Replays once, on a device whose work is seen to finish only by blocking. It has one queue, so a signalled fence also
/// stands for the submissions before it.
fn paces(lab: &Lab) -> Vec<Pace> {
    observed_replay(lab, "--laps 1 --warmup 0 --timing frame").disguised_unchecked("late-fences").succeeds();
    let (mut drawing, mut in_flight, mut blocked, mut paces) = (HashSet::new(), Vec::new(), false, Vec::new());
    let calls = driver_calls(lab);
    for call in &calls {
        match call.command.as_str() {
            "vkBeginCommandBuffer" => _ = drawing.remove(&call.args["commandBuffer"]),
            "vkCmdDraw" => _ = drawing.insert(&call.command_buffer),
            "vkQueueSubmit" => {
                let batches = call.args["pSubmits"].as_array().into_iter().flatten();
                let mut buffers = batches.filter_map(|batch| batch["pCommandBuffers"].as_array()).flatten();
                let is_frame = buffers.any(|buffer| drawing.contains(buffer));
                if is_frame {
                    let unfinished = in_flight.iter().filter(|(_, is_frame)| *is_frame).count();
                    paces.push(Pace { unfinished, blocked: std::mem::take(&mut blocked) });
                }
                in_flight.push((&call.args["fence"], is_frame));
            }
            "vkWaitForFences" | "vkGetFenceStatus" if call.result == "VK_SUCCESS" => {
                let fences =
                    call.args["pFences"].as_array().map_or(std::slice::from_ref(&call.args["fence"]), |all| all);
                let last = in_flight.iter().rposition(|(fence, _)| fences.contains(fence));
                in_flight.drain(..last.map_or(0, |last| last + 1));
                blocked |= call.args["timeout"].as_u64() > Some(0);
            }
            _ => {}
        }
    }
    assert_eq!(paces.len(), FRAMES);
    paces
}

#[track_caller]
fn assert_each_frame_follows_the_last_present(wait: Wait) {
    let paces = paces(&cube(wait, vk::Result::SUCCESS, <[_]>::last));
    assert!(paces.iter().all(|pace| pace.unfinished == 0), "{paces:?}");
}

#[test]
fn a_wait_for_a_present_id_holds_back_the_next_frame() {
    assert_each_frame_follows_the_last_present(Wait::Id);
}

#[test]
fn the_second_form_of_a_wait_for_a_present_id_holds_back_the_next_frame() {
    assert_each_frame_follows_the_last_present(Wait::Id2);
}

#[test]
fn a_wait_for_a_present_fence_holds_back_the_next_frame() {
    assert_each_frame_follows_the_last_present(Wait::Fence);
}

#[test]
fn a_wait_for_a_present_does_not_wait_for_later_ones() {
    let paces = paces(&cube(Wait::Id, vk::Result::SUCCESS, <[_]>::first));
    assert!(paces[2..].iter().all(|pace| !pace.blocked), "{paces:?}");
}

#[test]
fn a_wait_for_a_present_that_timed_out_is_skipped() {
    let paces = paces(&cube(Wait::Id, vk::Result::TIMEOUT, <[_]>::last));
    assert!(paces[1..].iter().all(|pace| !pace.blocked), "{paces:?}");
}

#[test]
fn a_wait_for_an_acquired_image_does_not_wait_for_the_frames_that_drew_to_others() {
    let lab = Lab::new();
    lab.recording("-o t.vklap", &format!("imageless --frames {FRAMES}")).on(Driver::Mesa26).succeeds();
    let paces = paces(&lab);
    assert!(paces.iter().any(|pace| pace.unfinished > 0), "{paces:?}");
}
