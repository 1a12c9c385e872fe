//! The script of each batch in a trial's lap, and what the lap found.

use super::{
    altered::{Altered, Amount, VERTICES},
    runs::{self, Binding, Draw, Run},
};
use crate::{
    adapt::{
        DeviceIndex, Live,
        variants::{Changes, Variation, Varier, one_pixel},
    },
    device::{Device, OwnBuffer},
    error::Result,
    fill::{indirect::Readback, outliner::Outlined},
    measure::{BatchId, ItemKind, Op, Outline, Position, Script, Side},
    roster::sizes::{self, Records},
    state::Walk,
    timing::{BatchQueries, QueryPools},
};
use ash::vk::{self, Handle};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::hash_map::Entry, time::Duration};
use vklap_format::{
    CallNumber, FrameNumber, Nanos,
    experiments::{Experiment, Subject},
    schema::{Command, role::Edge},
};

/// A run of the subject's draws.
#[derive(Clone, Default, PartialEq)]
pub struct Surveyed {
    pub calls: usize,
    /// With each draw of a multi-draw counted.
    pub draws: u64,
    /// Why no experiment may run on it.
    pub refusal: Option<&'static str>,
    /// By call, for those that are indirect: its records with one primitive each, or nothing if they are not known.
    pub arguments: FxHashMap<usize, Vec<u8>>,
}

/// A pipeline, or a fragment shader object.
type Varied = (vk::Pipeline, vk::ShaderEXT, Variation);

#[derive(Default)]
pub struct Trial {
    frame: FrameNumber,
    calls: FxHashSet<CallNumber>,
    /// What the last lap without an aim found.
    pub runs: Vec<Surveyed>,
    /// The run that this lap experiments on.
    aim: Option<(usize, Experiment)>,
    /// What that changed in its pipelines and shaders.
    pub changes: Changes,
    /// How many runs the lap has passed, and how many of those were in batches that have gone to the device.
    passed: usize,
    flushed: usize,
    /// Each with the handles that it replaces.
    variants: FxHashMap<Varied, (Vec<[u64; 2]>, Changes)>,
    /// By batch: each indirect call's item, and its run and its place in that.
    indirect: FxHashMap<BatchId, Vec<(usize, [usize; 2])>>,
    /// What this lap's batches leave.
    readbacks: Vec<(BatchId, Readback)>,
    queries: Option<BatchQueries>,
    buffers: Vec<OwnBuffer>,
}

fn stamp(script: &mut Script, at: Position) {
    let slot = script.slot(None);
    [Op::EndPiece, Op::Barrier, Op::Stamp(slot), Op::Barrier].into_iter().for_each(|op| script.add(at, op));
}

/// Around the run, or around its pass if that cannot be split.
fn time(script: &mut Script, outline: &Outline, run: &Run) {
    let [first, last] = [(0, Side::Before), (run.draws.len() - 1, Side::After)]
        .map(|(index, side)| Position { step: run.draws[index].step, side });
    match outline.pass_around(first.step) {
        Some(pass) if !script.split(outline, pass) => pass.into_iter().for_each(|edge| stamp(script, edge.at)),
        pass => {
            stamp(script, first);
            pass.into_iter().for_each(|_| script.add(first, Op::BeginPiece));
            stamp(script, last);
        }
    }
}

/// The step and the item of each.
fn actions(outline: &Outline) -> impl Iterator<Item = (u64, usize)> {
    let begun = outline.boundaries.iter().filter(|it| it.edge == Edge::Begin);
    begun
        .filter(|it| matches!(outline.item(it.item).kind, ItemKind::Action { .. }))
        .map(|it| (it.at.step, it.item.index()))
}

impl Trial {
    pub fn new(subject: &Subject) -> Self {
        Self { frame: subject.frame, calls: subject.calls.iter().copied().collect(), ..Self::default() }
    }

    /// Without an aim it changes nothing, and finds the runs.
    pub fn begin_lap(&mut self, aim: Option<(usize, Experiment)>) {
        (self.aim, self.changes, self.passed, self.flushed) = (aim, Changes::default(), 0, 0);
        if aim.is_none() {
            (self.runs, self.indirect) = Default::default();
        }
    }

