//! What a replay does on several threads, and ahead of its turn, is what it would do on one.

use crate::{
    harness::{Driver, Lab, Run},
    observing::{driver_calls, fills, observed_replay},
    replaying::{assert_executed, checked_replay},
};
use serde_json::Value;
use std::collections::BTreeSet;

/// Three command buffers a frame, each worth a thread.
const LARGE_FRAMES: &str = "draws --frames 3 --count 1050 --threads 3";

fn on_threads(run: Run, count: u32) -> Run {
    run.env("RAYON_NUM_THREADS", count.to_string())
}

fn calls_of(lab: &Lab, trace: &str, command: &str) -> Vec<Value> {
    let dump = lab.vklap(&format!("dump {trace} --json")).succeeds().stdout;
    let lines = dump.lines().filter(|line| line.contains(&format!("\"{command}\"")));
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// How many threads made such calls in the last observed replay, and how many calls those were.
fn threads_and_calls(lab: &Lab, command: &str) -> (usize, usize) {
    let calls = calls_of(lab, "replay.vklap", command);
    (BTreeSet::from_iter(calls.iter().map(|call| call["thread"].as_u64())).len(), calls.len())
}

#[test]
fn batches_that_are_filled_ahead_verify_and_have_every_sample() {
    let lab = Lab::new();
    let program = lab.record("t.vklap", LARGE_FRAMES);
    on_threads(checked_replay(&lab, "--timing call --no-pictures"), 8).succeeds();
    assert_executed(&lab, &program, LARGE_FRAMES);
}

#[test]
fn the_driver_gets_the_same_commands_in_the_same_order_from_several_threads() {
    let lab = Lab::new();
    lab.record("t.vklap", LARGE_FRAMES);
    let submitted = |threads| {
        on_threads(observed_replay(&lab, "--timing frame --laps 1 --warmup 0"), threads).succeeds();
        let calls = driver_calls(&lab);
        let ends = calls.iter().enumerate().filter(|(_, call)| call.command == "vkEndCommandBuffer");
        let filled = Vec::from_iter(ends.zip(fills(&calls)));
        let mut all = Vec::new();
        for (at, submit) in calls.iter().enumerate().filter(|(_, call)| call.command == "vkQueueSubmit") {
            for buffer in submit.args["pSubmits"][0]["pCommandBuffers"].as_array().unwrap() {
                let last = filled.iter().rfind(|((end, call), _)| *end < at && call.args["commandBuffer"] == *buffer);
                let told = last.unwrap().1.iter().map(|call| (call.command.clone(), call.args["pValues"].clone()));
                all.push(Vec::from_iter(told));
            }
        }
        let submitting = calls_of(&lab, "replay.vklap", "vkQueueSubmit").remove(0);
        let draws = calls_of(&lab, "replay.vklap", "vkCmdDraw");
        (all, draws.iter().filter(|draw| draw["thread"] != submitting["thread"]).count())
    };
    let [(alone, none), (together, all)] = [1, 8].map(submitted);
    assert!(alone == together && alone.len() > 9);
    assert_eq!((none, all), (0, 3 * 1050));
}

#[test]
fn a_long_run_of_descriptor_updates_is_made_in_few_calls_and_each_set_keeps_its_order() {
    let lab = Lab::new();
    lab.record("t.vklap", "updates --count 275 --scale 4 --threads 3 --frames 2");
    on_threads(checked_replay(&lab, "--timing frame"), 4).succeeds();

    on_threads(observed_replay(&lab, "--timing frame --laps 1 --warmup 0"), 4).succeeds();
    let calls = calls_of(&lab, "replay.vklap", "vkUpdateDescriptorSets");
    let writes: u64 = calls.iter().map(|call| call["args"]["descriptorWriteCount"].as_u64().unwrap()).sum();
    assert!(calls.len() <= 8 && writes == 2 * 2 * 1100, "{writes} writes in {} calls", calls.len());
}

#[test]
fn each_pipeline_is_compiled_once_and_before_the_first_frame() {
    let lab = Lab::new();
    lab.record("t.vklap", "pipelines --count 6 --frames 3");
    on_threads(checked_replay(&lab, "--timing call"), 4).succeeds();

    on_threads(observed_replay(&lab, "--timing frame --laps 2 --warmup 0 --frames 1-2"), 4).succeeds();
    let (threads, pipelines) = threads_and_calls(&lab, "vkCreateComputePipelines");
    let [mut made, mut run] =
        ["vkCreateComputePipelines", "vkCmdDispatch"].map(|it| calls_of(&lab, "replay.vklap", it));
    // Beside the program's own 13, the yardstick has one.
    assert!(threads > 1 && pipelines == 14, "{pipelines} pipelines on {threads} threads");
    assert!(made.remove(12)["call"].as_u64() < run.remove(0)["call"].as_u64());
}

#[test]
fn pipelines_that_are_linked_from_libraries_are_compiled_ahead_too() {
    let lab = Lab::new();
    let fixture = "linked-pipelines --count 4";
    lab.recording("--digests -o t.vklap", fixture).on(Driver::Mesa26).validated().succeeds().report();
    on_threads(checked_replay(&lab, "--timing frame").on(Driver::Mesa26), 4).succeeds();

    on_threads(observed_replay(&lab, "--timing frame --laps 1 --warmup 0").on(Driver::Mesa26), 4).succeeds();
    let submitting = calls_of(&lab, "replay.vklap", "vkQueueSubmit").remove(0);
    let made = calls_of(&lab, "replay.vklap", "vkCreateGraphicsPipelines");
    assert!(made.len() == 12 && made.iter().all(|call| call["thread"] != submitting["thread"]), "{}", made.len());
}

#[test]
fn a_crash_among_several_calls_is_placed_by_a_second_run() {
    let lab = Lab::new();
    let replay = |crash: &str| {
        let replay = lab.vklap("replay t.vklap -o t.laps --timing frame --laps 1 --warmup 0");
        on_threads(replay.disguised_unchecked(crash), 4).exits(5)
    };
    lab.record("t.vklap", "pipelines --count 6 --frames 2");
    let ninth = calls_of(&lab, "t.vklap", "vkCreateComputePipelines").remove(8);
    let said = format!("last call vkCreateComputePipelines (call {})", ninth["call"]);
    replay("crash=vkCreateComputePipelines:9").says("a second run").says(&said);

    lab.record("t.vklap", LARGE_FRAMES);
    replay("crash=vkCmdDraw:1500").says("a second run").says("frame 3, last call vkQueueSubmit");
}
