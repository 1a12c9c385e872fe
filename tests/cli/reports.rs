//! `report`, `compare` and `history`, on results whose times the test chooses.

#[path = "../../analyzer/tests/analyzer/synthetic.rs"]
pub mod synthetic;

use crate::harness::Lab;
use serde_json::{Value, json};
use std::fs;
use synthetic::{Call, Recipe, dispatch};

/// A ladder whose `step-4` takes `percent` of its usual time.
fn ladder(percent: u64) -> vklap_format::results::Results {
    Recipe::ladder(5, 10).build(|at| (1000 << at.call) * if at.call == 2 { percent } else { 100 } + u64::from(at.lap))
}

#[test]
fn compare_exits_1_only_for_a_slowdown_past_the_threshold() {
    let lab = Lab::new();
    ladder(100).write(&lab.path("base.laps")).unwrap();
    ladder(131).write(&lab.path("new.laps")).unwrap();
    lab.vklap("compare base.laps new.laps -o out").exits(1).says("step-4").says("+31.0%");
    let found = &lab.json("out/compare.json")["regressions"][0];
    assert!(found["path"] == "step-4" && (found["change"].as_f64().unwrap() - 0.31).abs() < 1e-3, "{found}");
    assert!(lab.read("out/compare.md").contains("step-4") && lab.read("out/compare.svg").contains("step-4"));
    lab.vklap("compare base.laps new.laps -o out --threshold 40").succeeds().says("unchanged");
    lab.vklap("compare new.laps base.laps -o out").succeeds().says("improved");
    lab.vklap("compare base.laps new.laps -o out --threshold nan").exits(2);
}

#[test]
fn bad_input_and_output_have_their_exit_codes_and_cut_results_still_report() {
    let lab = Lab::new();
    ladder(100).write(&lab.path("good.laps")).unwrap();
    fs::write(lab.path("junk.laps"), "not results at all, just some words").unwrap();
    lab.vklap("report missing.laps -o out").exits(3).says("missing.laps");
    lab.vklap("compare good.laps junk.laps -o out").exits(3).says("junk.laps");
    assert!(!lab.path("out").exists());
    lab.vklap("report good.laps -o junk.laps/out").exits(7).says("junk.laps/out");
    let whole = fs::read(lab.path("good.laps")).unwrap();
    fs::write(lab.path("cut.laps"), &whole[..whole.len() / 2]).unwrap();
    lab.vklap("report cut.laps -o out").succeeds().says("cut short");
    assert_eq!(lab.json("out/summary.json")["runs"][0]["complete"], false);
}

#[test]
fn history_marks_the_night_of_a_change() {
    let lab = Lab::new();
    fs::create_dir(lab.path("nights")).unwrap();
    for night in 0..12 {
        let mut results = ladder(if night < 7 { 100 } else { 130 } + night % 3);
        results.run.started_unix += night * 86_400;
        // The names are out of order, as the dates count.
        results.write(&lab.path(&format!("nights/{}.laps", night * 5 % 12))).unwrap();
    }
    lab.vklap("history nights -o out").succeeds().says("made: step-4 on Test GPU went from").says("on 2023-11-21");
    let history = lab.json("out/history.json");
    let changed = history["trends"].as_array().unwrap().iter().filter(|trend| trend["changes"] != json!([]));
    let changed: Vec<_> = changed.map(|trend| json!([trend["path"], trend["changes"][0]["index"]])).collect();
    assert_eq!(changed, [json!(["step-4", 7])]);
    assert!(lab.read("out/history.svg").contains("2023-11-25"));
    fs::write(lab.path("nights/junk.laps"), "junk").unwrap();
    lab.vklap("history nights -o out").exits(3).says("junk.laps").says("1 change");
}

/// What the script `probe` sees and does on `page` in headless Chromium.
pub fn probed(lab: &Lab, page: &str, probe: &str) -> Value {
    let probe = format!("<script>{probe}</script></body>");
    fs::write(lab.path("probed.html"), lab.read(page).replace("</body>", &probe)).unwrap();
    let quiet = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update \
                 --disable-sync --disable-quic --user-data-dir=browser --window-size=1400,900 --dump-dom";
    // SAFETY: the call has no precondition.
    let as_root = (unsafe { libc::geteuid() } == 0).then_some("--no-sandbox");
    let url = format!("file://{}", lab.path("probed.html").display());
    let dom = lab.command("chromium").args(quiet.split(' ').chain(as_root)).args([url]).succeeds().stdout;
    let (_, seen) = dom.split_once("<pre id=\"seen\">").expect("the probe ran");
    serde_json::from_str(seen.split_once("</pre>").unwrap().0).unwrap()
}

#[test]
fn the_page_sorts_searches_runs_no_label_and_keeps_its_text_apart() {
    let lab = Lab::new();
    let wide = ["W".repeat(500), "影".repeat(300), "</script><img src=x onerror=document.title='run'>".into()];
    let mut calls: Vec<_> = (0..120).map(|call| dispatch(&format!("stage-{}>part-{call}", call / 40), call)).collect();
    calls.extend(wide.map(|label| Call { labels: vec![label], ..dispatch("", 1) }));
    let time = |at: synthetic::At| (1 + at.call as u64).pow(3) * if at.frame == 9 { 30 } else { 10 };
    Recipe::new(calls, 40, 3).build(time).write(&lab.path("wide.laps")).unwrap();
    lab.vklap("report wide.laps -o out").succeeds();
    let expected = json!({
        "title": "made.vklap on Test GPU",
        "rows": 50,
        "rowsAfterMore": 123,
        "shortest": "stage-0/part-0",
        "found": ["stage-2/part-117"],
        "images": 0,
        "collisions": [],
    });
    assert_eq!(probed(&lab, "out/index.html", include_str!("probe.js")), expected);
}
