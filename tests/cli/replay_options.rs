//! What `replay`, `profile` and `demo` do with their options, and with input that is wrong.

use crate::{harness::Lab, replaying::summary};
use serde_json::json;
use std::fs::{self, File};
use vklap_format::{
    results::{Level, Results},
    trace::{MemoryWrite, Record, Trace, TraceWriter},
};

const QUICK: &str = "--laps 1 --warmup 0 --timing call";

fn ladder() -> Lab {
    let lab = Lab::new();
    lab.record("t.vklap", "dispatch-ladder --frames 4 --scale 10");
    lab
}

/// Copies `t.vklap` to `altered.vklap`, with every byte of the uploads that `choose` picks by number inverted.
fn alter_uploads(lab: &Lab, choose: impl Fn(usize) -> bool) {
    let (trace, path) = (Trace::open(&lab.path("t.vklap")).unwrap(), lab.path("altered.vklap"));
    let mut writer = TraceWriter::new(File::create(&path).unwrap(), &path, trace.origin()).unwrap();
    let (mut records, mut numbers) = (trace.records(), 0..);
    while let Some(record) = records.read().unwrap() {
        match record {
            Record::MemoryWrite(write) if numbers.next().is_some_and(&choose) => {
                let bytes: Vec<u8> = write.bytes.iter().map(|byte| !byte).collect();
                writer.write(&Record::MemoryWrite(MemoryWrite { bytes: &bytes, ..write }))
            }
            record => writer.write(&record),
        }
        .unwrap();
    }
    writer.finish().unwrap();
}

#[test]
fn one_altered_upload_fails_verification_and_names_the_frame_and_buffer() {
    let lab = Lab::new();
    lab.record("t.vklap", "timeline --frames 3");
    alter_uploads(&lab, |_| false);
    lab.vklap(&format!("replay altered.vklap -o t.laps --verify {QUICK}")).succeeds();
    alter_uploads(&lab, |number| number == 3);
    lab.vklap(&format!("replay altered.vklap -o t.laps --verify {QUICK}"))
        .exits(6)
        .says("first in frame")
        .says("buffer");
}

#[test]
fn a_presented_image_that_differs_gets_a_picture_of_the_difference() {
    let lab = Lab::new();
    lab.vklap("record --digests -o t.vklap -- vkcube --c 3 --width 64 --height 48").with_display().succeeds();
    lab.vklap(&format!("replay t.vklap -o t.laps --verify --screenshots shots --frames 2- {QUICK}")).succeeds();
    let size = |name: &str| {
        let png = fs::read(lab.path(name)).unwrap();
        [16, 20].map(|at| u32::from_be_bytes(png[at..at + 4].try_into().unwrap()))
    };
    assert_eq!((fs::read_dir(lab.path("shots")).unwrap().count(), size("shots/frame-0003.png")), (2, [64, 48]));

    alter_uploads(&lab, |_| true);
    lab.vklap(&format!("replay altered.vklap -o t.laps --verify {QUICK}"))
        .exits(6)
        .says("frame 1: the presented image");
    assert_eq!(size("t.difference.png"), [3 * 64, 48]);
}

#[test]
fn a_trace_without_digests_has_nothing_to_verify() {
    let lab = Lab::new();
    lab.recording("-o t.vklap", "timeline --frames 1").succeeds();
    lab.vklap("replay t.vklap -o t.laps --verify").exits(6).says("--digests");
}

#[test]
fn frames_and_only_limit_what_is_measured() {
    let lab = ladder();
    lab.vklap(&format!("replay t.vklap -o t.laps --frames 2-3 --only step-1* {QUICK}")).succeeds();
    let run = summary(&lab);
    assert_eq!((&run["frames"], &run["executed"]), (&json!(2), &json!({"vkCmdDispatch": 4})));
    let mut paths: Vec<_> =
        run["calls"].as_array().unwrap().iter().map(|call| call["path"].as_str().unwrap()).collect();
    paths.sort_unstable();
    assert_eq!(paths, ["step-1", "step-16"]);
    lab.vklap(&format!("replay t.vklap -o t.laps --only nothing {QUICK}")).succeeds().says("--only matches no");
    lab.vklap("replay t.vklap -o t.laps --frames 900-").exits(2).says("900");
}

