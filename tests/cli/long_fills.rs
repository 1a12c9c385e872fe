//! A large command buffer reaches the trace while it is filled, and so among other calls and across the ends of frames.

use crate::{
    harness::Lab,
    looping::{checked, verified},
    recording::dump,
    replaying::{assert_executed, checked_replay},
};

#[test]
fn fills_that_span_frames_or_are_abandoned_replay_loop_and_trim() {
    let (lab, fixture) = (Lab::new(), "long-fills --frames 4 --count 1");
    let program = lab.record("t.vklap", fixture);
    let calls = dump(&lab, "t.vklap");
    let first_frame = calls.iter().take_while(|call| call["command"] != "vkQueueSubmit");
    // Its own eight, and the first block of the abandoned fill and of the next frame's.
    assert_eq!(first_frame.filter(|call| call["command"] == "vkCmdUpdateBuffer").count(), 8 + 3 + 3);

    checked_replay(&lab, "--timing call").succeeds();
    assert_executed(&lab, &program, fixture);
    lab.vklap("trim t.vklap -o part.vklap --frames 2-3").succeeds();
    for (trace, frames) in [("t.vklap", "--frames 2-3"), ("part.vklap", "")] {
        assert_eq!(verified(checked(&lab, trace, frames).finish()), 2, "{trace}");
    }
}
