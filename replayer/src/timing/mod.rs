//! From queries to the results file.
//!
//! - `lap`: a results file while its laps run.
//! - `queries`: a batch's queries and what they stand for.
//! - `collector`: the thread that reads finished queries and writes the file.
//! - `tally`: about what each site has cost so far.
//! - `stamps`: timestamps to samples, or to the reason for dropping them.
//! - `stretches`: what lies between cuts, shared among its calls.
//! - `whereabouts`: how far the device got in a batch that did not finish. `marks`: events that tell exactly.
//! - `clock`: ticks to nanoseconds on the host's clock.
//! - `cpu_times`: the recording's own call times, copied over.

mod clock;
mod collector;
mod cpu_times;
mod lap;
mod marks;
mod queries;
mod stamps;
mod stretches;
mod tally;
mod whereabouts;

pub use clock::Ticks;
pub use lap::Timing;
pub use marks::Marks;
pub use queries::{BatchQueries, QueryKind, QueryPools, Span, Stretch, Timed, quirks};
pub use tally::Tally;
pub use whereabouts::{marked_whereabouts, whereabouts};
