//! How far the device got in a batch that did not finish.

use super::{
    marks::Marks,
    queries::{BatchQueries, Slots, Span, Timed},
};
use crate::{device::Device, error::HANGS_IN, measure::Sites};
use vklap_format::results::Execution;

fn describe(Timed { site, call, .. }: Timed, more: usize, sites: &Sites) -> String {
    let more = if more > 0 { format!(" and the {more} calls after it") } else { String::new() };
    let call = if call.0 > 0 { format!(" (call {call})") } else { String::new() };
    format!("{}{call}{more}", sites.describe(site))
}

fn place(queries: &BatchQueries, what: Timed) -> String {
    let Execution { frame, submission, .. } = queries.executions[what.execution as usize];
    format!("frame {frame}, submission {submission} (call {})", queries.submit)
}

/// None if it has finished the batch, or not begun it.
pub fn marked_whereabouts(queries: &BatchQueries, marks: &Marks, sites: &Sites) -> Option<String> {
    let current = marks.current()?;
    Some(format!("{}{HANGS_IN}{}", place(queries, current.first), describe(current.first, current.more, sites)))
}

/// None if it has finished the batch, or the queries cannot tell.
pub fn whereabouts(queries: &BatchQueries, device: &Device, sites: &Sites) -> Option<String> {
    let readings = queries.read(&device.raw);
    let is_written = |slots: Slots| readings.get(slots.first).is_some();
    // Each span, with the first call in it and how many more there are.
    let stretches = queries.stretches.iter().filter(|stretch| !stretch.members.is_empty()).map(|stretch| {
        (Span { what: queries.members[stretch.members.start].1, ..stretch.span }, stretch.members.len() - 1)
    });
    let all = queries.spans.iter().map(|&span| (span, 0)).chain(stretches);
    let open = all.clone().filter(|(span, _)| queries.is_usable && !is_written(span.end));
    let begun = open.clone().filter(|(span, _)| is_written(span.begin)).max_by_key(|(span, _)| span.begin.first);
    let finished = all.clone().filter(|(span, _)| is_written(span.end)).max_by_key(|(span, _)| span.end.first);
    let (current, _) = begun.or(open.min_by_key(|(span, _)| span.begin.first))?;
    let describe =
        |found: Option<(Span, usize)>| found.map_or("none".into(), |(span, more)| describe(span.what, more, sites));
    let place = place(queries, current.what);
    if begun.or(finished).is_some() {
        return Some(format!("{place}; last begun: {}; last finished: {}", describe(begun), describe(finished)));
    }
    // Many drivers give no query results after a loss.
    let mut calls = all.filter(|(span, _)| sites.is_call(span.what.site));
    let (first, last) = (describe(calls.clone().next()), describe(calls.next_back()));
    Some(format!("{place}, of which no timestamp can be read; first call: {first}; last call: {last}"))
}
