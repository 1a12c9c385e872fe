//! Results whose every duration the test chooses.
#![allow(dead_code, reason = "the tests of two crates and a benchmark each use a part")]

use std::collections::HashMap;
use vklap_format::{FrameNumber, FrameRange, Nanos, ThreadId, results::*};

#[derive(Clone)]
pub struct Call {
    pub labels: Vec<String>,
    pub command: &'static str,
    pub shader: u64,
}

/// A dispatch under the labels of `path`, which are separated by `>`.
pub fn dispatch(path: &str, shader: u64) -> Call {
    let labels = path.split('>').filter(|label| !label.is_empty()).map(str::to_owned).collect();
    Call { labels, command: "vkCmdDispatch", shader }
}

/// Which execution a duration is wanted for. Laps and frames count from 1.
#[derive(Clone, Copy)]
pub struct At {
    pub lap: u32,
    pub level: Level,
    pub frame: u32,
    pub call: usize,
}

#[derive(Clone)]
pub struct Recipe {
    pub calls: Vec<Call>,
    pub frames: u32,
    pub laps: u32,
    pub levels: Vec<Level>,
    /// How long the GPU sits idle while the replayer records each frame.
    pub idle: u64,
}

pub const FLOOR: u64 = 100;

impl Recipe {
    pub fn new(calls: Vec<Call>, frames: u32, laps: u32) -> Self {
        Self { calls, frames, laps, levels: vec![Level::Frame, Level::Pass, Level::Call], idle: 1000 }
    }

    /// Dispatches under `step-1`, `step-2`, `step-4`, `step-8` and `step-16`.
    pub fn ladder(frames: u32, laps: u32) -> Self {
        Self::new((0..5).map(|step| dispatch(&format!("step-{}", 1 << step), 1)).collect(), frames, laps)
    }

    fn run(&self) -> Run {
        Run {
            tool_version: "0.1.0".into(),
            started_unix: 1_700_000_000,
            alternation: 1,
            trace: TraceSummary {
                file: "made.vklap".into(),
                id: 1,
                program: "made".into(),
                recorded_on: "Test GPU".into(),
                frames: self.frames,
                complete: true,
            },
            device: Device {
                name: "Test GPU".into(),
                driver: "test 1".into(),
                timestamp_period: 1.0,
                ..Device::default()
            },
            method: Method {
                levels: self.levels.clone(),
                reason: None,
                warmup: 1,
                only: Vec::new(),
                floor: Nanos(FLOOR),
            },
            frames: FrameRange { first: FrameNumber(1), last: FrameNumber(self.frames) },
            queues: vec!["graphics 0".into()],
            command_names: vec!["vkQueueSubmit".into()],
        }
    }

    /// The calls of a frame run back to back in one command buffer. A duration of 0 leaves the call out.
    pub fn build(&self, mut duration: impl FnMut(At) -> u64) -> Results {
        let mut results = Results::new(self.run());
        let site = |kind, command: &str, path, pipeline, ordinal| Site {
            kind,
            command: command.into(),
            path,
            pipeline,
            ordinal,
            pass: None,
            object: None,
            size: String::new(),
        };
        let (mut paths, mut pipelines, mut ordinals) = (HashMap::new(), HashMap::new(), HashMap::new());
        for call in &self.calls {
            let path = call.labels.iter().fold(PathId::ROOT, |parent, label| {
                *paths.entry(LabelPath { parent, label: label.clone() }).or_insert_with_key(|path| {
                    results.paths.push(path.clone());
                    PathId(results.paths.len() as u32 - 1)
                })
            });
            let pipeline = *pipelines.entry(call.shader).or_insert_with(|| {
                let hash = call.shader.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let shader = Shader { stage: "compute".into(), entry_point: "main".into(), hash, name: None };
                results.pipelines.push(Pipeline { name: None, shaders: vec![shader] });
                PipelineId(results.pipelines.len() as u32 - 1)
            });
            let ordinal = ordinals.entry((path, call.command, pipeline)).and_modify(|n| *n += 1).or_insert(0);
            results.sites.push(site(SiteKind::Call, call.command, path, Some(pipeline), *ordinal));
        }
        // The root's place among the regions is the command buffer's.
        let kind = |path| if path == 0 { SiteKind::CommandBuffer } else { SiteKind::Label };
        results.sites.extend((0..results.paths.len() as u32).map(|path| site(kind(path), "", PathId(path), None, 0)));
        for number in 1..=self.laps {
            for &level in &self.levels {
                results.laps.push(self.lap(&results, number, level, &mut duration));
            }
        }
        results.recorded_calls.extend((1..=self.frames).map(|frame| RecordedCall {
            command: 0,
            thread: ThreadId(7),
            frame: FrameNumber(frame),
            start: Nanos(u64::from(frame) * 1_000_000),
            duration: Nanos(u64::from(frame) * 1000),
        }));
        results
    }

    fn lap(&self, results: &Results, number: u32, level: Level, duration: &mut impl FnMut(At) -> u64) -> Lap {
        let (clock, dropped, executed) = Default::default();
        let summary = LapSummary { number, level, wall: Nanos(0), clock, dropped, executed };
        let mut lap = Lap { summary, executions: Vec::new(), samples: Vec::new(), host_spans: Vec::new() };
        let (mut now, mut executed) = (0, 0);
        for frame in 1..=self.frames {
            let (execution, at) = (ExecutionId(frame - 1), FrameNumber(frame));
            let sample = |site: usize, start, end: u64| Sample {
                site: SiteId(site as u32),
                execution,
                index: 0,
                start: Nanos(start),
                duration: Nanos(end - start),
            };
            let span = |activity, start, end: u64| HostSpan {
                activity,
                frame: at,
                start: Nanos(start),
                duration: Nanos(end - start),
            };
            lap.executions.push(Execution {
                frame: at,
                submission: frame,
                queue: QueueId(0),
                command_buffer: 1,
                fill: frame,
            });
            lap.host_spans.push(span(Activity::Record, now, now + self.idle));
            now += self.idle;
            let (begun, mut regions) = (now, vec![None; results.paths.len()]);
            for call in 0..self.calls.len() {
                let end = now + duration(At { lap: number, level, frame, call });
                if end == now {
                    continue;
                }
                lap.samples.extend(level.times_calls().then(|| sample(call, now, end)));
                let mut path = results.sites[call].path;
                while level == Level::Pass && path != PathId::ROOT {
                    regions[path.index()].get_or_insert((now, end)).1 = end;
                    path = results.paths[path.index()].parent;
                }
                (now, executed) = (end, executed + 1);
            }
            regions[0] = (now > begun).then_some((begun, now));
            for (path, region) in regions.into_iter().enumerate() {
                lap.samples.extend(region.map(|(start, end)| sample(self.calls.len() + path, start, end)));
            }
            lap.host_spans.push(span(Activity::Wait, begun, now));
        }
        lap.summary.wall = Nanos(now);
        lap.summary.executed.insert("vkCmdDispatch".into(), executed);
        lap
    }
}
