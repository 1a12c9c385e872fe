//! From queries to the results file.
//!
//! - `lap`: a results file while its laps run.
//! - `queries`: a batch's queries and what they stand for.
//! - `collector`: the thread that reads finished queries and writes the file.
//! - `stamps`: timestamps to samples, or to the reason for dropping them.
//! - `clock`: ticks to nanoseconds on the host's clock.
//! - `cpu_times`: the recording's own call times, copied over.

mod clock;
mod collector;
mod cpu_times;
mod lap;
mod queries;
mod stamps;

pub use clock::Ticks;
pub use lap::Timing;
pub use queries::{BatchQueries, QueryKind, QueryPools, Span, quirks};
