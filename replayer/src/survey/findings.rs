//! What a survey finds.

use super::{
    buffers::{BufferKey, OddOffsets},
    devices::{FamilyUse, RecordedQueue},
    edges::{Edges, Span},
    ids::{BlockFacts, ObjectId, RecordNumber},
    images::{ImageUse, ZERO_INITIALIZED},
    labels::Labels,
    mends::Mends,
    needs::ImageKind,
    needs::{CallPlace, Need, Uses},
    pipelines::Pipelines,
    polls::Polls,
    structures::Demand,
    surveyor::Surveyor,
};
use crate::gpu::{Abilities, Application, Feature, Instance, Unavailable};
use ash::vk;
use rangemap::RangeSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::Arc,
    time::Duration,
};
use vklap_format::{
    FrameNumber, FrameRange, ReadError,
    codec::Arena,
    schema::{Command, EnumId},
    trace::{Census, Trace},
};
use vklap_format_released::trace as released;

/// Of that frame and the next, as they were recorded.
const LONGEST_RUN_UP: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Survey {
    /// Only [`take`](Self::take) fills it.
    pub census: released::Census,
    pub(crate) contents: Census,
    /// Some shader dereferences device addresses.
    pub follows_addresses: bool,
    /// The allocations that the host touches, by their place among the trace's `vkAllocateMemory` calls.
    pub mapped: FxHashSet<u64>,
    /// In the order that the program first asked for them.
    pub queues: Vec<RecordedQueue>,
    /// The recording device's properties, as far as the program asked for them.
    pub(crate) recorded: Abilities,
    /// That of the instance whose devices do the most.
    pub(crate) application: Application,
    /// The most GPUs that one recorded device stands for.
    pub(crate) group_size: u32,
    /// The trace's file name, for messages.
    pub(crate) name: String,
    /// What any recorded device enabled.
    pub(crate) extensions: BTreeSet<String>,
    pub(crate) features: BTreeSet<Feature>,
    pub(crate) families: BTreeMap<(vk::Device, u32), FamilyUse>,
    pub(crate) uses: Uses,
    /// What is used only by shader modules and pipelines that are never bound.
    pub(crate) idle_uses: Uses,
    pub(crate) images: FxHashMap<ImageKind, ImageUse>,
    pub(crate) odd_offsets: FxHashMap<BufferKey, OddOffsets>,
    pub(crate) labels: Labels,
    /// In order.
    pub(crate) blocks: Vec<BlockFacts>,
    /// The calls that create pipelines or shader objects, in order.
    pub(crate) compilations: Vec<RecordNumber>,
    pub(crate) edges: Edges,
    /// By each submission that waits for a later signal, the record that lets the last of it go.
    pub(crate) releases: FxHashMap<RecordNumber, RecordNumber>,
    /// All device addresses that any buffer ever has, with the one after its end.
    pub(crate) addresses: RangeSet<u64>,
    /// It holds opaque capture addresses.
    pub(crate) has_captures: bool,
    /// Empty until [`find_addresses`](crate::find_addresses) has filled it.
    pub(crate) mends: Arc<Mends>,
    pub(crate) polls: Polls,
    /// Of each acceleration structure that is ever given contents.
    pub(crate) demands: FxHashMap<ObjectId, Demand>,
    /// Some shader takes an acceleration structure by its address.
    pub(crate) converts_addresses: bool,
    pub(crate) stores_at_addresses: bool,
    /// Those that have a descriptor buffer.
    pub(crate) descriptor_allocations: FxHashSet<ObjectId>,
    shaded_ranges: FxHashMap<ObjectId, RangeSet<u64>>,
    /// Some attachment passes from one queue family to another.
    pub(crate) transfers_attachments: bool,
    pub(crate) allocates_lazily: bool,
    is_complete: bool,
    idle_calls: FxHashSet<RecordNumber>,
    failed_calls: FxHashSet<RecordNumber>,
    mapped_allocations: FxHashSet<ObjectId>,
    working_allocations: FxHashSet<ObjectId>,
    /// Each allocation, with the start and end of a buffer in it.
    buffer_ranges: BTreeSet<(ObjectId, u64, u64)>,
    /// The names that the program gave to what some [`CallPlace`]s create, by call and element.
    names: FxHashMap<(u64, u32), String>,
}

