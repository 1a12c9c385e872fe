//! Fills real command buffers with one batch's calls, and stamps them as the lap's level says.

mod pass;

use super::{
    describe::{self, BindPoint},
    full_barrier,
    pools::CommandPool,
    recordings::{Recording, Recordings, Step, Walk},
    split::{self, Passes, Piece},
};
use crate::{
    adapt::{aligned_copies::Stale, fallback_commands, memory::Memory, push},
    device::Device,
    engine::{Kept, translate::Translator},
    error::{Result, unknown},
    timing::{Bound, Mark, Sheet, SiteKey, Stamper},
    verify::Inspector,
    worker::Breadcrumb,
};
use ash::vk::{self, Handle};
use pass::{Pass, Split};
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::{self, Arena, Decoded, pointers},
    results::{Level, SiteId, SiteKind},
    schema::{Command, HandleKind, args},
    trace::{BlockCall, Trace},
};

/// The arena is emptied when it has less room than this, rather than for every call.
const ARENA_LOW: usize = 2048;

/// A batch that is ready for a queue.
#[derive(Default)]
pub struct Filled {
    pub buffers: Vec<vk::CommandBuffer>,
    pub pool: Option<CommandPool>,
    pub sheet: Sheet,
}

/// What filling needs of the engine.
pub struct Filler<'a> {
    pub device: &'a Device,
    pub trace: &'a Trace,
    pub recordings: &'a Recordings,
    pub kept: &'a Kept,
    pub passes: &'a mut Passes,
    pub query_types: &'a FxHashMap<vk::QueryPool, vk::QueryType>,
    pub memory: &'a Memory,
    pub inspector: &'a mut Inspector,
    pub breadcrumb: &'a Breadcrumb,
    pub translator: Translator<'a>,
    pub stamper: Stamper<'a>,
}

struct Filling<'a> {
    with: Filler<'a>,
    walk: Walk<'a>,
    /// The command buffers entered and not left.
    entered: Vec<&'a Recording>,
    buffer: vk::CommandBuffer,
    buffer_span: Option<(SiteId, Mark)>,
    pass: Option<Pass<'a>>,
    bound: Bound,
    /// The program's own pipeline statistics queries that are active. Two may not be at once.
    counting_queries: u32,
    /// Nothing but state has been recorded since the last isolating barrier.
    is_fenced: bool,
    pool: CommandPool,
    stale: Stale,
}

impl<'a> Filler<'a> {
    pub fn fill(self, pool: CommandPool, primaries: &[vk::CommandBuffer]) -> Result<Filled> {
        let (device, walk, mut arena, mut buffers) =
            (self.device, self.recordings.walk(self.trace, primaries), Arena::with_capacity(4 * ARENA_LOW), Vec::new());
        let (entered, buffer, buffer_span, pass, bound, counting_queries, is_fenced) = Default::default();
        let mut filling = Filling {
            with: self,
            walk,
            entered,
            buffer,
            buffer_span,
            pass,
            bound,
            counting_queries,
            is_fenced,
            pool,
            stale: Stale::All,
        };
        while let Some(step) = filling.walk.step()? {
            match step {
                Step::Call(call) => {
                    arena.reset();
                    filling.call(call, &arena)?;
                    if !filling.with.stamper.times_calls() {
                        filling.pass_through(&mut arena)?;
                    }
                }
                Step::Enter(recording) => {
                    filling.enter(recording);
                    // A suspended pass goes on in the same real buffer, since nothing may come between its parts.
                    if filling.buffer.is_null() {
                        buffers.push(filling.pool.begin(device)?);
                        filling.open_buffer(buffers[buffers.len() - 1], recording)?;
                    }
                }
                Step::Leave => filling.leave()?,
            }
        }
        if !filling.buffer.is_null() {
            return Err(unknown("the end of a render pass"));
        }
        let (sheet, mut pool) = (filling.with.stamper.finish(), filling.pool);
        if sheet.needs_reset(device) {
            buffers.insert(0, pool.begin(device)?);
            sheet.record_reset(device, buffers[0]);
            // SAFETY: the buffer is recording.
            unsafe { device.raw.end_command_buffer(buffers[0]) }?;
        }
        Ok(Filled { buffers, pool: Some(pool), sheet })
    }
}

