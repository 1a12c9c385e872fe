//! Corners of Vulkan, and traits of other drivers, that a replay can get wrong.

mod limits;
mod stamps;

use crate::harness::{Driver, Lab};

/// One lap that follows a warm-up, both checked in every way.
const STRICT: &str = "-o t.laps --laps 1 --timing isolated --verify --validate";

/// A lab with `t.vklap`, a recording of `fixture` on `driver`. The program itself is valid there.
#[track_caller]
fn recorded(fixture: &str, driver: Driver) -> Lab {
    let lab = Lab::new();
    lab.recording("--digests -o t.vklap", fixture).on(driver).validated().succeeds().report();
    lab
}