impl Survey {
    /// Every call is checked, so a trace that can be surveyed can be decoded.
    pub fn read(trace: &Trace) -> Result<Self, ReadError> {
        Self::read_watched(trace, |_| {})
    }

    /// The same, and tells `progress` the chunks done and the chunks in all, each time that it reaches another.
    pub(crate) fn read_watched(trace: &Trace, mut progress: impl FnMut((usize, usize))) -> Result<Self, ReadError> {
        let (mut surveyor, mut records, mut arena) = (Surveyor::new(), trace.records(), Arena::new());
        let mut reported = None;
        while let Some(record) = records.read()? {
            surveyor.record(trace, &record, &arena).map_err(|reason| records.damage(reason))?;
            arena.reset();
            if let Some(next) = surveyor.successor() {
                (surveyor, records) = (next, trace.records());
            }
            let reached = records.progress();
            if reported.replace(reached) != Some(reached) {
                progress(reached);
            }
        }
        Ok(Self::of(trace, surveyor))
    }

    fn of(trace: &Trace, surveyor: Surveyor) -> Self {
        let Surveyor { census, context, mut devices, memory, images, buffers, pipelines, mut edges, .. } = surveyor;
        edges.stalls = surveyor.stalls.found;
        let mut uses = context.into_uses();
        let odd_offsets = buffers.into_odd_offsets(&pipelines.writers, &mut uses);
        let Pipelines { follows_addresses, converts_addresses, stores_at_addresses, .. } = pipelines;
        let idle = pipelines.into_idle();
        Self {
            follows_addresses,
            mapped: memory.mapped.values().copied().collect(),
            recorded: devices.take_recorded_abilities(&census),
            application: surveyor.applications.into_busiest(),
            group_size: surveyor.groups.largest,
            queues: devices.queues,
            name: trace.file().path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
            extensions: devices.extensions,
            features: devices.features,
            families: devices.families,
            uses,
            idle_uses: idle.uses,
            edges,
            releases: surveyor.stalls.releases,
            addresses: surveyor.addresses,
            has_captures: surveyor.has_captures,
            mends: Arc::default(),
            polls: surveyor.polls.found,
            demands: surveyor.structures.demands,
            converts_addresses,
            stores_at_addresses,
            descriptor_allocations: memory.with_descriptors,
            shaded_ranges: memory.shaded,
            transfers_attachments: images.transfers_attachments,
            allocates_lazily: memory.allocates_lazily,
            images: images.uses,
            odd_offsets,
            labels: surveyor.labels.judge(census.frame_rule()),
            blocks: surveyor.blocks,
            compilations: surveyor.compilations,
            is_complete: trace.is_complete(),
            idle_calls: idle.calls,
            failed_calls: surveyor.failures.failed,
            mapped_allocations: memory.mapped.into_keys().collect(),
            working_allocations: memory.working,
            buffer_ranges: memory.buffer_ranges,
            names: surveyor.names.given,
            contents: census,
            census: Default::default(),
        }
    }

    /// An instance under the program's own names and versions, so that drivers behave as they would for it.
    pub fn instance(&self, validate: bool) -> Result<Instance, Unavailable> {
        Instance::for_application(&self.application, validate)
    }

    /// `frames` start within the trace.
    pub(crate) fn span(&self, frames: FrameRange) -> Span {
        let last = frames.last.min(FrameNumber(self.contents.frames()));
        self.edges.span(self.contents.frame_rule(), FrameRange { last, ..frames }, self.is_complete)
    }

