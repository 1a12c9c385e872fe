//! `Replayer` in this process, under the validation layer. The process names its drivers in its own environment, so
//! these tests have an executable to themselves.

#[allow(dead_code)]
#[path = "cli/harness.rs"]
mod harness;

use harness::{Driver, Lab, every_fixture};
use std::{env, fs, path::Path, sync::Once};
use vklap_format::{
    FrameNumber,
    results::{Level, Results},
    trace::{Census, Trace},
};
use vklap_replayer::{ErrorKind, Options, Replayer};

fn lab() -> Lab {
    static DRIVERS: Once = Once::new();
    DRIVERS.call_once(|| {
        let both = env::join_paths([Driver::Lavapipe, Driver::SwiftShader].map(Driver::manifest)).unwrap();
        for (name, value) in
            [("VK_DRIVER_FILES", &*both), ("VK_ICD_FILENAMES", &*both), ("NODEVICE_SELECT", "1".as_ref())]
        {
            // SAFETY: every test comes here first, so no C code is reading the environment yet.
            unsafe { env::set_var(name, value) };
        }
    });
    Lab::new()
}

fn open(trace: &Path, driver: Driver, change: impl FnOnce(&mut Options)) -> Replayer {
    let mut options = Options::default();
    options.device = Some(if driver == Driver::Lavapipe { "llvmpipe" } else { "swiftshader" }.into());
    (options.verify, options.validate, options.snapshots) = (true, true, true);
    change(&mut options);
    // SAFETY: these traces are of programs that are valid under the validation layer.
    unsafe { Replayer::open(trace, &options) }.unwrap()
}

fn frames(trace: &Path) -> u32 {
    Census::take(&Trace::open(trace).unwrap()).unwrap().frames()
}

/// Saves the start of a frame and plays on, which ends every object. Then it comes back and plays on again. Returns
/// how many outputs were verified each time.
#[track_caller]
fn resume(trace: &Path, driver: Driver, frame: u32, what: &str) -> u64 {
    let mut replayer = open(trace, driver, |_| {});
    let mut run = || {
        replayer.play_to(FrameNumber(frame))?;
        let snapshot = replayer.snapshot()?;
        let first = replayer.play_on()?;
        replayer.restore(&snapshot)?;
        Ok((first, replayer.play_on()?))
    };
    let verified = run().and_then(|verified| replayer.close().map(|()| verified));
    let (first, again) = verified.unwrap_or_else(|error| panic!("{what}, from frame {frame} on {driver:?}: {error}"));
    assert!(first > 0 && again == first, "{what}: {first} outputs verified, and {again} after the restore");
    again
}

#[test]
fn a_program_that_builds_on_earlier_frames_verifies_from_any_of_them() {
    let lab = lab();
    lab.record("t.vklap", "accumulate --frames 6");
    for driver in [Driver::Lavapipe, Driver::SwiftShader] {
        let verified = [1, 2, 3, 4, 7].map(|frame| resume(&lab.path("t.vklap"), driver, frame, "accumulate"));
        assert!(verified[2..].is_sorted_by(|earlier, later| earlier > later), "a restore skips the frames before it");
    }
}

#[test]
fn every_fixture_verifies_from_its_last_frame() {
    let (lab, mut resumed) = (lab(), 0);
    for fixture in every_fixture() {
        lab.record("t.vklap", &fixture);
        let trace = lab.path("t.vklap");
        let (mut replayer, last) = (open(&trace, Driver::Lavapipe, |_| {}), frames(&trace));
        replayer.play_to(FrameNumber(last)).unwrap();
        match replayer.snapshot() {
            Ok(snapshot) => {
                replayer.restore(&snapshot).unwrap_or_else(|error| panic!("{fixture}: {error}"));
                resumed += 1;
            }
            // Its last submission is the signal that an earlier one waits for.
            Err(error) => assert!(error.message.contains("waits for a signal that comes later"), "{fixture}: {error}"),
        }
        assert!(replayer.play_on().unwrap_or_else(|error| panic!("{fixture}: {error}")) > 0, "{fixture}");
        replayer.close().unwrap_or_else(|error| panic!("{fixture}: {error}"));
    }
    assert!(resumed + 2 >= every_fixture().count(), "only {resumed} were restored");
}

