//! The worst, a typical and the steady frames of one quick lap.

use crate::synthetic::*;
use vklap_analyzer::pick;
use vklap_format::{Pick, results::Level};

/// Of frames that take these many microseconds.
fn picked(times: &[u64]) -> [String; 3] {
    let draw = Call { command: "vkCmdDraw", ..dispatch("scene", 1) };
    let recipe = Recipe { levels: vec![Level::Frame], ..Recipe::new(vec![draw], times.len() as u32, 1) };
    let results = recipe.build(|at| times[at.frame as usize - 1] * 1000);
    [Pick::Worst, Pick::Typical, Pick::Steady].map(|pick| pick::frames(&results, pick).unwrap().to_string())
}

#[test]
fn loading_is_not_the_worst_frame_however_slow_it_is() {
    let times = [90_000, 30, 40_000, 1020, 1010, 1005, 1000, 2500, 1001, 1002, 1003, 1004, 1006];
    assert_eq!(picked(&times)[..2], ["8-8", "12-12"]);
}

#[test]
fn the_steady_frames_are_those_of_the_game_and_not_of_its_menu() {
    let times = [&[100; 20][..], &[5000; 10]].concat();
    assert_eq!(picked(&times)[2], "21-30");
}

#[test]
fn a_single_frame_is_all_three() {
    assert_eq!(picked(&[1000]), ["1-1"; 3]);
}
