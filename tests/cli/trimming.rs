//! `vklap trim`.

use crate::{
    disguise::DISCRETE,
    frozen::frozen,
    harness::{Driver, Lab, Run, VKLAP, every_fixture},
    looping::{checked, frames, info, named_calls, repeats_its_output, verified},
};
use serde_json::json;
use std::fs;
use vklap_format::{
    FrameRange,
    results::{Results, Sample},
};

fn trim<'a>(lab: &'a Lab, frames: &str) -> Run<'a> {
    lab.vklap(&format!("trim t.vklap -o cut.vklap --validate --frames {frames}"))
}

/// The commands that the first lap of `t.laps` measured.
fn executed(lab: &Lab) -> impl PartialEq + std::fmt::Debug + use<> {
    Results::read(&lab.path("t.laps")).unwrap().laps.swap_remove(0).summary.executed
}

#[test]
fn the_second_half_of_every_fixture_verifies_and_keeps_its_names_as_a_trace_of_its_own() {
    for fixture in every_fixture() {
        let lab = Lab::new();
        lab.record("t.vklap", &fixture);
        let all = frames(&lab, "t.vklap");
        trim(&lab, &format!("{}-", all / 2 + 1)).succeeds();
        assert_eq!(frames(&lab, "cut.vklap"), all - all / 2, "{fixture}");
        assert!(verified(checked(&lab, "cut.vklap", "").finish()) > 0 || repeats_its_output(&fixture), "{fixture}");
        let looped = named_calls(&lab, &format!("t.vklap --frames {}-", all / 2 + 1));
        assert_eq!(named_calls(&lab, "cut.vklap"), looped, "{fixture}");
    }
}

#[test]
fn a_trim_on_any_device_verifies_on_any_other() {
    let lab = Lab::new();
    let devices: [fn(Run) -> Run; 3] = [|run| run, |run| run.on(Driver::SwiftShader), |run| run.disguised(DISCRETE)];
    // SwiftShader holds the first one's depth in another format.
    for fixture in ["accumulate-flat --frames 4", "compressed", "straddle --mib 1", "aliasing", "linear"] {
        lab.record("t.vklap", fixture);
        for trimmer in devices {
            assert_eq!(trimmer(trim(&lab, "3-4")).succeeds().stderr, "", "{fixture}");
            for replayer in devices {
                assert!(verified(replayer(checked(&lab, "cut.vklap", "")).finish()) > 0, "{fixture}");
            }
        }
    }
}

#[test]
fn addresses_in_the_contents_are_the_recorded_ones() {
    let lab = Lab::new();
    lab.record("t.vklap", "addresses");
    trim(&lab, "3").disguised("memory").succeeds();
    assert!(verified(checked(&lab, "cut.vklap", "").finish()) > 0);
}

#[test]
fn only_the_chosen_frames_are_measured_whatever_must_run_around_them() {
    let (lab, families) = (Lab::new(), "queues=transfer,compute,graphics");
    lab.recording("--digests -o t.vklap", "queues --frames 3").disguised_unchecked(families).succeeds();
    for range in ["4-5", "5-5", "5-8", "6-6"] {
        checked(&lab, "t.vklap", &format!("--frames {range}")).succeeds();
        let looped = executed(&lab);
        trim(&lab, range).succeeds();
        checked(&lab, "cut.vklap", "").disguised(families).succeeds();
        assert_eq!(executed(&lab), looped, "{range}");
        assert_eq!(frames(&lab, "cut.vklap"), u64::from(range.parse::<FrameRange>().unwrap().count()));
    }
}

#[test]
fn a_trim_of_a_trim_still_names_the_first_source_and_counts_from_1() {
    let lab = Lab::new();
    lab.record("t.vklap", "accumulate-flat --frames 9");
    trim(&lab, "4-9").succeeds().says("cut.vklap: frames 4-9 of t.vklap");
    lab.vklap("trim cut.vklap -o again.vklap --frames 3-4").succeeds();
    let (info, source) = (info(&lab, "again.vklap"), json!({ "file": "t.vklap", "frames": { "first": 6, "last": 7 } }));
    assert_eq!((&info["frames"], &info["trimmed_from"], &info["format"]), (&2.into(), &source, &1.into()));
    lab.vklap("info again.vklap").succeeds().says("frames 6-7 of t.vklap");
    let looped = verified(checked(&lab, "t.vklap", "--frames 6-7").finish());
    assert_eq!(verified(checked(&lab, "again.vklap", "").finish()), looped);
    let submits =
        |frames| lab.vklap(&format!("dump again.vklap {frames}")).succeeds().stdout.matches("vkQueueSubmit ").count();
    assert!(submits("--frames 1") == 1 && submits("--frames 1-2") == 2 && submits("") > 2);
}

