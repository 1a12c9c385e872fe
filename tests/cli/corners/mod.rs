//! Corners of Vulkan, and traits of other drivers, that a replay can get wrong.

mod devices;
mod images;
mod limits;
mod memory;
mod names;
mod polls;
mod stamps;
mod swapchains;
mod watchdog;

use crate::harness::{Driver, Lab, Run};

/// One lap that follows a warm-up, both checked in every way.
const STRICT: &str = "-o t.laps --laps 1 --timing isolated --verify --validate";

/// A lab with `t.vklap`, a recording of `fixture` on `driver`. The program itself is valid there.
#[track_caller]
fn recorded(fixture: &str, driver: Driver) -> Lab {
    let lab = Lab::new();
    lab.recording("--digests -o t.vklap", fixture).on(driver).validated().succeeds().report();
    lab
}

/// Replays `t.vklap` whole, loops `frames` of it, and replays a trim of those, on the device that `on` sets up.
#[track_caller]
fn replays_in_every_way(lab: &Lab, frames: &str, on: impl for<'a> Fn(Run<'a>) -> Run<'a>) {
    on(lab.vklap(&format!("replay t.vklap {STRICT}"))).succeeds();
    on(lab.vklap(&format!("replay t.vklap {STRICT} --frames {frames}"))).succeeds();
    on(lab.vklap(&format!("trim t.vklap --frames {frames} -o trim.vklap --validate"))).succeeds();
    on(lab.vklap(&format!("replay trim.vklap {STRICT}"))).succeeds();
}
