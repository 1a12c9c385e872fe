//! A trace's calls, barriers and passes in the order that they execute.

use super::{
    bound::Bound,
    identity::{Prints, hash},
    names::Names,
    prints::{self, Action, Inputs, Objects, REMEMBERED},
    sizes,
};
use crate::{
    error::{Error, Fault, Result},
    measure::{Label, Labels, Naming, SiteKey},
    os::SharedProgress,
    state::{State, Step, Walk},
    survey::batches,
};
use ash::vk::{self, Handle};
use rustc_hash::{FxHashMap, FxHasher};
use std::{hash::Hasher, rc::Rc};
use vklap_format::{
    FrameNumber,
    codec::{self, Arena, Verbatim},
    results::{SiteKind, Size},
    schema::{
        Spelling,
        role::{Cmd, Edge, Role, Setting, Work},
    },
    trace::{BlockCall, Call, Record, Shaders, Trace},
};

/// What a reading looks at, apart from labels.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Labels,
    Passes,
    Calls,
}

/// What a visitor wants of a batch's calls, from the quickest to the slowest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attention {
    None,
    Runs,
    Sightings,
}

/// Calls of one family that follow one another.
pub struct Run {
    pub key: SiteKey,
    pub calls: usize,
    /// A hash of their arguments, if they draw or dispatch.
    pub sizes: u64,
}

pub struct Sighting<'a> {
    /// Of the walk through its batch.
    pub step: u64,
    pub key: SiteKey,
    /// Whether `--only` names a label around it.
    pub is_in_selected_region: bool,
    pub prints: Prints,
    pub size: &'a Size,
    /// Of a dispatch.
    pub constants: u64,
    /// The name of what it works on.
    pub target: Option<Rc<str>>,
}

pub trait Visitor {
    /// Begins a batch that has command buffers.
    fn batch(&mut self, _frame: FrameNumber) -> Attention {
        Attention::None
    }
    fn run(&mut self, _naming: &Naming, _run: Run) {}
    fn call(&mut self, _naming: &Naming, _sighting: Sighting) {}
    /// `label` is none for an end.
    fn label(&mut self, _queue: u64, _is_on_queue: bool, _label: Option<&str>) {}
}

pub struct Reading<'a> {
    pub trace: &'a Trace,
    pub naming: &'a mut Naming,
    pub progress: &'a SharedProgress,
}

struct Reader<'a, V> {
    naming: &'a mut Naming,
    visitor: &'a mut V,
    depth: Depth,
    /// By recorded queue.
    labels: FxHashMap<u64, Labels>,
    shaders: Shaders,
    objects: Objects,
    names: Names,
    /// By spelling and a hash of the arguments.
    actions: FxHashMap<(Spelling, u64), Rc<(Action, Size)>>,
    /// How many passes like each this frame has had.
    passes: (Option<FrameNumber>, FxHashMap<Prints, u64>),
}

/// What a batch has come to.
#[derive(Default)]
struct Place {
    device: vk::Device,
    bound: Bound,
    inputs: Inputs,
    /// The print of the pass that it is in.
    target: u64,
}

impl Reading<'_> {
    /// Shows `visitor` all batches up to the end of frame `last`.
    pub fn run(&mut self, depth: Depth, last: FrameNumber, visitor: &mut impl Visitor) -> Result<(), Error> {
        let (trace, survey, mut arena) = (self.trace, self.naming.survey.clone(), Arena::new());
        let (labels, shaders, objects, names, actions, passes) = Default::default();
        let mut reader =
            Reader { naming: self.naming, visitor, depth, labels, shaders, objects, names, actions, passes };
        let (mut state, mut records) = (State::new(&survey, false), trace.records());
        // What follows the last frame's end belongs to it, unless the trace was cut there.
        let has_rest = last.0 >= survey.contents.frames() && trace.is_complete();
        while has_rest || state.frames_ended() < last.0.min(survey.contents.frames()) {
            let Some(record) = records.read()? else { break };
            let followed = match &record {
                Record::Call(call) if State::took_effect(&survey, state.next_record, call) => {
                    reader.call(trace, &state, call, &arena)
                }
                _ => Ok(()),
            };
            match followed.and_then(|()| state.apply(&survey, trace.commands(), &record, &arena)) {
                Err(Fault::Malformed(reason)) => return Err(records.damage(reason).into()),
                // The lap comes to any other fault too, and can say where.
                _ => arena.reset(),
            }
            self.progress.beat();
        }
        Ok(())
    }
}

