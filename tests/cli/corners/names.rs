//! A row has the name of what its own calls used, and holds calls of one scale.

use super::recorded;
use crate::{
    harness::Driver,
    replaying::{checked_replay, summary},
};
use serde_json::Value;

/// In the order of their ids.
fn rows(fixture: &str, command: &str) -> Vec<Value> {
    let lab = recorded(fixture, Driver::Lavapipe);
    checked_replay(&lab, "--timing call").succeeds();
    let mut rows: Vec<Value> = serde_json::from_value(summary(&lab)["calls"].take()).unwrap();
    rows.retain(|row| row["command"] == command);
    rows.sort_by_key(|row| row["id"].to_string());
    rows
}

#[test]
fn modules_of_the_same_code_keep_their_names_whenever_they_got_them() {
    let names: Vec<_> = rows("twin-modules", "vkCmdDispatch").iter().map(|row| row["name"].to_string()).collect();
    let said: Vec<_> = names.iter().map(|name| ["blur", "sharpen"].map(|word| name.contains(word))).collect();
    assert_eq!(said, [[true, false], [false, true]], "{names:?}");
}

#[test]
fn a_row_whose_object_is_renamed_has_both_names() {
    let rows = rows("renamed", "vkCmdFillBuffer");
    let [row] = &rows[..] else { panic!("{rows:?}") };
    assert_eq!(row["object"], "pong or ping");
}

#[test]
fn a_call_of_two_sizes_that_are_far_apart_is_a_row_for_each() {
    let rows = rows("two-sizes", "vkCmdDispatch");
    let [small, large] = &rows[..] else { panic!("{rows:?}") };
    assert_eq!([&small["id"], &large["id"]], ["vkCmdDispatch#1", "vkCmdDispatch#1b"]);
    assert_eq!([&small["size"], &large["size"]], ["1x1x1 groups", "16x1x1 groups"]);
    assert_eq!(small["count"].as_u64(), large["count"].as_u64().map(|count| 3 * count));
}
