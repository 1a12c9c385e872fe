//! Extensions that only a recent software driver has.

use crate::harness::{Driver, Lab};

/// The program is valid while it is recorded, and so is a verified replay at each timing level.
fn records_and_replays(fixture: &str, action: &str) -> Lab {
    let lab = Lab::new();
    let report = lab.recording("--digests -o t.vklap", fixture).on(Driver::Mesa26).validated().succeeds().report();
    assert!(report.actions().contains_key(action), "{report:?}");
    for level in ["frame", "pass", "call", "isolated", "auto"] {
        let replay = format!("replay t.vklap -o t.laps --laps 1 --verify --validate --timing {level}");
        lab.vklap(&replay).on(Driver::Mesa26).succeeds().says("verified");
    }
    lab.vklap("report t.laps -o report").succeeds();
    assert_eq!(lab.json("report/summary.json")["runs"][0]["executed"][action], report.executed[action]);
    lab
}

#[test]
fn mesh_draws_record_and_replay() {
    records_and_replays("mesh-draws", "vkCmdDrawMeshTasksIndirectEXT");
}

#[test]
fn shader_objects_record_and_replay() {
    records_and_replays("shader-objects", "vkCmdDraw");
}

#[test]
fn transform_feedback_records_and_replays() {
    records_and_replays("feedback-costs --frames 2 --scale 1", "vkCmdDraw");
}
