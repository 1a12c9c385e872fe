//! Extensions that only a recent software driver has.

use crate::{
    editing::edit_trace,
    harness::{Driver, Lab},
    recording::REPLAY,
};
use vklap_format::trace::{Expected, Note, Record};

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

#[test]
fn host_copies_from_an_image_are_verified() {
    let lab = records_and_replays("host-copies", "vkCmdCopyImage");
    let replay = |arguments: &str| lab.vklap(&format!("{REPLAY} --verify --validate {arguments}")).on(Driver::Mesa26);
    replay("t.vklap").succeeds().says("4 outputs");
    replay("t.vklap --frames 3").succeeds().says("verified");
    lab.vklap("trim t.vklap --frames 3 -o trim.vklap").on(Driver::Mesa26).succeeds();
    replay("trim.vklap").succeeds().says("verified");
    replay("t.vklap").on(Driver::SwiftShader).succeeds().says("4 outputs");

    let mut digests = 0;
    edit_trace(&lab, |record, writer| {
        let Record::Note(Note::Expected(expected)) = record else { return writer.write(&record).unwrap() };
        let mut bytes = expected.bytes.to_vec();
        digests += 1;
        bytes[2048 + 7] ^= u8::from(digests == 2);
        writer.write(&Record::Note(Note::Expected(Expected { bytes: &bytes, ..expected }))).unwrap();
    });
    replay("t.vklap").exits(6).says("frame 2: the host copy from image").says("byte 7 of region 1, where 1 of 2048");
}
