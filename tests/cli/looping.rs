//! Laps that begin where their frames do.

use crate::{
    disguise::DISCRETE,
    harness::{Driver, Finished, Lab, Run, every_fixture},
    observing::{driver_calls, observed_replay},
};
use std::collections::BTreeMap;
use vklap_format::results::{Results, Site};

/// A replay with every check on, whose second lap verifies too: it has been rewound after the first.
pub fn checked<'a>(lab: &'a Lab, trace: &str, options: &str) -> Run<'a> {
    lab.vklap(&format!("replay {trace} -o t.laps --laps 1 --timing pass --verify --validate {options}"))
}

/// How many outputs a replay says that it verified.
#[track_caller]
pub fn verified(replay: Finished) -> u32 {
    assert_eq!(replay.code, 0, "{replay}");
    replay.stdout.rsplit(", ").next().and_then(|end| end.split(' ').next()?.parse().ok()).unwrap()
}

pub fn info(lab: &Lab, trace: &str) -> serde_json::Value {
    lab.vklap(&format!("info --json {trace}")).succeeds().json()
}

pub fn frames(lab: &Lab, trace: &str) -> u64 {
    info(lab, trace)["frames"].as_u64().unwrap()
}

/// Digests hold only what changes, so those of these fixtures are all in the first frame.
pub fn repeats_its_output(fixture: &str) -> bool {
    ["crowd ", "crowd-shuffled ", "-costs "].iter().any(|name| fixture.contains(name))
}

fn count(lab: &Lab, command: &str) -> usize {
    driver_calls(lab).iter().filter(|call| call.command == command).count()
}

#[test]
fn every_fixture_verifies_when_its_second_half_is_looped() {
    for fixture in every_fixture() {
        let lab = Lab::new();
        lab.record("t.vklap", &fixture);
        let replay = checked(&lab, "t.vklap", &format!("--frames {}-", frames(&lab, "t.vklap") / 2 + 1)).finish();
        assert!(verified(replay) > 0 || repeats_its_output(&fixture), "{fixture}");
    }
}

/// Each call that a replay times, with its labels and its pipeline, and then the name of what it writes.
pub fn named_calls(lab: &Lab, arguments: &str) -> BTreeMap<String, Option<String>> {
    lab.vklap(&format!("replay {arguments} -o t.laps --laps 1 --warmup 0 --timing call")).succeeds();
    let results = Results::read(&lab.path("t.laps")).unwrap();
    let sites = results.laps[0].samples.iter().map(|sample| &results.sites[sample.site.index()]);
    let pipeline = |site: &Site| site.pipeline.map(|id| results.pipelines[id.index()].title());
    let call = |site: &Site| format!("{} {:?} {:?}", site.command, results.labels(site.path), pipeline(site));
    sites.map(|site| (call(site), site.object.clone())).collect()
}

#[test]
fn a_loop_that_begins_with_a_semaphore_signalled_names_its_calls_as_whole_laps_do() {
    let lab = Lab::new();
    for fixture in ["accumulate --frames 5", "straddle --frames 6 --mib 1", "queues --frames 3"] {
        lab.record("t.vklap", fixture);
        let whole = named_calls(&lab, "t.vklap");
        for first in 2..=4 {
            let looped = named_calls(&lab, &format!("t.vklap --frames {first}-"));
            assert!(
                !looped.is_empty() && looped.keys().all(|call| whole.contains_key(call)),
                "{fixture} from {first}: {looped:?}"
            );
        }
    }
}

#[test]
fn a_program_that_accumulates_gives_the_same_output_in_every_lap_of_any_frames() {
    let lab = Lab::new();
    for fixture in ["accumulate --frames 5", "straddle --frames 6 --mib 1", "mapped --frames 6 --mib 1"] {
        lab.record("t.vklap", fixture);
        for frames in ["--frames 2", "--frames 3-4", "--frames 5-6", ""] {
            let run = || checked(&lab, "t.vklap", frames);
            for replay in [run(), run().on(Driver::SwiftShader), run().disguised(DISCRETE)] {
                assert!(verified(replay.finish()) > 0, "{fixture}, {frames}");
            }
        }
    }
}

