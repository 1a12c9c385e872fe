//! The queries of one batch, and the pools that they come from.

use super::clock::Ticks;
use crate::{
    device::Device,
    error::Result,
    measure::{Quirks, Slot},
};
use ash::vk;
use std::{ops::Range, sync::mpsc, time::Duration};
use vklap_format::{
    CallNumber, Nanos,
    results::{Execution, SiteId, cuts},
    schema::{Args, Command, Function, args},
};

const POOL_QUERIES: u32 = 2048;

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub enum QueryKind {
    #[default]
    Timestamp,
    Statistics,
    /// No queries: the batch has [`Marks`](super::Marks) instead.
    Marks,
}

pub fn quirks(device: &Device) -> Quirks {
    let vk::PhysicalDeviceProperties { vendor_id, api_version, device_type, .. } = device.gpu.properties;
    // Lavapipe 22 crashes on a query that counts compute invocations, once push constants have been set for a bind
    // point without a pipeline.
    let is_old_lavapipe =
        vendor_id == vk::VendorId::MESA.as_raw() as u32 && api_version < vk::make_api_version(0, 1, 3, 255);
    Quirks { delays_stamps: device_type == vk::PhysicalDeviceType::CPU, cannot_count_dispatches: is_old_lavapipe }
}

/// What a counting lap counts, in the order that it is returned.
fn statistics(device: &Device) -> &'static [vk::QueryPipelineStatisticFlags] {
    use vk::QueryPipelineStatisticFlags as S;
    const ALL: &[S] = &[
        S::INPUT_ASSEMBLY_VERTICES,
        S::INPUT_ASSEMBLY_PRIMITIVES,
        S::VERTEX_SHADER_INVOCATIONS,
        S::FRAGMENT_SHADER_INVOCATIONS,
        S::COMPUTE_SHADER_INVOCATIONS,
    ];
    &ALL[..ALL.len() - usize::from(quirks(device).cannot_count_dispatches)]
}

/// Consecutive queries of a batch: under multiview a command takes one for each view
/// (VUID-vkCmdWriteTimestamp-query-00831).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slots {
    pub first: u32,
    pub count: u32,
}

/// What a sample is of.
#[derive(Clone, Copy, Debug)]
pub struct Timed {
    pub site: SiteId,
    /// In the batch's own list.
    pub execution: u32,
    pub index: u32,
    /// Zero for a command buffer.
    pub call: CallNumber,
}

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub what: Timed,
    pub begin: Slots,
    pub end: Slots,
}

/// What lies between two neighbouring cuts.
pub struct Stretch {
    pub span: Span,
    pub kind: cuts::Stretch,
    /// Of the batch's `members`.
    pub members: Range<usize>,
}

#[derive(Default)]
pub struct BatchQueries {
    kind: QueryKind,
    /// Whether the queue can write these queries at all.
    pub is_usable: bool,
    pub valid_bits: u32,
    pub executions: Vec<Execution>,
    pub spans: Vec<Span>,
    pub stretches: Vec<Stretch>,
    /// The calls in those, each with its item in the batch's outline.
    pub members: Vec<(usize, Timed)>,
    /// How many measured batches come before it in its lap.
    pub batch: usize,
    /// The call that submitted it.
    pub submit: CallNumber,
    /// By the script's slots.
    slots: Vec<Slots>,
    pools: Vec<vk::QueryPool>,
    used: u32,
    /// In each query.
    values: usize,
}

/// A pool whose results have been read.
struct UsedPool(vk::QueryPool, QueryKind);

/// The way back for pools, from any thread.
#[derive(Clone)]
pub struct Returns {
    sender: mpsc::Sender<UsedPool>,
    /// `vkResetQueryPool`, where the device has it.
    host_reset: Option<(vk::Device, Function)>,
}

