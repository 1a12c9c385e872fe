//! What the self-test runs, and what follows from it.

use super::{
    draws::Draws,
    rig::{Calls, Rig, with_rig},
};
use crate::{
    device::Device,
    error::Result,
    measure::{self, Emptied, Purpose, TimingMethod},
    timing::quirks,
};
use ash::vk;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use vklap_format::{Nanos, results::Level, schema::args};

/// A driver may not bother to tile a pass of five draws.
const WEIGHTS: [u32; 8] = [16, 1, 8, 1, 2, 1, 4, 1];
/// Apple, Arm, Broadcom, Imagination and Qualcomm.
const MAKERS_OF_TILERS: [u32; 5] = [0x106B, 0x13B5, 0x14E4, 0x1010, 0x5143];
/// The lightest call is made at least this long, in nanoseconds, so that fixed costs do not decide.
const LIGHTEST: f64 = 300_000.0;
/// Some software drivers cut loops off at 65,535 rounds.
const MOST_ROUNDS: u32 = 4000;
/// On the host's clock. Stamps that do not follow the work would have it grow for a minute.
const LONGEST_RUN: Duration = Duration::from_millis(200);
/// A pair reads true if it differs from the call alone by less than this share of all the calls.
const TOLERANCE: f64 = 0.02;
const EMPTY_PAIRS: usize = 32;

pub fn has_timestamps(device: &Device) -> bool {
    device.family(device.plan.queues.general).timestamp_valid_bits > 0
}

fn method(device: &Device, level: Level) -> Box<dyn TimingMethod> {
    measure::method(level, Purpose::WarmUp, quirks(device), None)
}

/// The median reading of a pair with nothing in it.
pub fn floor(device: &Arc<Device>, level: Level) -> Result<Nanos> {
    if !has_timestamps(device) {
        return Ok(Nanos(0));
    }
    let (mut calls, command_buffer) = (Calls::default(), vk::CommandBuffer::null());
    let dispatch = args::CmdDispatch { command_buffer, group_count_x: 0, group_count_y: 0, group_count_z: 0 };
    // SAFETY: these calls never reach the device.
    (0..EMPTY_PAIRS).for_each(|_| unsafe { calls.push(dispatch) });
    let mut empty = with_rig(device, |rig| rig.time(&calls, &Emptied(method(device, level.max(Level::Call)))))?;
    empty.sort_by(f64::total_cmp);
    Ok(Nanos(empty[empty.len() / 2] as u64))
}

/// Whether plain pairs agree with each call alone in each of a few runs. A noisy device thus always fails, rather
/// than changing its method from one replay to the next.
fn reads_true(rig: &mut Rig) -> Result<bool> {
    let (device, ladder) = (rig.live.device.clone(), Draws::new(rig)?);
    let mut run =
        |rounds: u32, level| rig.time(&ladder.calls(&WEIGHTS.map(|weight| weight * rounds)), &*method(&device, level));
    let mut rounds = 4;
    // The first run also pays for compiling the shaders.
    run(1, Level::Isolated)?;
    while rounds < MOST_ROUNDS
        && let began = Instant::now()
        && let short_by @ 1.0.. = 16.0 * LIGHTEST / run(rounds, Level::Isolated)?[0]
        && began.elapsed() < LONGEST_RUN
    {
        rounds = ((f64::from(rounds) * (short_by * 1.1).min(3.0)).ceil() as u32).min(MOST_ROUNDS);
    }
    for _ in 0..3 {
        let (paired, alone) = (run(rounds, Level::Call)?, run(rounds, Level::Isolated)?);
        let allowed = alone.iter().sum::<f64>() * TOLERANCE;
        if paired.iter().zip(alone).any(|(paired, alone)| (paired - alone).abs() > allowed) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Such a device may choose for each pass whether to tile it, so no ladder speaks for the program's passes. Lazily
/// allocated memory is of use to no other.
pub fn works_by_tiles(device: &Device) -> bool {
    let is_lazy = |ty: &vk::MemoryType| ty.property_flags.contains(vk::MemoryPropertyFlags::LAZILY_ALLOCATED);
    MAKERS_OF_TILERS.contains(&device.gpu.properties.vendor_id)
        || device.gpu.memory.memory_types_as_slice().iter().any(is_lazy)
}

/// Whether a stamp between two draws of a pass tells which of them took the time.
pub fn stamps_work_in_passes(device: &Arc<Device>) -> Result<bool> {
    if has_timestamps(device) && !works_by_tiles(device) { with_rig(device, reads_true) } else { Ok(false) }
}
