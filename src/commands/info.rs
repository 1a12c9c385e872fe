//! `vklap info`.

use super::frames;
use crate::{
    console,
    exit::{Exit, Outcome},
    os::allocator,
};
use indicatif::{HumanBytes, HumanCount};
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};
use vklap_analyzer::text;
use vklap_format::{
    Nanos,
    container::{self, FileKind},
    results::Detailed,
    schema::Extension,
    trace::{Excerpt, FrameRule, Timeline, Trace},
};

/// How many of the slowest frames after loading are listed.
const SLOWEST: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// A trace or a results file
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The same facts for programs and for people.
struct Description {
    json: Value,
    rows: Vec<(&'static str, String)>,
}

pub fn run(args: Args) -> Outcome {
    let is_results = container::kind_of(&args.file)? == Some(FileKind::Results);
    let Description { json, rows } = if is_results { of_results(&args.file) } else { of_trace(&args.file) }?;
    if args.json {
        console::print(format_args!("{json:#}"))?;
    } else {
        let mut last = "";
        let line = |(name, text): (&'static str, String)| {
            let name = if std::mem::replace(&mut last, name) == name { "" } else { name };
            format!("{name:<12}{}", text.replace('\n', "\\n"))
        };
        console::print(rows.into_iter().map(line).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Exit::Done)
}

/// `1 frame`, `1,200 frames`.
pub fn counted(count: u64, what: &str) -> String {
    format!("{} {what}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Hidden extensions and features, grouped by what they are for.
fn hidden_groups(names: &[String]) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for name in names {
        let reason = match Extension::named(name) {
            Some(known) => known.hidden.unwrap_or("on request"),
            None if name.starts_with("VK_") => "newer than this vklap",
            None => "sparse binding",
        };
        groups.entry(reason).or_default().push(&**name);
    }
    groups.into_iter().map(|(reason, names)| format!("{reason} ({})", names.join(", "))).collect()
}

pub fn warn_if_incomplete(trace: &Trace) {
    if !trace.is_complete() {
        let path = trace.file().path().display();
        console::warn(format_args!("{path} is incomplete: it was cut short by a crash, a full disk or a copy"));
    }
}

fn version(packed: u32) -> String {
    format!("{}.{}.{}", packed >> 22 & 0x7f, packed >> 12 & 0x3ff, packed & 0xfff)
}

fn of_trace(path: &Path) -> Outcome<Description> {
    allocator::keep_freed_pages();
    let trace = Trace::open(path)?;
    let ((timeline, census), origin) = (Timeline::take(&trace)?, trace.origin());
    warn_if_incomplete(&trace);
    let bytes = path.metadata().map_or(0, |file| file.len());
    let mut devices: Vec<_> = census.devices.iter().map(|device| (&device.name, version(device.api_version))).collect();
    devices.dedup();
    let mut commands: Vec<_> = census.commands().map(|(spelling, count)| (spelling.name(), count)).collect();
    commands.sort_by_key(|&(name, count)| (std::cmp::Reverse(count), name));
    let (rule, rule_text) = match census.frame_rule() {
        FrameRule::Marks => ("marks", "each ends at a present or a frame boundary"),
        FrameRule::Submissions => ("submissions", "one for each submission"),
    };
    let (excerpt, loading_ends) = (census.excerpt(), timeline.loading_ends());
    let mut slowest: Vec<_> = timeline.frames().filter(|&(frame, ..)| Some(frame) > loading_ends).collect();
    slowest.sort_by_key(|&(_, _, took)| std::cmp::Reverse(took));
    slowest.truncate(SLOWEST);
    let json = json!({
        "kind": "trace",
        "format": trace.file().version(),
        "complete": trace.is_complete(),
        "bytes": bytes,
        "tool_version": origin.tool_version,
        "program": origin.program,
        "process_id": origin.process_id,
        "started_unix": origin.started_unix,
        "devices": devices.iter().map(|(name, version)| json!({ "name": name, "api_version": version })).collect::<Value>(),
        "frames": census.frames(),
        "frames_end_at": rule,
        "recorded_ns": timeline.times(),
        "loading_ends": loading_ends,
        "slowest": slowest.iter().map(|(frame, end, took)| json!({ "frame": frame, "end_ns": end, "recorded_ns": took })).collect::<Value>(),
        "marks": timeline.marks(),
        "trimmed_from": excerpt.as_ref().map(|excerpt| json!({ "file": excerpt.source, "frames": excerpt.frames })),
        "calls": census.calls(),
        "commands": commands.iter().copied().collect::<BTreeMap<_, _>>(),
        "written_bytes": census.written_bytes,
        "digests": census.expected,
        "settings": census.settings.iter().cloned().collect::<BTreeMap<_, _>>(),
        "hidden": census.hidden,
        "warnings": census.warnings,
    });

    let state = if trace.is_complete() { "complete" } else { "incomplete" };
    let mut rows = vec![
        ("trace", format!("{}, {}, {state}", path.display(), HumanBytes(bytes))),
        (
            "program",
            format!("{} (process {}), recorded by vklap {}", origin.program, origin.process_id, origin.tool_version),
        ),
    ];
    rows.extend(devices.iter().map(|(name, version)| ("device", format!("{name}, Vulkan {version}"))));
    rows.push(("frames", format!("{}, {rule_text}", HumanCount(census.frames().into()))));
    let at = |time: Nanos| format!("{:.2} s", time.0 as f64 / 1e9);
    rows.push(("recorded", format!("from {} to {}", at(timeline.times()[0]), at(timeline.times()[1]))));
    rows.extend(excerpt.map(|excerpt| ("trimmed", format!("{} of {}", frames::title(excerpt.frames), excerpt.source))));
    let ended = |wanted| {
        timeline
            .frames()
            .find(|&(frame, ..)| frame == wanted)
            .map(|(frame, end, _)| format!("frame {frame}, at {}", at(end)))
    };
    rows.extend(loading_ends.and_then(ended).map(|frame| ("loading", format!("ends with {frame}"))));
    rows.extend(
        slowest
            .iter()
            .filter_map(|&(frame, _, took)| Some(("slowest", format!("{}: {}", ended(frame)?, text::nanos(took))))),
    );
    rows.extend(timeline.marks().iter().copied().filter_map(ended).map(|frame| ("marks", frame)));
    rows.push(("uploads", format!("{} written to mapped memory", HumanBytes(census.written_bytes))));
    rows.push(("digests", if census.expected == 0 { "none".into() } else { counted(census.expected, "output") }));
    let settings = census.settings.iter().filter(|(name, _)| !Excerpt::is_told_by(name));
    rows.extend(settings.map(|(name, value)| ("settings", format!("{name}: {value}"))));
    rows.extend(hidden_groups(&census.hidden).into_iter().map(|group| ("hidden", group)));
    rows.extend(census.warnings.iter().map(|warning| ("warning", warning.clone())));
    let total = HumanCount(census.calls()).to_string();
    let count = |count: u64, name: &str| format!("{:>1$}  {name}", HumanCount(count).to_string(), total.len());
    rows.push(("calls", count(census.calls(), "in all")));
    rows.extend(commands.iter().map(|&(name, calls)| ("calls", count(calls, name))));
    Ok(Description { json, rows })
}

fn of_results(path: &Path) -> Outcome<Description> {
    let results = Detailed::read_taking(path, &mut Vec::clear)?.results;
    let run = &results.run;
    if !results.complete {
        console::warn(format_args!("{} is incomplete: the replay did not finish", path.display()));
    }
    let levels: Vec<_> = run.method.levels.iter().map(|level| level.name()).collect();
    let adjustments: Vec<_> = results.adjustments.iter().map(|adjustment| &adjustment.text).collect();
    let json = json!({
        "kind": "results",
        "complete": results.complete,
        "failure": results.failure,
        "tool_version": run.tool_version,
        "started_unix": run.started_unix,
        "trace": run.trace.file,
        "program": run.trace.program,
        "recorded_on": run.trace.recorded_on,
        "device": run.device.name,
        "frames": run.frames.count().min(run.trace.frames),
        "levels": levels,
        "laps": results.laps.len() / levels.len().max(1),
        "adjustments": adjustments,
    });
    let mut rows = vec![
        ("results", format!("{}, {}", path.display(), if results.complete { "complete" } else { "incomplete" })),
        ("trace", format!("{}, of {} on {}", run.trace.file, run.trace.program, run.trace.recorded_on)),
        ("device", format!("{}, {}, Vulkan {}", run.device.name, run.device.driver, run.device.api_version)),
        ("frames", format!("{} of {}", json["frames"], run.trace.frames)),
        ("laps", format!("{} at each level: {}", json["laps"], levels.join(", "))),
    ];
    rows.extend(adjustments.into_iter().map(|text| ("adjusted", text.clone())));
    rows.extend(results.failure.iter().map(|failure| ("failure", failure.clone())));
    Ok(Description { json, rows })
}
