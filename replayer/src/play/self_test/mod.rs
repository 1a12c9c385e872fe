//! Tests a device's timestamps on a small ladder of calls whose costs are known. The calls are recorded as data, and
//! are outlined, scripted and encoded as a program's are, so what is found here holds for the laps.
//!
//! - `verdict`: what is run, and what follows from it.
//! - `rig`: the ladder's objects, and its way to the device.
//! - `draws`: the ladder.
//! - `yardstick`: fixed work that is timed between laps, on a rig of its own. `copying`: the speed of memory.
//! - `stopwatch`: how either is timed.

mod copying;
mod draws;
mod rig;
mod stopwatch;
mod verdict;
mod yardstick;

pub use copying::copy_rate;
pub use verdict::{floor, has_timestamps, stamps_work_in_passes, works_by_tiles};
pub use yardstick::Yardstick;
