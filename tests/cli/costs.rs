//! The default replay gives each call its cost in the frame, whatever its pass is like.

use crate::{
    harness::{Driver, Lab},
    replaying::{checked_replay, summary},
};
use serde_json::Value;

fn rows<'a>(run: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> {
    run[list].as_array().unwrap().iter()
}

fn nanos(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no time"))
}

#[track_caller]
fn assert_adds_up(run: &Value) {
    let times = Vec::from_iter(rows(run, "breakdown").map(|row| nanos(&row["per_frame_ns"])));
    assert!(times.is_sorted_by(|a, b| a >= b), "{times:?}");
    let (sum, frame) = (times.iter().sum::<u64>(), nanos(&run["frame"]["mean_ns"]));
    // Each row is rounded.
    assert!(sum.abs_diff(frame) <= times.len() as u64, "{sum} against {frame}");
}

/// A busy machine only adds time, so the least of a label's frames is steady.
fn least(run: &Value, path: &str) -> u64 {
    nanos(&rows(run, "labels").find(|label| label["path"] == path).unwrap_or_else(|| panic!("no {path}"))["min_ns"])
}

#[test]
fn a_dear_draw_is_found_in_passes_that_isolation_times_whole() {
    let lab = Lab::new();
    for (fixture, driver) in [
        ("subpass-costs", Driver::Lavapipe),
        ("subpass-costs", Driver::SwiftShader),
        ("query-costs", Driver::Lavapipe),
        ("query-costs", Driver::SwiftShader),
        ("conditional-costs", Driver::Lavapipe),
        ("feedback-costs", Driver::Lavapipe),
    ] {
        lab.record("t.vklap", &format!("{fixture} --frames 4 --scale 256"));
        lab.vklap("replay t.vklap -o t.laps --laps 3 --warmup 0 --verify --validate").on(driver).succeeds();
        let run = summary(&lab);
        assert_adds_up(&run);
        // It does eight times the work of all the others.
        assert!(least(&run, "dear") > 2 * least(&run, "cheap"), "{fixture} on {driver:?}: {}", run["breakdown"]);
        assert!(rows(&run, "calls").all(|call| call["whole_pass"] == false));
    }
}

#[test]
fn a_crowds_breakdown_has_each_draw_once_and_its_pass() {
    let lab = Lab::new();
    let program = lab.record("t.vklap", "crowd-shuffled --frames 2 --count 400 --scale 1");
    lab.vklap("replay t.vklap -o t.laps --laps 2 --warmup 0 --verify --validate").succeeds();
    let run = summary(&lab);
    assert_adds_up(&run);
    let of_kind = |kind: &'static str| rows(&run, "breakdown").filter(move |row| row["kind"] == kind);
    let calls: f64 = of_kind("calls").map(|row| row["calls"].as_f64().unwrap()).sum();
    assert_eq!(calls * 2.0, program.actions().values().sum::<u64>() as f64);
    assert_eq!((of_kind("pass").count(), of_kind("unexplained").count()), (1, 1));
    assert!(of_kind("calls").count() < 100, "small draws are in groups");
}

#[test]
fn the_one_draw_that_takes_most_is_found_among_its_like_without_labels() {
    let lab = Lab::new();
    lab.record("t.vklap", "crowd-culled --frames 4 --count 100 --scale 4");
    lab.vklap("replay t.vklap -o t.laps --laps 2 --warmup 0").succeeds();
    let run = summary(&lab);
    // The sky has six vertices like the grass, and only it is in every frame and covers the target.
    let sky = &run["calls"][0];
    assert_eq!((&sky["size"], &sky["count"]), (&"6 vertices".into(), &8.into()), "{}", run["breakdown"]);
    assert!(sky["share"].as_f64() > Some(0.25), "{sky}");
}

#[test]
fn plain_pairs_around_a_crowd_are_warned_of_and_cuts_are_not() {
    let lab = Lab::new();
    lab.record("t.vklap", "crowd --frames 1 --count 200 --scale 1");
    for (timing, is_warned) in [("call", true), ("auto", false)] {
        checked_replay(&lab, &format!("--timing {timing}")).succeeds();
        let warnings = summary(&lab)["warnings"].to_string();
        assert_eq!(warnings.contains("Replay without --timing"), is_warned, "{timing}: {warnings}");
    }
}
