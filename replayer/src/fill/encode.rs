//! The second walk through a batch: records its calls, and a script's operations among them. It changes nothing but
//! the command pool that it is given.

use super::{
    breaks::{Carried, PLACES_IN_A_SUBMISSION},
    capture::Captures,
    emit::Emitter,
    feedback,
    indirect::Readback,
    interruptions::Interruptions,
    pieces::Split,
    treatments::{Shortcut, Treatments},
    trial::Altered,
};
use crate::{
    adapt::{
        DeviceIndex, HandleMap, Live, Relocation, Translator,
        aligned_copies::Stale,
        render_pass::{self, Piece},
    },
    device::CommandPool,
    error::Result,
    measure::{Op, Position, Script, Side},
    os::SharedProgress,
    state::{Recording, Step, Walk},
    timing::{BatchQueries, Marks},
    translate::{self, Plan},
};
use ash::vk;
use vklap_format::{
    codec::{self, Arena},
    schema::{
        Spelling,
        role::{Cmd, Edge, Work},
    },
    trace::BlockCall,
};

/// The arena is emptied when it has less room than this, rather than for every call.
const ARENA_LOW: usize = 2048;

#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub live: &'a Live,
    pub treatments: &'a Treatments,
    pub script: &'a Script,
    pub queries: &'a BatchQueries,
    pub marks: Option<&'a Marks>,
    pub readback: Option<&'a Readback>,
    pub captures: &'a [(usize, Captures)],
    pub altered: &'a [Altered],
    pub translated: &'a Plan<'a>,
    pub progress: Option<&'a SharedProgress>,
}

#[derive(Default)]
pub struct Encoded {
    /// They are ended, and in order.
    pub buffers: Vec<vk::CommandBuffer>,
    /// Those of them that must begin a submission.
    pub breaks: Vec<usize>,
    pub last_action: Option<Spelling>,
    /// Their actions, by spelling.
    pub executed: Vec<u64>,
}

impl Encoded {
    /// Adds the next share of the batch. Only the first has breaks that count.
    pub fn append(&mut self, next: Self) {
        if self.buffers.is_empty() {
            return *self = next;
        }
        self.buffers.extend(next.buffers);
        self.last_action = next.last_action.or(self.last_action);
        self.executed.iter_mut().zip(next.executed).for_each(|(sum, count)| *sum += count);
    }
}

fn places(script: &Script) -> usize {
    script.ops.iter().filter(|(_, op)| *op == Op::MayBreak).count()
}

/// Whether each command buffer of a batch is filled just the same without those before it.
pub fn can_share(live: &Live, owner: DeviceIndex, script: &Script) -> bool {
    places(script) <= PLACES_IN_A_SUBMISSION && live.devices[owner].aligned_copies.is_empty()
}

struct Encoder<'a> {
    made: Encoded,
    /// None unless the script is long enough for a break.
    carried: Option<Carried<'a>>,
    places_since_break: usize,
    with: Sources<'a>,
    out: Emitter<'a>,
    /// What is left of the script.
    ops: &'a [(Position, Op)],
    /// The pipeline layouts of the command buffers around the innermost.
    outer_layouts: Vec<Option<&'a HandleMap>>,
    is_in_pass: bool,
    split: Option<Split<'a>>,
    /// What the script has said about the next call.
    splits_next: bool,
    skips_next: bool,
    hoists_next: bool,
    alters_next: Option<&'a Altered>,
    stale: Stale,
    interruptions: Interruptions<'a>,
}

