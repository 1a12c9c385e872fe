//! `timeline.json`, in the Trace Event format. The recording and one lap of each level are a process each.

use super::run::Shown;
use crate::{
    laps::interval,
    names::{Names, activity_name},
    text::shortened,
};
use serde::Serialize;
use serde_json::json;
use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
};
use vklap_format::{
    FrameNumber,
    results::{Lap, PathId, Results, SiteKind},
};

/// Viewers slow to a crawl beyond a few hundred thousand events. A process holds as many whole frames as fit.
const EVENTS: usize = 100_000;
const LONGEST_NAME: usize = 200;

struct Span<'a> {
    track: usize,
    name: &'a str,
    path: &'a str,
    frame: FrameNumber,
    start: u64,
    end: u64,
}

#[derive(Default)]
struct Process<'a> {
    name: String,
    tracks: Vec<String>,
    spans: Vec<Span<'a>>,
}

/// The last frame that fits, with at least one; none if all do.
fn last_frame(frames: impl Iterator<Item = FrameNumber>) -> Option<FrameNumber> {
    let mut counts = BTreeMap::<_, usize>::new();
    frames.for_each(|frame| *counts.entry(frame).or_default() += 1);
    let (mut events, mut last) = (0, None);
    for (frame, count) in counts {
        events += count;
        if events > EVENTS && last.is_some() {
            return last;
        }
        last = Some(frame);
    }
    None
}

impl<'a> Process<'a> {
    fn new(name: String, last: Option<FrameNumber>) -> Self {
        Self { name: last.map_or(name.clone(), |last| format!("{name}, up to frame {last}")), ..Self::default() }
    }

    fn track<K: Ord>(&mut self, known: &mut BTreeMap<K, usize>, key: K, name: impl FnOnce() -> String) -> usize {
        *known.entry(key).or_insert_with(|| {
            self.tracks.push(name());
            self.tracks.len() - 1
        })
    }

    fn recording(run: &Shown<'a>) -> Self {
        let calls = &run.refined.results.recorded_calls;
        let last = last_frame(calls.iter().map(|call| call.frame));
        let mut process = Self::new(format!("{} while recorded, on its own clock", run.summary.program), last);
        let mut threads = BTreeMap::new();
        for call in calls.iter().filter(|call| last.is_none_or(|last| call.frame <= last)) {
            let track = process.track(&mut threads, call.thread, || format!("thread {}", call.thread.0));
            let name = &run.refined.results.run.command_names[usize::from(call.command)];
            let (start, end) = (call.start.0, call.start.0.saturating_add(call.duration.0));
            process.spans.push(Span { track, name, path: "", frame: call.frame, start, end });
        }
        process
    }

    fn lap(run: &str, results: &Results, lap: &Lap, names: &'a Names, titles: &'a [String]) -> Self {
        let last = last_frame(lap.samples.iter().map(|sample| lap.executions[sample.execution.index()].frame));
        let shown = |frame| last.is_none_or(|last| frame <= last);
        let mut process =
            Self::new(format!("{run}: lap {} at level {}", lap.summary.number, lap.summary.level.name()), last);
        process.tracks.push("replayer (CPU)".into());
        for span in lap.host_spans.iter().filter(|span| shown(span.frame)) {
            let (start, end) = (span.start.0, span.start.0.saturating_add(span.duration.0));
            process.spans.push(Span {
                track: 0,
                name: activity_name(span.activity),
                path: "",
                frame: span.frame,
                start,
                end,
            });
        }
        let mut tracks = BTreeMap::new();
        for sample in &lap.samples {
            let (site, execution) = (&results.sites[sample.site.index()], lap.executions[sample.execution.index()]);
            if !shown(execution.frame) {
                continue;
            }
            let what = match site.kind {
                SiteKind::CommandBuffer => "command buffers",
                SiteKind::Label if site.path == PathId::ROOT => "stretches between cuts",
                SiteKind::Label => "labels",
                SiteKind::Pass => "render passes",
                SiteKind::Call | SiteKind::WholePass | SiteKind::Barrier => "calls",
            };
            let name = || format!("{} (GPU): {what}", results.run.queues[execution.queue.index()]);
            let track = process.track(&mut tracks, (execution.queue, what), name);
            let ((start, end), name) = (interval(sample), &titles[sample.site.index()]);
            process.spans.push(Span { track, name, path: names.path(site.path), frame: execution.frame, start, end });
        }
        process
    }

