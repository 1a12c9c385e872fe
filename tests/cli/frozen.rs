//! Files that a released format version wrote, which every later build must open whole. Never regenerate them.
//!
//! Most traces are fixtures that were recorded with digests on NVIDIA GPUs, so they also carry another device's
//! memory types, alignments, pitches, addresses and queue families.

use crate::{
    harness::{Driver, Lab},
    replaying::{checked_replay, summary},
};
use serde_json::{Value, json};
use std::{fs, path::Path};
use vklap_format::results::{Detailed, Level, Results};

pub fn frozen(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/frozen").join(name)
}

#[test]
fn version_1_traces_from_a_gpu_replay_on_lavapipe_with_the_same_results() {
    // As each program counted for itself.
    let traces = [
        ("queues", 9, json!({"vkCmdCopyBuffer": 7, "vkCmdDispatch": 6, "vkCmdFillBuffer": 3})),
        ("addresses", 3, json!({"vkCmdCopyBuffer": 5, "vkCmdDispatch": 3})),
        (
            "aliasing",
            3,
            json!({"vkCmdCopyBuffer": 7, "vkCmdCopyBufferToImage": 3, "vkCmdCopyImageToBuffer": 3, "vkCmdDispatch": 6}),
        ),
        ("linear", 3, json!({"vkCmdCopyBufferToImage": 3, "vkCmdCopyImageToBuffer": 3})),
        ("device-local", 3, json!({"vkCmdCopyBuffer": 4, "vkCmdDispatch": 3})),
        ("msaa", 3, json!({"vkCmdCopyImageToBuffer": 3, "vkCmdDraw": 12})),
    ];
    let lab = Lab::new();
    for (name, frames, executed) in traces {
        fs::copy(frozen(&format!("v1/nvidia-{name}.vklap")), lab.path("t.vklap")).unwrap();
        let info = lab.vklap("info t.vklap --json").succeeds().json();
        assert_eq!((&info["complete"], &info["frames"]), (&json!(true), &json!(frames)), "{name}");
        checked_replay(&lab, "--timing isolated").succeeds();
        assert_eq!(summary(&lab)["executed"], executed, "{name}");
    }
}

#[test]
fn version_1_traces_with_a_gpus_handles_tiles_and_descriptors_replay_on_lavapipe() {
    let lab = Lab::new();
    for name in ["rays-indirect", "rays-buffered", "rays-compacted", "sparse-image", "buffered-staged"] {
        fs::copy(frozen(&format!("v1/nvidia-{name}.vklap")), lab.path("t.vklap")).unwrap();
        let replay = lab.vklap("replay t.vklap -o t.laps --laps 1 --warmup 0 --verify");
        replay.on(Driver::Mesa26).validated().succeeds().says("outputs verified");
    }
}

#[test]
fn version_1_traces_from_other_platforms_replay_with_the_same_results() {
    let lab = Lab::new();
    for (name, outputs) in [("windows-maps", 8), ("i386-templates", 4), ("arm64-linear", 8)] {
        fs::copy(frozen(&format!("v1/{name}.vklap")), lab.path("t.vklap")).unwrap();
        checked_replay(&lab, "").succeeds().says(&format!("{outputs} outputs verified"));
    }
}

#[test]
fn the_released_reader_opens_the_released_calls_and_names_a_later_one() {
    use vklap_format_released::trace::{Census, Trace};
    let open = |name: &str| Trace::open(&frozen(&format!("v1/nvidia-{name}.vklap"))).unwrap();
    assert_eq!(vklap_replayer::survey::Survey::take(&open("queues")).unwrap().census.frames(), 9);
    let rays = open("rays-indirect");
    assert!(Census::take(&rays).unwrap_err().to_string().contains("vkGetAccelerationStructureBuildSizesKHR"));
    assert_eq!(vklap_format::trace::Census::take(&rays.to_current().unwrap()).unwrap().frames(), 5);
}

#[test]
fn version_1_results_open_whole() {
    let results = Results::read(&frozen("v1/queues.laps")).unwrap();
    assert!(results.complete);
    assert_eq!(results.run.trace.recorded_on, "NVIDIA H200");
    assert_eq!(results.run.queues, ["graphics 0", "transfer 0", "compute 0"]);
    // Nine command buffers at each level; at the finest, sixteen action commands too.
    let samples = |level| {
        results.laps.iter().filter(|lap| lap.summary.level == level).map(|lap| lap.samples.len()).collect::<Vec<_>>()
    };
    assert_eq!((samples(Level::Frame), samples(Level::Isolated)), (vec![9; 3], vec![25; 3]));
}