impl Returns {
    /// # Safety
    /// No pending command buffer uses the pool.
    unsafe fn reset(&self, query_pool: vk::QueryPool, query_count: u32) {
        if let Some((device, function)) = self.host_reset {
            // SAFETY: the caller vouches for the pool.
            unsafe { args::ResetQueryPool { device, query_pool, first_query: 0, query_count }.call(function) }
        }
    }
}

pub struct QueryPools {
    /// By kind.
    free: [Vec<vk::QueryPool>; 2],
    used: mpsc::Receiver<UsedPool>,
    pub returns: Returns,
}

impl QueryPools {
    pub fn new(device: &Device) -> Self {
        let (sender, used) = mpsc::channel();
        let reset = device.function(Command::ResetQueryPool).ok().filter(|_| device.plan.extras.host_query_reset);
        let returns = Returns { sender, host_reset: reset.map(|function| (device.handle(), function)) };
        Self { free: Default::default(), used, returns }
    }

    fn take(&mut self, device: &Device, kind: QueryKind) -> Result<vk::QueryPool> {
        for UsedPool(pool, kind) in self.used.try_iter() {
            self.free[kind as usize].push(pool);
        }
        if let Some(pool) = self.free[kind as usize].pop() {
            return Ok(pool);
        }
        let info = vk::QueryPoolCreateInfo::default().query_count(POOL_QUERIES);
        let info = match kind {
            QueryKind::Timestamp | QueryKind::Marks => info.query_type(vk::QueryType::TIMESTAMP),
            QueryKind::Statistics => (info.query_type(vk::QueryType::PIPELINE_STATISTICS))
                .pipeline_statistics(statistics(device).iter().fold(Default::default(), |all, &one| all | one)),
        };
        // SAFETY: the description is whole, and the new pool is in no command buffer.
        unsafe {
            let pool = device.raw.create_query_pool(&info, None)?;
            self.returns.reset(pool, POOL_QUERIES);
            Ok(pool)
        }
    }

    pub fn destroy(self, device: &Device) {
        for pool in self.free.concat().into_iter().chain(self.used.try_iter().map(|used| used.0)) {
            // SAFETY: free pools are unused.
            unsafe { device.raw.destroy_query_pool(pool, None) }
        }
    }
}

/// The values of a batch's queries, each followed by its availability.
pub struct Readings {
    words: Vec<u64>,
    stride: usize,
}

impl Readings {
    /// None for a query that was never written.
    pub fn get(&self, slot: u32) -> Option<&[u64]> {
        let (&available, values) = self.words.get(slot as usize * self.stride..)?.get(..self.stride)?.split_last()?;
        (available != 0).then_some(values)
    }
}

impl BatchQueries {
    /// For a queue of `family`. `slots` says how many consecutive queries each slot takes.
    pub fn new(device: &Device, pools: &mut QueryPools, family: u32, kind: QueryKind, slots: &[u32]) -> Result<Self> {
        let &vk::QueueFamilyProperties { queue_flags, timestamp_valid_bits: valid_bits, .. } = device.family(family);
        let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        // A transfer queue cannot reset queries (VUID-vkCmdResetQueryPool-commandBuffer-cmdpool).
        let can_reset = device.plan.extras.host_query_reset || queue_flags.intersects(both);
        let (is_usable, values) = match kind {
            QueryKind::Timestamp => (valid_bits > 0 && can_reset, 1),
            QueryKind::Statistics => (queue_flags.contains(both), statistics(device).len()),
            QueryKind::Marks => (false, 0),
        };
        let mut queries = Self { kind, is_usable, valid_bits, values, ..Self::default() };
        for &count in slots.iter().filter(|_| is_usable) {
            let room = queries.pools.len() as u32 * POOL_QUERIES;
            if queries.used + count > room {
                queries.used = room;
                queries.pools.push(pools.take(device, kind)?);
            }
            queries.slots.push(Slots { first: queries.used, count });
            queries.used += count;
        }
        Ok(queries)
    }

