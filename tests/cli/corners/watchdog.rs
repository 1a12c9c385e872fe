//! Timing adds work to a batch, and a kernel resets a device whose submission takes too long.

use super::{STRICT, recorded};
use crate::harness::{Driver, Lab};
use vklap_format::results::{Level, Results, SiteKind};

/// Enough for 1,024 calls that each have a pass and three barriers, and not for 5,000.
const WATCHDOG: &str = "watchdog=5000";

fn timed_calls(lab: &Lab) -> usize {
    let results = Results::read(&lab.path("t.laps")).unwrap();
    let lap = results.laps.iter().find(|lap| lap.summary.level == Level::Isolated).unwrap();
    lap.samples.iter().filter(|sample| results.sites[sample.site.index()].kind == SiteKind::Call).count()
}

#[test]
fn the_disguised_watchdog_ends_a_submission_that_holds_too_much() {
    let lab = recorded("alternating", Driver::Lavapipe);
    lab.vklap("replay t.vklap -o t.laps --timing isolated").disguised_unchecked("watchdog=2000").exits(5).says("lost");
}

#[test]
fn each_of_many_isolated_draws_is_timed_with_its_own_state_and_no_submission_is_too_long() {
    let lab = recorded("alternating", Driver::Lavapipe);
    lab.vklap(&format!("replay t.vklap {STRICT}")).disguised(WATCHDOG).succeeds();
    assert!(timed_calls(&lab) > 5000);
}

#[test]
fn cuts_around_every_other_call_make_no_submission_too_long() {
    let lab = recorded("alternating", Driver::Lavapipe);
    let replay = "replay t.vklap -o t.laps --laps 1 --verify --only vkCmdDrawIndirect";
    lab.vklap(replay).disguised_unchecked("watchdog=9000").succeeds();
    assert_eq!(timed_calls(&lab), 2500);
}
