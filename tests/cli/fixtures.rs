//! The fixtures themselves: other tests rely on their being valid and right.

use crate::harness::{Driver, Lab, every_fixture};

#[test]
fn every_fixture_is_valid_and_agrees_with_the_cpu() {
    let lab = Lab::new();
    for fixture in every_fixture() {
        let report = lab.vklap(&format!("fixture {fixture}")).validated().succeeds().report();
        assert!(!report.actions().is_empty(), "{fixture}");
    }
}

#[test]
fn a_reused_secondary_counts_once_for_each_execution() {
    let report = Lab::new().vklap("fixture reuse --frames 3 --count 5").succeeds().report();
    assert_eq!((report.recorded["vkCmdDispatch"], report.executed["vkCmdDispatch"]), (5 + 3, 3 * (2 * 2 * 5 + 1)));
}

#[test]
fn the_scene_is_one_submission_a_frame_with_the_same_result_on_both_drivers() {
    let lab = Lab::new();
    let [first, second] = [Driver::Lavapipe, Driver::SwiftShader]
        .map(|driver| lab.vklap("fixture scene --frames 3").on(driver).validated().succeeds().report());
    assert_eq!((first.submissions, first.executed["vkCmdDraw"], first.executed["vkCmdDispatch"]), (3, 30, 9));
    assert_eq!(first.checksum, second.checksum);
}

#[test]
fn the_number_of_threads_does_not_change_the_result_of_draws() {
    let lab = Lab::new();
    let [one, three] = [1, 3].map(|threads| {
        lab.vklap(&format!("fixture draws --frames 2 --count 50 --threads {threads}")).validated().succeeds().report()
    });
    assert_eq!((three.executed["vkCmdDraw"], three.executed["vkCmdBeginRenderPass"]), (100, 6));
    assert_eq!(one.checksum, three.checksum);
}

#[test]
fn a_fixture_that_the_device_cannot_run_exits_4() {
    Lab::new().vklap("fixture draws").on(Driver::SwiftShader).exits(4).says("FEATURE_NOT_PRESENT");
}

#[test]
fn accumulate_is_valid_with_the_same_result_on_both_drivers() {
    let lab = Lab::new();
    let [first, second] = [Driver::Lavapipe, Driver::SwiftShader]
        .map(|driver| lab.vklap("fixture accumulate --frames 40").on(driver).validated().succeeds().report());
    assert_eq!((first.frames, first.submissions), (40, 41));
    assert_eq!(first.checksum, second.checksum);
}

#[test]
fn the_scene_is_valid_on_mesa_26_plainly_and_in_disguise() {
    let lab = Lab::new();
    lab.vklap("devices").on(Driver::Mesa26).succeeds().says("Mesa 26");
    lab.vklap("fixture scene --frames 2").on(Driver::Mesa26).validated().succeeds().report();
    lab.vklap("fixture scene --frames 2").on(Driver::Mesa26).disguised("memory").succeeds().report();
}
