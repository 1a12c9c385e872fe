//! A trace on a device, in this process.
//!
//! - `facade`: [`Replayer`], which is what a caller sees.
//! - `options`: its settings.
//! - `open`: from a path to a player.
//! - `series`: the laps of one results file. `portraits`: its shaders and thumbnails.
//! - `looking`: pictures instead of laps. `examining`: experiments.

mod examining;
mod facade;
mod looking;
mod open;
mod options;
mod portraits;
mod series;

pub use examining::{examine, limits};
pub use facade::{Replayer, Snapshot};
pub use looking::{Goal, Looking, Seen, look};
pub use open::{Opened, check_validation, open};
pub use options::Options;
pub use portraits::Keeps;
pub use series::{Lapped, Series, SeriesPlan};
