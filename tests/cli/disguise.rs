//! The disguise layer itself: a test under it proves something only if the disguise holds.

use crate::harness::{Lab, every_fixture};

/// Unlike a software driver in every way that still lets the fixtures run.
pub const DISCRETE: &str =
    "queues=transfer-untimed,compute,graphics memory alignment=1024 pad-rows=35 strict-pools clock";

#[test]
fn every_fixture_is_valid_and_right_in_disguise() {
    let lab = Lab::new();
    for fixture in every_fixture() {
        lab.vklap(&format!("fixture {fixture}")).disguised(DISCRETE).succeeds().report();
    }
}

#[test]
fn a_program_sees_the_pretended_device() {
    let lab = Lab::new();
    // Lavapipe rounds a row of 30 + 35 texels up to 320 bytes.
    for (fixture, seen) in [
        ("linear", r#""rowPitch":320"#),
        ("aliasing", r#""alignment":1024,"memoryTypeBits":2"#),
        ("tight-pool", "VK_ERROR_OUT_OF_POOL_MEMORY"),
        ("queues", r#""srcQueueFamilyIndex":0,"dstQueueFamilyIndex":1"#),
    ] {
        lab.recording("-o t.vklap", fixture).disguised_unchecked(DISCRETE).succeeds();
        lab.vklap("dump t.vklap").succeeds().says(seen);
    }
}

#[test]
fn what_is_hidden_cannot_be_enabled() {
    let lab = Lab::new();
    for (fixture, settings) in [
        ("draws", "hide=logicOp"),
        ("timeline", "hide=timelineSemaphore"),
        ("push-descriptors", "hide=VK_KHR_push_descriptor"),
        ("depth", "hide=VK_FORMAT_D24_UNORM_S8_UINT"),
        ("suspended", "version=1.2"),
        ("draw-ladder", "queues=graphics-untimed"),
    ] {
        lab.vklap(&format!("fixture {fixture}")).disguised_unchecked(settings).exits(4);
    }
}

#[test]
fn a_lost_device_finishes_the_frames_before_the_chosen_call() {
    let run = Lab::new().vklap("fixture scene --hold").disguised_unchecked("lose=vkCmdDraw:25").exits(5);
    assert_eq!(run.says("ERROR_DEVICE_LOST").stdout, "frame 1 done\nframe 2 done\n");
}
