//! The pictures of passes and draws in results and reports.

use crate::{harness::Lab, reports::probed};
use serde_json::{Value, json};
use vklap_format::results::Detailed;

const QUICK: &str = "replay t.vklap -o t.laps --laps 1 --warmup 0";

fn reported(lab: &Lab, options: &str) -> Value {
    lab.vklap(&format!("report t.laps -o out {options}")).succeeds();
    lab.json("out/summary.json")["runs"][0].take()
}

fn of_single_draws(run: &Value) -> Vec<&Value> {
    run["thumbnails"].as_array().unwrap().iter().filter(|one| one["draws"] == 1).collect()
}

#[test]
fn a_draws_thumbnail_has_the_pixels_that_show_finds_in_whole_and_in_looped_frames() {
    let lab = Lab::new();
    for (fixture, frames) in [
        ("crowd-culled --frames 4 --count 2 --scale 1", ""),
        ("crowd-culled --frames 4 --count 2 --scale 1", "--frames 3-4"),
        ("msaa", ""),
        ("subpasses", ""),
        ("suspended", ""),
        ("secondaries", "--frames 1"),
    ] {
        lab.record("t.vklap", fixture);
        lab.vklap(&format!("{QUICK} {frames}")).disguised("paced").succeeds();
        let run = reported(&lab, "");
        assert!(!of_single_draws(&run).is_empty(), "{fixture}");
        for own in of_single_draws(&run).into_iter().take(2) {
            let show = lab.vklap(&format!("show t.vklap --json -o shown --frame {} --call", own["frame"]));
            let found = show.args(own["id"].as_str()).succeeds().json()["pictures"]["difference"].take();
            let facts = |it: &Value| json!([it["width"], it["height"], it["changed_pixels"]]);
            assert_eq!(facts(own), facts(&found), "{fixture}: {own}");
        }
    }
}

#[test]
fn small_like_draws_get_one_thumbnail_with_the_cost_of_them_all() {
    let lab = Lab::new();
    lab.record("t.vklap", "bottlenecks --frames 2 --count 600");
    lab.vklap(&format!("{QUICK} --frames 2-3")).disguised("paced").succeeds();
    let run = reported(&lab, "");
    let own = |list: &str| run[list].as_array().unwrap().iter().find(|one| one["path"] == "draw count").unwrap();
    assert_eq!(
        (&own("thumbnails")["draws"], &own("thumbnails")["per_frame_ns"]),
        (&json!(600), &own("breakdown")["per_frame_ns"])
    );
    assert!(own("thumbnails")["changed_pixels"].as_u64().unwrap() > 0);
}

#[test]
fn a_program_without_labels_has_its_pass_named_and_pictured_in_a_browser() {
    let lab = Lab::new();
    lab.vklap("record -o t.vklap -- vkcube --c 3").with_display().succeeds();
    lab.vklap(QUICK).disguised("paced").succeeds();
    assert_eq!(reported(&lab, "")["passes"][0]["name"], "vkCmdBeginRenderPass, 500x500, 1 colour + depth");
    let picture = lab.read("out/report.svg");
    let images =
        roxmltree::Document::parse(&picture).unwrap().descendants().filter(|it| it.has_tag_name("image")).count();
    assert_eq!(images, 2);

    let seen = probed(&lab, "out/index.html", include_str!("thumbnails.js"));
    let [draw, pass] = [0, 1].map(|index| &seen[index]);
    assert!(draw["caption"].as_str().unwrap().contains("vkCmdDraw, fragment main"), "{draw}");
    assert!(pass["caption"].as_str().unwrap().contains("1 colour + depth"), "{pass}");
    // The cube is in the middle of a grey window.
    let facts = |it: &Value| json!([it["size"], it["hasOutline"], it["corner"]]);
    assert_eq!(
        [draw, pass].map(facts),
        [json!([[240, 240], true, [49, 49, 49]]), json!([[240, 240], false, [49, 49, 49]])]
    );
}

#[test]
fn no_pictures_keeps_them_out_of_results_or_of_a_report() {
    let lab = Lab::new();
    lab.record("t.vklap", "depth");
    let has_picture = |options: &str| {
        reported(&lab, options);
        ["out/index.html", "out/report.svg"].map(|file| lab.read(file).contains("data:image/png"))
    };
    lab.vklap(QUICK).disguised("paced").succeeds();
    assert_eq!([has_picture(""), has_picture("--no-pictures")], [[true; 2], [false; 2]]);
    lab.vklap(&format!("{QUICK} --no-pictures")).disguised("paced").succeeds();
    assert_eq!(has_picture(""), [false; 2]);
    std::fs::write(lab.path("LAB.toml"), "[[trace]]\nname = 't'\nfile = 't.vklap'\nlaps = 1\n").unwrap();
    lab.vklap("suite LAB.toml -o lab").succeeds();
    lab.vklap("suite LAB.toml -o lab --no-pictures --no-shader-code").succeeds();
    lab.vklap("demo -o demo --laps 1 --frames 2 --no-pictures --no-shader-code").succeeds();
    for file in ["lab/t.laps", "demo/scene.laps"] {
        let details = Detailed::read(&lab.path(file)).unwrap().details;
        assert!(details.thumbnails.is_empty() && !details.shaders.is_empty(), "{file}");
        assert!(details.shaders.iter().all(|facts| facts.code.is_none()), "{file}");
    }
}

#[test]
fn a_driver_that_crashes_over_thumbnails_loses_no_measurement() {
    let lab = Lab::new();
    lab.vklap("record -o t.vklap -- vkcube --c 2").with_display().succeeds();
    lab.vklap(QUICK).disguised_unchecked("crash=vkCmdCopyImageToBuffer:1").succeeds().says("there are no thumbnails");
    let run = reported(&lab, "");
    assert_eq!(json!([run["complete"], run["thumbnails"], run["calls"][0]["count"]]), json!([true, [], 2]));
    assert_eq!(run["shaders"][0]["variables"], json!(["tex"]));
}
