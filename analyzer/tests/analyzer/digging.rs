//! The page's size, and the timeline as a file and as a picture.

use crate::{numbered::numbered, synthetic::*};
use serde_json::{Value, json};
use std::{collections::BTreeSet, fs};
use tempfile::TempDir;
use vklap_analyzer::report::Report;
use vklap_format::{FrameNumber, Nanos, results::*};

fn file(runs: Vec<Detailed>, name: &str) -> String {
    let files: Vec<_> = runs.into_iter().map(|results| ("made".to_owned(), results)).collect();
    let folder = TempDir::new().unwrap();
    Report::detailed(&files, 30).write(folder.path()).unwrap();
    fs::read_to_string(folder.path().join(name)).unwrap()
}

fn events(run: Detailed) -> Vec<Value> {
    serde_json::from_str::<Value>(&file(vec![run], "timeline.json")).unwrap()["traceEvents"].as_array().unwrap().clone()
}

fn named<'a>(events: &'a [Value], start: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |event| event["ph"] == "X" && event["name"].as_str().unwrap().starts_with(start))
}

#[test]
fn a_huge_page_keeps_what_matters_most_and_says_what_it_left_out() {
    // Each `<` takes six bytes of the page.
    let calls = (0..4000).map(|call| dispatch(&format!("{}{call}.", "<".repeat(290)), 1)).collect();
    let wide = Recipe::new(calls, 1, 1).build(|at| 2000 + at.call as u64);
    let time = |at: At| if at.frame == 29_000 { 900_000 } else { 50_000 - u64::from(at.frame) };
    let long = Recipe { levels: vec![Level::Call], ..Recipe::new(vec![dispatch("", 2)], 30_000, 1) }.build(time);
    let page = file(vec![numbered(wide), numbered(long)], "index.html");
    assert!((15_000_000..20_000_000).contains(&page.len()), "{}", page.len());
    assert!(page.contains("of these 4,000 rows that matter least. See summary.json."));
    assert!(page.contains("of these 30,000 rows") && page.contains("left out some breakdowns of frames"));
    // A view's key ends its row, and starts its piece.
    let has = |key: &str| [format!(",\"{key}\"]"), format!("\n[\"{key}\",")].map(|text| page.contains(&text));
    assert_eq!(["s3999", "f29000", "f2"].map(has), [[true; 2]; 3]);
    assert_eq!(["s5", "f30000"].map(has), [[false; 2]; 2]);
}

#[test]
fn a_call_in_the_timeline_has_the_number_and_size_of_its_own_frame() {
    let results = Recipe::ladder(3, 1).build(|_| 5000);
    let all = events(numbered(results.clone()));
    let calls: Vec<_> = named(&all, "step-2: ").collect();
    assert_eq!(calls.len(), 3);
    for (frame, call) in (1..).zip(calls) {
        let size = format!("{frame}x1x1 groups");
        assert_eq!(call["args"], json!({ "frame": frame, "path": "step-2", "call": frame * 1000 + 1, "size": size }));
        assert!(call["name"].as_str().unwrap().ends_with(&format!(", {size}")), "{call}");
    }
    // Format 1 knows only the size in a call's first frame.
    let old = events(numbered(results).results.into());
    assert_eq!(named(&old, "step-2: ").filter(|call| !call.to_string().contains("groups")).count(), 3);
}

#[test]
fn a_frame_is_a_slice_over_its_gpu_work() {
    let all = events(Recipe { levels: vec![Level::Frame], ..Recipe::ladder(2, 1) }.build(|_| 5000).into());
    let frames = named(&all, "frame ").map(|event| json!([event["pid"], event["name"], event["ts"], event["dur"]]));
    let expected = json!([
        [1, "frame 1", 1.0, 25.0],
        [1, "frame 2", 27.0, 25.0],
        [2, "frame 1", 1000.0, 1.0],
        [2, "frame 2", 2000.0, 2.0]
    ]);
    assert_eq!(frames.collect::<Value>(), expected);
}

