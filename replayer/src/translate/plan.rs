//! What is translated for one batch, and the arguments that its calls get.

use super::{
    jobs::{Job, Shader},
    workspace::{Area, Chunks, Room, Workspace},
    writes::{Moment, Writes},
};
use crate::{
    adapt::{Live, Reached, dictionary::Dictionary, structures},
    device::{Device, full_barrier, host_barrier},
    error::{Fault, Result, unknown},
    measure::{Position, Side},
    survey::{Build, DESCRIPTOR_USAGE},
};
use ash::vk::{self, DeviceAddress};
use rangemap::RangeMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{ops::Range, sync::Arc};
use vklap_format::{
    CallNumber,
    codec::{Decoded, pointers::slice_mut},
    schema::{Command, args, role::Work},
    trace::BlockCall,
};

/// Whether calls of the command get their arguments from a [`Plan`].
pub fn rewrites(command: Command) -> bool {
    use Command::*;
    matches!(command.role().work(), Some(Work::Build | Work::Trace))
        || matches!(
            command,
            CmdBindDescriptorBuffersEXT | CmdSetDescriptorBufferOffsetsEXT | CmdSetDescriptorBufferOffsets2EXT
        )
}

/// What a call gets in place of its addresses.
pub(super) enum Arguments {
    /// Each with its scratch space.
    Builds(Vec<(Build, DeviceAddress)>),
    /// The four tables, and where the size is of an indirect trace.
    Tables([vk::StridedDeviceAddressRegionKHR; 4], DeviceAddress),
    Address(DeviceAddress),
    /// In the batch's descriptor buffer.
    Offsets(Vec<u64>),
}

/// What a command buffer has bound for compute work.
#[derive(Clone, Copy, Default)]
pub enum Compute {
    #[default]
    Nothing,
    Pipeline(vk::Pipeline),
    Object(vk::ShaderEXT),
}

/// A call that pushes constants: its step, its number, and the command buffer that it is in.
pub type Pushing<'a> = (u64, BlockCall<'a>, CallNumber, vk::CommandBuffer);

/// A place outside all render passes, where jobs can run.
pub struct Point<'a> {
    pub at: Position,
    /// What must be set again after them. `pushes` are those since the real command buffer began.
    pub compute: Compute,
    pub pushes: Range<usize>,
    pub conditional: Option<BlockCall<'a>>,
    pub(super) jobs: Vec<Job>,
    /// Where the device has them.
    pub(super) given: DeviceAddress,
}

#[derive(Default)]
pub struct Plan<'a> {
    /// In order. Those without jobs are gone once the plan is made.
    pub points: Vec<Point<'a>>,
    pub pushes: Vec<Pushing<'a>>,
    /// The steps with a barrier on a buffer whose structures or scratch space are elsewhere now, or after which
    /// scratch space is used again.
    pub widened: FxHashSet<u64>,
    pub workspace: Workspace,
    pub(super) calls: FxHashMap<CallNumber, Arguments>,
    pub(super) sets: DeviceAddress,
    pub(super) shader: Option<Shader>,
}

/// Recorded addresses, from some byte of a buffer to its end.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub live: DeviceAddress,
    pub left: u64,
    buffer: vk::Buffer,
    offset: u64,
}

/// A plan while it is made.
pub(super) struct Draft<'a, 'l> {
    pub plan: Plan<'a>,
    pub live: &'l Live,
    pub chunks: &'l mut Chunks,
    pub writes: Writes,
    /// By the host's address of its packed form, which is kept so that no other gets that.
    dictionaries: FxHashMap<*const u32, (DeviceAddress, Arc<[u32]>)>,
    buffers: Option<(DeviceAddress, u32)>,
    /// By what is translated, where it goes and when that was last done.
    done: FxHashMap<[u64; 4], (DeviceAddress, Option<Moment>)>,
}

impl<'a, 'l> Draft<'a, 'l> {
    pub fn new(live: &'l Live, chunks: &'l mut Chunks) -> Self {
        let (plan, writes, dictionaries, buffers, done) = Default::default();
        Self { plan, live, chunks, writes, dictionaries, buffers, done }
    }

    pub fn room(&mut self, area: Area, size: u64, alignment: u64) -> Result<Room> {
        self.plan.workspace.room((&self.live.device, self.chunks), area, size, alignment)
    }

    pub fn give<T: Copy>(&mut self, values: &[T]) -> Result<Room> {
        self.plan.workspace.give((&self.live.device, self.chunks), values)
    }

