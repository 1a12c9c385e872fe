//! The typical and the worst frame, on CPU threads and GPU queues.

use crate::{
    canvas::*,
    laps::{self, FramedLap, covered, interval},
    names::{activity_name, titled},
    summary::{Source, Summary},
    text,
};
use plotters::style::RGBColor;
use std::{cmp::Reverse, collections::BTreeMap};
use vklap_format::{
    FrameNumber,
    results::{Activity, SiteId, SiteKind},
};

const LANES_AT: i32 = 190;
const MOST_QUEUES: usize = 4;
const MOST_THREADS: usize = 3;
/// Two shades each, to tell neighbours apart. The tints are the legend's, and mean what the replayer did.
const GPU_CALLS: [RGBColor; 2] = [RGBColor(0x7f, 0xb0, 0xe8), RGBColor(0xc4, 0xdc, 0xf7)];
const RECORDED_CALLS: [RGBColor; 2] = [RGBColor(0xb4, 0xba, 0xc2), RGBColor(0xd3, 0xd7, 0xdc)];

#[derive(Clone, Copy)]
enum Name<'a> {
    Plain(&'a str),
    Site(SiteId, FrameNumber),
}

struct Span<'a> {
    start: u64,
    end: u64,
    name: Name<'a>,
    /// The tiles of a lane take them in turn.
    colors: [RGBColor; 2],
}

/// One span in pixels, or `count` narrow ones with no name.
struct Tile<'a> {
    left: i32,
    right: i32,
    name: Option<Name<'a>>,
    count: usize,
    colors: [RGBColor; 2],
}

type Lane<'a> = (String, Vec<Span<'a>>);

fn activity_color(activity: Activity) -> RGBColor {
    tint(activity as usize + 1)
}

/// `runs` share the picture's size.
pub fn draw(canvas: &mut Canvas, summary: &Summary, source: &Source, runs: usize) {
    let (Some(typical), Some(worst)) = (summary.typical_frame, summary.worst_frame) else { return };
    let explanation = "Calls come from another lap, lined up at the frame's first command buffer.";
    canvas.heading("Timeline", &format!("{} {explanation}", summary.clock_note()));
    let activities = [Activity::Record, Activity::Submit, Activity::Wait, Activity::Upload, Activity::Compile];
    let legend =
        activities.map(|activity| (format!("replayer: {}", activity_name(activity)), activity_color(activity)));
    canvas.legend(legend.iter().map(|(name, color)| (name.as_str(), *color)));
    let frames = [("Typical", typical), ("Worst", worst)];
    for (kind, frame) in frames.into_iter().take(if typical == worst { 1 } else { 2 }) {
        let time = summary.frame_times.iter().find(|time| time.frame == frame).map(|time| time.median_ns);
        canvas.paragraph(
            &format!("{kind} frame: {frame}, {} of GPU time", text::nanos(time.unwrap_or_default())),
            Pen::LEAD,
        );
        canvas.y += 2;
        lanes(canvas, source, replayed(source, frame), runs);
        lanes(canvas, source, recorded(source, frame), runs);
    }
}

/// The lap in which `frame` took its median time.
fn median_lap<'a, 'b>(source: &Source, laps: &'b [FramedLap<'a>], frame: FrameNumber) -> Option<&'b FramedLap<'a>> {
    let time = |lap: &FramedLap| covered(lap.command_buffers(source.results, frame).map(interval));
    let mut laps: Vec<_> = laps.iter().filter(|lap| lap.samples(frame).next().is_some()).collect();
    laps.sort_by_cached_key(|lap| time(lap));
    laps.get(laps.len().saturating_sub(1) / 2).copied()
}

fn replayed<'a>(source: &Source<'a>, frame: FrameNumber) -> Vec<Lane<'a>> {
    let results = source.results;
    let Some(bare) = median_lap(source, &source.bare, frame) else { return Vec::new() };
    let host = bare.lap.host_spans.iter().filter(|span| span.frame == frame).map(|span| Span {
        start: span.start.0,
        end: span.start.0.saturating_add(span.duration.0),
        name: Name::Plain(activity_name(span.activity)),
        colors: [activity_color(span.activity); 2],
    });
    let first = |lap: &FramedLap| lap.samples(frame).map(|sample| sample.start.0).min().unwrap_or(0);
    let mut queues = BTreeMap::<_, Vec<_>>::new();
    let mut add = |lap: &FramedLap, what: &'static str, wanted: fn(SiteKind) -> bool| {
        let (from, to) = (first(lap), first(bare));
        for sample in lap.samples(frame).filter(|sample| wanted(results.sites[sample.site.index()].kind)) {
            let (start, end) = interval(sample);
            let [start, end] = [start, end].map(|instant| (instant - from).saturating_add(to));
            let colors = if what.is_empty() { [tint(0); 2] } else { GPU_CALLS };
            let span = Span { start, end, name: Name::Site(sample.site, frame), colors };
            queues.entry((lap.queue(&sample), what)).or_default().push(span);
        }
    };
    add(bare, "", |kind| kind == SiteKind::CommandBuffer);
    if let Some(lap) = median_lap(source, &source.calls, frame) {
        add(lap, ", calls", laps::is_call);
    } else if let Some(lap) = median_lap(source, &source.passes, frame) {
        add(lap, ", passes", |kind| kind == SiteKind::Pass);
    }
    let queues = queues.into_iter().take(MOST_QUEUES * 2);
    let queues =
        queues.map(|((queue, what), spans)| (format!("GPU {}{what}", results.run.queues[queue.index()]), spans));
    [("CPU replayer".to_owned(), host.collect())].into_iter().chain(queues).collect()
}

