//! Walks the records, and shows every struct of every call to each subject.

use super::{
    applications::Applications,
    buffers::Buffers,
    context::Context,
    descriptors::Descriptors,
    devices::Devices,
    edges::Edges,
    failures::Failures,
    fixed_function,
    groups::Groups,
    ids::{BlockFacts, RecordNumber},
    images::Images,
    labels::LabelNumbers,
    maintenance,
    memory::Memory,
    names::Names,
    needs::Need,
    neutral::is_neutral,
    passes::Passes,
    pipelines::{Pipelines, creates_shaders},
    polls::PollFinder,
    repeats::RepeatedUpdates,
    skim::Skim,
    sparse::Sparse,
    stalls::Stalls,
    structures::Structures,
};
use crate::gpu::Feature;
use ash::vk::{self, Handle};
use rangemap::RangeSet;
use vklap_format::{
    Malformed,
    codec::{self, Arena, Verbatim},
    schema::{
        Command, EnumId, HandleKind, Scope, StructId, Ty, args,
        role::{Cmd, Edge, MemoryCall, Role},
    },
    trace::{BlockHeader, Call, Census, Cue, Note, Place, Record, Trace},
    view::{AnyView, Observer},
};

/// How many of a block's last calls are remembered, so that a repeat need not be decoded.
const RECENT_CALLS: usize = 65;

/// How the calls of one command are treated.
struct Treatment {
    is_noted: bool,
    is_structure: bool,
    skim: Option<Skim>,
    /// Its place among the recent calls.
    slot: usize,
}

impl Treatment {
    fn of(command: Command) -> Self {
        // A label is a repeat only of the label just before it, whichever command began that one.
        let is_label = matches!(command.role(), Role::Cmd(Cmd::Label(Edge::Begin)));
        let slot = if is_label { RECENT_CALLS - 1 } else { command as usize % (RECENT_CALLS - 1) };
        let is_structure =
            matches!(command.role(), Role::Cmd(Cmd::Label(_) | Cmd::Execute)) || command == Command::CmdBeginRendering;
        Self { is_noted: false, is_structure, skim: Skim::of(command), slot }
    }
}

pub struct Surveyor {
    pub census: Census,
    pub context: Context,
    pub applications: Applications,
    pub groups: Groups,
    pub devices: Devices,
    pub memory: Memory,
    pub images: Images,
    pub buffers: Buffers,
    pub pipelines: Pipelines,
    pub labels: LabelNumbers,
    pub failures: Failures,
    pub names: Names,
    pub blocks: Vec<BlockFacts>,
    pub compilations: Vec<RecordNumber>,
    pub edges: Edges,
    pub stalls: Stalls,
    pub addresses: RangeSet<u64>,
    pub has_captures: bool,
    pub polls: PollFinder,
    pub structures: Structures,
    sparse: Sparse,
    descriptors: Descriptors,
    repeats: RepeatedUpdates,
    passes: Passes,
    /// By [`Command`].
    treatments: Vec<Treatment>,
}

impl Observer for Surveyor {
    #[inline]
    fn enumerant(&mut self, id: EnumId, value: i64) {
        self.context.value(id, value);
    }

    #[inline]
    fn structure(&mut self, any: AnyView<'_>) {
        // Some programs have millions of these, and they are one subject's at most.
        match any.id() {
            StructId::UpdateDescriptorSetsArgs | StructId::DescriptorBufferInfo | StructId::DescriptorImageInfo => {}
            StructId::WriteDescriptorSet => {
                let subjects = (&mut self.images, &mut self.buffers, &self.pipelines.writers);
                self.descriptors.write(&mut self.context, any.view(), subjects)
            }
            _ => self.show_to_all(any),
        }
    }
}