    pub fn find(&self, recorded: DeviceAddress) -> Option<Source> {
        let Reached { buffer, start, end, shift } = self.live.relocation.to_live.reached(recorded)?;
        Some(Source { live: recorded.wrapping_add(shift), left: end - recorded, buffer, offset: recorded - start })
    }

    /// The same for `bytes` that `what` must have.
    pub fn source(&self, what: &str, recorded: DeviceAddress, bytes: u64) -> Result<Source> {
        let lost = || {
            Fault::Unsupported(format!(
                "{what} at the recorded address {recorded:#x} lie in no buffer of the program's"
            ))
        };
        self.find(recorded).filter(|source| source.left >= bytes).ok_or_else(lost)
    }

    /// From when on its first `bytes` stay as they are now.
    pub fn since(&self, source: Source, bytes: u64) -> Moment {
        self.writes.since(self.live, source.buffer, source.offset..source.offset + bytes.min(source.left))
    }

    /// A job that searches it.
    pub fn with_dictionary(&mut self, dictionary: &Dictionary) -> Result<Job> {
        let packed = dictionary.packed();
        if !self.dictionaries.contains_key(&packed.as_ptr()) {
            let given = self.give(packed)?;
            self.dictionaries.insert(packed.as_ptr(), (given.address, packed.clone()));
        }
        Ok(Job {
            dictionary: self.dictionaries[&packed.as_ptr()].0,
            entries: dictionary.len() as u32,
            ..Job::default()
        })
    }

    /// The same job, which now can follow the addresses that it reads. Those may have been mended already.
    pub fn with_buffers(&mut self, job: Job) -> Result<Job> {
        if self.buffers.is_none() {
            let relocation = &self.live.relocation;
            let recorded = relocation.to_live.ranges().map(|(range, it)| (range.clone(), (it.end, it.shift)));
            let mended = relocation.to_recorded.ranges().map(|(range, it)| (range.clone(), (it.end, 0)));
            let all: RangeMap<_, _> = match relocation.mends.by_value {
                Some(_) => recorded.chain(mended).collect(),
                None => mended.chain(recorded).collect(),
            };
            let table: Vec<_> = all.iter().map(|(range, &(end, shift))| [range.start, end, shift]).collect();
            self.buffers = Some((self.give(&table)?.address, table.len() as u32));
        }
        let (buffers, buffer_count) = self.buffers.unwrap_or_default();
        Ok(Job { buffers, buffer_count, ..job })
    }

    /// The place for what `key` stands for, which `place` makes the first time. Unless it was filled from `since` on, it is
    /// then, by the jobs that `fill` gives for it.
    pub fn translate(
        &mut self,
        (key, since): ([u64; 4], Moment),
        place: impl FnOnce(&mut Self) -> Result<DeviceAddress>,
        fill: impl FnOnce(&mut Self, DeviceAddress) -> Result<Vec<Job>>,
    ) -> Result<DeviceAddress> {
        let (target, filled) = match self.done.get(&key) {
            Some(&known) => known,
            None => (place(self)?, None),
        };
        if filled < Some(since) {
            let jobs = fill(self, target)?;
            self.add(since, jobs);
            self.done.insert(key, (target, Some(since)));
        }
        Ok(target)
    }

    pub fn add(&mut self, at: Moment, jobs: impl IntoIterator<Item = Job>) {
        self.plan.points[at.0].jobs.extend(jobs.into_iter().flat_map(Job::slices));
    }
}