/// Goes from where `walk` is to before the step `end`.
pub fn encode<'a>(
    (mut walk, end): (Walk<'a>, u64),
    with: Sources<'a>,
    translator: Translator<'a>,
    pool: &'a mut CommandPool,
) -> Result<Encoded> {
    let (device, descriptions) = (&*with.live.device, &with.live.cache.descriptions);
    let (mut arena, mut buffers) = (Arena::with_capacity(4 * ARENA_LOW), Vec::new());
    if walk.steps() == 0 && with.queries.needs_reset(device) {
        buffers.push(pool.begin(device)?);
        with.queries.record_reset(device, buffers[0]);
        // SAFETY: the buffer is recording.
        unsafe { device.raw.end_command_buffer(buffers[0]) }?;
    }
    let (buffer, is_fenced, feedback) = Default::default();
    let out = Emitter {
        translator,
        descriptions,
        carried_counts: &with.live.carried_counts,
        translated: with.translated,
        pool,
        buffer,
        is_fenced,
        feedback,
        addressed: None,
    };
    let (outer_layouts, is_in_pass, split, splits_next, skips_next, hoists_next) = Default::default();
    let ops = &with.script.ops[with.script.ops.partition_point(|(at, _)| at.step < walk.steps())..];
    let (places, stale) = (places(with.script), Stale::All);
    // Many short batches add up too.
    let breaks = Vec::from_iter((places > 0).then_some(0));
    let mut encoder = Encoder {
        made: Encoded { buffers, breaks, last_action: None, executed: vec![0; Spelling::COUNT] },
        carried: (places > PLACES_IN_A_SUBMISSION).then(Carried::default),
        places_since_break: 0,
        with,
        out,
        ops,
        outer_layouts,
        is_in_pass,
        split,
        splits_next,
        skips_next,
        hoists_next,
        alters_next: None,
        stale,
        interruptions: Interruptions::new(&with.translated.points),
    };
    while walk.steps() < end
        && let Some((step, what)) = walk.step()?
    {
        match what {
            Step::Enter { recording, begins_buffer } => encoder.enter(recording, begins_buffer)?,
            Step::Call(call) => {
                let command = call.spelling.command();
                let has_addresses =
                    Relocation::may_mend(&with.live.relocation.mends, command) || translate::rewrites(command);
                encoder.out.addressed = has_addresses.then(|| walk.call_number());
                encoder.interruptions.run(&mut encoder.out, Position { step, side: Side::Before })?;
                encoder.call(step, call, &arena)?;
                if feedback::follows(command) {
                    feedback::follow(&mut encoder.out, call, &arena)?;
                }
            }
            Step::Leave { ends_buffer } => encoder.leave(step, ends_buffer)?,
        }
        encoder.interruptions.run(&mut encoder.out, Position { step, side: Side::After })?;
        encoder.run_ops(step, Side::After)?;
        arena.reset();
        encoder.pass_through(&mut walk, &mut arena)?;
    }
    Ok(encoder.made)
}

impl<'a> Encoder<'a> {
    fn enter(&mut self, recording: &Recording, begins_buffer: bool) -> Result {
        let Translator { device, handles, layouts, .. } = &mut self.out.translator;
        self.outer_layouts.push(std::mem::replace(layouts, handles.layouts_at_end(recording.handle)));
        if !begins_buffer {
            return Ok(());
        }
        // Here the copies are outside every span. A queue that only transfers has no use for them.
        let runs_shaders = device.family(self.out.pool.family).queue_flags.contains(vk::QueueFlags::COMPUTE);
        (self.out.buffer, self.out.is_fenced, self.out.feedback) =
            (self.out.pool.begin(device)?, false, Default::default());
        if runs_shaders {
            self.refresh_aligned_copies();
        }
        self.made.buffers.push(self.out.buffer);
        self.carried.iter_mut().for_each(|carried| *carried = Carried::default());
        Ok(())
    }

    /// Goes on in another command buffer and another submission, if that is due and nothing is open.
    fn offer_break(&mut self) -> Result {
        self.places_since_break += 1;
        let is_in_piece = self.split.as_ref().map_or(self.is_in_pass, Split::is_open);
        let is_due = self.places_since_break >= PLACES_IN_A_SUBMISSION && !is_in_piece;
        let Some(carried) = self.carried.as_ref().filter(|carried| is_due && carried.allows_break()) else {
            return Ok(());
        };
        let device = self.out.translator.device;
        // SAFETY: the buffer is recording, and nothing is open in it.
        unsafe { device.raw.end_command_buffer(self.out.buffer) }?;
        (self.out.buffer, self.out.is_fenced, self.places_since_break) = (self.out.pool.begin(device)?, false, 0);
        self.made.breaks.push(self.made.buffers.len());
        self.made.buffers.push(self.out.buffer);
        carried.restore(&mut self.out)
    }

