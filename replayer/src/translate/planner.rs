//! The walk through a batch that decides what is translated, and when.
//!
//! A job runs as early as it can: before the batch's first stamp, unless the batch itself may write its records. Then it runs
//! just before the barrier that follows the write.

use super::{
    builds::{self, Scratch},
    inputs::{Copies, Inputs, Pending},
    jobs::{Shader, Status},
    plan::{Compute, Draft, Plan, Point, rewrites},
    sets::Sets,
    tables,
    workspace::{Chunks, Workspace},
    writes::Moment,
};
use crate::{
    adapt::{DeviceIndex, Handles, Live},
    device::Device,
    error::{Fault, Result},
    measure::{Position, Side},
    state::{self, Bound, Step, Walk, structures::BuildId},
    survey::Build,
};
use ash::vk::{self, BufferUsageFlags as Usage, Handle, ShaderStageFlags as Stages};
use rustc_hash::{FxHashMap, FxHashSet};
use vklap_format::{
    CallNumber,
    codec::{self, Arena, Decoded, Verbatim},
    schema::{
        Command, EnumId, HandleKind, args,
        role::{Cmd, Edge, Role, Setting, Work},
    },
    trace::BlockCall,
    view::Observer,
};

/// With this much lent to batches, the next waits for them.
const MOST_LENT: u64 = 1 << 30;

/// What lasts from batch to batch.
#[derive(Default)]
pub struct Translating {
    chunks: Chunks,
    shader: Option<Shader>,
    /// Some instance has named a structure that the trace does not have.
    pub has_lost_structures: bool,
    /// Some batch has had jobs among its own calls.
    pub has_interrupted: bool,
    /// The builds whose inputs are to be kept, and those that have been.
    pub wanted: FxHashSet<BuildId>,
    pub kept: FxHashMap<BuildId, Inputs>,
}

/// What a batch holds until it has finished.
#[derive(Default)]
pub struct Held {
    pub workspace: Workspace,
    inputs: Vec<(BuildId, Pending)>,
}

/// Of a barrier or a transfer.
#[derive(Default)]
struct Named {
    buffers: Vec<u64>,
    is_about_structures: bool,
}

impl Observer for Named {
    fn handle(&mut self, kind: HandleKind, handle: u64) {
        self.buffers.extend((kind == HandleKind::Buffer).then_some(handle));
    }

    fn enumerant(&mut self, id: EnumId, value: i64) {
        let structures =
            vk::AccessFlags::ACCELERATION_STRUCTURE_READ_KHR | vk::AccessFlags::ACCELERATION_STRUCTURE_WRITE_KHR;
        let is_access = matches!(id, EnumId::AccessFlagBits | EnumId::AccessFlagBits2);
        self.is_about_structures |= is_access && value & i64::from(structures.as_raw()) != 0;
    }
}

struct Planner<'a, 'l> {
    draft: Draft<'a, 'l>,
    handles: &'l Handles,
    submit: CallNumber,
    wanted: &'l FxHashSet<BuildId>,
    inputs: Vec<(BuildId, Pending)>,
    copies: Copies,
    scratch: Scratch,
    sets: Sets,
    /// The recorded command buffers that it is in, the innermost last.
    within: Vec<vk::CommandBuffer>,
    is_in_pass: bool,
    rays: vk::Pipeline,
    compute: Compute,
    first_push: usize,
    conditional: Option<BlockCall<'a>>,
}