    fn has_begun(&self) -> bool {
        self.aim.is_some_and(|(run, _)| self.passed > run)
    }

    /// Whether a batch of that frame may get a script.
    pub fn looks_at(&self, frame: FrameNumber) -> bool {
        frame == self.frame || self.has_begun()
    }

    /// The batches so far have gone to the device, unless one `is_held` back for a signal from later work.
    pub fn flush(&mut self, is_held: bool) {
        let runs = std::mem::replace(&mut self.flushed, self.passed)..self.passed;
        if is_held && self.aim.is_none() {
            let reason = "work that was submitted by then waits for later work, which an experiment leaves out";
            self.runs[runs].iter_mut().for_each(|run| run.refusal = Some(reason));
        }
    }

    /// For a batch that it [looks at](Self::looks_at), whose outline lists calls.
    pub(in crate::fill) fn script(
        &mut self,
        (live, owner): (&mut Live, DeviceIndex),
        (batch, walk): (BatchId, Walk),
        Outlined { outline, subjects, .. }: &Outlined,
    ) -> Result<(Script, Vec<Altered>, Option<Readback>)> {
        let (mut script, mut altered, had_begun) = (Script::new(outline), Vec::new(), self.has_begun());
        let runs = if had_begun { Vec::new() } else { runs::find(walk, live, owner, &self.calls)? };
        let earlier = self.passed;
        self.passed += runs.len();
        let Some((aim, experiment)) = self.aim else {
            runs.iter().for_each(|run| self.survey(batch, outline, run));
            let reads = self
                .indirect
                .contains_key(&batch)
                .then(|| Readback::plan(live, owner, (outline, subjects), &mut script));
            return Ok((script, altered, reads.transpose()?.flatten()));
        };
        let (mut own, mut first) = (FxHashMap::default(), if had_begun { 0 } else { u64::MAX });
        if let Some(run) = aim.checked_sub(earlier).and_then(|index| runs.get(index)) {
            time(&mut script, outline, run);
            first = run.draws[0].step;
            run.binds.iter().for_each(|&step| script.add(Position { step, side: Side::Before }, Op::Skip));
            for (index, draw) in run.draws.iter().enumerate().filter(|_| experiment != Experiment::LeftOut) {
                own.insert(draw.step, Op::Alter(index as u32));
                altered.push(self.alter(live, draw, [aim, index], experiment)?);
            }
        }
        for (step, _) in actions(outline).filter(|&(step, _)| step >= first) {
            script.add(Position { step, side: Side::Before }, own.get(&step).copied().unwrap_or(Op::Skip));
        }
        script.ops.sort_by_key(|&(at, _)| at);
        Ok((script, altered, None))
    }

    fn survey(&mut self, batch: BatchId, outline: &Outline, Run { draws, has_feedback, .. }: &Run) {
        let refusal = has_feedback.then_some("their pass uses transform feedback");
        let mut run = Surveyed { calls: draws.len(), refusal, ..Surveyed::default() };
        let mut items = actions(outline);
        for (index, draw) in draws.iter().enumerate() {
            if sizes::is_indirect(draw.command) {
                let item = items.find(|&(step, _)| step == draw.step).map(|(_, item)| (item, [self.runs.len(), index]));
                self.indirect.entry(batch).or_default().extend(item);
            } else {
                run.draws += draw.draws;
            }
            if sizes::is_indirect(draw.command) || draw.command == Command::CmdDrawIndirectByteCountEXT {
                run.arguments.insert(index, Vec::new());
            }
        }
        self.runs.push(run);
    }

