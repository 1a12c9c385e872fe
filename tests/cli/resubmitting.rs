//! What a program submits again unchanged is not filled again, and runs and is timed as if it had been.

use crate::{
    harness::Lab,
    observing::{driver_calls, fills, observed_replay},
    replaying::{assert_executed, checked_replay},
};

#[test]
fn every_execution_of_a_kept_command_buffer_verifies_and_has_its_own_samples() {
    let lab = Lab::new();
    for fixture in ["reuse --count 12 --frames 5", "draws --count 40 --frames 14 --scale 7"] {
        let program = lab.record("t.vklap", fixture);
        for level in ["auto", "call", "isolated"] {
            checked_replay(&lab, &format!("--timing {level} --no-pictures")).succeeds();
            assert_executed(&lab, &program, &format!("{fixture} at {level}"));
        }
        checked_replay(&lab, "--timing frame --frames 2-").succeeds();
    }
}

#[test]
fn batches_that_are_filled_ahead_are_kept_too() {
    let (lab, fixture) = (Lab::new(), "draws --count 340 --frames 27 --scale 27");
    let program = lab.record("t.vklap", fixture);
    checked_replay(&lab, "--timing frame").env("RAYON_NUM_THREADS", "2").succeeds();
    assert_executed(&lab, &program, fixture);
}

#[test]
fn a_recording_is_filled_once_for_one_use_and_once_to_be_kept() {
    let lab = Lab::new();
    lab.record("t.vklap", "draws --count 40 --frames 90 --scale 45");
    let flags_of_fills = |options| {
        observed_replay(&lab, &format!("--timing frame --laps 1 --warmup 0 {options}")).succeeds();
        let calls = driver_calls(&lab);
        let begins = calls.iter().filter(|call| call.command == "vkBeginCommandBuffer");
        let of_draws =
            begins.zip(fills(&calls)).filter(|(_, fill)| fill.iter().any(|call| call.command == "vkCmdDraw"));
        Vec::from_iter(of_draws.map(|(begin, _)| begin.args["pBeginInfo"]["flags"].clone()))
    };
    // The last frame only reads back, and those before it get no stamps.
    let flags = flags_of_fills("--frames 92-92");
    assert!(flags.len() == 4 && flags[..2] == flags[2..] && flags[0] != flags[1], "{flags:?}");
    // With stamps a few take turns, while theirs are read.
    assert!((4..90).contains(&flags_of_fills("").len()));
}
