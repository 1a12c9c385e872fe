//! The device's clock, tied to the host's.

use crate::{commands::run_once, device::Device, error::Result};
use ash::vk;
use std::time::Instant;
use vklap_format::{Nanos, results::ClockLink, schema::args};

/// A raw timestamp. Only its low, valid bits count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticks(pub u64);

impl Ticks {
    /// The signed distance from `earlier` on a clock of `bits` bits, so a wrap between the two does no harm.
    pub fn since(self, earlier: Self, bits: u32) -> i64 {
        let unused = 64 - bits.clamp(1, 64);
        (self.0.wrapping_sub(earlier.0) << unused) as i64 >> unused
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// The start of the lap.
    origin: Instant,
    /// The device's clock at that moment.
    at_origin: Ticks,
    /// Nanoseconds in a tick.
    period: f64,
    pub link: ClockLink,
}

/// A reading of the device's clock, taken between two of the host's.
struct Reading {
    ticks: Ticks,
    window: std::ops::Range<Instant>,
    deviation: u64,
}

fn calibrated(device: &Device) -> Result<Reading> {
    let mut domain = vk::CalibratedTimestampInfoKHR::default().time_domain(vk::TimeDomainKHR::DEVICE);
    let (mut ticks, mut deviation, began) = (0, 0, Instant::now());
    let args = args::GetCalibratedTimestampsKHR {
        device: device.handle(),
        timestamp_count: 1,
        p_timestamp_infos: &mut domain,
        p_timestamps: &mut ticks,
        p_max_deviation: &mut deviation,
    };
    // SAFETY: the extension is enabled and each pointer has room for one value.
    unsafe { device.call(args) }?.result()?;
    Ok(Reading { ticks: Ticks(ticks), window: began..Instant::now(), deviation })
}

/// Runs commands that write `count` timestamps, on the general queue, which must be idle.
pub fn run_stamped(
    device: &Device,
    count: u32,
    record: impl FnOnce(vk::CommandBuffer, &mut dyn FnMut()),
) -> Result<(Vec<Ticks>, std::ops::Range<Instant>)> {
    let (raw, family) = (&device.raw, device.plan.queues.general);
    // SAFETY: the pool is reset before it is written, and read and destroyed after the wait.
    unsafe {
        let pool = raw.create_query_pool(
            &vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(count),
            None,
        )?;
        let window = run_once(device, family, raw.get_device_queue(family, 0), |buffer| {
            raw.cmd_reset_query_pool(buffer, pool, 0, count);
            let mut queries = 0..count;
            record(buffer, &mut || {
                queries.next().into_iter().for_each(|query| {
                    raw.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query)
                })
            });
        })?;
        let mut values = vec![0u64; count as usize];
        let read = raw.get_query_pool_results(pool, 0, &mut values, vk::QueryResultFlags::TYPE_64);
        raw.destroy_query_pool(pool, None);
        match read {
            Ok(()) | Err(vk::Result::NOT_READY) => Ok((values.into_iter().map(Ticks).collect(), window)),
            Err(error) => Err(error.into()),
        }
    }
}

fn bracketed(device: &Device) -> Result<Reading> {
    let (ticks, window) = run_stamped(device, 1, |_, stamp| stamp())?;
    Ok(Reading { ticks: ticks[0], window, deviation: 0 })
}

impl Clock {
    /// Starts a lap's time now, by the tightest of a few readings. The device must be idle.
    pub fn link(device: &Device) -> Result<Self> {
        let (period, is_calibrated) =
            (device.gpu.properties.limits.timestamp_period.into(), device.plan.extras.calibrated_timestamps);
        let mut clock = Self { origin: Instant::now(), at_origin: Ticks(0), period, link: ClockLink::default() };
        if device.family(device.plan.queues.general).timestamp_valid_bits == 0 {
            return Ok(clock);
        }
        for attempt in 0..3 {
            let Reading { ticks, window, deviation } =
                if is_calibrated { calibrated(device) } else { bracketed(device) }?;
            let half = (window.end - window.start) / 2;
            let uncertainty = Nanos(Nanos::from(half).0.saturating_add(deviation));
            if attempt == 0 || uncertainty < clock.link.uncertainty {
                clock = Self {
                    origin: window.start + half,
                    at_origin: ticks,
                    period,
                    link: ClockLink { calibrated: is_calibrated, uncertainty },
                };
            }
        }
        Ok(clock)
    }

    pub fn host(&self, instant: Instant) -> Nanos {
        instant.saturating_duration_since(self.origin).into()
    }

    /// What the device's clock should read at `time`.
    pub fn expected(&self, time: Nanos) -> Ticks {
        Ticks(self.at_origin.0.wrapping_add((time.0 as f64 / self.period) as u64))
    }

    pub fn nanos(&self, ticks: i64) -> i64 {
        (ticks as f64 * self.period).round() as i64
    }

    #[cfg(test)]
    pub fn fixed(at_origin: Ticks, period: f64) -> Self {
        Self { origin: Instant::now(), at_origin, period, link: ClockLink::default() }
    }
}
