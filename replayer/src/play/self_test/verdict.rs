//! What the self-test runs, and what follows from it.

use super::{
    dispatches::{self, Dispatches},
    draws::Draws,
    rig::{Calls, Ladder, Rig},
};
use crate::{
    device::Device,
    error::Result,
    measure::{self, Emptied, Purpose, TimingMethod},
    os::SharedProgress,
    timing::quirks,
};
use std::{mem::ManuallyDrop, sync::Arc};
use vklap_format::{Nanos, results::Level};

const WEIGHTS: [u32; 5] = [16, 1, 8, 2, 4];
/// The lightest call is made at least this long, in nanoseconds, so that fixed costs do not decide.
const LIGHTEST: f64 = 300_000.0;
/// Some software drivers cut loops off at 65,535 rounds.
const MOST_ROUNDS: u32 = 4000;
/// A pair reads true if it is this close to the call alone: a share of it, and nanoseconds for isolating it.
const TOLERANCE: (f64, f64) = (0.02, 10_000.0);
const EMPTY_PAIRS: usize = 32;

fn has_timestamps(device: &Device) -> bool {
    device.family(device.plan.queues.general).timestamp_valid_bits > 0
}

fn method(device: &Device, level: Level) -> Box<dyn TimingMethod> {
    measure::method(level, Purpose::WarmUp, quirks(device))
}

fn with_rig<T>(device: &Arc<Device>, act: impl FnOnce(&mut Rig) -> Result<T>) -> Result<T> {
    // The ladder's calls are no part of a trace, and so never named as its last.
    let progress = SharedProgress::private().map_err(|_| ash::vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
    // After a fault nothing is cleaned up: the device may be lost, or still be running.
    let mut rig = ManuallyDrop::new(Rig::new(device, &Arc::new(progress))?);
    let outcome = act(&mut rig)?;
    ManuallyDrop::into_inner(rig).destroy().map(|()| outcome)
}

/// The median reading of a pair with nothing in it.
pub fn floor(device: &Arc<Device>, level: Level) -> Result<Nanos> {
    if !has_timestamps(device) {
        return Ok(Nanos(0));
    }
    let mut calls = Calls::default();
    // SAFETY: these calls never reach the device.
    (0..EMPTY_PAIRS).for_each(|_| unsafe { calls.push(dispatches::DISPATCH) });
    let mut empty = with_rig(device, |rig| rig.time(&calls, &Emptied(method(device, level.max(Level::Call)))))?;
    empty.sort_by(f64::total_cmp);
    Ok(Nanos(empty[empty.len() / 2] as u64))
}

/// Whether plain pairs agree with each call alone in each of a few runs. A noisy device thus always fails, rather
/// than changing its level from one replay to the next.
fn reads_true(rig: &mut Rig, ladder: &dyn Ladder) -> Result<bool> {
    let device = rig.live.device.clone();
    let mut run =
        |rounds: u32, level| rig.time(&ladder.calls(&WEIGHTS.map(|weight| weight * rounds)), &*method(&device, level));
    let mut rounds = 4;
    // The first run also pays for compiling the shaders.
    run(1, Level::Isolated)?;
    while rounds < MOST_ROUNDS && run(rounds, Level::Isolated)?[0] < 16.0 * LIGHTEST {
        rounds = (rounds * 3).min(MOST_ROUNDS);
    }
    for _ in 0..3 {
        let (paired, alone) = (run(rounds, Level::Call)?, run(rounds, Level::Isolated)?);
        if paired.iter().zip(alone).any(|(paired, alone)| (paired - alone).abs() > alone * TOLERANCE.0 + TOLERANCE.1) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The level that gives true times for the single calls of a trace with or without draws, and why.
pub fn choose_level(device: &Arc<Device>, has_draws: bool) -> Result<(Level, String)> {
    if !has_timestamps(device) {
        return Ok((Level::Isolated, "the device has no timestamps to test".into()));
    }
    let is_true = with_rig(device, |rig| {
        let ladder: Box<dyn Ladder> =
            if has_draws { Box::new(Draws::new(rig)?) } else { Box::new(Dispatches::new(rig, WEIGHTS.len() as u32)?) };
        reads_true(rig, &*ladder)
    })?;
    let ((level, verdict), calls) = (
        if is_true { (Level::Call, "true") } else { (Level::Isolated, "wrong") },
        if has_draws { "draws" } else { "dispatches" },
    );
    Ok((level, format!("plain timestamp pairs read {verdict} on a known ladder of {calls}")))
}