#[test]
fn it_holds_only_what_its_frames_use_however_late_they_are() {
    let lab = Lab::new();
    lab.record("t.vklap", "straddle --frames 200 --mib 1");
    let [early, late] = ["10-11", "190-191"].map(|range| {
        trim(&lab, range).succeeds();
        let info = info(&lab, "cut.vklap");
        (info["calls"].clone(), info["written_bytes"].clone())
    });
    assert_eq!(early, late);

    lab.record("t.vklap", "device-local --frames 4");
    trim(&lab, "3").succeeds();
    let buffers = |trace| {
        let dump = lab.vklap(&format!("dump {trace}")).succeeds().stdout;
        dump.lines().filter(|line| line.contains("vkCreateBuffer ") && line.contains("STORAGE")).count()
    };
    assert_eq!(buffers("cut.vklap"), buffers("t.vklap") - 1, "the first state's upload is left out");
}

#[test]
fn labels_that_are_open_at_the_start_stay_open() {
    let lab = Lab::new();
    lab.record("t.vklap", "straddle --mib 1");
    let paths = |trace, options| {
        lab.vklap(&format!("replay {trace} -o t.laps --laps 1 --timing call {options}")).succeeds();
        let results = Results::read(&lab.path("t.laps")).unwrap();
        let path = |sample: &Sample| results.labels(results.sites[sample.site.index()].path).join("/");
        Vec::from_iter(results.laps[0].samples.iter().map(path))
    };
    trim(&lab, "4").succeeds();
    let trimmed = paths("cut.vklap", "");
    assert_eq!(trimmed, paths("t.vklap", "--frames 4"));
    assert!(trimmed.contains(&"run/sum".into()), "{trimmed:?}");
}

#[test]
fn samples_that_a_frame_loads_are_drawn_again_and_that_is_said() {
    let lab = Lab::new();
    lab.record("t.vklap", "accumulate --frames 5");
    trim(&lab, "5")
        .succeeds()
        .says("multisampled image (32x32, VK_FORMAT_R8G8B8A8_UNORM)")
        .says("runs 4 earlier frames");
    assert!(frames(&lab, "cut.vklap") == 1 && verified(checked(&lab, "cut.vklap", "").finish()) > 0);
    lab.record("t.vklap", "msaa");
    assert_eq!(trim(&lab, "3").succeeds().stderr, "");
}

#[test]
fn vkcube_gives_the_same_screenshots() {
    let lab = Lab::new();
    lab.vklap("record --digests -o t.vklap -- vkcube --c 9 --width 64 --height 64").with_display().succeeds();
    trim(&lab, "7-8").succeeds();
    checked(&lab, "t.vklap", "--screenshots whole").succeeds();
    assert_eq!(verified(checked(&lab, "cut.vklap", "--screenshots cut").finish()), 2);
    let picture = |name: &str| fs::read(lab.path(name)).unwrap();
    assert!(picture("cut/frame-0001.png") == picture("whole/frame-0007.png"));
    assert!(picture("cut/frame-0002.png") == picture("whole/frame-0008.png"));
}

#[test]
fn traces_from_a_gpu_are_trimmed_on_lavapipe() {
    let lab = Lab::new();
    for name in ["queues", "addresses", "aliasing", "linear", "device-local", "msaa"] {
        fs::copy(frozen(&format!("v1/nvidia-{name}.vklap")), lab.path("t.vklap")).unwrap();
        trim(&lab, "last:2").succeeds();
        assert!(verified(checked(&lab, "cut.vklap", "").finish()) > 0, "{name}");
    }
}

#[test]
fn a_trim_that_cannot_be_made_says_why_and_changes_no_file() {
    let lab = Lab::new();
    lab.record("t.vklap", "mapped --frames 4 --mib 4");
    trim(&lab, "1").succeeds();
    let files = || {
        let names = fs::read_dir(lab.path("")).unwrap().map(|entry| entry.unwrap().path());
        let mut files = Vec::from_iter(
            names
                .filter(|path| path.extension().is_none_or(|end| end != "lock"))
                .map(|path| (fs::read(&path).ok(), path)),
        );
        files.sort();
        files
    };
    let before = files();
    trim(&lab, "90-99").exits(2).says("starts at 90, but t.vklap has");
    trim(&lab, "3-2").exits(2).says("ends before it starts");
    lab.vklap("trim t.vklap -o ./t.vklap --frames 2").exits(2).says("is the trace to trim");
    lab.vklap("trim t.vklap -o missing/cut.vklap --frames 2").exits(7).says("missing/cut.vklap cannot be written");
    lab.vklap("trim missing.vklap -o cut.vklap --frames 2").exits(3).says("missing.vklap");
    lab.vklap("trim t.vklap -o /dev/full --frames 2").exits(7).says("/dev/full cannot be written: No space left");
    let limited = lab.command("sh").args(["-c", "ulimit -f 512; exec $0 trim t.vklap -o cut.vklap --frames 3", VKLAP]);
    limited.exits(7).says("cut.vklap cannot be written: File too large");
    assert!(files() == before);
}