impl Surveyor {
    #[inline(never)]
    fn show_to_all(&mut self, any: AnyView<'_>) {
        let (context, id) = (&mut self.context, any.id());
        if !id.info().extends.is_empty() && !Feature::are_in(id) && !is_neutral(any) {
            context.need(Need::Struct(id));
        }
        self.devices.see(context, any, &self.census);
        self.memory.see(context, any, &self.buffers, &self.census);
        self.images.see(context, any);
        maintenance::see(context, any, &self.images);
        self.groups.see(context, any);
        self.passes.see(context, any);
        self.buffers.see(context, any);
        self.descriptors.see(context, any, (&mut self.images, &mut self.buffers, &self.pipelines.writers));
        fixed_function::see(context, any, &self.passes);
        self.pipelines.see(context, any);
        self.structures.see(context, any);
        self.sparse.see(context, any);
        self.labels.see(any);
        self.names.see(context, any);
    }

    pub fn new() -> Self {
        Self {
            census: Census::default(),
            context: Context::new(),
            applications: Applications::default(),
            groups: Groups::default(),
            devices: Devices::default(),
            memory: Memory::default(),
            images: Images::default(),
            buffers: Buffers::default(),
            pipelines: Pipelines::default(),
            labels: LabelNumbers::default(),
            failures: Failures::default(),
            names: Names::default(),
            blocks: Vec::new(),
            compilations: Vec::new(),
            edges: Edges::default(),
            stalls: Stalls::default(),
            addresses: RangeSet::new(),
            has_captures: false,
            polls: PollFinder::default(),
            structures: Structures::default(),
            sparse: Sparse::default(),
            descriptors: Descriptors::default(),
            repeats: RepeatedUpdates::default(),
            passes: Passes::default(),
            treatments: Command::ALL.iter().copied().map(Treatment::of).collect(),
        }
    }

    /// Another, which is to be given the trace from its start, if this one has passed over something that it needs.
    pub fn successor(&self) -> Option<Self> {
        (self.descriptors.has_odd_dynamic_offset && !self.descriptors.remembers_writes).then(|| {
            let mut next = Self::new();
            next.descriptors.remembers_writes = true;
            next
        })
    }

    /// Takes each record of the trace in turn.
    pub fn record(&mut self, trace: &Trace, record: &Record, arena: &Arena) -> Result<(), Malformed> {
        match record {
            Record::Block(header, calls) => self.block(trace, header, calls, arena)?,
            Record::Call(call) => {
                self.call(call, arena)?;
                let is_submit = call.header.spelling.command().is_submit();
                self.failures.called(self.context.record, &call.header);
                self.labels.pass(call.header.ends_frame, is_submit);
                self.images.uploads_depth &= !is_submit;
            }
            Record::Returned(thread, outcome) => self.failures.returned(*thread, outcome),
            Record::MemoryWrite(write) => self.memory.touch((write.device, write.memory.as_raw())),
            Record::Note(Note::Expected(expected)) => {
                if let Place::Memory { memory, .. } = expected.place {
                    self.memory.touch((vk::Device::from_raw(expected.device), memory));
                }
            }
            Record::Note(note) => match Cue::of(note) {
                Some(Cue::DepthTexels(_)) => self.images.uploads_depth = true,
                Some(Cue::Available { pool, first, count, .. }) => {
                    _ = self.polls.available(self.context.record, pool, first, count)
                }
                Some(Cue::Tiles { image, tiles, .. }) => self.sparse.tiles(&mut self.context, image, tiles),
                Some(Cue::Captured { .. }) => self.has_captures = true,
                _ => {}
            },
        }
        self.edges.see(self.context.record, record);
        self.context.record.0 += 1;
        // A block's calls were counted as it was walked.
        if matches!(record, Record::Block(..)) { Ok(()) } else { self.census.add(trace, record) }
    }

    #[inline]
    fn enter(&mut self, command: Command) {
        self.context.next_call(command);
        if !self.treatments[command as usize].is_noted {
            self.treatments[command as usize].is_noted = true;
            self.context.need(Need::Command(command));
        }
    }

