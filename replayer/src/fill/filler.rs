//! From a batch's recordings to command buffers that are ready for a queue.

use super::{
    capture::{Captures, Texels},
    encode::{Encoded, can_share},
    indirect::Readback,
    outliner::{Outlined, Request, outline},
    shares::{Scripted, Surroundings},
    shelf::{Buffers, Contents, Found, Shelf},
    subjects::{Origin, Siting, What},
    treatments::Treatments,
    trial::Trial,
};
use crate::{
    adapt::{DeviceIndex, Live, sparse::LiveBinds},
    device::{CommandPool, CommandPools, Device},
    error::Result,
    measure::{self, BatchId, ItemId, Labels, Naming, Op, Probe, Script, TimingMethod},
    os::SharedProgress,
    queue::Work,
    roster::{Roster, sizes::Records},
    state::{Binds, Key, Recording, Walk},
    survey::Mends,
    timing::{BatchQueries, Marks, QueryKind, QueryPools, Span, Stretch, Timed},
    translate::{Held, Translating},
};
use ash::vk::{self, Handle};
use rayon::prelude::*;
use std::sync::Arc;
use vklap_format::{
    CallNumber, FrameNumber,
    results::{CallRun, Detail, Execution, QueueId, SiteId, cuts},
    schema::Spelling,
    trace::BlockCall,
};

#[derive(Default)]
pub struct Filled {
    buffers: Buffers,
    pub queries: BatchQueries,
    pub marks: Option<Marks>,
    /// In the first lap, each with its item.
    runs: Vec<(usize, CallRun)>,
    readback: Option<Readback>,
    held: Held,
    binds: Option<LiveBinds>,
}

impl Filled {
    pub fn binding(binds: LiveBinds) -> Self {
        Self { binds: Some(binds), ..Self::default() }
    }

    pub fn last_action(&self) -> Option<Spelling> {
        self.buffers.encoded.last_action
    }
}

impl Work for Filled {
    fn binds(&self) -> Option<&[(Key, Binds)]> {
        self.binds.as_deref()
    }

    fn buffers(&self) -> &[vk::CommandBuffer] {
        &self.buffers.encoded.buffers
    }

    fn breaks(&self) -> &[usize] {
        &self.buffers.encoded.breaks
    }

    fn marks_passed(&self) -> Option<usize> {
        self.marks.as_ref().map(Marks::passed)
    }
}

/// How a batch is measured, and what the results call it.
#[derive(Clone, Copy)]
pub struct Measuring<'a> {
    pub method: &'a dyn TimingMethod,
    pub kind: QueryKind,
    /// Counted from 1, and the call that makes it.
    pub submission: (u32, CallNumber),
    pub queue: QueueId,
}

/// One batch to fill.
pub struct Order<'a, 'e> {
    pub walk: Walk<'a>,
    pub id: BatchId,
    pub frame: FrameNumber,
    pub owner: DeviceIndex,
    /// Of its queue, here and on the recording device.
    pub family: u32,
    pub recorded_family: u32,
    pub labels: &'e mut Labels,
    pub measuring: Option<Measuring<'e>>,
    /// Where to list the actions that write to buffers, if anywhere.
    pub buffer_writes: Option<&'e mut Vec<BlockCall<'a>>>,
}

/// A batch that lacks at most its command buffers.
pub struct Draft<'a> {
    id: BatchId,
    is_measured: bool,
    scripted: Scripted<'a>,
    found: Found,
    runs: Vec<(usize, CallRun)>,
    held: Held,
}

impl Draft<'_> {
    /// How many parts of it are left to fill.
    fn shares(&self) -> usize {
        if matches!(self.found, Found::Filled(_)) { 0 } else { self.scripted.starts.len() }
    }

    /// One for each of those.
    fn take_pools(&self, device: &Device, free: &mut CommandPools) -> Result<Vec<CommandPool>> {
        let to_keep = matches!(self.found, Found::Nothing(Some(_)));
        (0..self.shares()).map(|_| free.take(device, self.scripted.family, to_keep)).collect()
    }
}

pub struct Filler {
    pub naming: Naming,
    /// None while only command buffers are measured, and all of them.
    roster: Option<Roster>,
    /// Until a lap has put the roster's runs in the results.
    lists_runs: bool,
    /// The action commands in the measured batches of this lap, by spelling.
    executed: Vec<u64>,
    /// The batches that were measured in this lap.
    batches: usize,
    /// In a lap that is not measured: where pictures are taken.
    pub probes: Vec<Probe>,
    /// Each with the index of its probe.
    captures: Vec<(usize, Captures)>,
    /// In a lap that is not measured either: the experiment that it runs.
    pub trial: Option<Trial>,
    command_pools: CommandPools,
    shelf: Shelf,
    pub query_pools: QueryPools,
    pub translating: Translating,
    treatments: Treatments,
    pub progress: Arc<SharedProgress>,
}

