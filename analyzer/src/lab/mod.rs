//! Many traces on many machines: `vklap suite` and `vklap merge`. Replaying is left to the caller.
//!
//! `file` reads `LAB.toml` into jobs and `limit` its times, `identity` names their files, `row` judges one job's results,
//! `overview` holds the rows of a suite, `merge` joins overviews, and `junit` and `picture` show the rows.

mod file;
mod identity;
mod junit;
mod limit;
mod merge;
mod overview;
mod picture;
mod row;

pub use file::{Budget, Job, LabError, Shard, read};
pub use identity::Identity;
pub use merge::merge;
pub use overview::Overview;
pub use row::{Checked, Row, Status};
