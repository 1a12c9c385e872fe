//! Many traces on many machines: `vklap suite` and `vklap merge`. Replaying is left to the caller.
//!
//! `file` reads `LAB.toml` into jobs, `row` judges one job's results, `overview` holds the rows of a suite, `merge`
//! joins overviews, and `junit` writes one for CI.

mod file;
mod junit;
mod merge;
mod overview;
mod row;

pub use file::{Budget, Job, LabError, Shard, read};
pub use merge::merge;
pub use overview::Overview;
pub use row::{Checked, Identity, Row, Status};
