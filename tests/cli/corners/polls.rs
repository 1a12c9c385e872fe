//! A poll that told the program of finished work is a wait in the replay.

use super::replays_in_every_way;
use crate::{
    editing::edit_trace,
    harness::{Driver, Lab},
};
use vklap_format::{schema::Command, trace::Record};

/// Lavapipe waits for all its work in any poll of queries, so it would hide a missing wait.
fn replays(fixture: &str) {
    let lab = Lab::new();
    lab.recording("--digests -o t.vklap", fixture).on(Driver::SwiftShader).succeeds().report();
    // What is left is a program that has let enough time pass.
    edit_trace(&lab, |record, writer| match record {
        Record::Call(call) if call.header.spelling.command() == Command::GetFenceStatus => {}
        other => writer.write(&other).unwrap(),
    });
    replays_in_every_way(&lab, "3-6", |run| run.on(Driver::SwiftShader));
}

#[test]
fn an_availability_word_is_waited_for_though_another_query_is_never_ready() {
    replays("poll-availability");
}

#[test]
fn a_partial_result_is_waited_for_if_it_was_available() {
    replays("poll-partial");
}

#[test]
fn a_query_is_not_taken_as_available_from_its_earlier_use() {
    replays("poll-reused-query");
}

#[test]
fn an_event_that_the_device_resets_is_waited_for() {
    replays("poll-reset-event");
}

#[test]
fn an_event_is_not_taken_as_set_from_its_earlier_use() {
    replays("poll-reused-event");
}