impl<'a> Filling<'a> {
    fn enter(&mut self, recording: &'a Recording) {
        self.entered.push(recording);
        self.with.translator.layouts = recording.layouts.as_deref();
        self.with.stamper.enter(recording.handle, recording.fill);
    }

    fn open_buffer(&mut self, buffer: vk::CommandBuffer, recording: &Recording) -> Result {
        (self.buffer, self.bound, self.is_fenced) = (buffer, Bound::default(), false);
        // Here the copies are outside every span. A queue that only transfers has no use for them.
        if self.with.device.family(self.pool.family).queue_flags.contains(vk::QueueFlags::COMPUTE) {
            self.refresh_aligned_copies();
        }
        let stamper = &mut self.with.stamper;
        stamper.set_buffer(buffer);
        if stamper.level().is_some() {
            let name = self.with.translator.handles.name(HandleKind::CommandBuffer, recording.handle.as_raw());
            let site =
                stamper.site(SiteKey::command_buffer(), None, || (name.map(|name| name.to_string()), String::new()));
            self.buffer_span = Some((site, stamper.mark()?));
        }
        stamper.follow_labels()
    }

    fn leave(&mut self) -> Result {
        self.entered.pop();
        self.with.translator.layouts = self.entered.last().and_then(|recording| recording.layouts.as_deref());
        if self.entered.is_empty() && self.pass.is_none() {
            self.with.stamper.close_labels()?;
            if let Some((site, mark)) = self.buffer_span.take() {
                self.with.stamper.close(site, mark)?;
            }
            // SAFETY: the buffer is recording.
            unsafe { self.with.device.raw.end_command_buffer(std::mem::take(&mut self.buffer)) }?;
        }
        self.with.stamper.leave();
        Ok(())
    }