impl Plan<'_> {
    /// The steps that have jobs just before them, inside a command buffer.
    pub fn interruptions(&self) -> Vec<u64> {
        self.points.iter().filter(|point| point.at.side == Side::Before).map(|point| point.at.step).collect()
    }

    /// `buffer` is recording, outside a render pass. It loses its compute pipeline and its push constants.
    pub fn run(&self, device: &Device, buffer: vk::CommandBuffer, point: &Point) {
        let status = self.workspace.status.unwrap_or_default().address;
        full_barrier(device, buffer);
        self.shader
            .iter()
            .for_each(|shader| shader.run(device, buffer, (point.given, point.jobs.len()), [self.sets, status]));
        host_barrier(device, buffer);
        full_barrier(device, buffer);
    }

    /// Records a call that the plan [`rewrites`]. Its handles are translated.
    pub fn record(&self, device: &Device, buffer: vk::CommandBuffer, number: CallNumber, call: &mut Decoded) -> Result {
        let mut tables;
        let mut sets = vk::DescriptorBufferBindingInfoEXT::default().address(self.sets).usage(DESCRIPTOR_USAGE);
        // SAFETY: the pointers are decoded, or lead to locals that outlive the call.
        unsafe {
            macro_rules! point_at {
                ($trace:expr, $own:expr) => {{
                    tables = $own;
                    let ([generation, miss, hit, callable], trace) = (&mut tables, $trace);
                    (trace.p_raygen_shader_binding_table, trace.p_miss_shader_binding_table) = (generation, miss);
                    (trace.p_hit_shader_binding_table, trace.p_callable_shader_binding_table) = (hit, callable);
                    trace
                }};
            }
            let place_sets = |indices: *const u32, offsets: *const u64, own: &[u64]| {
                slice_mut(indices, own.len() as u32).fill(0);
                slice_mut(offsets, own.len() as u32).copy_from_slice(own);
            };
            match (call.command(), self.calls.get(&number)) {
                (Command::CmdCopyAccelerationStructureKHR, _) => {}
                (Command::CmdBindDescriptorBuffersEXT, _) => {
                    let bind = call.args_mut::<args::CmdBindDescriptorBuffersEXT>();
                    (bind.buffer_count, bind.p_binding_infos) = (1, &mut sets);
                }
                (_, Some(Arguments::Builds(builds))) => return record_builds(device, buffer, call, builds),
                (Command::CmdTraceRaysKHR, Some(&Arguments::Tables(own, _))) => {
                    point_at!(call.args_mut::<args::CmdTraceRaysKHR>(), own);
                }
                (_, Some(&Arguments::Tables(own, size))) => {
                    point_at!(call.args_mut::<args::CmdTraceRaysIndirectKHR>(), own).indirect_device_address = size
                }
                (Command::CmdTraceRaysIndirect2KHR, Some(&Arguments::Address(own))) => {
                    call.args_mut::<args::CmdTraceRaysIndirect2KHR>().indirect_device_address = own
                }
                (Command::CmdCopyAccelerationStructureToMemoryKHR, Some(&Arguments::Address(own))) => {
                    (*call.args_mut::<args::CmdCopyAccelerationStructureToMemoryKHR>().p_info).dst.device_address = own
                }
                (_, Some(&Arguments::Address(own))) => {
                    (*call.args_mut::<args::CmdCopyMemoryToAccelerationStructureKHR>().p_info).src.device_address = own
                }
                (Command::CmdSetDescriptorBufferOffsetsEXT, Some(Arguments::Offsets(own))) => {
                    let set = call.args_mut::<args::CmdSetDescriptorBufferOffsetsEXT>();
                    place_sets(set.p_buffer_indices, set.p_offsets, own)
                }
                (_, Some(Arguments::Offsets(own))) => {
                    let set = *call
                        .args_mut::<args::CmdSetDescriptorBufferOffsets2EXT>()
                        .p_set_descriptor_buffer_offsets_info;
                    place_sets(set.p_buffer_indices, set.p_offsets, own)
                }
                (_, None) => return Err(unknown("the addresses of a call")),
            }
        }
        device.forward(buffer, call)
    }
}

fn record_builds(
    device: &Device,
    buffer: vk::CommandBuffer,
    call: &Decoded,
    builds: &[(Build, DeviceAddress)],
) -> Result {
    let geometries: Vec<_> = builds.iter().map(|(build, _)| structures::geometries(build)).collect();
    let ranges: Vec<Vec<_>> =
        builds.iter().map(|(build, _)| build.geometries.iter().map(|it| it.range).collect()).collect();
    let given = call.view::<args::CmdBuildAccelerationStructuresKHR>().infos();
    let mut infos: Vec<_> = (given.zip(builds).zip(&geometries))
        .map(|((info, &(_, device_address)), own)| {
            (*info).geometries(own).scratch_data(vk::DeviceOrHostAddressKHR { device_address })
        })
        .collect();
    let mut ranges: Vec<_> = ranges.iter().map(|own| own.as_ptr()).collect();
    // SAFETY: each pointer leads to a local, and each address into a buffer.
    unsafe {
        device.call(args::CmdBuildAccelerationStructuresKHR {
            command_buffer: buffer,
            info_count: infos.len() as u32,
            p_infos: infos.as_mut_ptr().cast(),
            pp_build_range_infos: ranges.as_mut_ptr().cast(),
        })
    }
}
