//! Tests a device's timestamps on a small ladder of calls whose costs are known.

mod dispatches;
mod draws;

use super::clock::{Ticks, run_stamped};
use crate::{adapt::heaps::Heaps, commands::full_barrier, device::Device, error::Result};
use ash::vk;
use vklap_format::{Nanos, results::Level};

const WEIGHTS: [u32; 5] = [16, 1, 8, 2, 4];
/// The lightest call is made at least this long, in nanoseconds, so that fixed costs do not decide.
const LIGHTEST: f64 = 300_000.0;
/// Some software drivers cut loops off at 65,535 rounds.
const MOST_ROUNDS: u32 = 4000;
/// A pair reads true if it is this close to the call alone: a share of it, and nanoseconds for isolating it.
const TOLERANCE: (f64, f64) = (0.02, 10_000.0);

/// The lengths, in nanoseconds, of the pairs of stamps in `ticks`.
fn durations(device: &Device, ticks: &[Ticks]) -> Vec<f64> {
    let (bits, period) =
        (device.family(device.plan.queues.general).timestamp_valid_bits, device.gpu.properties.limits.timestamp_period);
    ticks.chunks_exact(2).map(|pair| pair[1].since(pair[0], bits) as f64 * f64::from(period)).collect()
}

fn fenced(device: &Device, buffer: vk::CommandBuffer, stamp: &mut dyn FnMut()) {
    full_barrier(device, buffer);
    stamp();
    full_barrier(device, buffer);
}

/// The median reading of a pair with nothing in it.
pub fn floor(device: &Device, level: Level) -> Result<Nanos> {
    const STAMPS: u32 = 64;
    if device.family(device.plan.queues.general).timestamp_valid_bits == 0 {
        return Ok(Nanos(0));
    }
    let (ticks, _) = run_stamped(device, STAMPS, |buffer, stamp| {
        (0..STAMPS).for_each(|_| if level == Level::Isolated { fenced(device, buffer, stamp) } else { stamp() })
    })?;
    let mut empty = durations(device, &ticks);
    empty.sort_by(f64::total_cmp);
    Ok(Nanos(empty[empty.len() / 2] as u64))
}

/// Calls whose cost is proportional to a number of rounds.
trait Ladder {
    /// Binds what the calls need.
    fn bind(&self, raw: &ash::Device, buffer: vk::CommandBuffer);
    /// Records `calls`, inside a render pass if they need one.
    fn enclose(&self, raw: &ash::Device, buffer: vk::CommandBuffer, calls: &mut dyn FnMut());
    fn call(&self, raw: &ash::Device, buffer: vk::CommandBuffer, rounds: u32);
    /// Every run must have finished.
    fn destroy(self: Box<Self>, raw: &ash::Device, heaps: &mut Heaps);
}

fn shader_module(raw: &ash::Device) -> Result<vk::ShaderModule> {
    let code = include_bytes!(concat!(env!("OUT_DIR"), "/ladder.spv"));
    let code: Vec<u32> = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    // SAFETY: the code is valid SPIR-V 1.3.
    Ok(unsafe { raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None) }?)
}

/// What each rung reads at `level`.
fn run(device: &Device, ladder: &dyn Ladder, rounds: u32, level: Level) -> Result<Vec<f64>> {
    let raw = &device.raw;
    let (ticks, _) = run_stamped(device, 2 * WEIGHTS.len() as u32, |buffer, stamp| {
        ladder.bind(raw, buffer);
        if level == Level::Isolated {
            for weight in WEIGHTS {
                fenced(device, buffer, stamp);
                ladder.enclose(raw, buffer, &mut || ladder.call(raw, buffer, weight * rounds));
                fenced(device, buffer, stamp);
            }
        } else {
            full_barrier(device, buffer);
            ladder.enclose(raw, buffer, &mut || {
                for weight in WEIGHTS {
                    stamp();
                    ladder.call(raw, buffer, weight * rounds);
                    stamp();
                }
            });
        }
    })?;
    Ok(durations(device, &ticks))
}

/// Whether plain pairs agree with each call alone in each of a few runs. A noisy device thus always fails, rather
/// than changing its level from one replay to the next.
fn reads_true(device: &Device, ladder: &dyn Ladder) -> Result<bool> {
    let mut rounds = 4;
    // The first run also pays for compiling the shaders.
    run(device, ladder, 1, Level::Isolated)?;
    while rounds < MOST_ROUNDS && run(device, ladder, rounds, Level::Isolated)?[0] < 16.0 * LIGHTEST {
        rounds = (rounds * 3).min(MOST_ROUNDS);
    }
    for _ in 0..3 {
        let (paired, alone) =
            (run(device, ladder, rounds, Level::Call)?, run(device, ladder, rounds, Level::Isolated)?);
        if paired.iter().zip(alone).any(|(paired, alone)| (paired - alone).abs() > alone * TOLERANCE.0 + TOLERANCE.1) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The level that gives true times for the single calls of a trace with or without draws, and why.
pub fn choose_level(device: &Device, has_draws: bool) -> Result<(Level, String)> {
    if device.family(device.plan.queues.general).timestamp_valid_bits == 0 {
        return Ok((Level::Isolated, "the device has no timestamps to test".into()));
    }
    let mut heaps = Heaps::new(device)?;
    let (ladder, calls): (Box<dyn Ladder>, _) = match has_draws {
        true => (Box::new(draws::Draws::new(device, &mut heaps)?), "draws"),
        false => (Box::new(dispatches::Dispatches::new(device, &mut heaps)?), "dispatches"),
    };
    let (level, verdict) =
        if reads_true(device, &*ladder)? { (Level::Call, "true") } else { (Level::Isolated, "wrong") };
    ladder.destroy(&device.raw, &mut heaps);
    Ok((level, format!("plain timestamp pairs read {verdict} on a known ladder of {calls}")))
}