#[test]
fn vkcube_presents_the_recorded_images_after_a_restore() {
    let lab = lab();
    lab.vklap("record --digests -o t.vklap -- vkcube --c 8 --width 64 --height 64").with_display().succeeds();
    assert_eq!(resume(&lab.path("t.vklap"), Driver::Lavapipe, 6, "vkcube"), 3);
}

#[test]
fn snapshots_are_restored_in_any_order_and_from_any_frame() {
    let lab = lab();
    lab.record("t.vklap", "accumulate --frames 6");
    let mut replayer = open(&lab.path("t.vklap"), Driver::Lavapipe, |_| {});
    let [early, late] =
        [3, 6].map(|frame| replayer.play_to(FrameNumber(frame)).and_then(|()| replayer.snapshot()).unwrap());
    let from_late = replayer.play_on().unwrap();
    for _ in 0..2 {
        replayer.restore(&early).unwrap();
        replayer.play_to(FrameNumber(5)).unwrap();
    }
    let between = replayer.snapshot().unwrap();
    drop(early);
    replayer.restore(&late).unwrap();
    assert_eq!(replayer.play_on().unwrap(), from_late);
    replayer.restore(&between).unwrap();
    assert!(replayer.play_on().unwrap() > from_late);
    replayer.close().unwrap();
}

#[test]
fn wrong_use_is_refused_and_the_replayer_goes_on() {
    let lab = lab();
    lab.record("t.vklap", "device-local --frames 3");
    let [mut one, mut other] =
        [true, false].map(|on| open(&lab.path("t.vklap"), Driver::Lavapipe, |options| options.snapshots = on));
    let refusal =
        |error: Option<vklap_replayer::Error>| error.filter(|error| error.kind == ErrorKind::Usage).unwrap().message;
    assert!(refusal(one.snapshot().err()).contains("played to"));
    assert!(refusal(one.play_to(FrameNumber(4)).err()).contains("has no frame 4; it has 3"));
    [&mut one, &mut other].into_iter().for_each(|replayer| replayer.play_to(FrameNumber(2)).unwrap());
    assert!(refusal(other.snapshot().err()).contains("the option `snapshots`"));
    assert!(refusal(other.restore(&one.snapshot().unwrap()).err()).contains("another replayer's"));
    assert_eq!(one.play_on().unwrap(), other.play_on().unwrap());
}

#[test]
fn it_measures_what_the_command_does_each_time_it_is_asked() {
    let lab = lab();
    lab.record("t.vklap", "labels --frames 3");
    lab.vklap("replay t.vklap -o command.laps --laps 2 --timing call").succeeds();
    let mut replayer =
        open(&lab.path("t.vklap"), Driver::Lavapipe, |options| (options.laps, options.level) = (2, Some(Level::Call)));
    let shape = |name| {
        let Results { complete, sites, paths, laps, .. } = Results::read(&lab.path(name)).unwrap();
        let laps: Vec<_> =
            laps.into_iter().map(|lap| (lap.summary.level, lap.summary.executed, lap.samples.len())).collect();
        (complete, sites, paths, laps)
    };
    for name in ["first.laps", "second.laps"] {
        replayer.play_to(FrameNumber(2)).unwrap();
        replayer.measure(lab.path(name)).unwrap();
        assert_eq!(shape(name), shape("command.laps"));
    }
    replayer.close().unwrap();
}

#[test]
fn an_output_that_cannot_be_written_is_named_and_the_replayer_goes_on() {
    let lab = lab();
    lab.record("t.vklap", "device-local --frames 1");
    let mut replayer = open(&lab.path("t.vklap"), Driver::Lavapipe, |options| options.level = Some(Level::Frame));
    let error = replayer.measure(lab.path("missing/t.laps")).unwrap_err();
    assert!(error.kind == ErrorKind::Output && error.message.contains("missing/t.laps"), "{error}");
    fs::create_dir(lab.path("missing")).unwrap();
    replayer.measure(lab.path("missing/t.laps")).unwrap();
    assert_eq!(Results::read(&lab.path("missing/t.laps")).unwrap().laps.len(), 10);
}
