//! What a reader must know before trusting a run's numbers.

use crate::text::{counted, number, shortened};
use vklap_format::results::{Dropped, Level, Results};

pub fn of(results: &Results, laps: usize, dropped: Dropped) -> Vec<String> {
    let mut warnings = Vec::new();
    let kept = counted(laps, "lap");
    match &results.failure {
        Some(failure) => warnings.push(format!("The replay failed after {kept}: {}", shortened(failure, 600))),
        None if !results.complete => warnings.push(format!("The results were cut short after {kept}.")),
        None => {}
    }
    if !results.run.trace.complete {
        warnings.push("The trace was cut short; its whole frames were replayed.".into());
    }
    if laps > 0 && results.laps.iter().all(|lap| lap.summary.level != Level::Frame) {
        warnings.push("No lap of level frame ended, so frame times include the cost of finer stamps.".into());
    }
    let reasons = [
        (dropped.unavailable, "unavailable"),
        (dropped.zero, "zero"),
        (dropped.reversed, "reversed"),
        (dropped.clock_jump, "across a clock jump"),
        (dropped.no_timestamps, "on queues without timestamps"),
    ];
    let reasons: Vec<_> = reasons.iter().filter(|r| r.0 > 0).map(|(n, why)| format!("{} {why}", number(*n))).collect();
    if !reasons.is_empty() {
        warnings.push(format!("{} dropped: {}.", counted(dropped.total() as usize, "sample"), reasons.join(", ")));
    }
    warnings
}