/// The microseconds at which the slices at the ends of each flow start. The host does one of `activities` in each, and
/// the GPU runs the frame's three submissions from 100, 200 and 300.
fn flows(activities: &[Activity]) -> Vec<[f64; 2]> {
    let mut results = Recipe { levels: vec![Level::Frame], ..Recipe::ladder(3, 1) }.build(|_| 5000);
    let (lap, frame) = (&mut results.laps[0], FrameNumber(1));
    lap.executions.iter_mut().for_each(|execution| execution.frame = frame);
    (1..).zip(&mut lap.samples).for_each(|(place, sample)| sample.start = Nanos(place * 100_000));
    let span = |(at, &activity)| HostSpan { activity, frame, start: Nanos(at * 1000), duration: Nanos(1000) };
    lap.host_spans = (0u64..).zip(activities).map(span).collect();
    let all = events(results.into());
    let enclosing = |end: &Value, name| {
        let time = |event: &Value, field: &str| event[field].as_f64().unwrap();
        let on_thread = named(&all, name).filter(|slice| (&slice["pid"], &slice["tid"]) == (&end["pid"], &end["tid"]));
        let mut spans = on_thread.map(|slice| time(slice, "ts")..time(slice, "ts") + time(slice, "dur"));
        spans.find(|span| span.contains(&time(end, "ts"))).unwrap().start
    };
    let flow = |start: &Value| {
        let is_end =
            |event: &&Value| event["bp"] == "e" && ["cat", "name", "id"].iter().all(|key| event[key] == start[key]);
        [enclosing(start, "submit"), enclosing(all.iter().find(is_end).unwrap(), "command buffer")]
    };
    all.iter().filter(|event| event["ph"] == "s").map(flow).collect()
}

#[test]
fn a_flow_leaves_the_submit_that_started_the_work_however_far_behind_the_gpu_is() {
    use Activity::*;
    // Two of the submits have no work, as a present has none.
    let behind = [Submit, Record, Submit, Upload, Submit, Record, Wait, Submit, Record, Submit];
    assert_eq!(flows(&behind), [[2.0, 100.0], [7.0, 200.0], [9.0, 300.0]]);
    assert_eq!(flows(&[Record, Submit]), [[1.0, 100.0], [1.0, 200.0], [1.0, 300.0]]);
    // One was held back, and nothing tells which.
    assert!(flows(&[Record, Submit, Record, Submit]).is_empty());
}

#[test]
fn calls_in_the_picture_have_their_frames_size_and_no_colour_of_the_legend() {
    let calls = (0..6).map(|_| dispatch("", 1)).collect();
    let time = |at: At| u64::from(at.frame) * if at.call == 0 { 50_000 } else { 2000 };
    let svg = file(vec![numbered(Recipe::new(calls, 3, 1).build(time))], "report.svg");
    let picture = roxmltree::Document::parse(&svg).unwrap();
    let shapes = picture.descendants().filter(|node| node.is_element());
    let shapes: Vec<_> = shapes.skip_while(|node| node.text().map(str::trim) != Some("Timeline")).collect();
    let fills = |start: &str| -> BTreeSet<_> {
        let after = shapes.iter().skip_while(|node| !node.text().is_some_and(|text| text.trim().starts_with(start)));
        let lane = after.skip(1).take_while(|node| !node.has_tag_name("polyline"));
        lane.filter(|node| node.has_tag_name("rect")).map(|node| node.attribute("fill").unwrap()).collect()
    };
    let swatches = shapes.iter().filter(|node| node.attribute("width") == Some("10"));
    let legend: BTreeSet<_> = swatches.take(5).map(|node| node.attribute("fill").unwrap()).collect();
    assert_eq!(legend.len(), 5);
    for lane in ["GPU graphics 0, calls", "Recorded thread"] {
        assert!(!fills(lane).is_empty() && fills(lane).is_disjoint(&legend), "{lane}");
    }
    let sizes = shapes.iter().filter_map(|node| node.text()?.trim().strip_suffix("x1x1 groups")?.chars().last());
    assert_eq!(sizes.collect::<String>(), "23");
}
