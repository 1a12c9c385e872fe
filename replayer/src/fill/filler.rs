//! From a batch's recordings to command buffers that are ready for a queue.

use super::{
    encode::{Sources, encode},
    outliner::{Outlined, Request, outline},
    subjects::{Origin, What, assign_sites},
    treatments::Treatments,
};
use crate::{
    adapt::{DeviceIndex, Live, Translator},
    device::{CommandPool, CommandPools, Device},
    error::Result,
    measure::{self, ItemId, Labels, Naming, Op, Script, TimingMethod},
    os::SharedProgress,
    queue::Work,
    state::{Recording, Walk},
    timing::{BatchQueries, QueryKind, QueryPools, Span, Stretch, Timed},
};
use ash::vk::{self, Handle};
use std::sync::Arc;
use vklap_format::{
    FrameNumber,
    results::{Execution, QueueId, cuts},
    schema::Spelling,
    trace::BlockCall,
};

#[derive(Default)]
pub struct Filled {
    pub buffers: Vec<vk::CommandBuffer>,
    pub pool: Option<CommandPool>,
    pub queries: BatchQueries,
}

impl Work for Filled {
    fn buffers(&self) -> &[vk::CommandBuffer] {
        &self.buffers
    }
}

/// How a batch is measured, and what the results call it.
#[derive(Clone, Copy)]
pub struct Measuring<'a> {
    pub method: &'a dyn TimingMethod,
    pub kind: QueryKind,
    pub frame: FrameNumber,
    pub submission: u32,
    pub queue: QueueId,
}

/// One batch to fill.
pub struct Order<'a, 'e> {
    pub walk: Walk<'a>,
    pub owner: DeviceIndex,
    /// Of its queue, here and on the recording device.
    pub family: u32,
    pub recorded_family: u32,
    pub labels: &'e mut Labels,
    pub measuring: Option<Measuring<'e>>,
    /// Where to list the actions that write to buffers, if anywhere.
    pub buffer_writes: Option<&'e mut Vec<BlockCall<'a>>>,
}

pub struct Filler {
    pub naming: Naming,
    /// The action commands that were measured, by spelling.
    pub executed: Vec<u64>,
    /// The batches that were measured in this lap.
    batches: usize,
    pub command_pools: CommandPools,
    pub query_pools: QueryPools,
    treatments: Treatments,
    progress: Arc<SharedProgress>,
}

impl Filler {
    pub fn new(device: &Device, naming: Naming, progress: Arc<SharedProgress>) -> Self {
        let (command_pools, query_pools) = (CommandPools::default(), QueryPools::new(device));
        let (executed, treatments) = (vec![0; Spelling::COUNT], Treatments::new(device));
        Self { naming, executed, batches: 0, command_pools, query_pools, treatments, progress }
    }

    pub fn begin_lap(&mut self) {
        self.batches = 0;
        self.executed.fill(0);
        self.naming.sites.begin_lap();
    }

    pub fn fill(&mut self, live: &mut Live, order: Order) -> Result<Filled> {
        let Order { walk, owner, family, recorded_family, labels, measuring, buffer_writes } = order;
        let request = Request {
            live,
            owner,
            treatments: &self.treatments,
            naming: &mut self.naming,
            labels,
            executed: &mut self.executed,
            detail: measuring.map(|measuring| measuring.method.detail()),
            lists_buffer_writes: buffer_writes.is_some(),
        };
        let mut outlined = outline(walk.clone(), request)?;
        outlined.outline.batch = self.batches;
        self.batches += usize::from(measuring.is_some());
        buffer_writes.into_iter().for_each(|list| list.append(&mut outlined.buffer_writes));
        let script = measuring.map(|measuring| measuring.method.script(&outlined.outline)).unwrap_or_default();
        prepare_splits(live, &outlined, &script)?;
        let queries = match measuring {
            Some(measuring) => self.queries(live, owner, family, measuring, &outlined, &script)?,
            None => BatchQueries::default(),
        };

        let (mut pool, mut translator) = (self.command_pools.take(&live.device, family)?, Translator::new(live, owner));
        translator.running_family = recorded_family;
        let (treatments, progress) = (&self.treatments, &*self.progress);
        let sources = Sources { live, treatments, script: &script, queries: &queries, progress };
        let buffers = encode(walk, sources, translator, &mut pool)?;
        Ok(Filled { buffers, pool: Some(pool), queries })
    }

    /// The queries that a script needs, and what each pair stands for.
    fn queries(
        &mut self,
        live: &Live,
        owner: DeviceIndex,
        family: u32,
        Measuring { kind, frame, submission, queue, .. }: Measuring,
        Outlined { outline, subjects, executions, .. }: &Outlined,
        script: &Script,
    ) -> Result<BatchQueries> {
        self.naming.sites.set_frame(frame);
        let sites = assign_sites(outline, subjects, script, &live.devices[owner], &mut self.naming.sites);
        let mut queries = BatchQueries::new(&live.device, &mut self.query_pools, family, kind, &script.slots)?;
        let timed = |item: ItemId, site| {
            let Origin { execution, index } = subjects[item.index()].origin;
            Timed { site, execution, index }
        };
        let own = |item: ItemId| timed(item, sites[item.index()].expect("a script reports what it measures"));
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
        queries.executions = executions.iter().map(execution).collect();
        Ok(queries)
    }

    /// Every batch must have finished, and given back its pools.
    pub fn destroy(mut self, device: &Device) {
        self.command_pools.destroy(device);
        self.query_pools.destroy(device);
    }
}

fn prepare_splits(live: &mut Live, Outlined { outline, subjects, .. }: &Outlined, script: &Script) -> Result {
    for (at, _) in script.ops.iter().filter(|(_, op)| *op == Op::SplitPass) {
        let begun = outline.boundaries[outline.boundaries.partition_point(|boundary| boundary.at < *at)].item;
        if let What::Pass(_, _, pass) = subjects[begun.index()].what {
            live.cache.descriptions.passes.prepare_split(&live.device, pass)?;
        }
    }
    Ok(())
}
