//! What other platforms put into traces, and programs that are for another processor.
//!
//! `scripts/platforms` records on those platforms. These tests need none of their tools.

use crate::{
    editing::{edit_trace, write_call},
    harness::Lab,
    replaying::checked_replay,
};
use ash::vk;
use std::{env, ffi::c_void, fs, ptr};
use vklap_format::{
    codec::{self, Arena, Verbatim},
    schema::{Command, args},
    trace::{Call, Record, TraceWriter},
};

const WIN32_EXTENSIONS: [&std::ffi::CStr; 4] = [
    ash::ext::full_screen_exclusive::NAME,
    ash::khr::external_memory_win32::NAME,
    ash::khr::external_semaphore_win32::NAME,
    ash::khr::win32_keyed_mutex::NAME,
];
/// Stands for a monitor, and for pointers that meant something only in the program.
const FOREIGN: usize = 0xdead_0000;

fn link<T>(next: &T) -> *const c_void {
    ptr::from_ref(next).cast()
}

/// Writes one of vkcube's calls as a Windows game would have made it.
///
/// # Safety
/// `call` was recorded from vkcube, which chains nothing to these structs that a replay needs.
unsafe fn write_as_on_windows(writer: &mut TraceWriter, call: Call) {
    let (arena, header) = (Arena::new(), call.header);
    let decoded = codec::decode(header.spelling.command(), call.payload, &arena, &mut Verbatim).unwrap();
    // SAFETY: the pointers are decoded, or lead to locals. The codec follows none that is `FOREIGN`.
    unsafe {
        match header.spelling.command() {
            Command::CreateDevice => {
                let original = *decoded.view::<args::CreateDevice>();
                let names = [&[ash::khr::swapchain::NAME][..], &WIN32_EXTENSIONS].concat();
                let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
                let mut info = *original.p_create_info;
                (info.enabled_extension_count, info.pp_enabled_extension_names) = (names.len() as u32, names.as_ptr());
                write_call(writer, header, &args::CreateDevice { p_create_info: &mut info, ..original });
            }
            Command::CreateSwapchainKHR => {
                let original = *decoded.view::<args::CreateSwapchainKHR>();
                let monitor = vk::SurfaceFullScreenExclusiveWin32InfoEXT::default().hmonitor(FOREIGN as _);
                let exclusive = vk::SurfaceFullScreenExclusiveInfoEXT {
                    p_next: link(&monitor).cast_mut(),
                    full_screen_exclusive: vk::FullScreenExclusiveEXT::APPLICATION_CONTROLLED,
                    ..Default::default()
                };
                let mut info = vk::SwapchainCreateInfoKHR { p_next: link(&exclusive), ..*original.p_create_info };
                write_call(writer, header, &args::CreateSwapchainKHR { p_create_info: &mut info, ..original });
                let (device, swapchain) = (original.device, *original.p_swapchain);
                write_call(writer, header, &args::AcquireFullScreenExclusiveModeEXT { device, swapchain });
                write_call(writer, header, &args::ReleaseFullScreenExclusiveModeEXT { device, swapchain });
            }
            Command::AllocateMemory => {
                let original = *decoded.view::<args::AllocateMemory>();
                let kind = vk::ExternalMemoryHandleTypeFlags::OPAQUE_WIN32;
                let (p_attributes, name) = (FOREIGN as _, FOREIGN as _);
                let named = vk::ExportMemoryWin32HandleInfoKHR { p_attributes, name, ..Default::default() };
                let export =
                    vk::ExportMemoryAllocateInfo { p_next: link(&named), handle_types: kind, ..Default::default() };
                let mut info = vk::MemoryAllocateInfo { p_next: link(&export), ..*original.p_allocate_info };
                write_call(writer, header, &args::AllocateMemory { p_allocate_info: &mut info, ..original });
                let mut info = vk::MemoryGetWin32HandleInfoKHR::default().memory(*original.p_memory).handle_type(kind);
                let (device, p_handle) = (original.device, FOREIGN as _);
                let get = args::GetMemoryWin32HandleKHR { device, p_get_win32_handle_info: &mut info, p_handle };
                write_call(writer, header, &get);
            }
            Command::QueueSubmit => {
                let original = *decoded.view::<args::QueueSubmit>();
                let values = vk::D3D12FenceSubmitInfoKHR::default();
                let mutex = vk::Win32KeyedMutexAcquireReleaseInfoKHR { p_next: link(&values), ..Default::default() };
                let mut info = vk::SubmitInfo { p_next: link(&mutex), ..*original.p_submits };
                write_call(writer, header, &args::QueueSubmit { p_submits: &mut info, ..original });
            }
            _ => writer.write(&Record::Call(call)).unwrap(),
        }
    }
}

#[test]
fn win32_handles_and_full_screen_structs_replay_on_linux() {
    let lab = Lab::new();
    lab.vklap("record --digests -o t.vklap -- vkcube --c 4 --width 64 --height 64").with_display().succeeds();
    edit_trace(&lab, |record, writer| match record {
        // SAFETY: it is vkcube's.
        Record::Call(call) => unsafe { write_as_on_windows(writer, call) },
        other => writer.write(&other).unwrap(),
    });
    let dump = lab.vklap("dump t.vklap").succeeds();
    for name in
        ["vkAcquireFullScreenExclusiveModeEXT", "vkGetMemoryWin32HandleKHR", "fullScreenExclusive", "acquireCount"]
    {
        dump.says(name);
    }
    checked_replay(&lab, "").succeeds().says("4 outputs verified");
    checked_replay(&lab, "--frames 3").succeeds();
    lab.vklap("trim t.vklap --frames 3 -o trimmed.vklap").succeeds();
    lab.vklap("replay trimmed.vklap -o t.laps --laps 1 --verify --validate").succeeds().says("verified");
}

/// Writes the header of an ELF program, which is all that tells its processor.
fn write_program(lab: &Lab, name: &str, bits: usize, machine: u16) {
    let mut header = vec![0; if bits == 32 { 52 } else { 64 }];
    header[..7].copy_from_slice(&[0x7f, b'E', b'L', b'F', (bits / 32) as u8, 1, 1]);
    header[16..21].copy_from_slice(&[2, 0, machine as u8, (machine >> 8) as u8, 1]);
    fs::write(lab.path(name), header).unwrap();
}

#[test]
fn a_program_that_no_layer_fits_is_called_what_it_is() {
    let lab = Lab::new();
    write_program(&lab, "old", 32, libc::EM_386);
    write_program(&lab, "far", 64, libc::EM_S390);
    // `true` stands for a runner, such as Wine or qemu.
    lab.vklap("record -o t.vklap -- true far").exits(7).says("far is a 64-bit program for S390x");
    lab.vklap("layer installed").succeeds();
    let said = match (env::consts::ARCH, lab.path("installed/VkLayer_vklap_recorder_32.json").exists()) {
        (_, true) => "created no Vulkan instance",
        ("x86_64", false) => "old is a 32-bit program, and this vklap was built without the 32-bit layer",
        _ => "old is a 32-bit program for I386",
    };
    lab.vklap("record -o t.vklap -- true old").exits(7).says(said);
}
