//! Recording changes nothing in a program, whatever its habits.

mod drivers;
mod exported;
mod marks;
mod memory;
mod presents;
mod recent;
mod surroundings;

use crate::{
    harness::{Driver, Lab},
    recording::REPLAY,
};

/// Replays `t.vklap`, which must be valid and give the recorded output.
#[track_caller]
fn verify(lab: &Lab, driver: Driver) {
    lab.vklap(&format!("{REPLAY} --verify --validate t.vklap")).on(driver).succeeds().says("verified");
}
