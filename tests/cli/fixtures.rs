//! The fixtures themselves: other tests rely on their being valid and right.

use crate::harness::{Driver, Lab};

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