impl<V: Visitor> Reader<'_, V> {
    fn call(&mut self, trace: &Trace, state: &State, call: &Call, arena: &Arena) -> Result {
        let (command, target) = (call.header.spelling.command(), call.target());
        let decode = || codec::decode(command, call.payload, arena, &mut Verbatim);
        if self.depth > Depth::Labels && matches!(command.role(), Role::Name | Role::Destroy(_)) {
            self.names.see(vk::Device::from_raw(target), command, call.payload, arena)?;
        }
        if self.depth == Depth::Calls && Shaders::follows(command) {
            let (device, decoded) = (vk::Device::from_raw(target), decode()?);
            self.shaders.see(device, &decoded);
            self.shaders.see_address(device, &decoded, call.header.outcome.map_or(0, |outcome| outcome.returned.0));
        }
        match command.role() {
            Role::Submit => {
                for batch in batches(&decode()?).0.iter().filter(|batch| !batch.primaries.is_empty()) {
                    let frame = state.frames().current;
                    if self.passes.0.replace(frame) != Some(frame) {
                        self.passes.1.clear();
                    }
                    let attention = self.visitor.batch(frame);
                    self.batch(target, attention, Walk::new(&state.recordings, trace.commands(), &batch.primaries))?;
                }
            }
            Role::QueueLabel(Edge::Begin) => self.label(target, true, Some(&Label::of(&decode()?))),
            Role::QueueLabel(Edge::End) => self.label(target, true, None),
            _ if self.depth == Depth::Labels => {}
            Role::Create(kind) if Objects::KINDS.contains(&kind) => {
                let call = codec::decode(command, call.payload, arena, &mut self.objects)?;
                self.objects.add(&call)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn label(&mut self, queue: u64, is_on_queue: bool, label: Option<&Label>) {
        self.visitor.label(queue, is_on_queue, label.map(|label| &*label.text));
        // Nothing is named in that reading, which finds out how to.
        if self.depth > Depth::Labels {
            self.labels.entry(queue).or_default().follow(self.naming, is_on_queue, label);
        }
    }

    fn batch(&mut self, queue: u64, attention: Attention, mut walk: Walk) -> Result {
        let (mut place, mut arena) = (Place::default(), Arena::new());
        while let Some((step, what)) = walk.step()? {
            match what {
                Step::Enter { .. } if attention == Attention::None => walk.skip_if_plain(),
                Step::Enter { recording, begins_buffer: true } => {
                    place.bound.clear();
                    (place.device, place.inputs) = (recording.device, Inputs::default());
                }
                Step::Call(call) => match (attention, call.spelling.command().role()) {
                    (Attention::Sightings, _) | (_, Role::Cmd(Cmd::Label(_) | Cmd::SetState(Setting::Shaders))) => {
                        self.command(queue, &mut place, step, call, &arena)?
                    }
                    (Attention::Runs, _) => self.run(queue, &mut place, call, &mut walk)?,
                    (Attention::None, _) => {}
                },
                Step::Enter { .. } | Step::Leave { .. } => {}
            }
            arena.reset();
            if attention == Attention::None || self.depth < Depth::Calls {
                walk.skip_work()?;
            }
        }
        Ok(())
    }

    /// Shows the run that `first` begins, and moves past it.
    fn run(&mut self, queue: u64, place: &mut Place, first: BlockCall, walk: &mut Walk) -> Result {
        let (kind, work) = match first.spelling.command().role() {
            Role::Cmd(Cmd::Pass(Edge::Begin)) => (SiteKind::Pass, None),
            _ if self.depth < Depth::Calls => return Ok(()),
            Role::Cmd(Cmd::Barrier | Cmd::WaitEvents) => (SiteKind::Barrier, None),
            Role::Cmd(Cmd::Action(work)) => (SiteKind::Call, Some(work)),
            _ => return Ok(()),
        };
        let (mut calls, mut sizes) = (1, FxHasher::default());
        if work.is_some_and(|work| work.is_draw() || work == Work::Dispatch) {
            sizes.write(first.payload);
            walk.take_while(|spelling, payload| {
                if spelling == first.spelling {
                    calls += 1;
                    sizes.write(payload);
                    return Ok(true);
                }
                Ok(matches!(spelling.command().role(), Role::Cmd(Cmd::SetState(setting)) if setting != Setting::Shaders))
            })?;
        }
        let pipeline =
            work.and_then(|work| place.bound.pipeline(work, place.device, &self.shaders, &mut self.naming.sites));
        let path = self.labels.entry(queue).or_default().around(kind, self.naming).path;
        let key = SiteKey { kind, command: Some(first.spelling), path, pipeline };
        self.visitor.run(self.naming, Run { key, calls, sizes: sizes.finish() });
        Ok(())
    }

    fn command(&mut self, queue: u64, place: &mut Place, step: u64, call: BlockCall, arena: &Arena) -> Result {
        let command = call.spelling.command();
        let decode = || codec::decode(command, call.payload, arena, &mut Verbatim);
        let Role::Cmd(role) = command.role() else { return Ok(()) };
        let target = self.names.of(place.device, command, call.payload, arena)?;
        let show = |reader: &mut Self, kind, pipeline, prints, size: &Size, constants| {
            let region = reader.labels.entry(queue).or_default().around(kind, reader.naming);
            let key = SiteKey { kind, command: Some(call.spelling), path: region.path, pipeline };
            let sighting =
                Sighting { step, key, is_in_selected_region: region.is_selected, prints, size, constants, target };
            reader.visitor.call(reader.naming, sighting);
        };
        match role {
            Cmd::Label(Edge::Begin) => self.label(queue, false, Some(&Label::of(&decode()?))),
            Cmd::Label(Edge::End) => self.label(queue, false, None),
            _ if self.depth == Depth::Labels => {}
            Cmd::Pass(Edge::Begin) => {
                let (area, prints) = prints::of_pass(&codec::decode(command, call.payload, arena, &mut self.objects)?)?;
                let count = self.passes.1.entry([prints[0], prints[1], 0, 0, 0]).or_default();
                (place.target, *count) = (hash([prints[0], prints[1], *count]), *count + 1);
                show(self, SiteKind::Pass, None, prints, &sizes::of_pass(area), 0);
            }
            Cmd::Pass(Edge::End) => place.target = 0,
            _ if self.depth == Depth::Passes => {}
            Cmd::SetState(Setting::Shaders) => place.bound.bind(&decode()?),
            Cmd::SetState(Setting::Inputs | Setting::PushDescriptors) => {
                place.inputs.bind(call, &mut self.objects, arena)?
            }
            Cmd::Barrier | Cmd::WaitEvents => {
                show(self, SiteKind::Barrier, None, Prints::default(), &Size::default(), 0)
            }
            Cmd::Action(work) => {
                let known = self.action(call, arena)?;
                let pipeline = place.bound.pipeline(work, place.device, &self.shaders, &mut self.naming.sites);
                let constants = if work == Work::Dispatch { place.inputs.constants } else { 0 };
                let prints = place.inputs.prints(&known.0, work, place.target);
                show(self, SiteKind::Call, pipeline, prints, &known.1, constants);
            }
            _ => {}
        }
        Ok(())
    }

    fn action(&mut self, call: BlockCall, arena: &Arena) -> Result<Rc<(Action, Size)>> {
        let key = (call.spelling, twox_hash::XxHash3_64::oneshot(call.payload));
        if let Some(known) = self.actions.get(&key) {
            return Ok(known.clone());
        }
        if self.actions.len() >= REMEMBERED {
            self.actions.clear();
        }
        let decoded = codec::decode(call.spelling.command(), call.payload, arena, &mut Verbatim)?;
        let size = sizes::of_action(&decoded);
        Ok(self.actions.entry(key).or_insert(Rc::new((Action::new(&decoded, &size), size))).clone())
    }
}
