//! `timeline.json`, in the Trace Event format. The recording and one lap of each level are a process each.

use super::{run::Shown, submits::Submits};
use crate::{
    document::clipped,
    laps::interval,
    measured::Lap,
    names::{activity_name, titled},
    summary::Source,
    text::shortened,
};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;
use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
    rc::Rc,
};
use vklap_format::{
    CallNumber, FrameNumber,
    results::{PathId, SiteId, SiteKind},
};

/// Viewers slow to a crawl beyond a few hundred thousand events. A process holds as many whole frames as fit.
const EVENTS: usize = 100_000;
const LONGEST_NAME: usize = 200;

struct Span<'a> {
    track: usize,
    name: Rc<str>,
    start: u64,
    end: u64,
    args: Args<'a>,
}

#[derive(Serialize)]
struct Args<'a> {
    frame: FrameNumber,
    #[serde(skip_serializing_if = "str::is_empty")]
    path: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<CallNumber>,
    #[serde(skip_serializing_if = "str::is_empty")]
    size: &'a str,
}

impl Args<'_> {
    fn of(frame: FrameNumber) -> Self {
        Self { frame, path: "", call: None, size: "" }
    }
}

struct Process<'a> {
    name: String,
    tracks: Vec<String>,
    spans: Vec<Span<'a>>,
    /// From a submit to a command buffer, by their places in `spans`.
    flows: Vec<[usize; 2]>,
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

/// What a site is called where it has `size`.
fn title(Source { results, names, .. }: &Source, id: SiteId, size: &str) -> String {
    let site = &results.sites[id.index()];
    match site.kind {
        SiteKind::Label if site.path == PathId::ROOT => site.command.clone(),
        SiteKind::Label => shortened(&clipped(&results.paths[site.path.index()].label), LONGEST_NAME),
        _ => titled(&clipped(names.path(site.path)), &clipped(&names.what_sized(results, id.index(), size))),
    }
}

impl<'a> Process<'a> {
    /// Its first track is for the frames.
    fn new(name: String, last: Option<FrameNumber>) -> Self {
        let name = last.map_or(name.clone(), |last| format!("{name}, up to frame {last}"));
        Self { name, tracks: vec!["frames".into()], spans: Vec::new(), flows: Vec::new() }
    }

    fn track<K: Ord>(&mut self, known: &mut BTreeMap<K, usize>, key: K, name: impl FnOnce() -> String) -> usize {
        *known.entry(key).or_insert_with(|| {
            self.tracks.push(name());
            self.tracks.len() - 1
        })
    }

    /// Each frame reaches over its spans from the `first` on, or over all its spans if it has none of those.
    fn add_frames(&mut self, first: usize) {
        let extents = |spans: &[Span]| {
            let mut frames = BTreeMap::new();
            for span in spans {
                let (start, end) = frames.entry(span.args.frame).or_insert((span.start, span.end));
                (*start, *end) = (span.start.min(*start), span.end.max(*end));
            }
            frames
        };
        let mut frames = extents(&self.spans[..first]);
        frames.extend(extents(&self.spans[first..]));
        self.spans.extend(frames.into_iter().map(|(frame, (start, end))| Span {
            track: 0,
            name: format!("frame {frame}").into(),
            start,
            end,
            args: Args::of(frame),
        }));
    }

    fn recording(run: &Shown<'a>) -> Self {
        let calls = &run.refined.results.recorded_calls;
        let last = last_frame(calls.iter().map(|call| call.frame));
        let name = format!("{} while recorded, on its own clock", run.summary.program);
        let (mut process, mut threads) = (Self::new(name, last), BTreeMap::new());
        for call in calls.iter().filter(|call| last.is_none_or(|last| call.frame <= last)) {
            let track = process.track(&mut threads, call.thread, || format!("thread {}", call.thread.0));
            let name = run.refined.results.run.command_names[usize::from(call.command)].as_str().into();
            let (start, end) = (call.start.0, call.start.0.saturating_add(call.duration.0));
            process.spans.push(Span { track, name, start, end, args: Args::of(call.frame) });
        }
        process.add_frames(0);
        process
    }

