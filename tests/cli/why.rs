//! `why`.

use crate::harness::{Driver, Lab};
use serde_json::{Value, json};

const QUICK: &str = "why t.vklap -o out --laps 2 --warmup 0";

fn rows(lab: &Lab) -> Vec<Value> {
    lab.json("out/why.json")["rows"].as_array().unwrap().clone()
}

fn row(lab: &Lab, path: &str) -> Value {
    rows(lab).into_iter().find(|row| row["path"] == path).unwrap_or_else(|| panic!("no row {path}"))
}

fn experiments(row: &Value) -> Vec<&str> {
    row["experiments"].as_array().unwrap().iter().map(|tried| tried["name"].as_str().unwrap()).collect()
}

#[test]
fn planted_geometry_and_draw_counts_are_named_by_what_the_experiments_take_away() {
    let lab = Lab::new();
    lab.record("t.vklap", "bottlenecks --frames 2 --count 200");
    lab.vklap(&format!("{QUICK} --only geometry --only draw?count")).disguised("paced=vertices").succeeds();
    assert_eq!([&row(&lab, "geometry")["bound_by"], &row(&lab, "draw count")["bound_by"]], ["geometry", "draw count"]);
    assert_eq!(row(&lab, "geometry")["examined_ns"], 98_304 + 100);
    let picture = lab.read("out/why.svg");
    roxmltree::Document::parse(&picture).unwrap();
    assert!([picture, lab.read("out/why.md")].iter().all(|text| text.contains("Bound by the draw count")));
}

#[test]
fn fragments_are_named_by_what_a_scissor_takes_away() {
    let lab = Lab::new();
    lab.record("t.vklap", "bottlenecks --frames 1 --count 1");
    lab.vklap(&format!("{QUICK} --frames 2 --only fragments"))
        .disguised("paced=pixels")
        .succeeds()
        .says("not in their shader");
    assert_eq!(
        (&row(&lab, "fragments")["bound_by"], &row(&lab, "fragments")["examined_ns"]),
        (&json!("fragments"), &json!(61_540))
    );
}

#[test]
fn only_a_shader_that_reads_textures_gets_the_smallest_level() {
    let lab = Lab::new();
    lab.record("t.vklap", "bottlenecks --frames 1 --count 1");
    for driver in [Driver::Lavapipe, Driver::SwiftShader] {
        lab.vklap(&format!("{QUICK} --frames 2 --only textures --only fragments --validate")).on(driver).succeeds();
        let all =
            ["smallest mip level", "trivial fragment shader", "one-pixel scissor", "one primitive a draw", "left out"];
        assert_eq!(experiments(&row(&lab, "textures")), all);
        assert_eq!(experiments(&row(&lab, "fragments")), all[1..]);
    }
}

#[test]
fn each_part_of_a_multi_draw_with_a_linked_pipeline_is_timed() {
    let lab = Lab::new();
    lab.record("t.vklap", "linked-bottlenecks --frames 1 --count 1");
    lab.vklap(&format!("{QUICK} --frames 2 --only geometry --validate")).succeeds().says("its 40 draws");
    let row = row(&lab, "geometry");
    assert_eq!(experiments(&row).len(), 4);
    let bound = |part: &Value, end| part[end].as_u64().unwrap();
    let drawn = row["parts"].as_array().unwrap().iter().flat_map(|part| bound(part, "first")..=bound(part, "last"));
    assert!(drawn.eq(0..40));
}

#[test]
fn experiments_are_valid_in_every_kind_of_pass_and_on_every_kind_of_draw() {
    let older = [
        "multiview",
        "msaa",
        "subpasses",
        "secondaries",
        "suspended",
        "depth",
        "indirect",
        "queries",
        "statistics",
        "conditional",
        "multi-draw",
        "unsplittable",
        "accumulate",
        "query-costs --scale 1",
    ];
    let older = older.map(|fixture| (fixture, Driver::Lavapipe));
    for (fixture, driver) in older.into_iter().chain(["mesh-draws", "shader-objects"].map(|it| (it, Driver::Mesa26))) {
        let lab = Lab::new();
        lab.recording("-o t.vklap", &format!("{fixture} --frames 3")).on(driver).succeeds();
        let run = lab.vklap("why t.vklap -o out --laps 1 --warmup 0 --frames 3-9 --only vkCmdDraw*").on(driver);
        run.disguised("paced").succeeds();
        assert!(rows(&lab).iter().any(|row| experiments(row).len() == 4), "{fixture}");
    }
}

#[test]
fn draws_that_transform_feedback_captures_are_unknown_with_the_reason() {
    let lab = Lab::new();
    lab.record("t.vklap", "feedback-costs --frames 2 --scale 1");
    lab.vklap(&format!("{QUICK} --only dear --validate")).succeeds().says("transform feedback");
    assert_eq!((&row(&lab, "dear")["bound_by"], &row(&lab, "dear")["experiments"]), (&json!("unknown"), &json!([])));
}

#[test]
fn dispatches_and_copies_are_set_against_the_devices_limits() {
    let lab = Lab::new();
    lab.record("t.vklap", "dispatch-ladder --frames 2 --count 50 --scale 1");
    let why = lab.vklap(QUICK).disguised("paced").succeeds();
    why.says("It has 50x1x1 groups")
        .says("64 invocations, 3,200 in all; the device allows 1,024")
        .says("hold 256 bytes");
    assert_eq!(row(&lab, "step-16")["bound_by"], "compute");
    lab.record("t.vklap", "transfers");
    lab.vklap(&format!("{QUICK} --only vkCmdBlitImage --validate")).succeeds().says("A large copy");
    assert_eq!(rows(&lab)[0]["bound_by"], "transfer");
}

#[test]
fn nothing_to_examine_is_an_error() {
    let lab = Lab::new();
    lab.record("t.vklap", "depth");
    lab.vklap(&format!("{QUICK} --only nothing")).exits(2).says("--only matches no timed call");
    lab.vklap(&format!("{QUICK} --timing frame")).exits(2).says("--timing");
    lab.vklap(&format!("{QUICK} --frames 9")).exits(2).says("3 frames");
    lab.vklap("why missing.vklap -o out").exits(3).says("missing.vklap");
}
