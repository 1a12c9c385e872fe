//! The samples of the stretches between a batch's cuts, and a running estimate for each call in them.

use super::queries::{BatchQueries, Span, Timed};
use crate::measure::BatchWeights;
use vklap_format::{
    Nanos,
    results::cuts::{Holds, Place},
};

/// `read` gives a span's start and duration unless it is dropped, and `earlier` is what the last lap found. Returns
/// what this one finds.
pub fn sample(
    queries: &BatchQueries,
    earlier: &BatchWeights,
    mut read: impl FnMut(&Span) -> Option<(Nanos, Nanos)>,
    mut emit: impl FnMut(Timed, Nanos, Nanos),
) -> BatchWeights {
    let mut found = BatchWeights { cut: Nanos(0), ..earlier.clone() };
    // What the last stretch with nothing in it took, outside a pass and as a piece of one.
    let (mut outside, mut piece, mut earliest) = (Nanos(0), Nanos(0), 0);
    for stretch in &queries.stretches {
        let Some((start, duration)) = read(&stretch.span) else { continue };
        // A stretch is told from the calls of the one before by its start, even where the clock did not move.
        let start = start.0.max(earliest);
        emit(stretch.span.what, Nanos(start), duration);
        let mut none = Nanos(0);
        let empty = match stretch.kind.place {
            Place::Outside => &mut outside,
            Place::Piece => &mut piece,
            _ => &mut none,
        };
        if stretch.kind.holds == Holds::Nothing {
            (*empty, found.cut) = (duration, found.cut.max(duration));
        }
        let members = &queries.members[stretch.members.clone()];
        let (net, mut passed) = (Nanos(duration.0.saturating_sub(empty.0)), 0.0);
        earliest = start + 1;
        for (&(item, what), share) in members.iter().zip(earlier.share(net, members.iter().map(|member| member.0))) {
            let (from, to) = (f64::round(passed) as u64, f64::round(passed + share) as u64);
            emit(what, Nanos(start + from), Nanos(to - from));
            found.set(item, share);
            (passed, earliest) = (passed + share, start + from + 1);
        }
    }
    found
}
