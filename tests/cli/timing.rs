//! Samples are complete, in the right order and in the right unit, on devices with good and bad clocks.

use crate::{
    harness::{Finished, Lab},
    replaying::{assert_executed, checked_replay, summary},
};
use serde_json::Value;

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is not a number"))
}

fn label<'a>(run: &'a Value, path: &str) -> &'a Value {
    let found = run["labels"].as_array().unwrap().iter().find(|label| label["path"] == path);
    found.unwrap_or_else(|| panic!("no label {path} in {}", run["labels"]))
}

/// The samples that the calls of one command have in all.
fn samples(run: &Value, command: &str) -> u64 {
    let calls = run["calls"].as_array().unwrap().iter().filter(|call| call["command"] == command);
    calls.map(|call| number(&call["count"])).sum()
}

fn dropped(run: &Value) -> u64 {
    run["cost"]["dropped"].as_object().unwrap().values().map(number).sum()
}

#[test]
fn with_default_settings_the_heaviest_rungs_of_a_ladder_cost_most() {
    let lab = Lab::new();
    for ladder in ["draw-ladder --scale 32", "dispatch-ladder --scale 500"] {
        lab.record("t.vklap", &format!("{ladder} --frames 5"));
        lab.vklap("replay t.vklap -o t.laps --laps 2 --warmup 0").succeeds();
        let run = summary(&lab);
        // A busy machine only adds time, so the least of ten samples is steady.
        let [one, two, eight, sixteen] =
            [1, 2, 8, 16].map(|weight| number(&label(&run, &format!("step-{weight}"))["min_ns"]));
        assert!(sixteen > 3 * one && sixteen > 2 * two && eight > 2 * one, "{ladder}: {one} {two} {eight} {sixteen}");
    }
}

#[test]
fn a_hundred_thousand_calls_in_one_submission_give_as_many_samples() {
    let lab = Lab::new();
    let program = lab.record("t.vklap", "draws --frames 1 --count 100000");
    lab.vklap("replay t.vklap -o t.laps --laps 1 --warmup 0 --timing call").succeeds();
    assert_eq!(program.executed["vkCmdDraw"], 100_000);
    assert_executed(&lab, &program, "draws");
}

#[test]
fn each_execution_of_a_reused_secondary_has_its_own_samples() {
    let lab = Lab::new();
    let program = lab.record("t.vklap", "reuse");
    checked_replay(&lab, "--timing call").succeeds();
    assert_eq!(samples(&summary(&lab), "vkCmdDispatch"), program.executed["vkCmdDispatch"]);
}

#[test]
fn a_narrow_slow_clock_that_wraps_within_a_frame_gives_right_durations() {
    let lab = Lab::new();
    lab.record("t.vklap", "dispatch-ladder --frames 2 --scale 2000");
    let replay = || lab.vklap("replay t.vklap -o t.laps --laps 1 --warmup 0 --timing call");
    let least = |run: &Value| number(&label(run, "step-16")["min_ns"]);
    replay().succeeds();
    let plain = least(&summary(&lab));
    // The clock wraps early in the frame of each lap in turn: ten dispatches make a lap.
    for dispatch in [1, 11] {
        replay().disguised_unchecked(&format!("wrap=vkCmdDispatch:{dispatch}")).succeeds();
        let run = summary(&lab);
        assert_eq!((samples(&run, "vkCmdDispatch"), dropped(&run)), (10, 0));
        // A forgotten period is a factor of 52; a forgotten wrap is an hour or more.
        assert!((plain / 7..plain * 7).contains(&least(&run)), "{} against {plain}", least(&run));
        assert!(number(&run["frame"]["max_ns"]).max(number(&label(&run, "step-16")["max_ns"])) < 60_000_000_000);
    }
}

#[test]
fn bad_timestamps_are_dropped_and_counted() {
    let lab = Lab::new();
    let program = lab.record("t.vklap", "reuse --frames 8");
    checked_replay(&lab, "--timing call").disguised("bad-stamps=23").succeeds();
    let run = summary(&lab);
    let (kept, executed) = (samples(&run, "vkCmdDispatch"), program.executed["vkCmdDispatch"]);
    assert!(kept > executed / 2 && kept < executed && kept + dropped(&run) >= executed, "{kept}, {}", run["cost"]);
    // The layer's early stamps are a minute off.
    let longest = run["calls"].as_array().unwrap().iter().map(|call| number(&call["max_ns"])).max();
    assert!(longest < Some(50_000_000_000), "{longest:?}");
}

#[test]
fn work_moves_off_a_queue_without_timestamps_or_else_is_counted_as_unmeasured() {
    let (lab, device) = (Lab::new(), "queues=graphics,transfer-untimed,compute");
    lab.recording("--digests -o t.vklap", "queues").disguised_unchecked(device).succeeds();
    checked_replay(&lab, "--timing call").disguised(device).succeeds();
    assert_eq!(samples(&summary(&lab), "vkCmdFillBuffer"), 4);
    checked_replay(&lab, "--timing call").disguised("queues=graphics-untimed,compute").succeeds();
    let run = summary(&lab);
    // Each frame has one dispatch on the compute queue and one on the graphics queue.
    assert_eq!(samples(&run, "vkCmdDispatch"), 4);
    assert!(number(&run["cost"]["dropped"]["no_timestamps"]) >= 4);
}

/// The scene has ten draws a frame, and the sixth is the water. Odd laps time calls; even ones, frames.
fn stop_at_water(lab: &Lab, how: &str, lap: u32, options: &str) -> Finished {
    lab.record("t.vklap", "scene --frames 3");
    let draw = (lap - 1) * 30 + 16;
    let replay = lab.vklap(&format!("replay t.vklap -o t.laps --warmup 0 {options}"));
    replay.disguised_unchecked(&format!("{how}=vkCmdDraw:{draw}")).exits(5)
}

#[test]
fn a_lost_device_names_the_call_and_keeps_the_laps_before() {
    let lab = Lab::new();
    stop_at_water(&lab, "lose", 3, "--timing call").says("frame 2").says("main/transparent/water").says("vkCmdDraw");
    assert_eq!(summary(&lab)["laps"], 1);
}

#[test]
fn a_hang_times_out_and_names_the_call() {
    stop_at_water(&Lab::new(), "hang", 1, "--timing call --timeout 2").says("frame 2").says("main/transparent/water");
}

#[test]
fn a_driver_crash_names_the_last_call() {
    let lab = Lab::new();
    lab.record("t.vklap", "msaa");
    let replay = lab.vklap("replay t.vklap -o t.laps --timing frame");
    replay.disguised_unchecked("crash=vkCreateGraphicsPipelines:1").exits(5).says("vkCreateGraphicsPipelines");
}