/// The program's busiest threads. Their clock is not the replay's, so they get an axis of their own.
fn recorded<'a>(source: &Source<'a>, frame: FrameNumber) -> Vec<Lane<'a>> {
    let mut threads = BTreeMap::<_, Vec<_>>::new();
    for call in source.results.recorded_calls.iter().filter(|call| call.frame == frame) {
        let start = call.start.0;
        let name = Name::Plain(&source.results.run.command_names[usize::from(call.command)]);
        threads.entry(call.thread).or_default().push(Span {
            start,
            end: start.saturating_add(call.duration.0),
            name,
            colors: RECORDED_CALLS,
        });
    }
    let mut lanes: Vec<Lane> =
        threads.into_iter().map(|(id, spans)| (format!("Recorded thread {}", id.0), spans)).collect();
    lanes.sort_by_cached_key(|(_, spans)| Reverse(covered(spans.iter().map(|span| (span.start, span.end)))));
    lanes.truncate(MOST_THREADS);
    lanes
}

fn lanes(canvas: &mut Canvas, source: &Source, mut lanes: Vec<Lane>, runs: usize) {
    lanes.retain(|(_, spans)| !spans.is_empty());
    let spans = || lanes.iter().flat_map(|(_, spans)| spans);
    let (Some(from), Some(to)) = (spans().map(|s| s.start).min(), spans().map(|s| s.end).max()) else { return };
    let scale = Scale::new(0.0, (to - from) as f64, (LANES_AT, RIGHT));
    canvas.grid(&scale, (canvas.y, canvas.y + (LINE + 2) * lanes.len() as i32), |value| Some(tick(value)));
    // Spans narrower than this merge with their neighbours, which bounds the shapes in a lane.
    let narrow = (runs * lanes.len()).max(4) as i32;
    for (name, mut spans) in lanes {
        canvas.text(&name, (LEFT, canvas.y + LINE / 2), LANES_AT - LEFT - 6, Pen::SMALL);
        spans.sort_by_key(|span| span.start);
        let mut tiles = Vec::<Tile>::new();
        for span in &spans {
            let [left, right] = [span.start, span.end].map(|instant| scale.at((instant - from) as f64));
            match tiles.last_mut() {
                Some(last) if right <= last.right => last.count += usize::from(last.name.is_none()),
                Some(last) if right - left < narrow && last.name.is_none() && left - last.right < narrow => {
                    (last.right, last.count) = (right, last.count + 1);
                }
                last => {
                    let left = last.map_or(left, |last| left.max(last.right));
                    let name = (right - left >= narrow).then_some(span.name);
                    tiles.push(Tile { left, right, name, count: 1, colors: span.colors });
                }
            }
        }
        for (index, Tile { left, right, name, count, colors }) in tiles.into_iter().enumerate() {
            let name = match name {
                Some(Name::Plain(name)) => name.to_owned(),
                Some(Name::Site(site, frame)) => site_name(source, site, frame, right - left),
                None => format!("{} short ones", text::number(count as u64)),
            };
            canvas.colored_tile((left, right), canvas.y, &name, colors[index % 2]);
        }
        canvas.y += LINE + 2;
    }
    canvas.y += LINE + 6;
}

/// The full name where it fits; else the innermost label, or the command.
fn site_name(source: &Source, id: SiteId, frame: FrameNumber, room: i32) -> String {
    let (Source { results, names, runs, .. }, site) = (source, &source.results.sites[id.index()]);
    let full = titled(names.path(site.path), &names.what_sized(results, id.index(), runs.size_in(id, frame)));
    let short = [&results.paths[site.path.index()].label, &site.command].into_iter().find(|name| !name.is_empty());
    short.filter(|_| Pen::SMALL.width(&full) + 8 > room).map_or(full, |name| text::shortened(name, 150))
}
