//! Recording on drivers that have the traits of RADV, of ANV on Arc, and of Turnip.

use crate::{
    harness::{Driver, Lab, every_fixture},
    recording::{REPLAY, info},
};

/// A crowd is far larger on what seems to be a GPU.
fn every_fixture_records_and_replays(profile: &str) {
    let lab = Lab::new();
    for fixture in every_fixture().filter(|fixture| !fixture.starts_with("crowd")) {
        if profile == "turnip" && fixture.starts_with("imported") {
            lab.vklap("fixture imported").disguised(profile).exits(4);
            continue;
        }
        // Digests are made with shadows, which the other two always have.
        for options in ["", "--digests"].into_iter().skip(usize::from(profile != "anv-arc")) {
            lab.recording(&format!("{options} -o t.vklap"), &fixture).disguised_unchecked(profile).succeeds().report();
        }
        lab.vklap(&format!("{REPLAY} --verify t.vklap")).disguised(profile).succeeds().says("verified");
    }
}

#[test]
fn every_fixture_records_and_replays_as_on_radv() {
    every_fixture_records_and_replays("radv");
}

#[test]
fn every_fixture_records_and_replays_as_on_arc() {
    every_fixture_records_and_replays("anv-arc");
}

#[test]
fn every_fixture_records_and_replays_as_on_turnip() {
    every_fixture_records_and_replays("turnip");
}

#[test]
fn uncached_memory_moves_to_the_ordinary_cached_type_and_every_import_is_valid() {
    let lab = Lab::new();
    for (profile, method, verb, cached) in
        [("radv", "shadow", "allocated", 5), ("anv-arc", "import", "imported", 5), ("turnip", "shadow", "allocated", 2)]
    {
        let recording = lab.recording("-o t.vklap", "large-mappings").env("VKLAP_TRACKING", "import");
        let run = recording.on(Driver::Mesa26).disguised(&format!("{profile} tell-allocations")).succeeds();
        run.says(&format!("{verb} 1024 KiB of type {cached}\n"))
            .says(&format!("{verb} 2048 KiB of type {cached}\n"))
            .says(&format!("allocated 4096 KiB of type {cached}\n"))
            .report();
        assert_eq!(info(&lab, "t.vklap")["settings"]["tracking"], method, "{profile}");
    }
}
