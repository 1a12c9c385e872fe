//! Ways to draw to a swapchain's images.

use super::replays_in_every_way;
use crate::harness::{Driver, Lab};

fn replays(fixture: &str) {
    let lab = Lab::new();
    lab.recording("--digests -o t.vklap", fixture).on(Driver::Mesa26).succeeds();
    for frames in ["2-3", "6-8"] {
        replays_in_every_way(&lab, frames, |run| run.on(Driver::Mesa26));
    }
}

#[test]
fn images_that_are_bound_to_a_swapchain_are_presented_in_its_place() {
    replays("aliases");
}

#[test]
fn a_program_need_never_ask_for_a_swapchains_own_images() {
    replays("aliases-only");
}

#[test]
fn a_framebuffer_without_images_takes_views_of_a_swapchain() {
    replays("imageless");
}