    fn leave(&mut self, step: u64, ends_buffer: bool) -> Result {
        self.out.translator.layouts = self.outer_layouts.pop().flatten();
        self.run_ops(step, Side::Before)?;
        if ends_buffer {
            // SAFETY: the buffer is recording.
            unsafe { self.with.live.device.raw.end_command_buffer(self.out.buffer) }?;
        }
        Ok(())
    }

    /// Outside a render pass, before work that may read them.
    fn refresh_aligned_copies(&mut self) {
        let (stale, live) = (std::mem::replace(&mut self.stale, Stale::None), self.with.live);
        if stale != Stale::None {
            self.out.translator.handles.aligned_copies.refresh(&live.device, &live.memory, self.out.buffer, stale);
        }
    }

    #[inline]
    fn run_ops(&mut self, step: u64, side: Side) -> Result {
        while let [(at, op), rest @ ..] = self.ops
            && *at == (Position { step, side })
        {
            self.ops = rest;
            self.run(*op)?;
        }
        Ok(())
    }

    fn run(&mut self, op: Op) -> Result {
        let (raw, buffer) = (&self.with.live.device.raw, self.out.buffer);
        match op {
            Op::Stamp(slot) if let Some(marks) = self.with.marks => marks.record(buffer, slot),
            Op::Stamp(slot) | Op::BeginCount(slot) | Op::EndCount(slot) => {
                self.out.is_fenced = false;
                let Some((pool, query)) = self.with.queries.locate(slot) else { return Ok(()) };
                // SAFETY: the buffer is recording, and the queries are reset before it runs. A script ends each count
                // in the subpass that it began in, and before it begins another.
                unsafe {
                    match op {
                        Op::BeginCount(_) => raw.cmd_begin_query(buffer, pool, query, vk::QueryControlFlags::empty()),
                        Op::EndCount(_) => raw.cmd_end_query(buffer, pool, query),
                        _ => raw.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query),
                    }
                }
            }
            Op::Barrier => self.out.fence(),
            Op::SplitPass => self.splits_next = true,
            Op::BeginPiece => self.open_piece(&Arena::new())?,
            Op::Hoist => self.hoists_next = true,
            Op::EndPiece => self.split.iter_mut().try_for_each(|split| split.close(&mut self.out))?,
            Op::MayBreak => self.offer_break()?,
            Op::Capture(probe, side) => {
                self.with.captures[probe as usize].1.record(&self.with.live.device, buffer, side)
            }
            Op::Skip => self.skips_next = true,
            Op::Alter(draw) => self.alters_next = Some(&self.with.altered[draw as usize]),
            Op::ReadBack(group) => {
                self.with.readback.iter().for_each(|all| all.record(&self.with.live.device, buffer, group))
            }
        }
        Ok(())
    }

    /// The short way for the calls between two operations: replays until one needs the long way.
    #[inline(never)]
    fn pass_through(&mut self, walk: &mut Walk<'a>, arena: &mut Arena) -> Result {
        if self.carried.is_some() || self.split.as_ref().is_some_and(Split::must_see_calls) {
            return Ok(());
        }
        let (Sources { treatments, progress, .. }, Emitter { translator, buffer, is_fenced, .. }) =
            (self.with, &mut self.out);
        // Outside a pass, work may need aligned copies refreshed.
        let takes_actions =
            self.is_in_pass || self.stale == Stale::None || translator.handles.aligned_copies.is_empty();
        let (buffer, shortcuts, mut last_action) = (*buffer, treatments.shortcuts(), None);
        let executed = &mut self.made.executed[..];
        let mut left = self.ops.first().map_or(u64::MAX, |(at, _)| at.step - walk.steps());
        walk.take_while(|spelling, payload| {
            let short = shortcuts[spelling.index()].filter(|short| left > 0 && (takes_actions || !short.is_action));
            let Some(Shortcut { function, command, is_action }) = short else { return Ok(false) };
            if arena.chunk_capacity() < ARENA_LOW {
                arena.reset();
            }
            // SAFETY: as in `Device::forward`.
            let Some(made) = (unsafe { codec::decode_and_call(command, payload, arena, translator, buffer, function) })
            else {
                return Ok(false);
            };
            if is_action {
                progress.inspect(|progress| progress.set_action(spelling));
                executed[spelling.index()] += 1;
                last_action = Some(spelling);
            }
            left -= 1;
            made.map(|()| true)
        })?;
        *is_fenced &= last_action.is_none();
        self.made.last_action = last_action.or(self.made.last_action);
        Ok(())
    }

    fn call(&mut self, step: u64, call: BlockCall<'a>, arena: &Arena) -> Result {
        let role = self.with.treatments.role(call.spelling);
        match role {
            Cmd::Action(Work::Dispatch | Work::Trace) if !self.is_in_pass => self.refresh_aligned_copies(),
            // The pass's own dependency may be all that orders it after a write.
            Cmd::Pass(Edge::Begin) => {
                self.stale = self.stale.max(Stale::Written);
                self.refresh_aligned_copies();
                self.stale = Stale::Written;
            }
            Cmd::Barrier => self.stale = self.stale.max(Stale::Written),
            Cmd::WaitEvents => self.stale = Stale::All,
            _ => {}
        }
        self.run_ops(step, Side::Before)?;
        if let Some(carried) = &mut self.carried {
            carried.see(step, role, self.out.keep(call), arena)?;
        }
        if std::mem::take(&mut self.skips_next) {
            self.out.is_fenced = false;
            return Ok(());
        }
        match role {
            Cmd::Label(_) | Cmd::Execute | Cmd::Ignored(_) => Ok(()),
            Cmd::SetState(_) => match &mut self.split {
                Some(split) => split.set_state(&mut self.out, call, arena),
                None => self.out.replay(call, arena),
            },
            Cmd::Pass(Edge::Begin) if std::mem::take(&mut self.splits_next) => {
                (self.split, self.is_in_pass) = (Some(Split::begin(&mut self.out, call, arena)?), true);
                Ok(())
            }
            Cmd::NextSubpass if let Some(split) = &mut self.split => {
                split.next_subpass(&self.out);
                Ok(())
            }
            Cmd::Pass(Edge::Begin) | Cmd::NextSubpass => {
                (self.is_in_pass, self.out.is_fenced) = (true, false);
                let mut decoded = self.out.decode(call, arena)?;
                render_pass::inline_contents(&mut decoded);
                self.out.emit(&mut decoded)
            }
            Cmd::Pass(Edge::End) => {
                if let Some(mut split) = self.split.take() {
                    split.close(&mut self.out)?;
                    split.open(&mut self.out, Piece::Last, arena)?;
                }
                self.is_in_pass = false;
                self.out.replay(call, arena)
            }
            Cmd::Action(_) => {
                self.with.progress.inspect(|progress| progress.set_action(call.spelling));
                self.made.last_action = Some(call.spelling);
                self.made.executed[call.spelling.index()] += 1;
                self.work(call, arena)
            }
            Cmd::Barrier | Cmd::WaitEvents if self.with.translated.widened.contains(&step) => {
                self.work(call, arena).map(|()| self.out.fence())
            }
            Cmd::Barrier | Cmd::WaitEvents | Cmd::Query(_) | Cmd::Scoped | Cmd::Ordered => self.work(call, arena),
        }
    }

    fn open_piece(&mut self, arena: &Arena) -> Result {
        self.split.iter_mut().try_for_each(|split| split.open(&mut self.out, Piece::Middle, arena))
    }

    /// A call that belongs inside its pass, if it has one.
    fn work(&mut self, call: BlockCall<'a>, arena: &Arena) -> Result {
        if !std::mem::take(&mut self.hoists_next) {
            self.open_piece(arena)?;
        }
        self.out.is_fenced = false;
        match self.alters_next.take() {
            Some(altered) => altered.record(&mut self.out, call, arena),
            None => self.out.replay(call, arena),
        }
    }
}
