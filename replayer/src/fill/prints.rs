//! Hashes of what a call does, by which it is known again in other frames.

use crate::{error::Result, measure::Prints};
use ash::vk;
use vklap_format::{
    codec::{self, Arena, Verbatim},
    schema::{Command, args, role::Work},
    trace::BlockCall,
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Of the last push constants, if `call` pushes any.
pub fn of_constants(call: BlockCall) -> Option<u64> {
    matches!(call.spelling.command(), Command::CmdPushConstants | Command::CmdPushConstants2)
        .then(|| xxh3_64(call.payload))
}

/// Copies and clears have none, since their handles often take turns from frame to frame.
pub fn of_action(call: BlockCall, work: Work, constants: u64, arena: &Arena) -> Result<Prints> {
    if !work.is_draw() && work != Work::Dispatch {
        return Ok(Prints::default());
    }
    let (decoded, arguments) =
        (codec::decode(call.spelling.command(), call.payload, arena, &mut Verbatim)?, xxh3_64(call.payload));
    let vertices = decoded.try_view::<args::CmdDraw>().map(|draw| draw.vertex_count);
    let count = vertices.or(decoded.try_view::<args::CmdDrawIndexed>().map(|draw| draw.index_count));
    let size = count.map_or(arguments, |count| xxh3_64(&count.to_le_bytes()));
    Ok([size, arguments, xxh3_64_with_seed(call.payload, constants)])
}

/// `object` is the pass on this device, which is the same for all that are described alike.
pub fn of_pass(area: vk::Extent2D, object: vk::RenderPass) -> Prints {
    let size = xxh3_64([area.width, area.height].map(u32::to_le_bytes).as_flattened());
    let described = xxh3_64_with_seed(&vk::Handle::as_raw(object).to_le_bytes(), size);
    [size, described, described]
}
