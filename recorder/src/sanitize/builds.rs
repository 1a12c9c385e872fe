//! Builds of acceleration structures, whose unions and arrays of arrays become one array of plain geometries.

use super::fields::typed;
use ash::vk::{self, AccelerationStructureBuildRangeInfoKHR as Range};
use vklap_format::{
    codec::{Arena, Geometry, Keep, pointers::slice},
    schema::{StructId, args::*},
};

type Build = vk::AccelerationStructureBuildGeometryInfoKHR<'static>;

/// Points `builds` at copies. `range` is asked for each geometry, by its build and its index in that.
unsafe fn flatten(arena: &Arena, builds: &mut *mut Build, count: u32, range: impl Fn(usize, usize) -> Range) {
    // SAFETY: the caller vouches for the builds, each of which has its geometries in one of the two ways.
    unsafe {
        let copies = arena.alloc_slice_copy(slice(*builds, count));
        for (number, build) in copies.iter_mut().enumerate() {
            let geometries = arena.alloc_slice_fill_with(build.geometry_count as usize, |index| {
                let is_array = !build.p_geometries.is_null();
                let given = if is_array { build.p_geometries.add(index) } else { *build.pp_geometries.add(index) };
                Geometry::new(&*given, range(number, index))
            });
            build.p_geometries = geometries.as_ptr().cast();
            if build.mode != vk::BuildAccelerationStructureModeKHR::UPDATE {
                build.src_acceleration_structure = Default::default();
            }
        }
        *builds = copies.as_mut_ptr();
    }
}

/// None for a struct that has no rule here.
///
/// # Safety
/// `copy` is a writable `id`.
pub unsafe fn clean(id: StructId, copy: *mut u8, arena: &Arena) -> Option<Keep> {
    let at_most = |primitive_count| Range { primitive_count, ..Range::default() };
    // SAFETY: each arm takes `copy` as the type that `id` names, and the arrays have an element for each geometry.
    unsafe {
        macro_rules! with_ranges {
            ($args:ty) => {{
                let call = typed::<$args>(copy);
                let ranges = call.pp_build_range_infos.cast::<*const Range>();
                flatten(arena, &mut call.p_infos, call.info_count, |build, index| *(*ranges.add(build)).add(index))
            }};
        }
        match id {
            StructId::CmdBuildAccelerationStructuresKHRArgs => with_ranges!(CmdBuildAccelerationStructuresKHR),
            StructId::BuildAccelerationStructuresKHRArgs => with_ranges!(BuildAccelerationStructuresKHR),
            StructId::CmdBuildAccelerationStructuresIndirectKHRArgs => {
                let call = typed::<CmdBuildAccelerationStructuresIndirectKHR>(copy);
                let counts = call.pp_max_primitive_counts.cast::<*const u32>();
                flatten(arena, &mut call.p_infos, call.info_count, |build, index| {
                    at_most(*(*counts.add(build)).add(index))
                })
            }
            StructId::GetAccelerationStructureBuildSizesKHRArgs => {
                let call = typed::<GetAccelerationStructureBuildSizesKHR>(copy);
                let counts = call.p_max_primitive_counts.cast::<u32>();
                flatten(arena, &mut call.p_build_info, 1, |_, index| at_most(*counts.add(index)))
            }
            // Its call has made it plain.
            StructId::AccelerationStructureBuildGeometryInfoKHR => {}
            _ => return None,
        }
    }
    Some(Keep::Yes)
}