    /// Spans on one thread must nest, so one that straddles another's end moves to a further lane of its track.
    fn write(mut self, pid: usize, events: &mut Events<impl Write>) -> io::Result<()> {
        events
            .add(&json!({ "ph": "M", "name": "process_name", "pid": pid, "tid": 0, "args": { "name": self.name } }))?;
        self.spans.sort_by_key(|span| (span.track, span.start, std::cmp::Reverse(span.end)));
        let mut first_thread = 1;
        for track in self.spans.chunk_by(|a, b| a.track == b.track) {
            // The ends of the spans open in each lane.
            let mut lanes = Vec::<Vec<u64>>::new();
            for span in track {
                let fits = |open: &mut Vec<u64>| {
                    while open.pop_if(|end| *end <= span.start).is_some() {}
                    open.last().is_none_or(|&end| end >= span.end)
                };
                let lane = lanes.iter_mut().position(fits).unwrap_or(lanes.len());
                let tid = first_thread + lane;
                if lane == lanes.len() {
                    lanes.push(Vec::new());
                    let args = json!({ "name": self.tracks[span.track] });
                    events.add(&json!({ "ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": args }))?;
                }
                lanes[lane].push(span.end);
                let (ts, dur) = (span.start as f64 / 1e3, (span.end - span.start) as f64 / 1e3);
                let path = &span.path[..span.path.floor_char_boundary(LONGEST_NAME)];
                events.add(&Event {
                    ph: "X",
                    name: span.name,
                    pid,
                    tid,
                    ts,
                    dur,
                    args: Args { frame: span.frame, path },
                })?;
            }
            first_thread += lanes.len();
        }
        Ok(())
    }
}

/// Times are in microseconds.
#[derive(Serialize)]
struct Event<'a> {
    ph: &'a str,
    name: &'a str,
    pid: usize,
    tid: usize,
    ts: f64,
    dur: f64,
    args: Args<'a>,
}

#[derive(Serialize)]
struct Args<'a> {
    frame: FrameNumber,
    #[serde(skip_serializing_if = "str::is_empty")]
    path: &'a str,
}

struct Events<W> {
    file: W,
    separator: &'static str,
}

impl<W: Write> Events<W> {
    fn add(&mut self, event: &impl Serialize) -> io::Result<()> {
        self.file.write_all(std::mem::replace(&mut self.separator, ",\n").as_bytes())?;
        Ok(serde_json::to_writer(&mut self.file, event)?)
    }
}

pub fn write(runs: &[Shown], mut file: impl Write) -> io::Result<()> {
    let clocks: Vec<_> = runs.iter().map(|run| run.summary.clock_note()).collect();
    write!(file, "{{\"displayTimeUnit\":\"ns\",\"otherData\":{},\"traceEvents\":[", json!({ "clocks": clocks }))?;
    let (mut events, mut pid, mut recordings) = (Events { file, separator: "\n" }, 0, BTreeSet::new());
    for run in runs {
        let (results, names) = (&*run.refined.results, Names::new(&run.refined.results, &run.refined.details));
        let title = |(index, site): (usize, &vklap_format::results::Site)| match site.kind {
            SiteKind::Label if site.path == PathId::ROOT => site.command.clone(),
            SiteKind::Label => shortened(&results.paths[site.path.index()].label, LONGEST_NAME),
            _ => names.site(results, index),
        };
        let titles: Vec<_> = results.sites.iter().enumerate().map(title).collect();
        let recording = recordings.insert(results.run.trace.id).then(|| Process::recording(run));
        let typical_laps = results.run.method.levels.iter().filter_map(|&wanted| {
            let mut laps = crate::laps::at(results, |level| level == wanted);
            laps.sort_by_key(|lap| lap.summary.wall);
            Some(Process::lap(run.name, results, laps.get(laps.len() / 2)?, &names, &titles))
        });
        for process in typical_laps.chain(recording).filter(|process| !process.spans.is_empty()) {
            pid += 1;
            process.write(pid, &mut events)?;
        }
    }
    events.file.write_all(b"\n]}\n")
}
