//! Times some work of the replayer's own.

use super::rig::Rig;
use crate::{
    device::{Device, full_barrier, run_once},
    error::Result,
    timing::Ticks,
};
use ash::vk;
use vklap_format::Nanos;

pub struct Stopwatch(vk::QueryPool);

impl Stopwatch {
    /// It lasts as long as the rig.
    pub fn new(rig: &mut Rig) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: the description is whole.
        let pool = unsafe { rig.live.device.raw.create_query_pool(&info, None) }?;
        Ok(Self(rig.keep(pool)))
    }

    /// On the general queue, which has timestamps and is idle. None where the stamps cannot be true.
    pub fn time(&self, device: &Device, record: impl FnOnce(vk::CommandBuffer)) -> Result<Option<Nanos>> {
        let (raw, (family, queue), mut stamps) = (&device.raw, device.general_queue(), [0u64; 2]);
        // SAFETY: the pool is reset before it is written, and read after the wait.
        let (window, read) = unsafe {
            let window = run_once(device, family, queue, |buffer| {
                let stamp = |query| {
                    full_barrier(device, buffer);
                    raw.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.0, query);
                    full_barrier(device, buffer);
                };
                raw.cmd_reset_query_pool(buffer, self.0, 0, 2);
                stamp(0);
                record(buffer);
                stamp(1);
            })?;
            (window, raw.get_query_pool_results(self.0, 0, &mut stamps, vk::QueryResultFlags::TYPE_64))
        };
        if read == Err(vk::Result::NOT_READY) {
            return Ok(None);
        }
        read?;
        Ok(Ticks::between(
            stamps.map(Ticks),
            device,
            device.family(family).timestamp_valid_bits,
            window.end - window.start,
        ))
    }
}
