//! The device's clock, tied to the host's.

use crate::{
    device::{Device, run_once},
    error::Result,
};
use ash::vk;
use std::time::{Duration, Instant};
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

    /// The time between two stamps, unless it cannot be true of work that the host saw done `within` that long.
    pub fn between([begin, end]: [Self; 2], device: &Device, bits: u32, within: Duration) -> Option<Nanos> {
        let period = f64::from(device.gpu.properties.limits.timestamp_period);
        let time = Nanos((end.since(begin, bits) as f64 * period) as u64);
        (time.0 > 0 && time <= (within * 2).into()).then_some(time)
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

/// The general queue must be idle.
fn bracketed(device: &Device) -> Result<Reading> {
    let (raw, (family, queue), mut value) = (&device.raw, device.general_queue(), [0]);
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1);
    // SAFETY: the pool is reset before it is written, and read and destroyed after the wait.
    unsafe {
        let pool = raw.create_query_pool(&info, None)?;
        let window = run_once(device, family, queue, |buffer| {
            raw.cmd_reset_query_pool(buffer, pool, 0, 1);
            raw.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, 0);
        })?;
        let read = raw.get_query_pool_results(pool, 0, &mut value, vk::QueryResultFlags::TYPE_64);
        raw.destroy_query_pool(pool, None);
        match read {
            Ok(()) | Err(vk::Result::NOT_READY) => Ok(Reading { ticks: Ticks(value[0]), window, deviation: 0 }),
            Err(error) => Err(error.into()),
        }
    }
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