    fn lap(run: &str, source: &'a Source, lap: &Lap) -> Self {
        let Source { results, names, runs, .. } = source;
        let last = last_frame(lap.samples.iter().map(|sample| lap.executions[sample.execution.index()].frame));
        let shown = |frame| last.is_none_or(|last| frame <= last);
        let name = format!("{run}: lap {} at level {}", lap.summary.number, lap.summary.level.name());
        let mut process = Self::new(name, last);
        process.tracks.push("replayer (CPU)".into());
        let host: Vec<_> = lap.host_spans.iter().filter(|span| shown(span.frame)).collect();
        process.spans.extend(host.iter().map(|span| Span {
            track: 1,
            name: activity_name(span.activity).into(),
            start: span.start.0,
            end: span.start.0.saturating_add(span.duration.0),
            args: Args::of(span.frame),
        }));
        let submits = Submits::new(&host, lap.executions);
        let (mut tracks, mut titles) = (BTreeMap::new(), FxHashMap::<_, Rc<str>>::default());
        for sample in lap.samples.iter() {
            let (site, execution) = (&results.sites[sample.site.index()], lap.executions[sample.execution.index()]);
            let frame = execution.frame;
            if !shown(frame) {
                continue;
            }
            let what = match site.kind {
                SiteKind::CommandBuffer => "command buffers",
                SiteKind::Label if site.path == PathId::ROOT => "stretches between cuts",
                SiteKind::Label => "labels",
                SiteKind::Pass => "render passes",
                SiteKind::Call | SiteKind::WholePass | SiteKind::Barrier => "calls",
            };
            if site.kind == SiteKind::CommandBuffer {
                process.flows.extend(submits.of(&execution, &sample).map(|submit| [submit, process.spans.len()]));
            }
            let name = || format!("{} (GPU): {what}", results.run.queues[execution.queue.index()]);
            let track = process.track(&mut tracks, (execution.queue, what), name);
            let (path, size) = (names.path(site.path), runs.size_in(sample.site, frame));
            let name = titles.entry((sample.site, size)).or_insert_with(|| title(source, sample.site, size).into());
            let ((start, end), call) = (interval(sample), runs.whereabouts(sample.site, frame).call);
            let args = Args { frame, path: &path[..path.floor_char_boundary(LONGEST_NAME)], call, size };
            process.spans.push(Span { track, name: name.clone(), start, end, args });
        }
        process.add_frames(host.len());
        process
    }

    /// Spans on one thread must nest, so one that straddles another's end moves to a further lane of its track.
    fn write(self, pid: usize, events: &mut Events<impl Write>) -> io::Result<()> {
        events
            .add(&json!({ "ph": "M", "name": "process_name", "pid": pid, "tid": 0, "args": { "name": self.name } }))?;
        let mut sorted: Vec<_> = self.spans.iter().enumerate().collect();
        sorted.sort_by_key(|(_, span)| (span.track, span.start, std::cmp::Reverse(span.end)));
        let (mut first_thread, mut threads) = (1, vec![0; self.spans.len()]);
        for track in sorted.chunk_by(|a, b| a.1.track == b.1.track) {
            // The ends of the spans open in each lane.
            let mut lanes = Vec::<Vec<u64>>::new();
            for &(index, span) in track {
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
                threads[index] = tid;
                let (ts, dur) = (micros(span.start), micros(span.end - span.start));
                events.add(&Slice { ph: "X", name: &span.name, pid, tid, ts, dur, args: &span.args })?;
            }
            first_thread += lanes.len();
        }
        for &[submit, buffer] in &self.flows {
            // Each end binds to the slice that is open at its time, so it lies just inside that. A flow cannot run
            // backwards, though the link of the clocks may put the work before its submit.
            let from = self.spans[submit].start.saturating_add(1);
            let to = from.max(self.spans[buffer].start).saturating_add(1);
            if from < self.spans[submit].end && to < self.spans[buffer].end {
                events.flow(pid, [(threads[submit], from), (threads[buffer], to)])?;
            }
        }
        Ok(())
    }
}

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1e3
}

#[derive(Serialize)]
struct Slice<'a> {
    ph: &'a str,
    name: &'a str,
    pid: usize,
    tid: usize,
    ts: f64,
    dur: f64,
    args: &'a Args<'a>,
}

struct Events<W> {
    file: W,
    separator: &'static str,
    flows: u64,
}

impl<W: Write> Events<W> {
    fn add(&mut self, event: &impl Serialize) -> io::Result<()> {
        self.file.write_all(std::mem::replace(&mut self.separator, ",\n").as_bytes())?;
        Ok(serde_json::to_writer(&mut self.file, event)?)
    }

    /// `ends` are a thread and an instant each. They are matched by category, name and id, over all processes.
    fn flow(&mut self, pid: usize, ends: [(usize, u64); 2]) -> io::Result<()> {
        self.flows += 1;
        let [start, mut finish] = [("s", ends[0]), ("f", ends[1])].map(|(ph, (tid, at))| {
            json!({ "ph": ph, "cat": "flow", "name": "submitted", "id": self.flows, "pid": pid, "tid": tid, "ts": micros(at) })
        });
        // Without this, it would bind to the next slice.
        finish["bp"] = "e".into();
        self.add(&start).and_then(|()| self.add(&finish))
    }
}

pub fn write(runs: &[Shown], mut file: impl Write) -> io::Result<()> {
    let clocks: Vec<_> = runs.iter().map(|run| run.summary.clock_note()).collect();
    write!(file, "{{\"displayTimeUnit\":\"ns\",\"otherData\":{},\"traceEvents\":[", json!({ "clocks": clocks }))?;
    let (mut events, mut pid, mut recordings) = (Events { file, separator: "\n", flows: 0 }, 0, BTreeSet::new());
    for run in runs {
        let (results, source) = (&run.refined.results, Source::new(run.refined));
        let recording = recordings.insert(results.run.trace.id).then(|| Process::recording(run));
        let typical_laps = results.run.method.levels.iter().filter_map(|&wanted| {
            let mut laps = crate::laps::at(results, |level| level == wanted);
            laps.sort_by_key(|lap| lap.summary.wall);
            Some(Process::lap(run.name, &source, laps.get(laps.len() / 2)?))
        });
        for process in typical_laps.chain(recording).filter(|process| !process.spans.is_empty()) {
            pid += 1;
            process.write(pid, &mut events)?;
        }
    }
    events.file.write_all(b"\n]}\n")
}
