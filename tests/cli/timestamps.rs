//! The floor and the self-test measure as the laps do, so that what they find holds for the laps.

use crate::{
    harness::Lab,
    observing::{Call, driver_calls, fills, observed_replay},
};
use std::collections::HashMap;

const STAMP: &str = "vkCmdWriteTimestamp";
const BARRIER: &str = "vkCmdPipelineBarrier";
const DISPATCH: &str = "vkCmdDispatch";

/// What the driver is given in one lap of a fixture.
fn observe(fixture: &str, timing: &str) -> Vec<Call> {
    let lab = Lab::new();
    lab.record("t.vklap", &format!("{fixture} --frames 1"));
    observed_replay(&lab, &format!("--laps 1 --warmup 0 --timing {timing}")).succeeds();
    driver_calls(&lab)
}

/// Each fill's stamps, barriers and dispatches.
fn outlines(calls: &[Call]) -> Vec<Vec<&str>> {
    let kept = |call: &Call| [STAMP, BARRIER, DISPATCH].into_iter().find(|name| call.command.starts_with(name));
    fills(calls).into_iter().map(|fill| fill.into_iter().filter_map(kept).collect()).collect()
}

#[test]
fn on_a_software_driver_the_floors_stamps_have_barriers_like_those_of_a_lap() {
    let calls = observe("device-local", "call");
    let mut outlines = outlines(&calls);
    // A stamp by itself reads the clock.
    outlines.retain(|outline| outline.iter().filter(|name| **name == STAMP).count() > 1);
    assert!(outlines.iter().any(|outline| !outline.contains(&DISPATCH)), "no floor is measured: {outlines:?}");
    for outline in outlines {
        let mut stamps = (0..outline.len()).filter(|at| outline[*at] == STAMP);
        assert!(stamps.all(|at| outline.get(at + 1) == Some(&BARRIER)), "{outline:?}");
    }
}

#[test]
fn the_self_tests_isolated_draws_load_their_attachment_like_those_of_a_lap() {
    /// The width of the fixture's own pass.
    const PROGRAMS_WIDTH: u32 = 32;
    let calls = observe("indirect", "auto");
    let (mut loads, mut isolated) = (HashMap::new(), Vec::new());
    let (mut begin, mut draws) = (None, 0);
    for call in &calls {
        match call.command.trim_end_matches('2') {
            "vkCreateRenderPass" => {
                loads.insert(&call.args["pRenderPass"], &call.args["pCreateInfo"]["pAttachments"][0]["loadOp"]);
            }
            "vkCmdBeginRenderPass" => (begin, draws) = (Some(&call.args["pRenderPassBegin"]), 0),
            "vkCmdDraw" => draws += 1,
            "vkCmdEndRenderPass" if draws == 1 => {
                let own = begin.filter(|begin| begin["renderArea"]["extent"]["width"] != PROGRAMS_WIDTH);
                isolated.extend(own.map(|begin| loads[&begin["renderPass"]].as_str().unwrap()));
            }
            _ => {}
        }
    }
    isolated.dedup();
    assert_eq!(isolated, ["VK_ATTACHMENT_LOAD_OP_LOAD"]);
}
