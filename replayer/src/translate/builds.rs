//! Builds and copies of acceleration structures: their inputs, their instances and their scratch space.

use super::{
    jobs::{self, Job},
    plan::{Arguments, Draft},
    workspace::Area,
    writes::Moment,
};
use crate::{
    adapt::{dictionary::KeyKind, structures},
    error::{Result, unknown},
    survey::Build,
};
use ash::vk::{self, BufferUsageFlags as Usage, DeviceAddress, GeometryTypeKHR as Type};
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::{Decoded, Geometry},
    schema::args,
};

const WORK: Area = Area::Work(Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR);
pub const INSTANCE: u32 = size_of::<vk::AccelerationStructureInstanceKHR>() as u32;
/// Two UUIDs, two sizes and a count come before the addresses in a serialised structure.
const SERIALISED_HEAD: u64 = 2 * vk::UUID_SIZE as u64 + 24;

/// By its recorded address, each with its size. Builds that shared scratch space do so here too.
#[derive(Default)]
pub struct Scratch(FxHashMap<DeviceAddress, (DeviceAddress, u64)>);

/// A job that reads a geometry's instances, wherever they are, and from when on it may. It has no target yet.
pub fn read_instances(draft: &mut Draft, geometry: &Geometry, job: Job) -> Result<(Job, Moment)> {
    let (count, is_indirect) = (geometry.range.primitive_count, geometry.array_of_pointers != vk::FALSE);
    let source_stride = if is_indirect { 8 } else { INSTANCE };
    let bytes = u64::from(count) * u64::from(source_stride);
    let source =
        draft.source("instances", geometry.data.wrapping_add(geometry.range.primitive_offset.into()), bytes)?;
    let job =
        Job { source: source.live, source_stride, target_stride: INSTANCE, count, last_bytes: source_stride, ..job };
    Ok(match is_indirect {
        true => (draft.with_buffers(Job { flags: job.flags | jobs::POINTERS, ..job })?, draft.writes.latest),
        false => (job, draft.since(source, bytes)),
    })
}

/// A job that puts this device's addresses of structures in place of recorded ones, after `head` words.
fn structure_job(draft: &mut Draft, head: u32) -> Result<Job> {
    let mut job = Job { head, value: 2, ..draft.with_dictionary(&draft.live.relocation.structures)? };
    job.keys[0] = KeyKind::ADDRESS;
    Ok(job)
}

fn geometry(draft: &mut Draft, geometry: &mut Geometry) -> Result {
    // What a geometry without primitives points to is never read.
    let is_empty = geometry.range.primitive_count == 0;
    if geometry.geometry_type != Type::INSTANCES {
        for address in [&mut geometry.data, &mut geometry.index_data, &mut geometry.transform_data] {
            *address = match draft.source("a build's inputs", *address, 0) {
                Err(_) if is_empty || *address == 0 => 0,
                found => found?.live,
            };
        }
        return Ok(());
    }
    let bytes = u64::from(geometry.range.primitive_count.max(1)) * u64::from(INSTANCE);
    let room = |draft: &mut Draft| Ok(draft.room(WORK, bytes, 16)?.address);
    geometry.data = if is_empty {
        room(draft)?
    } else {
        let job = Job { flags: jobs::WARNS, ..structure_job(draft, INSTANCE / 4 - 2)? };
        let (job, since) = read_instances(draft, geometry, job)?;
        let key = [job.source, bytes, job.flags.into(), job.dictionary];
        draft.translate((key, since), room, |_, target| Ok(vec![Job { target, ..job }]))?
    };
    (geometry.array_of_pointers, geometry.range.primitive_offset) = (vk::FALSE, 0);
    Ok(())
}

pub fn builds(draft: &mut Draft, scratch: &mut Scratch, call: &Decoded) -> Result<Arguments> {
    let (device, mut builds) = (&*draft.live.device, Vec::new());
    for info in call.view::<args::CmdBuildAccelerationStructuresKHR>().infos() {
        let mut build = Build::of(info);
        build.geometries.iter_mut().try_for_each(|one| geometry(draft, one))?;
        let (sizes, is_update) =
            (structures::sizes(device, &build)?, info.mode == vk::BuildAccelerationStructureModeKHR::UPDATE);
        let size = if is_update { sizes.update_scratch_size } else { sizes.build_scratch_size }.max(4);
        // SAFETY: both members are eight plain bytes.
        let (address, room) = scratch.0.entry(unsafe { info.scratch_data.device_address }).or_default();
        if *room < size {
            (*address, *room) =
                (draft.room(WORK, size, device.plan.changes.records.scratch_alignment.max(256))?.address, size);
        }
        builds.push((build, *address));
    }
    Ok(Arguments::Builds(builds))
}

/// A copy to or from the serialised form, which only the recording's driver is given.
pub fn serialised(draft: &mut Draft, call: &Decoded) -> Result<Arguments> {
    // SAFETY: both members of each union are eight plain bytes.
    let (written, read) = unsafe {
        (
            call.try_view::<args::CmdCopyAccelerationStructureToMemoryKHR>()
                .and_then(|it| Some(it.info()?.dst.device_address)),
            call.try_view::<args::CmdCopyMemoryToAccelerationStructureKHR>()
                .and_then(|it| Some(it.info()?.src.device_address)),
        )
    };
    let recorded = written.or(read).ok_or_else(|| unknown("a serialised structure"))?;
    let source = draft.source("a serialised structure's bytes", recorded, SERIALISED_HEAD)?;
    if read.is_some() {
        let (first, most) = (source.live + SERIALISED_HEAD, ((source.left - SERIALISED_HEAD) / 8).min(u32::MAX.into()));
        let job =
            Job { source: first, target: first, count: most as u32, flags: jobs::COUNTED, ..structure_job(draft, 0)? };
        let (job, since) =
            (Job { source_stride: 8, target_stride: 8, last_bytes: 8, ..job }, draft.since(source, u64::MAX));
        draft.translate(([first, 0, job.flags.into(), 0], since), |_| Ok(first), |_, _| Ok(vec![job]))?;
    }
    Ok(Arguments::Address(source.live))
}
