//! `--digests` reads presented images back without making the program's calls invalid.

use crate::harness::{Driver, Lab};

#[test]
fn imageless_framebuffers_and_images_bound_to_a_swapchain_stay_valid() {
    let lab = Lab::new();
    for fixture in ["imageless", "aliases", "aliases-only"] {
        lab.recording("--digests -o t.vklap", fixture).on(Driver::Mesa26).validated().succeeds();
    }
}
