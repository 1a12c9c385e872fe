//! Replays compute what the program computed, validly, and time what it executed.

use crate::harness::{Driver, Lab, Run, every_fixture};
use std::collections::BTreeMap;
use vklap_fixtures::Report;
use vklap_format::results::{Level, Results};

/// A replay of `t.vklap` to `t.laps`, of one lap with every check on.
pub fn checked_replay<'a>(lab: &'a Lab, options: &str) -> Run<'a> {
    lab.vklap(&format!("replay t.vklap -o t.laps --laps 1 --warmup 0 --verify --validate {options}"))
}

/// The run in the summary of `t.laps`.
pub fn summary(lab: &Lab) -> serde_json::Value {
    lab.vklap("report t.laps -o report").succeeds();
    lab.json("report/summary.json")["runs"][0].take()
}

/// Asserts that each lap of `t.laps` executed just what the program says that it did, and that each lap at the level
/// `call` has a sample for each of those executions.
#[track_caller]
pub fn assert_executed(lab: &Lab, program: &Report, what: &str) {
    let (results, actions) = (Results::read(&lab.path("t.laps")).unwrap(), program.actions());
    assert!(results.complete && !results.laps.is_empty(), "{what}");
    for lap in &results.laps {
        assert_eq!(lap.summary.executed, actions, "{what}");
        if lap.summary.level == Level::Call {
            let mut samples = BTreeMap::new();
            let commands = lap.samples.iter().map(|sample| &results.sites[sample.site.index()].command);
            for command in commands.filter(|command| actions.contains_key(*command)) {
                *samples.entry(command.clone()).or_default() += 1;
            }
            assert_eq!(samples, actions, "{what}: samples, with {:?}", lap.summary.dropped);
        }
    }
}

/// A part of the fixtures, so that the parts can run at once.
fn replay_at_every_level(part: usize) {
    for fixture in every_fixture().skip(part).step_by(2) {
        let lab = Lab::new();
        let program = lab.record("t.vklap", &fixture);
        // Every level runs a `frame` lap too, and `auto` one of `pass`.
        for level in ["auto", "call", "isolated"] {
            let replay = checked_replay(&lab, &format!("--timing {level}")).finish();
            assert_eq!(replay.code, 0, "{fixture}: {replay}");
            assert_executed(&lab, &program, &format!("{fixture} at {level}"));
        }
    }
}

#[test]
fn even_fixtures_verify_and_validate_at_every_level() {
    replay_at_every_level(0);
}

#[test]
fn odd_fixtures_verify_and_validate_at_every_level() {
    replay_at_every_level(1);
}

#[test]
fn split_passes_keep_their_output_on_swiftshader() {
    let lab = Lab::new();
    for fixture in ["multiview", "msaa", "subpasses", "secondaries", "suspended", "depth"] {
        let program = lab.record("t.vklap", fixture);
        checked_replay(&lab, "--timing isolated").on(Driver::SwiftShader).succeeds();
        assert_executed(&lab, &program, fixture);
    }
}

#[test]
fn state_that_lasts_across_frames_verifies_on_both_drivers() {
    let lab = Lab::new();
    let program = lab.record("t.vklap", "accumulate");
    for driver in [Driver::Lavapipe, Driver::SwiftShader] {
        for level in ["call", "isolated"] {
            checked_replay(&lab, &format!("--timing {level}")).on(driver).succeeds();
            assert_executed(&lab, &program, &format!("{driver:?} at {level}"));
        }
    }
}

#[test]
fn vkcube_is_recorded_with_a_display_and_replayed_without() {
    let lab = Lab::new();
    lab.vklap("record --digests -o t.vklap -- vkcube --c 30 --width 128 --height 128").with_display().succeeds();
    checked_replay(&lab, "").succeeds();
    let run = summary(&lab);
    assert_eq!((&run["frames"], &run["executed"]["vkCmdDraw"]), (&30.into(), &30.into()));
    assert!(lab.read("report/report.svg").contains("vkCmdDraw"));
}

#[test]
fn every_frame_that_a_crashed_program_finished_replays() {
    let lab = Lab::new();
    for (death, status) in [("kill", 137), ("abort", 134), ("segv", 139), ("exit", 0)] {
        let program = lab.recording("--digests -o t.vklap", &format!("crash --by {death}")).exits(status).report();
        let replay = checked_replay(&lab, "--timing frame").succeeds();
        if status != 0 {
            replay.says("incomplete");
        }
        assert_executed(&lab, &program, death);
    }
}
