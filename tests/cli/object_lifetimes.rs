//! A replay stays within a device's limits on live objects wherever the program did.

use crate::{
    harness::{Driver, Lab},
    observing::{driver_calls, observed_replay},
    replaying::assert_executed,
};

/// SwiftShader's `maxSamplerAllocationCount`, which is the least that Vulkan allows.
const MOST_SAMPLERS: i32 = 4000;

#[track_caller]
fn assert_samplers_stay_within_the_limit(fixture: &str) {
    let lab = Lab::new();
    let fixture = format!("{fixture} --frames 11 --count {}", MOST_SAMPLERS / 10);
    let program = lab.recording("--digests -o t.vklap", &fixture).on(Driver::SwiftShader).succeeds().report();

    let replay = lab.vklap("replay t.vklap -o t.laps --laps 2 --warmup 0 --timing frame --verify --validate");
    replay.on(Driver::SwiftShader).succeeds();
    assert_executed(&lab, &program, &fixture);

    // This holds even if the driver raises its limit.
    observed_replay(&lab, "--laps 2 --warmup 0 --timing frame").on(Driver::SwiftShader).succeeds();
    let (mut alive, mut peak) = (0, 0);
    for call in driver_calls(&lab) {
        alive += i32::from(call.command == "vkCreateSampler") - i32::from(call.command == "vkDestroySampler");
        peak = peak.max(alive);
    }
    assert!(peak <= MOST_SAMPLERS, "{peak} samplers at once");
}

#[test]
fn more_distinct_samplers_than_a_device_holds_come_and_go() {
    assert_samplers_stay_within_the_limit("samplers");
}

#[test]
fn immutable_samplers_go_with_their_set_layouts() {
    assert_samplers_stay_within_the_limit("immutable-samplers");
}
