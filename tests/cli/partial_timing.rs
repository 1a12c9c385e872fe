//! `--only` in a render pass that `isolated` cannot split, and so times whole.

use crate::{harness::Lab, replaying::checked_replay};
use vklap_format::results::{Results, SiteKind};

const FRAMES: usize = 3;

/// The samples of the pass, with each of these patterns in turn.
fn samples<const N: usize>(patterns: [&str; N]) -> [usize; N] {
    let lab = Lab::new();
    lab.record("t.vklap", &format!("unsplittable --frames {FRAMES}"));
    patterns.map(|pattern| {
        checked_replay(&lab, &format!("--timing isolated --only {pattern}")).succeeds();
        let results = Results::read(&lab.path("t.laps")).unwrap();
        let samples = results.laps.iter().flat_map(|lap| &lap.samples);
        samples.filter(|sample| results.sites[sample.site.index()].kind == SiteKind::WholePass).count()
    })
}

#[test]
fn a_whole_pass_is_timed_for_a_draw_in_it_and_not_for_what_is_outside() {
    assert_eq!(samples(["vkCmdDraw", "vkCmdCopyImageToBuffer", "elsewhere"]), [FRAMES, 0, 0]);
}

#[test]
fn a_whole_pass_is_timed_for_an_indirect_draw_in_it() {
    assert_eq!(samples(["vkCmdDrawIndirect"]), [FRAMES]);
}

#[test]
fn a_whole_pass_is_timed_for_a_label_that_begins_in_it() {
    assert_eq!(samples(["inner", "outer/inner"]), [FRAMES; 2]);
}