impl Filler {
    pub fn new(device: &Device, mends: &Mends, naming: Naming, progress: Arc<SharedProgress>) -> Self {
        let (command_pools, query_pools) = (CommandPools::default(), QueryPools::new(device));
        let (executed, treatments) = (vec![0; Spelling::COUNT], Treatments::new(device, mends));
        Self {
            naming,
            roster: None,
            lists_runs: false,
            executed,
            batches: 0,
            probes: Vec::new(),
            captures: Vec::new(),
            trial: None,
            command_pools,
            shelf: Shelf::default(),
            query_pools,
            translating: Translating::default(),
            treatments,
            progress,
        }
    }

    pub fn set_roster(&mut self, roster: Option<Roster>) {
        (self.lists_runs, self.roster) = (roster.is_some(), roster);
    }

    pub fn roster(&self) -> Option<&Roster> {
        self.roster.as_ref()
    }

    /// The action commands that a lap measures, by spelling.
    pub fn executed(&self) -> &[u64] {
        let listed = self.roster.as_ref().filter(|_| !self.naming.selection.takes_all());
        listed.map_or(&self.executed, |roster| &roster.executed)
    }

    pub fn end_lap(&mut self) {
        self.lists_runs &= self.batches == 0;
    }

    pub fn begin_lap(&mut self) {
        self.batches = 0;
        self.executed.fill(0);
        self.naming.sites.begin_lap();
    }

    /// Whether a batch is filled just the same whichever batches have run before it. What is translated or tried is not,
    /// and filling a batch forgets the counts of the queries that it resets.
    pub fn fills_alike(&self, live: &Live) -> bool {
        let survey = &live.memory.survey;
        !survey.has_rays() && !survey.has_descriptor_buffers() && self.trial.is_none() && live.carried_counts.is_empty()
    }

    /// Batches must be drafted in the order of the trace.
    pub fn draft<'a>(&mut self, live: &mut Live, order: Order<'a, '_>) -> Result<Draft<'a>> {
        let Order { walk, id, frame, owner, family, recorded_family, labels, measuring, buffer_writes } = order;
        let is_tried = self.trial.as_ref().is_some_and(|trial| trial.looks_at(frame));
        let probed = (is_tried || self.probes.iter().any(|probe| probe.batch == id)).then_some(measure::Detail::Calls);
        let (translated, held) = self.translating.plan((live, owner), id.submit, walk.clone())?;
        let request = Request {
            live,
            owner,
            treatments: &self.treatments,
            naming: &mut self.naming,
            labels,
            roll: self.roster.as_ref().filter(|_| measuring.is_some()).and_then(|roster| roster.roll(self.batches)),
            detail: measuring.map(|measuring| measuring.method.detail()).or(probed),
            lists_buffer_writes: buffer_writes.is_some(),
            interruptions: &translated.interruptions(),
        };
        let mut outlined = outline(walk.clone(), request)?;
        outlined.outline.batch = self.batches;
        self.batches += usize::from(measuring.is_some());
        buffer_writes.into_iter().for_each(|list| list.append(&mut outlined.buffer_writes));
        let mut script = measuring.map(|measuring| measuring.method.script(&outlined.outline)).unwrap_or_default();
        for (index, probe) in self.probes.iter().enumerate().filter(|(_, probe)| probe.batch == id) {
            if probe.add_to(&mut script, &outlined.outline, self.captures.len() as u32) {
                self.captures.push((index, Captures::new(live, owner, probe)?));
            }
        }
        let (mut queries, mut marks, mut readback, mut altered, mut runs) = Default::default();
        if let Some(trial) = self.trial.as_mut().filter(|_| is_tried) {
            (script, altered, readback) = trial.script((live, owner), (id, walk.clone()), &outlined)?;
            queries =
                BatchQueries::new(&live.device, &mut self.query_pools, family, QueryKind::Timestamp, &script.slots)?;
        }
        prepare_splits(live, &outlined, &script)?;
        if let Some(measuring) = measuring {
            let Outlined { outline, subjects, .. } = &outlined;
            self.naming.sites.set_frame(frame);
            let (roster, handles, passes) =
                (self.roster.as_ref(), &live.devices[owner], &live.cache.descriptions.passes);
            let sites =
                Siting { roster, handles, passes, sites: &mut self.naming.sites }.assign(outline, subjects, &script);
            queries = self.queries(live, family, (frame, measuring), &outlined, &script, &sites)?;
            if measuring.kind == QueryKind::Marks {
                marks = Marks::new((&live.device, family), &script, &queries, &self.progress)?;
            } else if self.lists_runs {
                runs = self.runs(frame, &outlined, &sites);
                readback = Readback::plan(live, owner, (outline, subjects), &mut script)?;
            }
        }
        let Outlined { starts, fills, steps, .. } = outlined;
        let found = if self.fills_alike(live) && probed.is_none() && marks.is_none() && readback.is_none() {
            let (kind, ops, slots) = (measuring.map(|it| it.kind), script.ops[..].into(), script.slots[..].into());
            let contents = Contents { owner, families: [family, recorded_family], fills, steps, kind, ops, slots };
            self.shelf.take(contents, &mut queries, &mut self.query_pools)
        } else {
            Found::Nothing(None)
        };
        let scripted =
            Scripted { starts, owner, family, recorded_family, script, queries, marks, readback, altered, translated };
        Ok(Draft { id, is_measured: measuring.is_some(), scripted, found, runs, held })
    }