    #[inline(always)]
    fn decode<'d>(&mut self, call: BlockCall, arena: &'d Arena) -> Result<Decoded<'d>> {
        Ok(codec::decode(call.spelling.command(), call.payload, arena, &mut self.with.translator)?)
    }

    #[inline(always)]
    fn emit(&mut self, call: &mut Decoded) -> Result {
        let (device, command) = (self.with.device, call.command());
        match command {
            _ if push::is_push(command) => self.push_descriptors(call),
            _ if device.plan.changes.emulated.contains(&command) => {
                fallback_commands::record(device, self.buffer, call)
            }
            _ => device.forward(self.buffer, call),
        }
    }

    fn push_descriptors(&mut self, call: &mut Decoded) -> Result {
        let Filler { device, kept, .. } = self.with;
        for push in push::as_plain(self.buffer, call)? {
            if device.plan.changes.emulates_push_descriptors {
                let layouts = kept.set_layouts.get(&push.layout).ok_or_else(|| unknown("a pipeline layout"))?;
                self.pool.pushed.push(device, push, layouts)?;
            } else {
                // SAFETY: the writes are as valid as they were in the recorded call.
                unsafe { device.call(push) }?;
            }
        }
        Ok(())
    }

    /// Outside a render pass, before work that may read them.
    #[inline]
    fn refresh_aligned_copies(&mut self) {
        let stale = std::mem::replace(&mut self.stale, Stale::None);
        if stale != Stale::None {
            self.with.translator.handles.aligned_copies.refresh(self.with.device, self.with.memory, self.buffer, stale);
        }
    }

    /// The short way for nearly all calls of a lap that does not time them: replays until one needs the long way.
    #[inline(never)]
    fn pass_through(&mut self, arena: &mut Arena) -> Result {
        let Filler { device, stamper, translator, inspector, breadcrumb, .. } = &mut self.with;
        // Outside a pass, work may need aligned copies refreshed or its output noted.
        let takes_actions = self.pass.is_some() || (self.stale == Stale::None && !inspector.is_active());
        let buffer = self.buffer;
        Ok(self.walk.take_while(|spelling, payload| {
            let Some(plain) = device.plain(spelling).filter(|plain| takes_actions || !plain.is_action) else {
                return Ok(false);
            };
            if arena.chunk_capacity() < ARENA_LOW {
                arena.reset();
            }
            // SAFETY: as in `Device::forward`.
            let made =
                unsafe { codec::decode_and_call(plain.command, payload, arena, translator, buffer, plain.function) };
            if made.is_some() && plain.is_action {
                breadcrumb.set_action(spelling);
                stamper.count(spelling);
                stamper.next_index();
            }
            made.transpose().map(|made| made.is_some())
        })?)
    }

    fn call(&mut self, call: BlockCall<'a>, arena: &Arena) -> Result {
        use Command::*;
        let command = call.spelling.command();
        let decoded = &mut self.decode(call, arena)?;
        match command {
            CmdBeginDebugUtilsLabelEXT | CmdDebugMarkerBeginEXT => self.begin_label(decoded),
            CmdEndDebugUtilsLabelEXT | CmdDebugMarkerEndEXT => self.with.stamper.end_label(),
            CmdInsertDebugUtilsLabelEXT | CmdDebugMarkerInsertEXT | CmdSetCheckpointNV | CmdSetDeviceMask => Ok(()),
            CmdBeginRenderPass | CmdBeginRenderPass2 | CmdBeginRendering => self.begin_pass(call, decoded, arena),
            CmdEndRenderPass | CmdEndRenderPass2 | CmdEndRendering | CmdEndRendering2KHR => {
                self.end_pass(decoded, arena)
            }
            _ if !self.with.device.plan.runs(command) => Ok(()),
            CmdSetColorBlendEnableEXT | CmdSetColorBlendEquationEXT | CmdSetColorWriteMaskEXT
                if fallback_commands::sets_nothing(decoded) =>
            {
                Ok(())
            }
            _ if command.info().timed => self.action(call, decoded, arena),
            _ if command.info().only_sets_state => self.set_state(call, decoded),
            _ => self.other(call, decoded, arena),
        }
    }

    fn begin_label(&mut self, call: &mut Decoded) -> Result {
        // SAFETY: the pointers are decoded.
        let text = unsafe {
            pointers::text(
                match call.command() {
                    Command::CmdDebugMarkerBeginEXT => {
                        call.args::<args::CmdDebugMarkerBeginEXT>().p_marker_info.as_ref().map(|m| m.p_marker_name)
                    }
                    _ => call
                        .args::<args::CmdBeginDebugUtilsLabelEXT>()
                        .p_label_info
                        .as_ref()
                        .map(|label| label.p_label_name),
                }
                .unwrap_or_default(),
            )
        };
        self.with.stamper.begin_label(&text)
    }

    #[inline(always)]
    fn set_state(&mut self, call: BlockCall<'a>, decoded: &mut Decoded) -> Result {
        if matches!(decoded.command(), Command::CmdBindPipeline | Command::CmdBindShadersEXT)
            && self.with.stamper.times_calls()
        {
            self.bound.bind(decoded, &self.with.translator);
        }
        if let Some(Pass { split: Some(Split { state: Some(state), is_open, .. }), .. }) = &mut self.pass {
            state.extend(self.entered.last().map(|&recording| (call, recording)));
            if !*is_open {
                return Ok(());
            }
        }
        self.emit(decoded)
    }

    /// A call that is neither timed work nor state.
    fn other(&mut self, call: BlockCall<'a>, decoded: &mut Decoded, arena: &Arena) -> Result {
        use Command::*;
        self.open_piece(Piece::Middle, arena)?;
        self.is_fenced = false;
        let command = decoded.command();
        let pool = || {
            self.with
                .translator
                .handles
                .get(HandleKind::QueryPool, self.with.translator.last[HandleKind::QueryPool as usize])
        };
        let counts = || self.with.query_types.get(&pool()) == Some(&vk::QueryType::PIPELINE_STATISTICS);
        match command {
            CmdBeginQuery | CmdBeginQueryIndexedEXT if counts() => self.counting_queries += 1,
            CmdEndQuery | CmdEndQueryIndexedEXT if counts() => {
                self.counting_queries = self.counting_queries.saturating_sub(1)
            }
            CmdNextSubpass | CmdNextSubpass2 => {
                split::inline_contents(decoded);
                let pass = self.pass.as_mut().ok_or_else(|| unknown("a render pass"))?;
                pass.subpass += 1;
                self.with.stamper.set_views(Some(self.with.passes.views(
                    self.with.kept,
                    &pass.opening,
                    pass.subpass,
                )?));
            }
            CmdPipelineBarrier | CmdPipelineBarrier2 | CmdWaitEvents | CmdWaitEvents2 => {
                let may_follow_host = matches!(command, CmdWaitEvents | CmdWaitEvents2);
                self.stale = self.stale.max(if may_follow_host { Stale::All } else { Stale::Written });
                let stamper = &mut self.with.stamper;
                if stamper.level() == Some(Level::Call) && !stamper.is_counting() && stamper.selects(call.spelling) {
                    let site = stamper.site(
                        stamper.key(SiteKind::Barrier, call.spelling, None),
                        self.pass.as_ref().and_then(|p| p.site),
                        Default::default,
                    );
                    let mark = stamper.mark()?;
                    self.emit(decoded)?;
                    return self.with.stamper.close(site, mark);
                }
            }
            _ => {}
        }
        self.emit(decoded)
    }

    #[inline(always)]
    fn action(&mut self, call: BlockCall<'a>, decoded: &mut Decoded, arena: &Arena) -> Result {
        self.with.breadcrumb.set_action(call.spelling);
        if self.stale != Stale::None
            && BindPoint::of(decoded.command()) == Some(BindPoint::Compute)
            && self.pass.is_none()
        {
            self.refresh_aligned_copies();
        }
        if self.with.inspector.is_active() {
            self.with.inspector.observe(decoded, self.with.memory, self.with.query_types);
        }
        let selected = self.with.stamper.count(call.spelling);
        let result = if selected
            && self.with.stamper.times_calls()
            && !self.pass.as_ref().is_some_and(|pass| pass.is_timed_whole)
        {
            self.time_action(call, decoded, arena)
        } else {
            self.open_piece(Piece::Middle, arena)?;
            self.is_fenced = false;
            self.emit(decoded)
        };
        self.with.stamper.next_index();
        result
    }

    fn time_action(&mut self, call: BlockCall<'a>, decoded: &mut Decoded, arena: &Arena) -> Result {
        let (command, Filler { stamper, translator, kept, .. }) = (decoded.command(), &mut self.with);
        let point = BindPoint::of(command);
        let pipeline = point.and_then(|point| {
            self.bound.pipeline(point == BindPoint::Compute, kept, translator.handles, stamper.sites())
        });
        let details =
            || (describe::target_kind(command).and_then(|kind| translator.last_name(kind)), describe::size(decoded));
        let site = stamper.site(
            stamper.key(SiteKind::Call, call.spelling, pipeline),
            self.pass.as_ref().and_then(|pass| pass.site),
            details,
        );
        if stamper.is_counting() {
            // VUID-vkCmdDrawMeshTasksEXT-pipelineStatistics-07076: mesh draws forbid the vertex statistics.
            let is_countable = point.is_some() && self.counting_queries == 0 && !command.info().name.contains("Mesh");
            let query =
                is_countable.then(|| stamper.begin_count(point == Some(BindPoint::Compute))).transpose()?.flatten();
            self.emit(decoded)?;
            query.into_iter().for_each(|query| self.with.stamper.end_count(site, query));
            Ok(())
        } else if stamper.level() == Some(Level::Isolated) {
            self.close_piece()?;
            let mark = self.begin_isolation()?;
            self.open_piece(Piece::Middle, arena)?;
            self.emit(decoded)?;
            self.close_piece()?;
            self.end_isolation(site, mark)
        } else {
            let mark = stamper.mark()?;
            self.emit(decoded)?;
            self.with.stamper.close(site, mark)
        }
    }

    fn begin_isolation(&mut self) -> Result<Mark> {
        if !self.is_fenced {
            full_barrier(self.with.device, self.buffer);
        }
        let mark = self.with.stamper.mark();
        full_barrier(self.with.device, self.buffer);
        self.is_fenced = true;
        mark
    }

    fn end_isolation(&mut self, site: SiteId, mark: Mark) -> Result {
        full_barrier(self.with.device, self.buffer);
        self.with.stamper.close(site, mark)?;
        full_barrier(self.with.device, self.buffer);
        self.is_fenced = true;
        Ok(())
    }
}
