//! Phases, compute runs and units, on fixtures.

use crate::harness::Lab;
use serde_json::{Value, json};

fn reported(lab: &Lab, options: &str) -> Value {
    lab.vklap(&format!("report t.laps -o report {options}")).succeeds();
    lab.json("report/summary.json")["runs"][0].take()
}

#[test]
fn a_program_that_draws_without_presenting_has_frames_and_a_report_can_take_some() {
    let lab = Lab::new();
    lab.record("t.vklap", "crowd-culled --frames 6 --count 40 --scale 1");
    lab.vklap("replay t.vklap -o t.laps --laps 2 --warmup 0").succeeds();
    let run = reported(&lab, "");
    assert_eq!([&run["compute"], &run["kernels"], &run["frame"]["count"]], [&json!(false), &json!([]), &json!(12)]);
    let run = reported(&lab, "--frames 3-4");
    assert_eq!([&run["frames"], &run["frame_times"][0]["frame"], &run["frame"]["count"]], [2, 3, 4]);
    lab.vklap("report t.laps -o report --frames 90-99").exits(2).says("none of the measured frames");
}

#[test]
fn a_compute_program_is_counted_in_its_repeats_or_in_the_unit_asked_for() {
    let lab = Lab::new();
    // Each of its frames is a transfer and two dispatches, in three submissions.
    lab.record("t.vklap", "queues --frames 5");
    lab.vklap("replay t.vklap -o t.laps --laps 2 --warmup 0").succeeds();
    lab.vklap("report t.laps -o report").succeeds().says("5 repeats of 3 submissions").says("Kernels");
    for (options, count) in [("--unit wait", 5), ("--unit label:mix", 5), ("--unit submission", 15)] {
        let run = reported(&lab, options);
        assert_eq!([&run["units"]["count"], &run["frames"]], [count, 15], "{options}");
        let dispatches =
            run["kernels"].as_array().unwrap().iter().filter(|kernel| kernel["command"] == "vkCmdDispatch");
        assert_eq!(dispatches.map(|kernel| kernel["count"].as_u64().unwrap()).sum::<u64>(), 10);
    }
    lab.vklap("report t.laps -o report --unit label:absent").exits(2).says("absent");
    lab.vklap("report t.laps -o report --unit token").exits(2).says("label:GLOB");
}
