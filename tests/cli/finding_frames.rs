//! The ways to name frames, and to record only as many as are needed.

use crate::harness::{Lab, VKLAP};
use std::fs;
use vklap_format::results::Results;

const QUICK: &str = "replay t.vklap -o t.laps --laps 1 --warmup 0 --timing frame";

fn measured(lab: &Lab, results: &str) -> String {
    Results::read(&lab.path(results)).unwrap().run.frames.to_string()
}

fn chosen(lab: &Lab, choice: &str) -> String {
    lab.vklap(&format!("{QUICK} --frames {choice}")).succeeds().says(" of t.vklap");
    measured(lab, "t.laps")
}

#[test]
fn frames_are_named_from_the_end_and_by_the_times_that_info_gives() {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 9");
    assert_eq!(["last", "last:3", "last:1h", "0s-"].map(|choice| chosen(&lab, choice)), ["9-9", "7-9", "1-9", "1-9"]);
    let info = lab.vklap("info --json t.vklap").succeeds().json();
    assert_eq!((&info["loading_ends"], info["slowest"].as_array().unwrap().len()), (&1.into(), 5));
    let slowest = &info["slowest"][0];
    assert_eq!(chosen(&lab, &format!("{}ns", slowest["end_ns"])), format!("{0}-{0}", slowest["frame"]));
    lab.vklap("info t.vklap")
        .succeeds()
        .says("ends with frame 1, at")
        .says(&format!("slowest     frame {}, at", slowest["frame"]));
    lab.vklap(&format!("{QUICK} --frames 2h-3h")).exits(2).says("names no frame: t.vklap was recorded from 0.");
    lab.vklap(&format!("{QUICK} --frames mark")).exits(2).says("has no marks");
    lab.vklap(&format!("{QUICK} --frames best")).exits(2).says("worst, typical or steady");
}

#[test]
fn a_suite_measures_the_frames_that_its_baseline_picked() {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 30");
    let suite = |frames: &str, options: &str| {
        let settings = "laps = 2\ntiming = \"frame\"\nthreshold = 10000";
        fs::write(
            lab.path("LAB.toml"),
            format!("[[trace]]\nname = \"t\"\nfile = \"t.vklap\"\nframes = \"{frames}\"\n{settings}"),
        )
        .unwrap();
        lab.vklap(&format!("suite LAB.toml {options}")).succeeds()
    };
    suite("last:2", "-o base");
    suite("typical", "-o new --baseline base");
    suite("typical", "-o alone").says("--frames typical is frame ");
    assert_eq!([measured(&lab, "base/t.laps"), measured(&lab, "new/t.laps")], ["29-30", "29-30"]);
}

#[test]
fn the_worst_frame_is_trimmed_after_one_quick_lap() {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 9");
    lab.vklap("trim t.vklap -o cut.vklap --frames worst").succeeds().says("--frames worst is frame ");
    assert_eq!(lab.vklap("info --json cut.vklap").succeeds().json()["frames"], 1);
}

#[test]
fn a_long_trace_says_how_to_narrow_it() {
    let lab = Lab::new();
    lab.recording("-o t.vklap", "device-local --frames 500").succeeds();
    let replay = |options| lab.vklap(&format!("replay t.vklap -o t.laps --timing frame --laps 1 {options}")).succeeds();
    replay("").says("t.vklap has 500 frames, and 2 laps of all take about").says("add --frames");
    assert!(!replay("--frames 499-").stderr.contains("narrow"));
}

#[test]
fn a_signal_marks_the_frame_that_is_being_recorded() {
    let lab = Lab::new();
    // With --hold the program says when a frame has finished. It is stopped while the signal is handled.
    let script = "mkfifo said told; exec 3<>told
        $0 record -o t.vklap -- sh -c 'echo $$; exec $0 fixture device-local --frames 1000000 --hold' $0 >said 2>&3 &
        { read program; read line; kill -STOP $program; kill -USR1 $!; read line <&3; echo $line
          kill -CONT $program; head -n 5000 >/dev/null; kill $program; cat >/dev/null; } <said
        wait";
    lab.command("sh").args(["-c", script, VKLAP]).succeeds().says("this frame is marked");
    let info = lab.vklap("info --json t.vklap").succeeds().json();
    let [mark] = &info["marks"].as_array().unwrap()[..] else { panic!("{}", info["marks"]) };
    assert!(mark.as_u64() > Some(1), "{mark}");
    assert_eq!(chosen(&lab, "mark"), format!("{mark}-{mark}"));
}

#[test]
fn quit_ends_the_program_and_all_that_it_started() {
    let lab = Lab::new();
    let endless = "device-local --frames 1000000";
    lab.recording("--stop-after 5 --quit -o t.vklap", endless).succeeds().says("5 frames");
    let script = format!("trap '' TERM; sleep 1000 & echo $! >helper; $0 fixture {endless}; wait");
    lab.vklap("record --stop-after 5 --quit -o wrapped.vklap -- sh -c").args([&script, VKLAP]).succeeds();
    assert!(!fs::exists(format!("/proc/{}", lab.read("helper").trim())).unwrap());
    lab.vklap("record --stop-after 5 --quit -o cube.vklap -- vkcube").with_display().succeeds();
    for trace in ["t.vklap", "wrapped.vklap", "cube.vklap"] {
        let info = lab.vklap(&format!("info --json {trace}")).succeeds().json();
        assert_eq!((&info["frames"], &info["complete"]), (&5.into(), &true.into()));
    }
}

#[test]
fn quit_hides_no_failure_before_the_last_frame_and_needs_that() {
    let lab = Lab::new();
    lab.recording("--stop-after 50 --quit -o t.vklap", "crash --by abort").exits(134);
    lab.recording("--quit -o t.vklap", "scene").exits(2).says("--stop-after");
}
