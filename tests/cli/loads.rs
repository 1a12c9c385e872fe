//! Programs that do much of one thing record and replay whole.

use crate::{
    harness::Lab,
    replaying::{assert_executed, checked_replay},
};

fn records_and_verifies(fixture: &str, tracking: &str) {
    let lab = Lab::new();
    let recording = lab.recording("--digests -o t.vklap", fixture).env("VKLAP_TRACKING", tracking);
    let program = if tracking == "import" { recording } else { recording.validated() }.succeeds().report();
    checked_replay(&lab, "--timing frame").succeeds();
    assert_executed(&lab, &program, fixture);
}

#[test]
fn writes_to_a_few_of_many_allocations_are_found_by_each_method() {
    for (tracking, mib) in [("import", 8), ("shadow", 8), ("shadow", 1), ("compare", 1)] {
        records_and_verifies(&format!("allocations --count 150 --mib {mib} --frames 12"), tracking);
    }
}

#[test]
fn uploads_and_hardly_used_memory_verify() {
    records_and_verifies("uploads --mib 2 --frames 3", "auto");
    records_and_verifies("reserves --mib 20", "auto");
}

#[test]
fn descriptor_updates_from_more_threads_than_lanes_all_reach_the_trace() {
    const FIXTURE: &str = "updates --count 400 --threads 20 --frames 3";
    records_and_verifies(FIXTURE, "auto");
    let lab = Lab::new();
    lab.record("t.vklap", FIXTURE);
    let dump = lab.vklap("dump t.vklap --frames 2-2").succeeds().stdout;
    assert_eq!(dump.matches("vkUpdateDescriptorSets").count(), 400);
}
