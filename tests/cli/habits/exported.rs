//! Fences, semaphores and memory that leave Vulkan by a file descriptor.

use super::verify;
use crate::{
    harness::{Driver, Lab},
    recording::REPLAY,
};

#[test]
fn after_a_wait_outside_vulkan_the_program_reads_the_output_and_a_replay_has_waited_too() {
    let lab = Lab::new();
    for (fixture, driver) in
        [("fence-file", Driver::Mesa26), ("semaphore-file", Driver::Mesa26), ("shared-semaphore", Driver::SwiftShader)]
    {
        for options in ["", "--digests"] {
            let recorded = lab.recording(&format!("{options} -o t.vklap"), fixture).on(driver).succeeds();
            recorded.report();
            assert!(!recorded.stderr.contains("could not be waited for"), "{recorded}");
        }
        verify(&lab, driver);
    }
}

#[test]
fn what_another_device_writes_in_shared_memory_is_replayed() {
    let lab = Lab::new();
    lab.recording("--digests -o t.vklap", "shared-buffer").on(Driver::Mesa26).validated().succeeds().report();
    verify(&lab, Driver::Mesa26);
    verify(&lab, Driver::SwiftShader);
}

#[test]
fn imported_contents_that_the_trace_lacks_are_refused_by_name() {
    let lab = Lab::new();
    for (fixture, disguise) in [("shared-buffer", "memory"), ("shared-texture", "")] {
        let recording = lab.recording("-o t.vklap", fixture).on(Driver::Mesa26).disguised_unchecked(disguise);
        recording.succeeds().says("A replay is refused").report();
        for command in ["check", REPLAY] {
            lab.vklap(&format!("{command} t.vklap")).on(Driver::Mesa26).exits(4).says("file descriptor");
        }
    }
}
