use crate::synthetic::*;
use serde_json::Value;
use std::fs;
use tempfile::TempDir;
use vklap_analyzer::report::Report;
use vklap_format::{Nanos, results::*};

struct Written(TempDir, String);

fn written(runs: Vec<Results>) -> Written {
    let files: Vec<_> = runs.into_iter().map(|results| ("made".to_owned(), results)).collect();
    let (report, folder) = (Report::new(&files, 30), TempDir::new().unwrap());
    report.write(folder.path()).unwrap();
    Written(folder, report.terminal())
}

impl Written {
    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    /// The text of the picture, which must be well-formed.
    fn picture(&self) -> String {
        let svg = self.text("report.svg");
        let document = roxmltree::Document::parse(&svg).unwrap();
        let known = ["svg", "style", "rect", "text", "polyline", "circle"];
        assert!(
            document.descendants().filter(|node| node.is_element()).all(|node| known.contains(&node.tag_name().name()))
        );
        let texts = document.descendants().filter(|node| node.has_tag_name("text"));
        texts.map(|node| node.text().unwrap().trim()).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn the_smallest_runs_get_sensible_reports() {
    let frame_only = Recipe { levels: vec![Level::Frame], ..Recipe::ladder(3, 2) };
    let cases = [
        (Recipe::ladder(1, 3), "1 frame, 3 laps"),
        (Recipe::ladder(3, 1), "One lap gives no confidence interval"),
        (frame_only, "Calls were not timed"),
        (Recipe::new(vec![dispatch("", 1)], 3, 2), "The costliest call, at 100%, is vkCmdDispatch, compute main"),
        (Recipe::new(Vec::new(), 3, 2), "No GPU work was timed"),
        (Recipe::ladder(0, 2), "0 frames"),
        (Recipe::ladder(3, 0), "No lap ended"),
    ];
    for (recipe, expected) in cases {
        let report = written(vec![recipe.build(|_| 5000)]);
        for text in [report.picture(), report.text("summary.md"), report.1.clone()] {
            assert!(text.contains(expected), "{expected} in {text}");
            assert!(!text.contains("NaN") && !text.contains(" inf"), "{text}");
        }
        assert!(report.json("summary.json")["runs"][0]["frame"]["median_ns"].is_u64());
        assert!(report.json("timeline.json")["traceEvents"].is_array());
    }
}

#[test]
fn absurd_times_overflow_nothing() {
    let mut results = nested_with(["a", "b"]).build(|_| 5000);
    for (index, sample) in results.laps.iter_mut().flat_map(|lap| &mut lap.samples).enumerate() {
        (sample.start, sample.duration) = (Nanos(u64::MAX * (index % 2) as u64), Nanos(u64::MAX - index as u64));
    }
    assert_eq!(written(vec![results]).json("summary.json")["runs"][0]["calls"][0]["total_ns"], u64::MAX);
}

fn nested_with<const N: usize>(labels: [&str; N]) -> Recipe {
    Recipe::new(labels.map(|label| Call { labels: vec![label.into()], ..dispatch("", 1) }).into(), 4, 2)
}

#[test]
fn labels_stay_text_everywhere() {
    let long = "長".repeat(50_000);
    let labels = ["</text><script>x</script>", "=1+1", "a|b [c](d) @all", "\u{1b}[2J\0\n\u{202e}\u{ffff}", &long];
    let report = written(vec![nested_with(labels).build(|at| 9000 - at.call as u64)]);
    assert!(report.picture().contains(labels[0]));
    assert!(report.text("report.svg").len() < 100_000);
    assert!(!report.text("index.html").contains("<script>x"));
    let markdown = report.text("summary.md");
    assert!(markdown.contains(r"| a\|b \[c\](d) @&#8203;all |") && !markdown.contains('<'), "{markdown}");
    assert!(report.1.contains(r"\u{1b}[2J\u{0}\n\u{202e}") && report.1.lines().all(|line| line.chars().count() < 250));
    let csv = report.text("calls.csv");
    let rows: Vec<_> = csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap).collect();
    assert_eq!((rows.len(), &rows[1][3], &rows[1][13]), (5, "'=1+1", "8999"));
    let summary = report.json("summary.json");
    assert_eq!(std::array::from_fn(|call| summary["runs"][0]["calls"][call]["path"].as_str().unwrap()), labels);
}

#[test]
fn labels_that_never_end_count_as_their_ancestor() {
    let deep = Call { labels: vec!["frame".into(); 5000], ..dispatch("", 1) };
    let summary = written(vec![Recipe::new(vec![deep], 2, 1).build(|_| 5000)]).json("summary.json");
    assert_eq!(summary["runs"][0]["labels"].as_array().unwrap().len(), 64);
    assert_eq!(summary["runs"][0]["labels"][63]["median_ns"], 5000);
}

#[test]
fn the_picture_stays_small_however_many_calls_and_frames() {
    let wide = Recipe::new((0..5000).map(|call| dispatch(&format!("{}>{call}", call / 30), call)).collect(), 3, 1);
    let mut random = fastrand::Rng::with_seed(1);
    for recipe in [wide, Recipe::new(vec![dispatch("", 1)], 10_000, 1)] {
        assert!(written(vec![recipe.build(|_| 1000 << random.u32(..6))]).text("report.svg").len() < 500_000);
    }
}

#[test]
fn devices_stand_side_by_side_call_by_call() {
    let first = Recipe::ladder(3, 2).build(|at| 1000 << at.call);
    let mut recipe = Recipe::ladder(3, 2);
    recipe.calls.reverse();
    recipe.calls[4] = dispatch("extra", 1);
    let mut second = recipe.build(|at| 48_000 >> at.call);
    second.run.device.name = "Other GPU".into();
    let report = written(vec![first, second]);
    let both = &report.json("summary.json")["side_by_side"];
    assert_eq!(both["runs"].to_string(), r#"["Test GPU","Other GPU"]"#);
    let medians = |path: &str| {
        both["calls"].as_array().unwrap().iter().find(|c| c["path"] == path).unwrap()["median_ns"].to_string()
    };
    assert_eq!(["step-8", "step-1", "extra"].map(medians), ["[8000,24000]", "[1000,null]", "[null,3000]"]);
    assert!(report.1.contains("3.00×") && report.picture().contains("absent"));
}

#[test]
fn exports_carry_the_times_in_their_formats_units() {
    let report = written(vec![Recipe::ladder(2, 1).build(|at| 1500 << at.call)]);
    let timeline = report.json("timeline.json");
    let events = timeline["traceEvents"].as_array().unwrap();
    let calls = events.iter().filter(|event| event["name"].as_str().unwrap().starts_with("step-2: vkCmdDispatch"));
    let times: Vec<_> = calls.map(|event| (event["ts"].as_f64().unwrap(), event["dur"].as_f64().unwrap())).collect();
    assert_eq!(times, [(2.5, 3.0), (50.0, 3.0)]);
    assert!(["vkQueueSubmit", "wait"].iter().all(|name| events.iter().any(|event| event["name"] == *name)));
    let frame = &report.json("benchmark.json")[0];
    assert_eq!(
        (frame["name"].as_str(), frame["unit"].as_str(), frame["value"].as_u64()),
        (Some("frame"), Some("ns"), Some(46_500))
    );
}