#[test]
fn a_lap_may_begin_between_a_wait_and_its_signal_or_a_release_and_its_acquire() {
    let (lab, families) = (Lab::new(), "queues=transfer,compute,graphics");
    lab.recording("--digests -o t.vklap", "queues --frames 3").disguised_unchecked(families).succeeds();
    for frames in ["4-6", "5-7", "6-9"] {
        for device in [families, ""] {
            assert!(verified(checked(&lab, "t.vklap", &format!("--frames {frames}")).disguised(device).finish()) > 0);
        }
    }
}

#[test]
fn a_timeline_that_the_host_signals_is_put_back_by_the_host() {
    let lab = Lab::new();
    lab.record("t.vklap", "timeline");
    observed_replay(&lab, "--timing frame --warmup 0 --laps 2 --frames 3").succeeds();
    let signals = driver_calls(&lab).into_iter().filter(|call| call.command == "vkSignalSemaphore");
    assert_eq!(Vec::from_iter(signals.map(|call| call.args["pSignalInfo"]["value"].clone())), [1, 2, 2, 3, 2, 3]);
}

#[test]
fn earlier_frames_run_once_and_later_ones_never() {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 9");
    let dispatches = ["--frames 1 --laps 1", "--frames 6-7 --laps 1", "--frames 6-7 --laps 4"].map(|options| {
        observed_replay(&lab, &format!("--timing frame --warmup 0 {options}")).succeeds();
        let calls = driver_calls(&lab);
        // The yardstick's have another size.
        calls.iter().filter(|call| call.command == "vkCmdDispatch" && call.args["groupCountX"] == 16).count()
    });
    assert_eq!(dispatches, [1, 5 + 2, 5 + 4 * 2]);
}

#[test]
fn a_hang_after_the_range_loses_nothing() {
    let lab = Lab::new();
    lab.record("t.vklap", "compressed --frames 6");
    let replay = |frames| {
        let options =
            format!("replay t.vklap -o t.laps --timing frame --laps 1 --warmup 0 --timeout 1 --frames {frames}");
        lab.vklap(&options).disguised_unchecked("hang=vkCmdCopyImageToBuffer:5")
    };
    replay("5").exits(5).says("timed out");
    replay("3-4").succeeds();
    assert_eq!(Results::read(&lab.path("t.laps")).unwrap().laps[0].summary.executed["vkCmdDispatch"], 2);
}

#[test]
fn later_laps_of_a_whole_trace_make_nothing_again() {
    let lab = Lab::new();
    lab.record("t.vklap", "scene --frames 2");
    let [few, many] = [2, 5].map(|laps| {
        observed_replay(&lab, &format!("--timing frame --warmup 0 --laps {laps}")).succeeds();
        ["vkCreateBuffer", "vkCreateImage", "vkCreateImageView", "vkAllocateMemory", "vkAllocateDescriptorSets"]
            .map(|command| count(&lab, command))
    });
    assert!(few == many && !few.contains(&0), "{few:?} and {many:?}");
}

#[test]
fn later_laps_make_again_only_what_the_program_destroys_as_it_goes() {
    let lab = Lab::new();
    lab.record("t.vklap", "straddle --frames 9 --mib 1");
    let [few, many] = [2, 3].map(|laps| {
        observed_replay(&lab, &format!("--timing frame --warmup 0 --laps {laps}")).succeeds();
        count(&lab, "vkCreateBuffer")
    });
    // Of ten inputs two are there before the first submission, and three last to the end. One is never bound.
    assert_eq!(many - few, 10 - 2 - 3);
}

#[test]
fn a_range_without_output_says_that_it_verified_none() {
    let lab = Lab::new();
    lab.record("t.vklap", "crowd --frames 3 --count 12 --scale 1");
    let replay = checked(&lab, "t.vklap", "--frames 3").succeeds();
    replay.says("0 outputs verified").says("none was verified; earlier frames gave ");
}

#[test]
fn too_little_memory_for_the_saved_state_is_named_and_a_whole_trace_needs_none() {
    let lab = Lab::new();
    lab.record("t.vklap", "straddle --frames 4 --mib 100");
    let replay = |options| checked(&lab, "t.vklap", options).disguised_unchecked("room=230");
    replay("--frames 3").exits(4).says("too little memory to save what frames 3-3 of t.vklap change");
    assert!(!lab.path("t.laps").exists());
    assert!(verified(replay("").finish()) > 0);
}