    fn call(&mut self, call: &Call, arena: &Arena) -> Result<(), Malformed> {
        let command = call.header.spelling.command();
        let (info, role) = (command.info(), command.role());
        self.context.device = vk::Device::from_raw(call.target());
        self.memory.count(command);
        let result = call.header.outcome.map(|outcome| outcome.returned.result()).unwrap_or_default();
        // Of several pipelines, some may be made though the call fails.
        let failed = role != Role::Create(HandleKind::Pipeline)
            && info.returns == Ty::Enum(EnumId::Result)
            && result.as_raw() < 0;
        let needs_nothing = role.only_asks() || (info.scope != Scope::Device && command != Command::CreateDevice);
        if failed || needs_nothing {
            self.context.next_call(command);
            let decoded = codec::decode(command, call.payload, arena, &mut Verbatim)?;
            if !failed {
                self.applications.call(&decoded);
                self.devices.learn(&self.context, &decoded);
                self.stalls.call(self.context.record, call.target(), &decoded);
                self.polls.call(self.context.record, call.target(), &decoded, result);
                if let Some(args) = decoded.try_view::<args::GetSwapchainImagesKHR>() {
                    self.images.add_swapchain_images(&self.context, args);
                }
                let buffer = decoded.try_view::<args::GetBufferDeviceAddress>().and_then(|args| args.info());
                let size = buffer.and_then(|info| self.buffers.size(self.context.key(info.buffer)));
                let size = size.or((role == Role::Memory(MemoryCall::GetStructureAddress)).then_some(0));
                let start = call.header.outcome.map_or(0, |outcome| outcome.returned.0);
                self.addresses.extend(size.and_then(|size| Some(start..start.checked_add(size)?.checked_add(1)?)));
            }
            return Ok(());
        }
        self.enter(command);
        // Writes that are remembered replace one another, so each counts.
        if !self.descriptors.remembers_writes && self.repeats.includes(call, self.pipelines.writers.relaid_sets) {
            return Ok(());
        }
        if role == Role::BindSparse {
            self.devices.note_binding(call.target());
        }
        if matches!(role, Role::Create(HandleKind::Pipeline | HandleKind::ShaderEXT)) {
            self.compilations.push(self.context.record);
        }
        self.context.is_cited = false;
        if creates_shaders(command) {
            self.context.defer();
        }
        let decoded = codec::decode_observed(command, call.payload, arena, self)?;
        self.applications.call(&decoded);
        self.stalls.call(self.context.record, call.target(), &decoded);
        self.polls.call(self.context.record, call.target(), &decoded, result);
        if let Some((kind, created)) = decoded.outputs().filter(|_| command != Command::CreateDevice) {
            self.names.created(&self.context, kind, created);
            if let Some(uses) = self.context.take_deferred() {
                self.pipelines.created(&self.context, uses, created);
            }
        }
        Ok(())
    }

    fn block(&mut self, trace: &Trace, header: &BlockHeader, calls: &[u8], arena: &Arena) -> Result<(), Malformed> {
        let family = self.devices.family_of(header.command_buffer);
        self.context.device = family.0;
        // A call that repeats its command's last one can need nothing new.
        let mut recent: [Option<(Command, &[u8])>; RECENT_CALLS] = [None; RECENT_CALLS];
        let (before, mut has_structure) = (self.context.place.call, false);
        for call in trace.block_calls(calls) {
            let call = call?;
            let command = call.spelling.command();
            self.census.count(call.spelling);
            self.enter(command);
            let treatment = &self.treatments[command as usize];
            if treatment.skim.as_ref().is_some_and(|skim| skim.passes(call.payload)) {
                continue;
            }
            has_structure |= treatment.is_structure;
            let seen = Some((command, call.payload));
            if std::mem::replace(&mut recent[treatment.slot], seen) != seen || PollFinder::follows(command) {
                self.devices.note_use(family, self.context.place);
                let decoded = codec::decode_observed(command, call.payload, arena, self)?;
                self.stalls.command(header.command_buffer, &decoded);
                self.polls.command(header.command_buffer, &decoded);
            }
        }
        self.applications.count(family.0, self.context.place.call - before);
        self.blocks.push(BlockFacts { calls: self.context.place.call - before, has_structure });
        Ok(())
    }
}
