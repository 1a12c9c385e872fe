//! What the device writes in mapped memory, and what it does not.

use super::verify;
use crate::{
    harness::{Driver, Lab},
    mapped_memory::{METHODS, ranges, record_by},
    recording::dump,
};

#[test]
fn an_image_and_a_mapped_buffer_can_take_turns_in_one_memory() {
    let lab = Lab::new();
    for method in METHODS {
        record_by(&lab, method, lab.recording("--digests -o t.vklap", "take-turns"));
        verify(&lab, Driver::Lavapipe);
    }
}

#[test]
fn a_wait_does_not_read_memory_that_no_shader_stores_to() {
    let lab = Lab::new();
    record_by(&lab, "shadow", lab.recording("-o t.vklap", "idle-addresses"));
}

#[test]
fn a_wait_does_read_what_a_shader_stores_through_an_address() {
    let lab = Lab::new();
    lab.recording("--digests -o t.vklap", "address-output").validated().succeeds().report();
    verify(&lab, Driver::Lavapipe);
}

#[test]
fn results_beside_and_after_timestamps_in_one_buffer_are_verified() {
    let lab = Lab::new();
    lab.record("t.vklap", "query-scratch --frames 1");
    assert_eq!(ranges(&dump(&lab, "--memory t.vklap"), "digest"), [(256, 512)]);
    verify(&lab, Driver::Lavapipe);
}
