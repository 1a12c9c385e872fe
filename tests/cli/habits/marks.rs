//! The layer's own `VK_EXT_frame_boundary`.

use super::verify;
use crate::{
    harness::{Driver, Lab},
    recording::info,
};

#[test]
fn frames_can_be_marked_on_a_driver_without_the_extension_and_replay_on_any() {
    let lab = Lab::new();
    lab.vklap("fixture frame-marks").exits(4);
    for driver in [Driver::Lavapipe, Driver::Mesa26] {
        let report = lab.recording("--digests -o t.vklap", "frame-marks").on(driver).validated().succeeds().report();
        assert_eq!((report.submissions, &info(&lab, "t.vklap")["frames"]), (12, &4.into()));
    }
    for driver in [Driver::Lavapipe, Driver::Mesa26, Driver::SwiftShader] {
        lab.vklap("check t.vklap").on(driver).succeeds();
        verify(&lab, driver);
    }
    lab.recording("--stop-after 2 -o t.vklap", "frame-marks").succeeds().says("2 frames");
}
