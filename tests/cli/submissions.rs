//! Which of a program's submissions a replay executes.

use crate::{
    editing::edit_trace,
    harness::Lab,
    replaying::{assert_executed, checked_replay},
};
use ash::vk;
use std::collections::BTreeSet;
use vklap_format::{
    Nanos,
    results::Results,
    schema::Output,
    trace::{Outcome, Record},
};

#[test]
fn a_submit_that_failed_is_a_frame_whose_work_is_not_executed() {
    // The first calls vkQueueSubmit, and the second vkQueueSubmit2.
    for fixture in ["device-local", "labels"] {
        let lab = Lab::new();
        let program = lab.record("t.vklap", &format!("{fixture} --frames 3"));
        // The program's second submit fails once, and it tries again.
        let mut submits = 1..;
        edit_trace(&lab, |record, writer| {
            if let Record::Call(call) = record
                && call.header.spelling.name().starts_with("vkQueueSubmit")
                && submits.next() == Some(2)
            {
                assert_eq!(call.header.outcome, None, "a submit is recorded before it runs");
                let failure = Outcome { duration: Nanos(1), returned: vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.erase() };
                writer
                    .write(&record)
                    .and_then(|()| writer.write(&Record::Returned(call.header.thread, failure)))
                    .unwrap();
            }
            writer.write(&record).unwrap();
        });
        checked_replay(&lab, "--timing call").succeeds();
        assert_executed(&lab, &program, fixture);
        let results = Results::read(&lab.path("t.laps")).unwrap();
        let frames: BTreeSet<_> = results.laps[0].executions.iter().map(|execution| execution.frame.0).collect();
        assert_eq!((results.run.trace.frames, frames), (4, BTreeSet::from([1, 3, 4])), "{fixture}");
    }
}
