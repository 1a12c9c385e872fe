//! What `--verify` checks is what the measured laps run.

use crate::{
    harness::Lab,
    observing::{Call, driver_calls, fills, observed_replay},
};
use serde_json::Value;

/// Handles differ from one process to the next.
fn erase_handles(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with("0x") => text.clear(),
        Value::Array(items) => items.iter_mut().for_each(erase_handles),
        Value::Object(fields) => fields.values_mut().for_each(erase_handles),
        _ => {}
    }
}

/// The `vkCmd*` calls, with their arguments, of a warm-up lap and a measured one. `--verify` checks the first.
fn commands(lab: &Lab, options: &str) -> Vec<String> {
    observed_replay(lab, &format!("--laps 1 --warmup 1 {options}")).succeeds();
    let describe = |call: &Call| {
        let mut args = call.args.clone();
        erase_handles(&mut args);
        format!("{} {args}", call.command)
    };
    fills(&driver_calls(lab)).into_iter().flatten().map(describe).collect()
}

#[test]
fn a_verified_lap_gives_the_driver_the_commands_of_any_other() {
    let lab = Lab::new();
    for (fixture, level) in [("transfers", "frame"), ("accumulate", "frame"), ("accumulate", "isolated")] {
        lab.record("t.vklap", &format!("{fixture} --frames 2"));
        let [plain, verified] = ["", "--verify"].map(|verify| commands(&lab, &format!("--timing {level} {verify}")));
        assert!(plain.iter().any(|call| call.starts_with("vkCmdCopy")), "{fixture} at {level}");
        let difference = plain.iter().zip(&verified).find(|(plain, verified)| plain != verified);
        assert_eq!((difference, plain.len()), (None, verified.len()), "{fixture} at {level}");
    }
}
