//! Where the recorded program stood still for far longer than its GPU work takes.

use super::FrameTime;
use crate::{measured::Measured, recorded, stats::sum, text::nanos};
use serde::Serialize;
use std::{cmp::Reverse, collections::BTreeSet};
use vklap_format::{
    FrameNumber, Nanos,
    schema::{HandleKind, role::Role},
};

/// A stall is longer than waiting for a display could be,
const SHORTEST: u64 = 50_000_000;
/// and this many times the GPU work around it.
const DWARFS: u64 = 4;
/// A call may wait for this many earlier frames that are still in flight.
const IN_FLIGHT: u32 = 3;

#[derive(Debug, Serialize)]
pub struct Stall {
    pub frame: FrameNumber,
    /// None for a gap, in which the program made no Vulkan call that was timed.
    pub command: Option<String>,
    pub duration_ns: Nanos,
    /// That of its frame, in the replay.
    pub gpu_ns: Nanos,
    /// On the recording's clock.
    #[serde(skip)]
    pub interval: (u64, u64),
}

impl Stall {
    /// Like `2.01 s in vkCreateComputePipelines, in frame 4`.
    pub fn title(&self) -> String {
        let place = self.command.as_ref().map_or("between Vulkan calls".into(), |command| format!("in {command}"));
        format!("{} {place}, in frame {}", nanos(self.duration_ns), self.frame)
    }
}

/// Longest first. Starting up and shutting down are none, but for compiling pipelines. `usual` is a frame's GPU time.
pub fn of(results: &Measured, times: &[FrameTime], usual: Nanos) -> Vec<Stall> {
    let calls = recorded::calls(results);
    let submits = || calls.iter().filter(|(role, _)| *role == Role::Submit).map(|(_, call)| call);
    let (Some(first), Some(last)) = (submits().next(), submits().next_back()) else { return Vec::new() };
    // A thread that only waits, as for fences, holds nobody up.
    let threads: BTreeSet<_> = submits().map(|call| call.thread).collect();
    let gpu = |from: FrameNumber, to: FrameNumber| {
        let rest = times[times.partition_point(|time| time.frame < from)..].iter();
        sum(rest.take_while(|time| time.frame <= to).map(|time| time.median_ns.0))
    };
    let (mut stalls, mut reached, mut waited) = (Vec::new(), first.start.0, first.frame);
    for (role, call) in calls.iter().take_while(|(_, call)| call.start <= last.start) {
        let compiles = *role == Role::Create(HandleKind::Pipeline);
        if !compiles && (call.start < first.start || !threads.contains(&call.thread)) {
            continue;
        }
        let name = &results.run.command_names[usize::from(call.command)];
        let end = call.start.0.saturating_add(call.duration.0);
        for (command, interval) in [(None, (reached, call.start.0)), (Some(name), (call.start.0, end))] {
            let duration = interval.1.saturating_sub(interval.0);
            // Any call, or a program that spins, may be waiting for all the work since its last wait.
            let from = FrameNumber(if compiles { call.frame.0 } else { waited.0.saturating_sub(IN_FLIGHT) });
            if duration >= SHORTEST && duration / DWARFS >= gpu(from, call.frame).max(usual.0) {
                let (frame, gpu_ns) = (call.frame, Nanos(gpu(call.frame, call.frame)));
                stalls.push(Stall { frame, command: command.cloned(), duration_ns: Nanos(duration), gpu_ns, interval });
            }
        }
        reached = reached.max(end);
        if matches!(role, Role::Wait(_) | Role::Swapchain(_)) {
            waited = call.frame;
        }
    }
    stalls.sort_by_key(|stall| Reverse(stall.duration_ns));
    stalls
}