    /// On this thread.
    pub fn encode(&mut self, live: &Live, mut draft: Draft) -> Result<Filled> {
        draft.scripted.join_shares();
        let pools = draft.take_pools(&live.device, &mut self.command_pools)?;
        let around = self.surroundings(live, Some(&self.progress));
        let shares = Vec::from_iter(pools.into_iter().map(|pool| draft.scripted.encode(0, around, pool)));
        self.complete(draft, shares)
    }

    /// On several threads, if it [fills alike](Self::fills_alike). Each batch has its own error, for its own turn.
    pub fn encode_together(&mut self, live: &Live, mut drafts: Vec<Draft>) -> Result<Vec<Result<Filled>>> {
        let mut shares = Vec::new();
        for draft in &mut drafts {
            if !can_share(live, draft.scripted.owner, &draft.scripted.script) {
                draft.scripted.join_shares();
            }
            let (pools, scripted) = (draft.take_pools(&live.device, &mut self.command_pools)?, &draft.scripted);
            shares.extend(pools.into_iter().enumerate().map(|(share, pool)| (scripted, share, pool)));
        }
        let around = self.surroundings(live, None);
        let encode = |(scripted, share, pool): (&Scripted, _, _)| scripted.encode(share, around, pool);
        let all = || shares.into_par_iter().with_max_len(1).map(encode).collect::<Vec<_>>();
        let mut shares = self.progress.on_several_threads(all).into_iter();
        let join = |draft: Draft| {
            let own = shares.by_ref().take(draft.shares()).collect();
            self.complete(draft, own)
        };
        Ok(drafts.into_iter().map(join).collect())
    }

