//! Memory that another device, API or process may write. Where the host can see it, it is compared at each submission,
//! and the others' writes are recorded as the program's. Where it cannot, the trace says so.

use super::tracker::{Shared, Tracker};
use crate::{driver::Call, output::Session, panics::lock};
use ash::vk::{self, Handle};
use std::sync::Mutex;
use vklap_format::{
    codec::pointers::{find, slice},
    schema::args::*,
    trace::{Resource, UNRECORDED_IMPORT},
};

/// Whether the memory comes from a file descriptor or a Win32 handle.
///
/// # Safety
/// `info` is valid.
pub unsafe fn imports(info: &vk::MemoryAllocateInfo) -> bool {
    // SAFETY: as for this function.
    unsafe {
        find::<vk::ImportMemoryFdInfoKHR>(info.p_next).is_some_and(|it| !it.handle_type.is_empty())
            || find::<vk::ImportMemoryWin32HandleInfoKHR>(info.p_next).is_some_and(|it| !it.handle_type.is_empty())
            || find::<vk::ImportMemoryWin32HandleInfoNV>(info.p_next).is_some_and(|it| !it.handle_type.is_empty())
    }
}

/// The memory that a call hands to others.
unsafe fn exported(call: &Call) -> Option<vk::DeviceMemory> {
    // SAFETY: the caller vouches for the call.
    unsafe {
        (call.get::<GetMemoryFdKHR>().map(|call| (*call.p_get_fd_info).memory))
            .or_else(|| call.get::<GetMemoryWin32HandleKHR>().map(|call| (*call.p_get_win32_handle_info).memory))
            .or_else(|| call.get::<GetMemoryWin32HandleNV>().map(|call| call.memory))
    }
}

/// The call has not failed, and the tracker has seen it.
pub fn after(session: &Session, tracker: &Mutex<Tracker>, call: &Call) {
    let bound = |resource, memory| {
        if lock(tracker).misses_input(resource, memory)
            && session.warn("the program reads memory that it imports from a file descriptor or handle, whose contents cannot be recorded. A replay is refused")
        {
            session.note_setting(UNRECORDED_IMPORT, "yes");
        }
    };
    // SAFETY: the call is valid, and has written its handle.
    unsafe {
        if let Some(call) = call.get::<AllocateMemory>() {
            if imports(&*call.p_allocate_info) {
                lock(tracker).share(*call.p_memory, Shared::Imported);
            }
        } else if let Some(memory) = exported(call) {
            if !lock(tracker).share(memory, Shared::Exported) {
                session.warn(
                    "the program exports memory that the host cannot see; what others write there is not recorded",
                );
            }
        } else if let Some(call) = call.get::<BindBufferMemory>() {
            bound(Resource::Buffer(call.buffer.as_raw()), call.memory);
        } else if let Some(call) = call.get::<BindImageMemory>() {
            bound(Resource::Image(call.image.as_raw()), call.memory);
        } else if let Some(call) = call.get::<BindBufferMemory2>() {
            let binds = slice(call.p_bind_infos, call.bind_info_count);
            binds.iter().for_each(|bind| bound(Resource::Buffer(bind.buffer.as_raw()), bind.memory));
        } else if let Some(call) = call.get::<BindImageMemory2>() {
            let binds = slice(call.p_bind_infos, call.bind_info_count);
            binds.iter().for_each(|bind| bound(Resource::Image(bind.image.as_raw()), bind.memory));
        }
    }
}