#[test]
fn a_counting_lap_gives_each_draw_its_vertices() {
    let lab = Lab::new();
    lab.record("t.vklap", "draw-ladder --frames 2 --scale 1");
    lab.vklap(&format!("replay t.vklap -o t.laps {QUICK}")).succeeds();
    let counters = Results::read(&lab.path("t.laps")).unwrap().counters;
    let counted: Vec<_> = counters.iter().map(|draw| (draw.executions, draw.vertices, draw.primitives)).collect();
    assert_eq!(counted, [(2, 8, 4); 5], "two frames of a strip of two triangles");
}

#[test]
fn two_traces_alternate_and_never_share_a_results_file() {
    let lab = ladder();
    fs::create_dir(lab.path("new")).unwrap();
    fs::copy(lab.path("t.vklap"), lab.path("new/t.vklap")).unwrap();
    lab.vklap("replay t.vklap new/t.vklap -o pair --laps 2 --warmup 0 --timing pass").succeeds();
    let [base, new] = ["pair/t.laps", "pair/t-2.laps"].map(|name| Results::read(&lab.path(name)).unwrap());
    assert_eq!(base.run.alternation, new.run.alternation);
    let laps: Vec<_> = new.laps.iter().map(|lap| (lap.summary.number, lap.summary.level)).collect();
    assert_eq!(laps, [(1, Level::Pass), (1, Level::Frame), (2, Level::Pass), (2, Level::Frame)]);
}

#[test]
fn each_mistake_has_its_message_and_exit_code_and_destroys_nothing() {
    let lab = ladder();
    fs::write(lab.path("t.laps"), "earlier results").unwrap();
    lab.vklap("replay missing.vklap -o t.laps").exits(3).says("missing.vklap cannot be read");
    lab.vklap("replay t.laps -o other.laps").exits(3).says("t.laps is not a vklap trace");
    lab.vklap("replay t.vklap -o nowhere/t.laps").exits(7).says("nowhere/t.laps cannot be written");
    lab.vklap("replay t.vklap -o ./t.vklap").exits(2).says("another name");
    lab.vklap("replay t.vklap -o t.laps --laps 0").exits(2);
    lab.vklap("replay t.vklap -o t.laps --device none-such").exits(4).says("none-such");
    for command in ["replay t.vklap -o t.laps", "demo"] {
        lab.vklap(command)
            .env("VK_DRIVER_FILES", "none.json")
            .env("VK_ICD_FILENAMES", "none.json")
            .exits(4)
            .says("driver");
    }
    lab.vklap("profile -o out -- true").exits(7).says("no Vulkan instance");
    assert_eq!(lab.read("t.laps"), "earlier results");
}

#[test]
fn the_demo_reports_its_labelled_scene() {
    let lab = Lab::new();
    lab.vklap("demo --laps 1 --warmup 0 --frames 1-5").succeeds().says("vklap-demo/index.html");
    assert!(lab.read("vklap-demo/report.svg").contains("water"));
}

#[test]
fn an_interrupted_replay_keeps_its_laps_and_leaves_no_stray_file() {
    let lab = ladder();
    // The staged results grow past their opening once laps are measured.
    let script = r#""$0" replay t.vklap -o t.laps --timing frame --warmup 0 --laps 1000000 &
        until find . -name '.vklap-*' -size +40k | grep -q .; do sleep 0.05; done; kill $!; wait $!"#;
    lab.command("sh").args(["-c", script, crate::harness::VKLAP]).exits(143).says("interrupted");
    let results = Results::read(&lab.path("t.laps")).unwrap();
    assert!(!results.complete && !results.laps.is_empty());
    assert!(
        fs::read_dir(lab.path(".")).unwrap().all(|entry| !entry
            .unwrap()
            .file_name()
            .to_string_lossy()
            .starts_with(".vklap-"))
    );
}