    /// The same, but past the host's own work at the start of the trace, which no lap needs to repeat.
    pub(crate) fn span_of_laps(&self, frames: FrameRange) -> Span {
        let span = self.span(frames);
        Span { start: span.start.max(self.edges.first_work().unwrap_or_default()), ..span }
    }

    /// `frames`, and the one before them if that is quick.
    pub(crate) fn with_run_up(&self, frames: FrameRange) -> FrameRange {
        let is_quick = self.edges.follows_within(self.contents.frame_rule(), frames.first, LONGEST_RUN_UP);
        FrameRange { first: FrameNumber(frames.first.0 - u32::from(is_quick)), ..frames }
    }

    /// Like `pipeline "marks", call 41`.
    pub(crate) fn describe(&self, place: CallPlace) -> String {
        let what = self.names.get(&(place.call, place.element)).map_or(place.command.info().name, String::as_str);
        format!("{what}, call {}", place.call)
    }

    pub(crate) fn calls(&self, command: Command) -> bool {
        self.uses.needs.contains_key(&Need::Command(command))
    }

    pub(crate) fn has_rays(&self) -> bool {
        use Command::*;
        [CreateAccelerationStructureKHR, CmdTraceRaysKHR, CmdTraceRaysIndirectKHR, CmdTraceRaysIndirect2KHR]
            .into_iter()
            .any(|command| self.calls(command))
    }

    pub(crate) fn has_descriptor_buffers(&self) -> bool {
        self.calls(Command::CmdBindDescriptorBuffersEXT) || self.calls(Command::GetDescriptorEXT)
    }

    /// Whether shaders or commands reach buffers by their addresses.
    pub(crate) fn uses_addresses(&self) -> bool {
        self.follows_addresses || self.has_rays() || self.has_descriptor_buffers()
    }

    /// Whether shaders may write there other than through an address.
    pub(crate) fn may_shade(&self, allocation: ObjectId, range: &Range<u64>) -> bool {
        self.shaded_ranges.get(&allocation).is_some_and(|shaded| shaded.overlaps(range))
    }

    /// Whether some image starts as all zero.
    pub(crate) fn has_zeroed_images(&self) -> bool {
        self.uses.needs.contains_key(&Need::Value(EnumId::ImageLayout, ZERO_INITIALIZED.as_raw().into()))
    }

    /// Whether the host ever touches the allocation.
    pub(crate) fn is_mapped(&self, allocation: ObjectId) -> bool {
        self.mapped_allocations.contains(&allocation)
    }

    /// Whether the host touches the allocation, and all its buffers are only for copies.
    pub(crate) fn is_staging(&self, allocation: ObjectId) -> bool {
        self.is_mapped(allocation) && !self.working_allocations.contains(&allocation)
    }

    /// Whether the call creates shader modules or pipelines, none of which is ever bound or part of one that is.
    pub(crate) fn is_idle(&self, call: RecordNumber) -> bool {
        self.idle_calls.contains(&call)
    }

    /// Whether the call was recorded before it ran, and then returned an error.
    pub(crate) fn has_failed(&self, call: RecordNumber) -> bool {
        self.failed_calls.contains(&call)
    }

    /// The distinct ranges of the allocation that buffers are ever bound to, by their start. They may overlap.
    pub(crate) fn buffer_ranges(&self, allocation: ObjectId) -> impl Iterator<Item = Range<u64>> {
        let all = (allocation, 0, 0)..=(allocation, u64::MAX, u64::MAX);
        self.buffer_ranges.range(all).map(|&(_, start, end)| start..end)
    }
}

/// With the released schema's types.
impl Survey {
    /// As [`read`](Self::read), for a trace that has only the released calls.
    pub fn take(trace: &released::Trace) -> Result<Self, ReadError> {
        let mut survey = Self::read(&trace.to_current()?)?;
        survey.census = released::Census::take(trace)?;
        Ok(survey)
    }
}