    fn alter(
        &mut self,
        live: &mut Live,
        draw: &Draw,
        [run, index]: [usize; 2],
        experiment: Experiment,
    ) -> Result<Altered> {
        let (variation, amount) = match experiment {
            Experiment::SmallestMip => (Some(Variation::SmallestMip), Amount::Whole),
            Experiment::TrivialShader => (Some(Variation::TrivialShader), Amount::Whole),
            Experiment::OnePixel => (Some(Variation::OnePixel), Amount::Whole),
            Experiment::OnePrimitive => {
                let records = self.runs[run].arguments.get(&index).filter(|records| !records.is_empty());
                let usage = vk::BufferUsageFlags::INDIRECT_BUFFER;
                let buffer = records.map(|records| OwnBuffer::holding(&live.device, records, usage)).transpose()?;
                let handle = buffer.as_ref().map(|buffer| buffer.handle).unwrap_or_default();
                self.buffers.extend(buffer);
                (Some(Variation::OnePixel), Amount::OnePrimitive(handle))
            }
            Experiment::FirstParts(parts) => (None, Amount::FirstParts(parts)),
            _ => (None, Amount::Whole),
        };
        let binding = draw.binding.clone().map(|binding| self.vary(live, binding, variation)).transpose()?;
        Ok(Altered { binding, amount })
    }

    fn vary(&mut self, live: &mut Live, mut binding: Binding, variation: Option<Variation>) -> Result<Binding> {
        let mut scissors = std::mem::take(&mut binding.scissors);
        let Some(variation) = variation else { return Ok(binding) };
        let fragment = binding.objects.get(&vk::ShaderStageFlags::FRAGMENT).copied().unwrap_or_default();
        let key @ (pipeline, ..) = (binding.pipeline, fragment, variation);
        if let Entry::Vacant(place) = self.variants.entry(key) {
            let changes = Changes { has_dynamic_scissor: pipeline.is_null(), ..Changes::default() };
            let mut varier = Varier { cache: &mut live.cache, device: &live.device, variation, changes };
            let made = match (pipeline.is_null(), fragment.is_null()) {
                (false, _) => vec![[pipeline, varier.pipeline(pipeline)?].map(Handle::as_raw)],
                (true, false) => varier.shader_objects(fragment)?,
                (true, true) => Vec::new(),
            };
            place.insert((made, varier.changes));
        }
        let (made, changes) = &self.variants[&key];
        let replaced = |old: u64| made.iter().find(|pair| pair[0] == old).map_or(old, |pair| pair[1]);
        binding.pipeline = Handle::from_raw(replaced(pipeline.as_raw()));
        binding.objects.values_mut().for_each(|shader| *shader = Handle::from_raw(replaced(shader.as_raw())));
        if variation == Variation::OnePixel && changes.has_dynamic_scissor {
            scissors.0.iter_mut().for_each(one_pixel);
            binding.scissors = scissors;
        }
        self.changes.is_changed |= changes.is_changed;
        self.changes.is_partial |= changes.is_partial;
        self.changes.obstacle = self.changes.obstacle.or(changes.obstacle);
        Ok(binding)
    }

    /// Takes over what a batch has been filled with.
    pub(in crate::fill) fn keep(&mut self, batch: BatchId, queries: BatchQueries, readback: Option<Readback>) {
        self.readbacks.extend(readback.map(|readback| (batch, readback)));
        if queries.has_slots() {
            self.queries = Some(queries);
        }
    }

    /// The lap has taken `wall`, and the device is idle. Returns the time of its aim, if its stamps can be true.
    pub fn end_lap(&mut self, device: &Device, pools: &QueryPools, wall: Duration) -> Result<Option<Nanos>> {
        self.buffers.drain(..).for_each(|buffer| buffer.destroy(device));
        for (batch, readback) in self.readbacks.drain(..) {
            let note = |records: Records, bytes: &[u8]| (records.draws(bytes), records.limited(bytes, VERTICES));
            let mut read = readback.finish(device, note)?;
            for &(item, [run, index]) in &self.indirect[&batch] {
                let (draws, records) = read.remove(&item).unwrap_or((1, Vec::new()));
                self.runs[run].draws += u64::from(draws);
                self.runs[run].arguments.insert(index, records);
            }
        }
        Ok(self.queries.take().and_then(|queries| queries.into_span(device, &pools.returns, wall)))
    }
}
