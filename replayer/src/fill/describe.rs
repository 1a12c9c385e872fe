//! What an action command works on, in words for a report.

use ash::vk;
use vklap_format::{
    codec::Decoded,
    schema::{Command, args},
};

fn instanced(count: u32, what: &str, instances: u32) -> String {
    if instances == 1 { format!("{count} {what}") } else { format!("{count} {what} x {instances}") }
}

fn extents(mut all: impl ExactSizeIterator<Item = vk::Extent3D>) -> String {
    match (all.len(), all.next()) {
        (1, Some(vk::Extent3D { width, height, depth: 1 })) => format!("{width}x{height}"),
        (1, Some(vk::Extent3D { width, height, depth })) => format!("{width}x{height}x{depth}"),
        (count, _) => format!("{count} regions"),
    }
}

fn bytes(sizes: impl Iterator<Item = u64>) -> String {
    format!("{} bytes", sizes.fold(0, u64::saturating_add))
}

/// The amount of work; empty where the arguments do not tell.
pub fn size(call: &Decoded) -> String {
    macro_rules! with {
        ($ty:ident, |$args:ident| $text:expr) => {{
            let $args = call.view::<args::$ty>();
            $text
        }};
    }
    macro_rules! regions {
        ($ty:ident, $field:ident, $words:ident) => {
            $words(call.view::<args::$ty>().regions().iter().map(|region| region.$field))
        };
        ($ty:ident . $info:ident, $field:ident, $words:ident) => {{
            let info = call.view::<args::$ty>().$info();
            info.map(|info| $words(info.regions().map(|region| region.$field))).unwrap_or_default()
        }};
    }
    let groups = |x, y, z| format!("{x}x{y}x{z} groups");
    match call.command() {
        Command::CmdDraw => with!(CmdDraw, |a| instanced(a.vertex_count, "vertices", a.instance_count)),
        Command::CmdDrawIndexed => with!(CmdDrawIndexed, |a| instanced(a.index_count, "indices", a.instance_count)),
        Command::CmdDrawIndirect => with!(CmdDrawIndirect, |a| instanced(a.draw_count, "draws", 1)),
        Command::CmdDrawIndexedIndirect => with!(CmdDrawIndexedIndirect, |a| instanced(a.draw_count, "draws", 1)),
        Command::CmdDrawMultiEXT => with!(CmdDrawMultiEXT, |a| instanced(a.draw_count, "draws", a.instance_count)),
        Command::CmdDrawMultiIndexedEXT => {
            with!(CmdDrawMultiIndexedEXT, |a| instanced(a.draw_count, "draws", a.instance_count))
        }
        Command::CmdDrawMeshTasksEXT => {
            with!(CmdDrawMeshTasksEXT, |a| groups(a.group_count_x, a.group_count_y, a.group_count_z))
        }
        Command::CmdDispatch => with!(CmdDispatch, |a| groups(a.group_count_x, a.group_count_y, a.group_count_z)),
        Command::CmdDispatchBase => {
            with!(CmdDispatchBase, |a| groups(a.group_count_x, a.group_count_y, a.group_count_z))
        }
        Command::CmdFillBuffer => {
            with!(CmdFillBuffer, |a| if a.size == vk::WHOLE_SIZE { String::new() } else { bytes([a.size].into_iter()) })
        }
        Command::CmdUpdateBuffer => with!(CmdUpdateBuffer, |a| bytes([a.data_size].into_iter())),
        Command::CmdCopyBuffer => regions!(CmdCopyBuffer, size, bytes),
        Command::CmdCopyBuffer2 => regions!(CmdCopyBuffer2.copy_buffer_info, size, bytes),
        Command::CmdCopyImage => regions!(CmdCopyImage, extent, extents),
        Command::CmdCopyImage2 => regions!(CmdCopyImage2.copy_image_info, extent, extents),
        Command::CmdResolveImage => regions!(CmdResolveImage, extent, extents),
        Command::CmdResolveImage2 => regions!(CmdResolveImage2.resolve_image_info, extent, extents),
        Command::CmdCopyBufferToImage => regions!(CmdCopyBufferToImage, image_extent, extents),
        Command::CmdCopyBufferToImage2 => {
            regions!(CmdCopyBufferToImage2.copy_buffer_to_image_info, image_extent, extents)
        }
        Command::CmdCopyImageToBuffer => regions!(CmdCopyImageToBuffer, image_extent, extents),
        Command::CmdCopyImageToBuffer2 => {
            regions!(CmdCopyImageToBuffer2.copy_image_to_buffer_info, image_extent, extents)
        }
        _ => String::new(),
    }
}