    fn surroundings<'a>(&'a self, live: &'a Live, progress: Option<&'a SharedProgress>) -> Surroundings<'a> {
        Surroundings { live, treatments: &self.treatments, captures: &self.captures, progress }
    }

    fn complete(&mut self, draft: Draft, shares: Vec<Result<(Encoded, CommandPool)>>) -> Result<Filled> {
        let Draft { id, is_measured, scripted, found, runs, mut held } = draft;
        let Scripted { mut queries, marks, mut readback, translated, .. } = scripted;
        let mut buffers = match found {
            Found::Filled(buffers) => buffers,
            Found::Nothing(tag) => Buffers { tag, ..Buffers::default() },
        };
        for share in shares {
            let (encoded, pool) = share?;
            buffers.encoded.append(encoded);
            buffers.pools.push(pool);
        }
        if is_measured {
            self.executed.iter_mut().zip(&buffers.encoded.executed).for_each(|(sum, count)| *sum += count);
        }
        held.workspace = translated.workspace;
        if let Some(trial) = &mut self.trial {
            trial.keep(id, std::mem::take(&mut queries), readback.take());
        }
        Ok(Filled { buffers, queries, marks, runs, readback, held, binds: None })
    }

    /// Takes back the buffers of a batch that has finished.
    pub fn take_back(&mut self, device: &Device, buffers: Buffers) -> Result {
        self.shelf.put(buffers).into_iter().try_for_each(|pool| self.command_pools.recycle(device, pool))
    }

    /// Before anything that may change how a batch is filled: none that is filled by now will run twice.
    #[inline]
    pub fn expect_change(&mut self, device: &Device) -> Result {
        self.shelf.clear().try_for_each(|pool| self.command_pools.recycle(device, pool))
    }

    /// By probe. The device must be idle.
    pub fn take_captured(&mut self, live: &mut Live) -> Result<Vec<Vec<Texels>>> {
        let mut all: Vec<_> = self.probes.drain(..).map(|_| Vec::new()).collect();
        for (probe, captures) in self.captures.drain(..) {
            all[probe] = captures.finish(live)?;
        }
        Ok(all)
    }

    fn runs(
        &mut self,
        frame: FrameNumber,
        outlined: &Outlined,
        sites: &[[Option<SiteId>; 2]],
    ) -> Vec<(usize, CallRun)> {
        let mut runs = Vec::new();
        for (item, (subject, sites)) in outlined.subjects.iter().zip(sites).enumerate() {
            let Some((roster, listing)) = self.roster.as_ref().zip(subject.listing) else { continue };
            for &site in sites.iter().flatten() {
                let size = self.naming.sites.size(&roster.sizes[listing.size as usize]);
                runs.push((item, CallRun::new(frame, site, subject.origin.call, size, listing.constants)));
            }
        }
        runs
    }

    /// Notes what a batch that has finished ran, and returns its queries and its buffers.
    pub fn finish(&mut self, device: &Device, filled: Filled) -> Result<(BatchQueries, Buffers)> {
        let (Filled { buffers, queries, marks, runs, readback, held, .. }, sites) = (filled, &mut self.naming.sites);
        self.translating.finish(device, held)?;
        marks.into_iter().for_each(Marks::destroy);
        let sizes = readback.map(|readback| readback.finish(device, Records::size)).transpose()?.unwrap_or_default();
        let sized = |(item, mut run): (usize, CallRun)| {
            run.size = sizes.get(&item).map_or(run.size, |size| sites.size(size));
            run
        };
        let runs: Vec<_> = runs.into_iter().map(sized).collect();
        if !runs.is_empty() {
            sites.add_detail(Detail::Runs(runs));
        }
        Ok((queries, buffers))
    }

    /// The queries that a script needs, and what each pair stands for.
    fn queries(
        &mut self,
        live: &Live,
        family: u32,
        (frame, Measuring { kind, submission: (submission, submit), queue, .. }): (FrameNumber, Measuring),
        Outlined { outline, subjects, executions, .. }: &Outlined,
        script: &Script,
        sites: &[[Option<SiteId>; 2]],
    ) -> Result<BatchQueries> {
        let mut queries = BatchQueries::new(&live.device, &mut self.query_pools, family, kind, &script.slots)?;
        let timed = |item: ItemId, site| {
            let Origin { execution, index, call } = subjects[item.index()].origin;
            Timed { site, execution, index, call }
        };
        let site = |item: ItemId| sites[item.index()].into_iter().flatten().next();
        let own = |item: ItemId| timed(item, site(item).expect("a script reports what it measures"));
        let span = |what, begin, end| Span { what, begin: queries.slots(begin), end: queries.slots(end) };
        let spans =
            script.spans.iter().map(|&measure::Span { item, begin, end }| span(own(item), begin, end)).collect();
        let stretch = |measure::Stretch { holds, place, pass, buffer, begin, end, members }: &measure::Stretch| {
            let kind = cuts::Stretch::new(*holds, *place, pass.map(|pass| own(pass).site));
            let first = script.members[members.clone()].first().copied().or(*pass).unwrap_or(*buffer);
            Stretch {
                span: span(timed(first, self.naming.sites.stretch(kind)), *begin, *end),
                kind,
                members: members.clone(),
            }
        };
        (queries.stretches, queries.spans) = (script.stretches.iter().map(stretch).collect(), spans);
        (queries.batch, queries.members) =
            (outline.batch, script.members.iter().map(|&item| (item.index(), own(item))).collect());
        let execution = |&&Recording { handle, fill, .. }: &&Recording| Execution {
            frame,
            submission,
            queue,
            command_buffer: handle.as_raw(),
            fill,
        };
        queries.submit = submit;
        queries.executions = executions.iter().map(execution).collect();
        Ok(queries)
    }

    /// Every batch must have finished, and been taken back.
    pub fn destroy(mut self, device: &Device) {
        self.command_pools.destroy(device, self.shelf.clear());
        self.query_pools.destroy(device);
        self.translating.destroy(device);
    }
}

fn prepare_splits(live: &mut Live, Outlined { outline, subjects, .. }: &Outlined, script: &Script) -> Result {
    for (at, _) in script.ops.iter().filter(|(_, op)| *op == Op::SplitPass) {
        let begun = outline.boundaries[outline.boundaries.partition_point(|boundary| boundary.at < *at)].item;
        if let What::Pass(_, pass) = subjects[begun.index()].what {
            live.cache.descriptions.passes.prepare_split(&live.device, pass)?;
        }
    }
    Ok(())
}