    pub fn pools(&self) -> &[vk::QueryPool] {
        &self.pools
    }

    /// Gives up its pools, which are still unused, for those that a batch with the same slots had. False if one of them
    /// is taken.
    pub fn move_to(&mut self, wanted: &[vk::QueryPool], all: &mut QueryPools) -> bool {
        if self.pools == wanted {
            return true;
        }
        let free = &mut all.free[self.kind as usize];
        let is_possible = wanted.iter().all(|pool| self.pools.contains(pool) || free.contains(pool));
        if is_possible {
            free.append(&mut self.pools);
            free.retain(|pool| !wanted.contains(pool));
            self.pools.extend(wanted);
        }
        is_possible
    }

    pub fn is_empty(&self) -> bool {
        self.executions.is_empty()
    }

    pub fn has_slots(&self) -> bool {
        !self.slots.is_empty()
    }

    /// Empty where the queue cannot write them.
    pub fn slots(&self, slot: Slot) -> Slots {
        self.slots.get(slot.index()).copied().unwrap_or_default()
    }

    /// A slot's pool and first query; none where the queue cannot write it.
    #[inline]
    pub fn locate(&self, slot: Slot) -> Option<(vk::QueryPool, u32)> {
        let first = self.slots.get(slot.index())?.first;
        Some((self.pools[(first / POOL_QUERIES) as usize], first % POOL_QUERIES))
    }

    /// Each pool, and how many of its queries are used.
    fn ranges(&self) -> impl Iterator<Item = (vk::QueryPool, u32)> {
        (0..).zip(&self.pools).map(|(index, &pool)| (pool, (self.used - index * POOL_QUERIES).min(POOL_QUERIES)))
    }

    pub fn needs_reset(&self, device: &Device) -> bool {
        self.used > 0 && !device.plan.extras.host_query_reset
    }

    /// For a device that cannot reset from the host: `buffer` runs just before the batch.
    pub fn record_reset(&self, device: &Device, buffer: vk::CommandBuffer) {
        // SAFETY: the buffer is recording, outside a render pass, on a queue that can reset.
        self.ranges().for_each(|(pool, count)| unsafe { device.raw.cmd_reset_query_pool(buffer, pool, 0, count) });
    }

    /// Never waits. What cannot be read is unavailable.
    pub fn read(&self, device: &ash::Device) -> Readings {
        let stride = 1 + self.values;
        let mut words = vec![0u64; self.used as usize * stride];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WITH_AVAILABILITY;
        for ((pool, count), part) in self.ranges().zip(words.chunks_mut(POOL_QUERIES as usize * stride)) {
            // SAFETY: `part` has room for `count` results. Availability says all that the return value could.
            let _ = unsafe {
                (device.fp_v1_0().get_query_pool_results)(
                    device.handle(),
                    pool,
                    0,
                    count,
                    size_of_val(part),
                    part.as_mut_ptr().cast(),
                    stride as u64 * 8,
                    flags,
                )
            };
        }
        Readings { words, stride }
    }

    /// The time from its first stamp to its last, as [`Ticks::between`] gives it. The batch has finished.
    pub fn into_span(self, device: &Device, returns: &Returns, within: Duration) -> Option<Nanos> {
        let (readings, bits) = (self.read(&device.raw), self.valid_bits);
        let [begin, end] =
            [self.slots.first(), self.slots.last()].map(|slots| Some(Ticks(readings.get(slots?.first)?[0])));
        self.give_back(returns);
        Ticks::between([begin?, end?], device, bits, within)
    }

    /// Gives the pools back, once the batch has finished and been read.
    pub fn give_back(self, returns: &Returns) {
        for (pool, count) in self.ranges() {
            // SAFETY: the batch has finished.
            unsafe { returns.reset(pool, count) };
            let _ = returns.sender.send(UsedPool(pool, self.kind));
        }
    }
}
