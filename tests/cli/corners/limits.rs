//! A trace is never refused on the device that recorded it, and is held to the true limits of any other.

use super::{STRICT, recorded};
use crate::harness::{Driver, Lab};

#[test]
fn a_texel_view_needs_no_more_alignment_than_one_texel_where_the_device_says_so() {
    for fixture in ["storage-texels", "uniform-texels"] {
        let lab = recorded(fixture, Driver::Mesa26);
        for driver in [Driver::Mesa26, Driver::Lavapipe] {
            let said = lab.vklap("check t.vklap").on(driver).succeeds().stdout;
            assert!(!said.contains("aligned copies"), "{said}");
            lab.vklap(&format!("replay t.vklap {STRICT}")).on(driver).succeeds();
        }
    }
}

#[test]
fn a_texel_view_is_refused_or_copied_where_one_texel_is_not_enough() {
    let lab = recorded("storage-texels", Driver::Mesa26);
    lab.vklap("check t.vklap").on(Driver::SwiftShader).exits(4).says("minTexelBufferOffsetAlignment of 4, not 256");
    let lab = recorded("uniform-texels", Driver::Mesa26);
    lab.vklap("check t.vklap").on(Driver::SwiftShader).succeeds().says("aligned copies");
    lab.vklap(&format!("replay t.vklap {STRICT}")).on(Driver::SwiftShader).succeeds();
}

#[test]
fn what_a_program_got_away_with_is_refused_only_on_other_devices() {
    let lab = Lab::new();
    lab.record("t.vklap", "overstep");
    lab.vklap("check t.vklap").succeeds().says("as it was recorded");
    lab.vklap("replay t.vklap -o t.laps --laps 1 --timing frame --verify").succeeds();
    let refused = lab.vklap("check t.vklap").on(Driver::SwiftShader).exits(4);
    refused.says("minStorageBufferOffsetAlignment of 4").says("with 2 samples");
}