impl<'a> Planner<'a, '_> {
    /// A point, if anything may have been written since the last one.
    fn settle(&mut self, at: Position, is_unknown: bool) {
        let Draft { plan, writes, live, .. } = &mut self.draft;
        if !self.is_in_pass && (is_unknown || writes.are_open()) {
            writes.settle(live, Moment(plan.points.len()), is_unknown);
            let (compute, pushes, conditional) = (self.compute, self.first_push..plan.pushes.len(), self.conditional);
            plan.points.push(Point { at, compute, pushes, conditional, jobs: Vec::new(), given: 0 });
        }
    }

    fn begin_buffer(&mut self, step: u64) {
        (self.compute, self.first_push) = (Compute::Nothing, self.draft.plan.pushes.len());
        self.sets.clear();
        self.settle(Position { step, side: Side::After }, self.draft.plan.points.is_empty());
    }

    fn named(call: BlockCall, arena: &Arena) -> Result<Named> {
        let mut named = Named::default();
        codec::decode_observed(call.spelling.command(), call.payload, arena, &mut named)?;
        Ok(named)
    }

    fn bind(&mut self, number: CallNumber, call: &Decoded) -> Result {
        let live = |kind, recorded: u64| self.handles.live(kind, recorded);
        match state::bound(call) {
            Some((stages, Bound::Pipeline(pipeline))) => {
                let pipeline = Handle::from_raw(live(HandleKind::Pipeline, pipeline.as_raw()));
                if stages == Stages::COMPUTE {
                    self.compute = Compute::Pipeline(pipeline);
                } else if stages.contains(Stages::RAYGEN_KHR) {
                    self.rays = pipeline;
                }
            }
            Some((_, Bound::Objects(stages, objects)))
                if let Some(at) = stages.iter().position(|&it| it == Stages::COMPUTE) =>
            {
                let object = objects.get(at).map_or(0, |object| live(HandleKind::ShaderEXT, object.as_raw()));
                self.compute = Compute::Object(Handle::from_raw(object));
            }
            Some((_, Bound::Buffers(addresses))) => self.sets.bind_buffers(addresses),
            Some((stages, Bound::Offsets { layout, first, places })) => {
                let at_end =
                    self.within.last().and_then(|&buffer| self.handles.layouts_at_end(buffer)?.get(&layout.as_raw()));
                let layout = at_end.copied().unwrap_or_else(|| live(HandleKind::PipelineLayout, layout.as_raw()));
                let offsets =
                    self.sets.set_offsets(&mut self.draft, (stages, Handle::from_raw(layout)), (first, places))?;
                self.draft.plan.calls.insert(number, offsets);
            }
            _ => {}
        }
        Ok(())
    }

    fn build(&mut self, number: CallNumber, call: &Decoded) -> Result {
        let arguments = match call.command() {
            Command::CmdCopyAccelerationStructureKHR => return Ok(()),
            Command::CmdBuildAccelerationStructuresKHR => {
                for (index, info) in call.view::<args::CmdBuildAccelerationStructuresKHR>().infos().enumerate() {
                    let id = BuildId { submit: self.submit, call: number, index };
                    if self.wanted.contains(&id) {
                        self.inputs.push((id, self.copies.build(&mut self.draft, Build::of(info))?));
                    }
                }
                builds::builds(&mut self.draft, &mut self.scratch, call)?
            }
            Command::CmdBuildAccelerationStructuresIndirectKHR => {
                return Err(Fault::Unsupported(
                    "vklap does not replay indirect builds of acceleration structures".into(),
                ));
            }
            _ => builds::serialised(&mut self.draft, call)?,
        };
        let written = call.try_view::<args::CmdCopyAccelerationStructureToMemoryKHR>().and_then(|args| args.info());
        // SAFETY: both members are eight plain bytes.
        let written =
            written.and_then(|info| self.draft.live.relocation.to_live.reached(unsafe { info.dst.device_address }));
        written.into_iter().for_each(|reached| self.draft.writes.add(reached.buffer));
        self.draft.plan.calls.insert(number, arguments);
        Ok(())
    }

    fn call(&mut self, (step, number): (u64, CallNumber), call: BlockCall<'a>, arena: &Arena) -> Result {
        let (command, before) = (call.spelling.command(), Position { step, side: Side::Before });
        let (Role::Cmd(role), decode) = (command.role(), || codec::decode(command, call.payload, arena, &mut Verbatim))
        else {
            return Ok(());
        };
        let buffer = |recorded| self.handles.get::<vk::Buffer>(HandleKind::Buffer, recorded);
        match role {
            Cmd::Barrier | Cmd::WaitEvents => {
                let (named, buffers) = (Self::named(call, arena)?, &self.draft.live.memory.buffers);
                let holds_structures = |&one: &u64| {
                    buffers
                        .get(&buffer(one))
                        .is_some_and(|it| it.usage.contains(Usage::ACCELERATION_STRUCTURE_STORAGE_KHR))
                };
                let is_narrow = named.buffers.iter().any(|one| named.is_about_structures || holds_structures(one));
                let is_widened =
                    !self.is_in_pass && ((named.is_about_structures && self.scratch.recycle()) | is_narrow);
                self.draft.plan.widened.extend(is_widened.then_some(step));
                let is_wait = role == Cmd::WaitEvents;
                self.settle(if is_wait { Position { step, side: Side::After } } else { before }, is_wait);
            }
            Cmd::Pass(Edge::Begin) => {
                self.settle(before, false);
                self.is_in_pass = true;
            }
            Cmd::Pass(Edge::End) => self.is_in_pass = false,
            Cmd::Action(Work::WriteBuffer) => Self::named(call, arena)?
                .buffers
                .last()
                .into_iter()
                .for_each(|&last| self.draft.writes.add(buffer(last))),
            Cmd::Action(Work::Build) => self.build(number, &decode()?)?,
            Cmd::Action(work) if work.shades() => {
                self.sets.refresh(&mut self.draft)?;
                if work == Work::Trace {
                    let tables = tables::trace(&mut self.draft, self.rays, &decode()?)?;
                    self.draft.plan.calls.insert(number, tables);
                }
                self.draft.writes.has_shaded = true;
            }
            _ if matches!(command, Command::CmdPushConstants | Command::CmdPushConstants2) => {
                self.draft.plan.pushes.push((step, call, number, self.within.last().copied().unwrap_or_default()))
            }
            Cmd::SetState(Setting::Shaders) => self.bind(number, &decode()?)?,
            Cmd::SetState(_) if rewrites(command) => self.bind(number, &decode()?)?,
            _ if command == Command::CmdBeginConditionalRenderingEXT => self.conditional = Some(call),
            _ if command == Command::CmdEndConditionalRenderingEXT => self.conditional = None,
            _ => {}
        }
        Ok(())
    }
}

