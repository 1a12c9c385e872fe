//! Images, and parts of them, that not every device allows.

use super::{recorded, replays_in_every_way};
use crate::harness::Driver;

#[test]
fn what_only_some_devices_allow_of_an_image_is_refused_by_name_on_the_others() {
    for (fixture, driver, name) in [
        ("disjoint", Driver::SwiftShader, "VK_FORMAT_G8_B8R8_2PLANE_420_UNORM for DISJOINT"),
        ("remaining-layers", Driver::Lavapipe, "needs maintenance5 (vkCmdCopyBufferToImage"),
        ("slices", Driver::Lavapipe, "needs maintenance9 (vkCmdPipelineBarrier"),
    ] {
        let lab = recorded(fixture, Driver::Mesa26);
        lab.vklap("check t.vklap").on(Driver::Mesa26).succeeds();
        lab.vklap("check t.vklap").on(driver).exits(4).says(name);
    }
}

#[test]
fn the_slices_of_a_volume_keep_their_own_layouts_and_texels() {
    replays_in_every_way(&recorded("slices", Driver::Mesa26), "4-5", |run| run.on(Driver::Mesa26));
}
