//! Acceleration structures, built again from what their builds once read. Their own bytes mean nothing to another device.

use super::{cut::Cut, scribe::pointer, uploader::Uploader};
use crate::{
    error::{Result, unknown},
    state::{
        Key,
        structures::{BuildId, Origin, Recipe},
    },
    translate::Inputs,
};
use ash::vk::{self, AccelerationStructureKHR as Structure, BuildAccelerationStructureModeKHR as Mode, Handle};
use rustc_hash::FxHashMap;
use std::ptr::null_mut;
use vklap_format::schema::args;

/// The most that any input asks for.
const ALIGNMENT: u64 = 16;

fn recipes(cut: &Cut) -> impl Iterator<Item = (Key, Recipe)> {
    cut.origins()
        .filter_map(|(key, origin)| if let Origin::Built(recipe) = origin { Some((key, recipe)) } else { None })
}

pub fn builds(cut: &Cut) -> impl Iterator<Item = BuildId> {
    recipes(cut).flat_map(|(_, recipe)| [recipe.build].into_iter().chain(recipe.update))
}

/// An instance of a structure that has gone since, or is yet to be built again, is made inactive.
fn without_lost(cut: &Cut, instances: &[u8]) -> Vec<u8> {
    let (known, mut instances) = (&cut.objects().structures, instances.to_vec());
    for reference in instances
        .chunks_exact_mut(size_of::<vk::AccelerationStructureInstanceKHR>())
        .filter_map(|it| it.last_chunk_mut())
    {
        let is_there =
            known.by_address.get(&u64::from_le_bytes(*reference)).is_some_and(|key| known.origins.contains_key(key));
        *reference = if is_there { *reference } else { [0; 8] };
    }
    instances
}

fn build(
    uploader: &mut Uploader,
    cut: &Cut,
    Inputs { build, bytes }: &Inputs,
    (target, mode): (Structure, Mode),
) -> Result {
    let room = |bytes: &[u8]| (bytes.len() as u64 + 1).next_multiple_of(ALIGNMENT);
    let (_, mut offset) = uploader.reserve(bytes.iter().flatten().map(|bytes| room(bytes)).sum(), ALIGNMENT)?;
    let (mut geometries, start) = (build.geometries.clone(), uploader.staging_address()?);
    for (geometry, [data, indices, transform]) in geometries.iter_mut().zip(bytes) {
        let data = if geometry.geometry_type == vk::GeometryTypeKHR::INSTANCES {
            without_lost(cut, data)
        } else {
            data.to_vec()
        };
        for (address, bytes) in [
            (&mut geometry.data, &data[..]),
            (&mut geometry.index_data, indices),
            (&mut geometry.transform_data, transform),
        ] {
            if !bytes.is_empty() {
                uploader.stage(offset, bytes)?;
            }
            *address = if *address == 0 { 0 } else { start + offset };
            offset += room(bytes);
        }
    }
    let mut info = vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(build.ty).flags(build.flags).mode(mode);
    (info.geometry_count, info.p_geometries) = (geometries.len() as u32, geometries.as_ptr().cast());
    (info.src_acceleration_structure, info.dst_acceleration_structure) =
        (if mode == Mode::UPDATE { target } else { Structure::null() }, target);
    let (command_buffer, p_infos) = (uploader.buffer, pointer(&info));
    // SAFETY: each pointer is null or leads to a local, and the geometries are as a trace has them.
    unsafe {
        uploader.command(args::CmdBuildAccelerationStructuresKHR {
            command_buffer,
            info_count: 1,
            p_infos,
            pp_build_range_infos: null_mut(),
        })
    }?;
    uploader.barrier(&[])
}

/// A replay finds room for each structure and its scratch space, so the set-up names none.
pub fn write(uploader: &mut Uploader, cut: &Cut, inputs: &FxHashMap<BuildId, Inputs>) -> Result {
    let (device, p_allocator, mut spent) = (uploader.device, null_mut(), Vec::new());
    let inputs_of = |id| inputs.get(&id).ok_or_else(|| unknown("the inputs of a build"));
    let mut all = Vec::new();
    for (key, recipe) in recipes(cut).filter(|(key, _)| key.device == device) {
        all.push((Structure::from_raw(key.handle), recipe, inputs_of(recipe.build)?));
    }
    all.sort_by_key(|(.., first)| first.build.ty == vk::AccelerationStructureTypeKHR::TOP_LEVEL);
    for (target, recipe, first) in all {
        if recipe.is_compacted {
            let (whole, info) =
                (uploader.scribe.new_handle(), vk::AccelerationStructureCreateInfoKHR::default().ty(first.build.ty));
            let copy = vk::CopyAccelerationStructureInfoKHR::default()
                .src(whole)
                .dst(target)
                .mode(vk::CopyAccelerationStructureModeKHR::COMPACT);
            let (p_create_info, p_acceleration_structure) = (pointer(&info), pointer(&whole));
            // SAFETY: each pointer is null or leads to a local.
            unsafe {
                uploader.scribe.call(args::CreateAccelerationStructureKHR {
                    device,
                    p_create_info,
                    p_allocator,
                    p_acceleration_structure,
                })?;
                build(uploader, cut, first, (whole, Mode::BUILD))?;
                uploader.command(args::CmdCopyAccelerationStructureKHR {
                    command_buffer: uploader.buffer,
                    p_info: pointer(&copy),
                })?;
            }
            uploader.barrier(&[])?;
            spent.push(whole);
        } else {
            build(uploader, cut, first, (target, Mode::BUILD))?;
        }
        if let Some(update) = recipe.update {
            build(uploader, cut, inputs_of(update)?, (target, Mode::UPDATE))?;
        }
    }
    uploader.flush()?;
    // SAFETY: the pointer is null.
    spent.into_iter().try_for_each(|acceleration_structure| unsafe {
        uploader.scribe.call(args::DestroyAccelerationStructureKHR { device, acceleration_structure, p_allocator })
    })
}