impl Translating {
    pub fn is_crowded(&self) -> bool {
        self.chunks.lent > MOST_LENT
    }

    /// For the batch of `walk`, which the call `submit` submits. The plan's workspace goes into what is held.
    pub fn plan<'a>(
        &mut self,
        (live, owner): (&Live, DeviceIndex),
        submit: CallNumber,
        mut walk: Walk<'a>,
    ) -> Result<(Plan<'a>, Held)> {
        let (survey, records) = (&live.memory.survey, &live.device.plan.changes.records);
        if !survey.has_rays() && !survey.has_descriptor_buffers() {
            return Ok(Default::default());
        } else if !records.recorded.are_words() || !records.live.are_words() {
            return Err(Fault::Unsupported(
                "its descriptors or group handles, or the recorded ones, are not whole words".into(),
            ));
        }
        let (inputs, copies, scratch, sets, within, is_in_pass, rays, compute, first_push, conditional) =
            Default::default();
        let (draft, handles, wanted) = (Draft::new(live, &mut self.chunks), &live.devices[owner], &self.wanted);
        let mut planner = Planner {
            draft,
            handles,
            submit,
            wanted,
            inputs,
            copies,
            scratch,
            sets,
            within,
            is_in_pass,
            rays,
            compute,
            first_push,
            conditional,
        };
        let mut arena = Arena::new();
        while let Some((step, what)) = walk.step()? {
            match what {
                Step::Enter { recording, begins_buffer } => {
                    planner.within.push(recording.handle);
                    if begins_buffer {
                        planner.begin_buffer(step);
                    }
                }
                Step::Call(call) => planner.call((step, walk.call_number()), call, &arena)?,
                Step::Leave { .. } => _ = planner.within.pop(),
            }
            arena.reset();
        }
        let Planner { mut draft, sets, inputs, .. } = planner;
        draft.plan.sets = sets.finish(&mut draft)?;
        let mut points = std::mem::take(&mut draft.plan.points);
        self.has_interrupted |= points.iter().skip(1).any(|point| !point.jobs.is_empty());
        points.retain(|point| !point.jobs.is_empty());
        for point in &mut points {
            point.given = draft.give(&point.jobs)?.address;
        }
        if !points.is_empty() {
            draft.plan.workspace.status = Some(draft.give(&Status::CLEAR)?);
            draft.plan.shader = Some(self.shader.map_or_else(|| Shader::new(&live.device), Ok)?);
            self.shader = draft.plan.shader;
        }
        Ok((Plan { points, ..draft.plan }, Held { workspace: Workspace::default(), inputs }))
    }

    /// Its batch has finished.
    pub fn finish(&mut self, device: &Device, Held { workspace, inputs }: Held) -> Result {
        // SAFETY: the batch has finished, and its workspace goes back only afterwards.
        let status = unsafe {
            self.kept.extend(inputs.into_iter().map(|(id, pending)| (id, pending.finish())));
            workspace.status.map(|status| Status::of(status.bytes())).unwrap_or_default()
        };
        self.chunks.give_back(device, workspace);
        self.has_lost_structures |= status.unknown_structure;
        let reason = match status {
            Status { unknown_table: true, .. } => {
                "an indirect trace's binding tables lie in no buffer, or take more than 64 MiB"
            }
            Status { unknown_handle: true, .. } => {
                "a binding table generates rays by a handle that the program never got from its pipeline"
            }
            _ => return Ok(()),
        };
        Err(Fault::Unsupported(reason.into()))
    }

    /// Every batch must have finished.
    pub fn destroy(&mut self, device: &Device) {
        self.chunks.destroy(device);
        self.shader.take().into_iter().for_each(|shader| shader.destroy(device));
    }
}
