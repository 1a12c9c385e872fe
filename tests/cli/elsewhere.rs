//! Replays on a device unlike the recording's, in both directions: to a disguise, and from it.

use crate::{
    disguise::DISCRETE,
    harness::Lab,
    replaying::{assert_executed, checked_replay},
};

/// Records on one of `devices` and replays on the other, and then the other way round.
fn both_ways(devices: [&str; 2], fixtures: &[&str]) {
    let lab = Lab::new();
    for fixture in fixtures {
        for [from, to] in [devices, [devices[1], devices[0]]] {
            let program = lab.recording("--digests -o t.vklap", fixture).disguised_unchecked(from).succeeds().report();
            let what = format!("{fixture} from {from:?} to {to:?}");
            let replay = checked_replay(&lab, "--timing call").disguised(to).finish();
            assert_eq!(replay.code, 0, "{what}: {replay}");
            assert_executed(&lab, &program, &what);
        }
    }
}

#[test]
fn memory_keeps_its_contents_among_other_memory_types() {
    both_ways(["", "memory"], &["maps", "device-local", "mapped --mib 1 --frames 6", "addresses"]);
}

#[test]
fn packed_and_aliased_resources_are_placed_anew_for_another_alignment() {
    both_ways(["", "memory alignment=1024"], &["aliasing"]);
}

#[test]
fn linear_images_follow_another_row_pitch() {
    both_ways(["", "pad-rows=35"], &["linear"]);
}

#[test]
fn queues_merge_and_move_to_other_families() {
    both_ways(["", "queues=transfer,compute,graphics"], &["queues", "timeline"]);
    both_ways(["queues=graphics,transfer,compute", "queues=compute,graphics"], &["queues"]);
}

#[test]
fn a_missing_feature_is_refused_by_name_only_if_the_trace_uses_it() {
    let lab = Lab::new();
    lab.record("t.vklap", "draws --frames 1 --count 5");
    checked_replay(&lab, "").disguised("hide=logicOp").exits(4).says("logicOp");
    assert!(!lab.path("t.laps").exists());
    both_ways(["", "hide=logicOp,timelineSemaphore,synchronization2,hostQueryReset version=1.1"], &["msaa"]);
}

#[test]
fn a_descriptor_pool_that_runs_out_only_here_is_extended() {
    both_ways(["", "strict-pools"], &["tight-pool"]);
}

#[test]
fn the_scene_replays_with_default_settings_where_everything_differs() {
    let lab = Lab::new();
    let program = lab.record("t.vklap", "scene --frames 2");
    checked_replay(&lab, "").disguised(DISCRETE).succeeds();
    assert_executed(&lab, &program, "scene");
}
