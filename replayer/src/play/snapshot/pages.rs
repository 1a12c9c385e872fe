//! The state's sparse binds, as a call that the program could have made.

use crate::{
    error::Result,
    queue::with_bind_info,
    state::{Key, Objects, Pages},
};
use ash::vk;
use vklap_format::{
    codec::{self, Outputs, Verbatim},
    schema::args,
};

/// The arguments of a `vkQueueBindSparse` that gives each part in `changed` the memory that it has among `objects`. None if
/// there is no such part.
pub fn encode(objects: &Objects, resource: Key, changed: &Pages) -> Result<Option<Vec<u8>>> {
    let Some(pages) = objects.resources.pages.get(&resource).filter(|_| changed.queue != vk::Queue::null()) else {
        return Ok(None);
    };
    let (binds, mut payload) =
        (pages.restoring(changed, |memory| objects.id(Key::of(resource.device, memory))), Vec::new());
    with_bind_info(&[(resource, binds)], |mut info| {
        let (p_bind_info, fence) = ((&raw mut info).cast(), vk::Fence::null());
        let args = args::QueueBindSparse { queue: changed.queue, bind_info_count: 1, p_bind_info, fence };
        // SAFETY: each pointer is null or leads to a local.
        unsafe { codec::encode(&args, Outputs::Absent, &mut payload, &mut Verbatim) }
    })?;
    Ok(Some(payload))
}
