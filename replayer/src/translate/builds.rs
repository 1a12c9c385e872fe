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
use std::collections::BTreeSet;
use vklap_format::{
    codec::{Decoded, Geometry},
    schema::args,
};

const WORK: Area = Area::Work(Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR);
pub const INSTANCE: u32 = size_of::<vk::AccelerationStructureInstanceKHR>() as u32;
/// Two UUIDs, two sizes and a count come before the addresses in a serialised structure.
const SERIALISED_HEAD: u64 = 2 * vk::UUID_SIZE as u64 + 24;

/// Past this much, a batch's builds take turns in their scratch space, as the program's do.
const MOST_SCRATCH: u64 = 64 << 20;

/// A size, and an address.
type ScratchRoom = (u64, DeviceAddress);

#[derive(Default)]
pub struct Scratch {
    /// By recorded address. Builds that shared scratch space do so here too.
    used: FxHashMap<DeviceAddress, ScratchRoom>,
    used_bytes: u64,
    spare: BTreeSet<ScratchRoom>,
}

impl Scratch {
    fn room(&mut self, draft: &mut Draft, recorded: DeviceAddress, size: u64) -> Result<DeviceAddress> {
        let room = self.used.entry(recorded).or_default();
        if room.0 < size {
            let alignment = draft.live.device.plan.changes.records.scratch_alignment.max(256);
            *room = match self.spare.range((size, 0)..).next().copied().and_then(|it| self.spare.take(&it)) {
                Some(spare) => spare,
                None => (size, draft.room(WORK, size, alignment)?.address),
            };
            self.used_bytes += room.0;
        }
        Ok(room.1)
    }

    /// Frees all for later builds, if it is much. Then those must wait for the earlier ones.
    pub fn recycle(&mut self) -> bool {
        let is_much = self.used_bytes > MOST_SCRATCH;
        if is_much {
            self.spare.extend(self.used.drain().map(|(_, room)| room));
            self.used_bytes = 0;
        }
        is_much
    }
}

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
        let address = scratch.room(draft, unsafe { info.scratch_data.device_address }, size)?;
        builds.push((build, address));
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
