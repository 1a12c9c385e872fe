//! The commands that allocate, map and flush memory.

use super::{allocator::Allocator, tracker::Tracker};
use crate::{driver::Call, panics::lock};
use ash::vk;
use std::{ffi::c_void, sync::Mutex};
use vklap_format::{
    codec::pointers::slice,
    schema::{Command, Output, Returned, args::*},
};

fn ranges(first: *const vk::MappedMemoryRange<'static>, count: u32) -> impl Iterator<Item = vk::DeviceMemory> {
    // SAFETY: the callers pass a valid call's array.
    unsafe { slice(first, count) }.iter().map(|range| range.memory)
}

/// The memory, the offset, and where the program wants the address.
fn mapping(call: &Call) -> Option<(vk::DeviceMemory, u64, *mut *mut u8)> {
    let second = |call: &MapMemory2| {
        // SAFETY: the call is valid.
        let info = unsafe { &*call.p_memory_map_info };
        (info.memory, info.offset, call.pp_data)
    };
    let first = call.get::<MapMemory>().map(|call| (call.memory, call.offset, call.pp_data));
    first
        .or_else(|| call.get().map(second))
        .map(|(memory, offset, out): (_, _, *mut c_void)| (memory, offset, out.cast()))
}

pub fn before(tracker: &Mutex<Tracker>, call: &Call) {
    if let Some(call) = call.get::<FlushMappedMemoryRanges>() {
        let mut tracker = lock(tracker);
        ranges(call.p_memory_ranges, call.memory_range_count).for_each(|memory| tracker.collect_one(memory));
    }
}

/// Runs the call, if it is one that cannot go down as it is.
pub fn substitute(allocator: &Allocator, tracker: &Mutex<Tracker>, call: &Call) -> Option<Returned> {
    let unmap = |handle| lock(tracker).unmap(handle).then(|| vk::Result::SUCCESS.erase());
    match call.command() {
        Command::AllocateMemory => {
            let args = call.args::<AllocateMemory>();
            // SAFETY: the call is valid, and so has written its handle if it succeeded.
            unsafe {
                Some(match allocator.allocate(args, call.function) {
                    Ok(backing) => {
                        backing.into_iter().for_each(|backing| lock(tracker).add_memory(*args.p_memory, backing));
                        vk::Result::SUCCESS.erase()
                    }
                    Err(error) => error.erase(),
                })
            }
        }
        Command::FreeMemory => {
            let _kept_until_freed = lock(tracker).remove_memory(call.args::<FreeMemory>().memory);
            Some(call.go_down())
        }
        Command::MapMemory | Command::MapMemory2 => {
            let (handle, offset, out) = mapping(call)?;
            // SAFETY: the program gave room for one address.
            let give = |start: *mut u8| unsafe { *out = start.wrapping_add(offset as usize) };
            Some(lock(tracker).map(handle)?.map(give).err().unwrap_or(vk::Result::SUCCESS).erase())
        }
        Command::UnmapMemory => unmap(call.args::<UnmapMemory>().memory).map(|_| ().erase()),
        // SAFETY: the call is valid.
        Command::UnmapMemory2 => unmap(unsafe { *call.args::<UnmapMemory2>().p_memory_unmap_info }.memory),
        _ => None,
    }
}

pub fn after(tracker: &Mutex<Tracker>, call: &Call) {
    if let Some((memory, ..)) = mapping(call) {
        lock(tracker).mapped(memory);
    }
}
