//! One of the runs in a report.

use crate::summary::Summary;
use vklap_format::results::Results;

/// A run with its summary, and the name that tells it from the others in the report.
pub struct Run<'a> {
    pub name: String,
    pub results: &'a Results,
    pub summary: Summary,
}
