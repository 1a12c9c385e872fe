//! For `--digests`: the texels that a host copy from an image gave the program.

use crate::{
    driver::{
        Call,
        texels::{self, ImageShape},
    },
    memory::Memory,
    output::Session,
    panics::lock,
};
use ash::vk::{self, Handle};
use std::sync::{Mutex, MutexGuard};
use vklap_format::{
    codec::pointers::slice,
    limits,
    schema::args::CopyImageToMemory,
    trace::{Expected, Note, Place, Record},
};

/// A digest belongs to the next copy from its image, so no other thread's may come between the two.
static TURN: Mutex<()> = Mutex::new(());

/// Each row of the region, without the bytes between them.
unsafe fn rows<'a>(shape: &ImageShape, region: &vk::ImageToMemoryCopyEXT) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    let pitch = [region.memory_row_length, region.memory_image_height];
    let rows = texels::copied_rows(shape, &region.image_subresource, region.image_extent, pitch);
    let first = region.p_host_pointer.cast::<u8>();
    // SAFETY: the caller vouches that the driver has just written these bytes.
    rows.map(move |row| unsafe { std::slice::from_raw_parts(first.add(row.start), row.len()) })
}

/// Writes the digest, if the call, which has succeeded, has one. The call must be in the trace before the result is
/// dropped.
pub fn record(session: &Session, memory: &Memory, call: &Call) -> Option<MutexGuard<'static, ()>> {
    let call = call.get::<CopyImageToMemory>().filter(|_| session.wants_digests())?;
    // SAFETY: the call is valid, and has succeeded.
    let (image, rows): (_, Vec<_>) = unsafe {
        let info = &*call.p_copy_image_to_memory_info;
        // Such bytes are in the driver's own order, and may have gaps.
        let shape =
            memory.shape_of(info.src_image).filter(|_| !info.flags.contains(vk::HostImageCopyFlagsEXT::MEMCPY))?;
        (info.src_image, slice(info.p_regions, info.region_count).iter().flat_map(|it| rows(&shape, it)).collect())
    };
    if rows.iter().map(|row| row.len()).sum::<usize>() > limits::CHUNK_BYTES / 2 {
        session.warn("a host copy from an image is too large for --digests, which leaves it out");
        return None;
    }
    let (bytes, turn) = (&rows.concat(), lock(&TURN));
    let place = Place::host_copy(image.as_raw());
    session.write(&Record::Note(Note::Expected(Expected { device: call.device.as_raw(), place, bytes })));
    Some(turn)
}
