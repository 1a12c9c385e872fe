//! The queries of one batch, and the pools that they come from.

use crate::{device::Device, error::Result};
use ash::vk;
use std::sync::mpsc;
use vklap_format::results::{Execution, SiteId};

const POOL_QUERIES: u32 = 2048;

/// What a counting lap counts, in the order that it is returned.
pub fn statistics(device: &Device) -> &'static [vk::QueryPipelineStatisticFlags] {
    use vk::QueryPipelineStatisticFlags as S;
    const ALL: &[S] = &[
        S::INPUT_ASSEMBLY_VERTICES,
        S::INPUT_ASSEMBLY_PRIMITIVES,
        S::VERTEX_SHADER_INVOCATIONS,
        S::FRAGMENT_SHADER_INVOCATIONS,
        S::COMPUTE_SHADER_INVOCATIONS,
    ];
    // Lavapipe 22 crashes on a query that counts compute invocations, once push constants have been set for a bind point without
    // a pipeline.
    let vk::PhysicalDeviceProperties { vendor_id, api_version, .. } = device.gpu.properties;
    let is_old_lavapipe =
        vendor_id == vk::VendorId::MESA.as_raw() as u32 && api_version < vk::make_api_version(0, 1, 3, 255);
    &ALL[..ALL.len() - usize::from(is_old_lavapipe)]
}

/// Consecutive queries of a sheet: under multiview a command takes one for each view
/// (VUID-vkCmdWriteTimestamp-query-00831).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slots {
    pub first: u32,
    pub count: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub site: SiteId,
    /// In the sheet's own list.
    pub execution: u32,
    pub index: u32,
    pub begin: Slots,
    pub end: Slots,
}

#[derive(Default)]
pub struct Sheet {
    /// Pipeline statistics rather than timestamps.
    pub counts: bool,
    /// Whether the queue can write these queries at all.
    pub is_usable: bool,
    pub valid_bits: u32,
    pub executions: Vec<Execution>,
    pub spans: Vec<Span>,
    pools: Vec<vk::QueryPool>,
    used: u32,
    /// In each query.
    values: usize,
}

/// A pool whose results have been read, and whether it is for statistics.
pub type Spent = (vk::QueryPool, bool);

pub struct QueryPools {
    /// For timestamps, then for statistics.
    free: [Vec<vk::QueryPool>; 2],
    spent: mpsc::Receiver<Spent>,
}

impl QueryPools {
    pub fn new() -> (Self, mpsc::Sender<Spent>) {
        let (sender, spent) = mpsc::channel();
        (Self { free: Default::default(), spent }, sender)
    }

    fn take(&mut self, device: &Device, counts: bool) -> Result<vk::QueryPool> {
        for (pool, counts) in self.spent.try_iter() {
            self.free[usize::from(counts)].push(pool);
        }
        let mut info =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(POOL_QUERIES);
        if counts {
            info = info
                .query_type(vk::QueryType::PIPELINE_STATISTICS)
                .pipeline_statistics(statistics(device).iter().fold(Default::default(), |all, &one| all | one));
        }
        match self.free[usize::from(counts)].pop() {
            Some(pool) => Ok(pool),
            // SAFETY: the description is whole, and the new pool is in no command buffer.
            None => unsafe {
                let pool = device.raw.create_query_pool(&info, None)?;
                HostReset::of(device).into_iter().for_each(|reset| reset.reset(pool, POOL_QUERIES));
                Ok(pool)
            },
        }
    }

    pub fn destroy(&mut self, device: &Device) {
        for pool in self.free.concat().into_iter().chain(self.spent.try_iter().map(|spent| spent.0)) {
            // SAFETY: free pools are unused.
            unsafe { device.raw.destroy_query_pool(pool, None) }
        }
    }
}

/// `vkResetQueryPool`, where the device has it.
#[derive(Clone, Copy)]
pub struct HostReset(vk::Device, vklap_format::schema::Function);

impl HostReset {
    pub fn of(device: &Device) -> Option<Self> {
        let function = device.function(vklap_format::schema::Command::ResetQueryPool).ok();
        function.filter(|_| device.plan.extras.host_query_reset).map(|function| Self(device.handle(), function))
    }

    /// No pending command buffer may use the pool.
    unsafe fn reset(self, query_pool: vk::QueryPool, query_count: u32) {
        use vklap_format::schema::{Args, args};
        // SAFETY: the caller vouches for the pool.
        unsafe { args::ResetQueryPool { device: self.0, query_pool, first_query: 0, query_count }.call(self.1) }
    }
}

/// The values of a sheet's queries, each followed by its availability.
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

pub struct Progress<'a> {
    pub execution: Execution,
    pub begun: Option<&'a Span>,
    pub finished: Option<&'a Span>,
}

impl Sheet {
    pub fn new(device: &Device, family: u32, counts: bool) -> Self {
        let &vk::QueueFamilyProperties { queue_flags, timestamp_valid_bits: valid_bits, .. } = device.family(family);
        let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        // A transfer queue cannot reset queries (VUID-vkCmdResetQueryPool-commandBuffer-cmdpool).
        let can_reset = device.plan.extras.host_query_reset || queue_flags.intersects(both);
        let is_usable = if counts { queue_flags.contains(both) } else { valid_bits > 0 && can_reset };
        Self {
            counts,
            is_usable,
            valid_bits,
            values: if counts { statistics(device).len() } else { 1 },
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.executions.is_empty()
    }

    /// Takes `count` consecutive queries, and says where the first is.
    #[inline]
    pub fn reserve(
        &mut self,
        device: &Device,
        pools: &mut QueryPools,
        count: u32,
    ) -> Result<(Slots, vk::QueryPool, u32)> {
        if self.used + count > self.pools.len() as u32 * POOL_QUERIES {
            self.used = self.pools.len() as u32 * POOL_QUERIES;
            self.pools.push(pools.take(device, self.counts)?);
        }
        let first = self.used;
        self.used += count;
        let (pool, query) = self.locate(first);
        Ok((Slots { first, count }, pool, query))
    }

    pub fn locate(&self, slot: u32) -> (vk::QueryPool, u32) {
        (self.pools[(slot / POOL_QUERIES) as usize], slot % POOL_QUERIES)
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

    /// Gives the pools back, once the batch has finished and been read.
    pub fn spend(self, reset: Option<HostReset>, spent: &mpsc::Sender<Spent>) {
        for (pool, count) in self.ranges() {
            // SAFETY: the batch has finished.
            reset.into_iter().for_each(|reset| unsafe { reset.reset(pool, count) });
            let _ = spent.send((pool, self.counts));
        }
    }

    /// Where the device is in this batch; none if it has finished it, or the queries cannot tell.
    pub fn progress(&self, device: &ash::Device) -> Option<Progress<'_>> {
        let readings = self.read(device);
        let is_written = |slots: Slots| readings.get(slots.first).is_some();
        let open = self.spans.iter().filter(|span| self.is_usable && !is_written(span.end));
        let begun = open.clone().filter(|span| is_written(span.begin)).max_by_key(|span| span.begin.first);
        let finished = self.spans.iter().filter(|span| is_written(span.end)).max_by_key(|span| span.end.first);
        let execution = self.executions[begun.or(open.min_by_key(|span| span.begin.first))?.execution as usize];
        Some(Progress { execution, begun, finished })
    }
}
