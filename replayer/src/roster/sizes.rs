//! The amount of work in a call.

use crate::survey::Build;
use ash::vk::{self, GeometryTypeKHR as Type};
use vklap_format::{
    codec::Decoded,
    results::Size,
    schema::{Command, args},
};

fn worded(text: String) -> Size {
    let mut size = Size::default();
    size.text = text;
    size
}

fn instanced(count: u64, what: &str, instances: u32) -> Size {
    let mut size =
        worded(if instances == 1 { format!("{count} {what}") } else { format!("{count} {what} x {instances}") });
    (size.draws, size.vertices) = (1, count.saturating_mul(instances.into()));
    size
}

fn groups(x: u32, y: u32, z: u32) -> Size {
    let mut size = worded(format!("{x}x{y}x{z} groups"));
    size.groups = [x, y, z].into_iter().fold(1u64, |product, side| product.saturating_mul(side.into()));
    size
}

/// `draws` of them, which together are `all`.
fn several(draws: u32, all: Option<Size>) -> Size {
    let mut size = all.unwrap_or_default();
    let comma = if size.text.is_empty() { "" } else { ", " };
    (size.text, size.draws) = (format!("{draws} draws{comma}{}", size.text), draws.into());
    size
}

pub fn of_pass(vk::Extent2D { width, height }: vk::Extent2D) -> Size {
    let mut size = worded(format!("{width}x{height}"));
    size.area = [width, height];
    size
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

fn rays(width: u32, height: u32, depth: u32) -> String {
    format!("{} rays", extents([vk::Extent3D { width, height, depth }].into_iter()))
}

/// Like `2 builds, 1 update, 1200 triangles, 8 boxes`.
fn builds(call: &Decoded) -> String {
    let infos = call.view::<args::CmdBuildAccelerationStructuresKHR>().infos();
    let updates =
        infos.clone().filter(|info| info.mode == vk::BuildAccelerationStructureModeKHR::UPDATE).count() as u64;
    let all: Vec<_> = infos.map(Build::of).collect();
    let primitives = |ty| all.iter().map(|build| build.primitives(ty)).sum::<u64>();
    let counts = [
        (if all.len() > 1 { all.len() as u64 - updates } else { 0 }, ["build", "builds"]),
        (updates, ["update", "updates"]),
        (primitives(Type::TRIANGLES), ["triangle", "triangles"]),
        (primitives(Type::AABBS), ["box", "boxes"]),
        (primitives(Type::INSTANCES), ["instance", "instances"]),
    ];
    let words = counts
        .into_iter()
        .filter(|it| it.0 > 0)
        .map(|(count, noun)| format!("{count} {}", noun[usize::from(count > 1)]));
    Vec::from_iter(words).join(", ")
}

/// As far as its arguments tell.
pub fn of_action(call: &Decoded) -> Size {
    macro_rules! with {
        ($ty:ident, |$args:ident| $size:expr) => {{
            let $args = call.view::<args::$ty>();
            $size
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
    worded(match call.command() {
        Command::CmdDraw => return with!(CmdDraw, |a| instanced(a.vertex_count.into(), "vertices", a.instance_count)),
        Command::CmdDrawIndexed => {
            return with!(CmdDrawIndexed, |a| instanced(a.index_count.into(), "indices", a.instance_count));
        }
        Command::CmdDrawIndirect => return with!(CmdDrawIndirect, |a| several(a.draw_count, None)),
        Command::CmdDrawIndexedIndirect => return with!(CmdDrawIndexedIndirect, |a| several(a.draw_count, None)),
        Command::CmdDrawMultiEXT => {
            let a = call.view::<args::CmdDrawMultiEXT>();
            let all = a.vertex_info().iter().map(|draw| u64::from(draw.vertex_count)).sum();
            return several(a.draw_count, Some(instanced(all, "vertices", a.instance_count)));
        }
        Command::CmdDrawMultiIndexedEXT => {
            let a = call.view::<args::CmdDrawMultiIndexedEXT>();
            let all = a.index_info().iter().map(|draw| u64::from(draw.index_count)).sum();
            return several(a.draw_count, Some(instanced(all, "indices", a.instance_count)));
        }
        Command::CmdDrawMeshTasksEXT => {
            let mut size = with!(CmdDrawMeshTasksEXT, |a| groups(a.group_count_x, a.group_count_y, a.group_count_z));
            size.draws = 1;
            return size;
        }
        Command::CmdDispatch => {
            return with!(CmdDispatch, |a| groups(a.group_count_x, a.group_count_y, a.group_count_z));
        }
        Command::CmdDispatchBase => {
            return with!(CmdDispatchBase, |a| groups(a.group_count_x, a.group_count_y, a.group_count_z));
        }
        Command::CmdTraceRaysKHR => with!(CmdTraceRaysKHR, |a| rays(a.width, a.height, a.depth)),
        Command::CmdBuildAccelerationStructuresKHR => builds(call),
        Command::CmdCopyAccelerationStructureKHR => {
            let mode = call.view::<args::CmdCopyAccelerationStructureKHR>().info().map(|info| info.mode);
            if mode == Some(vk::CopyAccelerationStructureModeKHR::COMPACT) {
                "compaction".into()
            } else {
                String::new()
            }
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
    })
}

/// What each record of an indirect call is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Record {
    Vertices,
    Indices,
    MeshGroups,
    Groups,
    Rays,
}

impl Record {
    fn of(command: Command) -> Option<Self> {
        Some(match command {
            Command::CmdDrawIndirect | Command::CmdDrawIndirectCount => Self::Vertices,
            Command::CmdDrawIndexedIndirect | Command::CmdDrawIndexedIndirectCount => Self::Indices,
            Command::CmdDrawMeshTasksIndirectEXT | Command::CmdDrawMeshTasksIndirectCountEXT => Self::MeshGroups,
            Command::CmdDispatchIndirect => Self::Groups,
            Command::CmdTraceRaysIndirectKHR | Command::CmdTraceRaysIndirect2KHR => Self::Rays,
            _ => return None,
        })
    }

    fn bytes(self) -> u64 {
        match self {
            Self::Vertices => size_of::<vk::DrawIndirectCommand>() as u64,
            Self::Indices => size_of::<vk::DrawIndexedIndirectCommand>() as u64,
            Self::MeshGroups | Self::Groups | Self::Rays => size_of::<vk::DispatchIndirectCommand>() as u64,
        }
    }
}

pub fn is_indirect(command: Command) -> bool {
    Record::of(command).is_some()
}

fn word(bytes: &[u8], at: u64) -> u32 {
    u32::from_le_bytes(*bytes[at as usize..].first_chunk().expect("it was copied"))
}

/// Where an indirect call finds its work.
#[derive(Clone, Copy)]
pub struct Records {
    record: Record,
    pub start: (vk::Buffer, u64),
    most: u32,
    stride: u32,
    /// Where it finds how many of them count.
    pub count: Option<(vk::Buffer, u64)>,
}

impl Records {
    pub fn of(call: &Decoded) -> Option<Self> {
        let record = Record::of(call.command())?;
        macro_rules! first_of {
            ($($ty:ident),* => |$a:ident| $most:expr, $stride:expr, $count:expr) => {
                None$(.or(call.try_view::<args::$ty>().map(|$a| {
                    Self { record, start: ($a.buffer, $a.offset), most: $most, stride: $stride, count: $count }
                })))*
            };
        }
        first_of!(CmdDispatchIndirect => |a| 1, 0, None)
            .or(first_of!(CmdDrawIndirect, CmdDrawIndexedIndirect, CmdDrawMeshTasksIndirectEXT
                => |a| a.draw_count, a.stride, None))
            .or(first_of!(CmdDrawIndirectCount, CmdDrawIndexedIndirectCount, CmdDrawMeshTasksIndirectCountEXT
                => |a| a.max_draw_count, a.stride, Some((a.count_buffer, a.count_buffer_offset))))
    }

    /// The same for a trace, whose recorded address `place` finds.
    pub fn of_rays(call: &Decoded, place: impl Fn(vk::DeviceAddress) -> Option<(vk::Buffer, u64)>) -> Option<Self> {
        let size = std::mem::offset_of!(vk::TraceRaysIndirectCommand2KHR, width) as u64;
        let second =
            call.try_view::<args::CmdTraceRaysIndirect2KHR>().map(|it| it.indirect_device_address.wrapping_add(size));
        let address =
            call.try_view::<args::CmdTraceRaysIndirectKHR>().map(|it| it.indirect_device_address).or(second)?;
        Some(Self { record: Record::Rays, start: place(address)?, most: 1, stride: 0, count: None })
    }

    /// That its buffer has room for (VUID-vkCmdDrawIndirectCount-maxDrawCount-03143).
    pub fn bytes(self) -> u64 {
        self.most.checked_sub(1).map_or(0, |rest| u64::from(rest) * u64::from(self.stride) + self.record.bytes())
    }

    /// `bytes` are the records, and then the count if it has one.
    pub fn draws(self, bytes: &[u8]) -> u32 {
        self.count.map_or(self.most, |_| word(bytes, self.bytes()).min(self.most))
    }

    /// The records in such `bytes`, each with one group, or with one instance of at most so many `vertices`.
    pub fn limited(self, bytes: &[u8], vertices: u32) -> Vec<u8> {
        let limits: &[u32] =
            if matches!(self.record, Record::Vertices | Record::Indices) { &[vertices, 1] } else { &[1; 3] };
        let (mut records, draws) = (bytes[..self.bytes() as usize].to_vec(), self.draws(bytes));
        for index in 0..self.most {
            for (at, &limit) in (u64::from(index) * u64::from(self.stride)..).step_by(4).zip(limits) {
                let value = if index < draws { word(bytes, at).min(limit) } else { 0 };
                records[at as usize..][..4].copy_from_slice(&value.to_le_bytes());
            }
        }
        records
    }

    /// Of such `bytes`.
    pub fn size(self, bytes: &[u8]) -> Size {
        let count = self.draws(bytes);
        let noun = if self.record == Record::Indices { "indices" } else { "vertices" };
        let one = |index: u32| {
            let [a, b, c] = [0, 4, 8].map(|at| word(bytes, u64::from(index) * u64::from(self.stride) + at));
            if matches!(self.record, Record::Vertices | Record::Indices) {
                instanced(a.into(), noun, b)
            } else {
                groups(a, b, c)
            }
        };
        let total = |of: fn(Size) -> u64| (0..count).map(one).map(of).fold(0, u64::saturating_add);
        match (self.record, count) {
            (Record::Groups, _) => one(0),
            (Record::Rays, _) => worded(rays(word(bytes, 0), word(bytes, 4), word(bytes, 8))),
            (_, 1) => several(1, Some(one(0))),
            (Record::MeshGroups, _) => {
                let mut all = worded(format!("{} groups", total(|size| size.groups)));
                all.groups = total(|size| size.groups);
                several(count, Some(all))
            }
            _ => several(count, Some(instanced(total(|size| size.vertices), noun, 1))),
        }
    }
}
