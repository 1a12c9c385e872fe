//! Fences, semaphores and memory that leave Vulkan by a file descriptor.

use super::verify;
use crate::harness::{Driver, Lab};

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