/// Asserts that all of `before` is in `now`, whose objects may have gained fields.
fn assert_kept(before: &Value, now: &Value, place: &str) {
    match (before, now) {
        (Value::Object(before), Value::Object(now)) => {
            for (key, before) in before {
                let place = format!("{place}.{key}");
                assert_kept(before, now.get(key).unwrap_or_else(|| panic!("{place} is gone")), &place);
            }
        }
        (Value::Array(before), Value::Array(now)) => {
            assert_eq!(before.len(), now.len(), "the length of {place}");
            for (index, (before, now)) in before.iter().zip(now).enumerate() {
                assert_kept(before, now, &format!("{place}[{index}]"));
            }
        }
        // The last digits depend on the system's mathematics library.
        _ if before.is_f64() && now.is_f64() => {
            let [before, now] = [before, now].map(|number| number.as_f64().unwrap());
            assert!((before - now).abs() <= before.abs() * 1e-9, "{place} was {before} and is {now}");
        }
        _ => assert_eq!(before, now, "{place}"),
    }
}

#[test]
fn version_1_results_report_as_release_0_1_0_reported_them() {
    let lab = Lab::new();
    fs::copy(frozen("v1/queues.laps"), lab.path("t.laps")).unwrap();
    lab.vklap("report t.laps -o report").succeeds();
    let released = serde_json::from_slice(&fs::read(frozen("v1/queues.summary.json")).unwrap()).unwrap();
    let mut now = lab.json("report/summary.json");
    // Its calls are too short for the plain pairs that timed them, which that release did not say.
    let warning = now["runs"][0]["warnings"].as_array_mut().unwrap().pop().unwrap();
    assert!(warning.as_str().unwrap().contains("too short for a pair of timestamps"), "{warning}");
    assert_kept(&released, &now, "summary");
}

#[test]
fn version_2_results_open_whole_and_report_their_details() {
    let Detailed { results, details, .. } = Detailed::read(&frozen("v2/indirect.laps")).unwrap();
    assert_eq!((results.complete, results.laps.len(), results.sites.len()), (true, 6, 16));
    assert_eq!((details.runs.len(), details.identities.len(), details.yardstick.len(), details.looks), (27, 9, 1, 1));
    let lab = Lab::new();
    fs::copy(frozen("v2/indirect.laps"), lab.path("t.laps")).unwrap();
    lab.vklap("report t.laps -o report").succeeds();
    let calls = lab.json("report/summary.json")["runs"][0]["calls"].take();
    let draw = calls.as_array().unwrap().iter().find(|call| call["id"] == "vkCmdDrawIndexedIndirect#1").unwrap();
    assert_eq!((&draw["size"], &draw["count"]), (&"1 draws, 4 indices".into(), &6.into()));
    assert!(draw["worst"]["call"].is_u64());
}

#[test]
fn version_2_results_from_a_gpu_keep_their_thumbnails_and_shaders() {
    let details = Detailed::read(&frozen("v2/depth.laps")).unwrap().details;
    assert!(details.thumbnails.iter().all(|one| one.png.starts_with(b"\x89PNG") && one.size == [32, 32]));
    assert!(details.shaders.iter().all(|facts| facts.code.as_ref().unwrap().words[0] == 0x0723_0203));
    let lab = Lab::new();
    fs::copy(frozen("v2/depth.laps"), lab.path("t.laps")).unwrap();
    let run = summary(&lab);
    let changed: Vec<_> = run["thumbnails"].as_array().unwrap().iter().map(|one| &one["changed_pixels"]).collect();
    assert_eq!(json!(changed), json!([null, 832, 576, 384, 96]));
    assert_eq!(run["passes"][0]["name"], "vkCmdBeginRenderPass, 32x32, 1 colour + depth");
    let shader = &run["shaders"][0];
    assert_eq!(json!([shader["invocations"], shader["statistics"]["Register Count"]]), json!([3552, 16.0]));
}

#[test]
fn a_trace_that_was_trimmed_on_a_gpu_has_its_frames_its_source_and_its_output() {
    let lab = Lab::new();
    fs::copy(frozen("v1/nvidia-trimmed.vklap"), lab.path("t.vklap")).unwrap();
    let info = lab.vklap("info t.vklap --json").succeeds().json();
    let source = json!({"file": "accumulate-flat.vklap", "frames": {"first": 8, "last": 9}});
    assert_eq!((&info["frames"], &info["trimmed_from"]), (&json!(2), &source));
    // SwiftShader lacks its depth format.
    for driver in [Driver::Lavapipe, Driver::SwiftShader] {
        checked_replay(&lab, "--timing call").on(driver).succeeds().says("47 outputs verified");
        assert_eq!(summary(&lab)["executed"]["vkCmdDraw"], 8);
    }
}
