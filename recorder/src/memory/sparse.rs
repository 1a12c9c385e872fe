//! Sparse resources: the shape of their tiles, and the memory that is bound to them.

use super::{allocator::Allocator, tracker::Tracker};
use crate::{
    driver::{Call, Driver},
    output::Session,
    panics::lock,
};
use ash::vk;
use std::sync::Mutex;
use vklap_format::{
    codec::{Arena, pointers::slice},
    schema::{Returned, args::QueueBindSparse},
    trace::{Cue, Record, Tiles},
};

/// `image` is partly resident, and was just created.
pub unsafe fn note_tiles(session: &Session, driver: &Driver, image: vk::Image) {
    // SAFETY: as for this function.
    let (all, whole) = unsafe {
        (driver.calls.get_image_sparse_memory_requirements(image), driver.calls.get_image_memory_requirements(image))
    };
    for given in &all {
        let cue = Cue::Tiles { device: driver.calls.handle(), image, tiles: Tiles::new(given, &whole) };
        session.write(&Record::Note(cue.note()));
    }
}

/// Has what the device writes to a buffer's new pages reach the program, should it map them.
pub fn before(tracker: &Mutex<Tracker>, call: &Call) {
    let Some(call) = call.get::<QueueBindSparse>() else { return };
    // SAFETY: the call is valid.
    unsafe {
        let buffers = slice(call.p_bind_info, call.bind_info_count).iter();
        for buffer in buffers.flat_map(|info| slice(info.p_buffer_binds, info.buffer_bind_count)) {
            slice(buffer.p_binds, buffer.bind_count)
                .iter()
                .for_each(|bind| lock(tracker).bind_page(buffer.buffer, bind));
        }
    }
}

/// Runs the call with other memory in place of the recorder's own pages, which no sparse resource can have.
pub fn substitute(session: &Session, allocator: &Allocator, tracker: &Mutex<Tracker>, call: &Call) -> Option<Returned> {
    let (args, arena) = (*call.get::<QueueBindSparse>().filter(|_| allocator.importer.is_some())?, Arena::new());
    let replace = |memory: &mut vk::DeviceMemory| {
        let Some((stand_in, is_mapped)) = lock(tracker).stand_in(*memory) else { return };
        *memory = stand_in;
        if is_mapped {
            session.warn(
                "the program binds mapped memory to a sparse resource, which does not see the mapped bytes while it is \
                 recorded; VKLAP_TRACKING=shadow is exact there",
            );
        }
    };
    // SAFETY: the call is valid, and the copies live through it.
    unsafe {
        let infos = arena.alloc_slice_copy(slice(args.p_bind_info, args.bind_info_count));
        macro_rules! replace_in {
            ($resources:expr, $count:expr) => {{
                let resources = arena.alloc_slice_copy(slice($resources, $count));
                for resource in &mut *resources {
                    let binds = arena.alloc_slice_copy(slice(resource.p_binds, resource.bind_count));
                    binds.iter_mut().for_each(|bind| replace(&mut bind.memory));
                    resource.p_binds = binds.as_ptr();
                }
                $resources = resources.as_ptr();
            }};
        }
        for info in &mut *infos {
            replace_in!(info.p_buffer_binds, info.buffer_bind_count);
            replace_in!(info.p_image_opaque_binds, info.image_opaque_bind_count);
            replace_in!(info.p_image_binds, info.image_bind_count);
        }
        Some(call.go_down_with(QueueBindSparse { p_bind_info: infos.as_mut_ptr(), ..args }))
    }
}
