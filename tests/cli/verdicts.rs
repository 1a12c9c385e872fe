//! `compare` on real replays, the yardstick, and laps that are added until a verdict is sure.

use crate::harness::{Driver, Lab};
use vklap_format::results::Detailed;

#[test]
fn laps_are_added_until_the_verdict_is_sure_and_compare_agrees() {
    let lab = Lab::new();
    lab.record("base.vklap", "dispatch-ladder --frames 2 --count 1 --scale 20");
    lab.record("new.vklap", "dispatch-ladder --frames 2 --count 4 --scale 1000");
    // One lap is never sure.
    let replay = lab.vklap("replay base.vklap new.vklap -o laps --laps 1 --until-sure 100 --threshold 20");
    replay.succeeds().says("The verdict is sure: regressed.");
    lab.vklap("compare laps/base.laps laps/new.laps -o out --threshold 20").exits(1).says("step-16");
    let found = lab.json("out/compare.json");
    let (looks, laps) = (found["looks"].as_u64().unwrap(), found["new"]["laps"].as_u64().unwrap());
    assert!(looks >= 2 && laps == 1 << (looks - 1), "{looks} looks and {laps} laps");
    assert!(found["total"]["lost_ns"].as_i64() > found["total"]["base_ns"].as_i64(), "{found}");
    lab.vklap("compare laps/base.laps laps/new.laps -o out --threshold 1e308").succeeds().says(" 1.0e308%");
}

#[test]
fn a_time_limit_ends_the_laps_and_inconclusive_fails_on_request() {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 2");
    lab.vklap("replay t.vklap t.vklap -o laps --laps 1 --until-sure 1e-6").succeeds().says("1 lap of").says("ran out");
    let compare = |options: &str| lab.vklap(&format!("compare laps/t.laps laps/t-2.laps -o out {options}"));
    compare("").succeeds().says("inconclusive");
    compare("--fail-inconclusive").exits(1);
    compare("--frames 2").succeeds().says("over frames 2-2");
    compare("--frames 3-9").exits(2).says("measured frames 1-2");
    lab.vklap("replay t.vklap -o t.laps --until-sure 5").exits(2).says("two results");
    lab.vklap("replay t.vklap t.vklap -o laps --threshold 1").exits(2).says("--until-sure");
}

#[test]
fn a_replay_of_more_than_one_lap_carries_a_yardstick() {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 1");
    let replay = |name: &str, laps: u32| lab.vklap(&format!("replay t.vklap -o {name} --laps {laps} --validate"));
    replay("once.laps", 1).succeeds();
    replay("base.laps", 2).succeeds();
    replay("new.laps", 2).succeeds();
    replay("odd.laps", 2).disguised("memory clock alignment=1024 strict-pools").succeeds();
    replay("other.laps", 2).on(Driver::SwiftShader).succeeds();
    let is_read = |name| !Detailed::read(&lab.path(name)).unwrap().details.yardstick.is_empty();
    assert_eq!(["once.laps", "base.laps", "odd.laps", "other.laps"].map(is_read), [false, true, true, true]);
    lab.vklap("compare base.laps new.laps -o out --threshold 1e9").succeeds().says("yardstick");
}
