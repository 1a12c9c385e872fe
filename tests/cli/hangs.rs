//! `--timeout` also covers a driver that hangs before the first lap.

use crate::harness::Lab;

#[track_caller]
fn assert_times_out_in(command: &str) {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 1");
    let replay = lab.vklap("replay t.vklap -o t.laps --laps 1 --timing frame --timeout 1");
    replay.disguised_unchecked(&format!("stall={command}:1")).exits(5).says("hung");
    assert!(!lab.path("t.laps").exists());
}

#[test]
fn a_driver_that_hangs_while_it_loads_times_out() {
    assert_times_out_in("vkCreateInstance");
}

#[test]
fn a_driver_that_hangs_while_it_makes_the_device_times_out() {
    assert_times_out_in("vkCreateDevice");
}
