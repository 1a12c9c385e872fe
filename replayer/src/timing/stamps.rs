//! Timestamps to samples, or to the reason for dropping them.

use super::clock::{Clock, Ticks};
use rangemap::RangeSet;
use std::ops::Range;
use vklap_format::{Nanos, results::Dropped};

/// Turns one batch's timestamps into times on the host's clock.
pub struct StampReader {
    clock: Clock,
    bits: u32,
    /// When the batch was submitted, on both clocks.
    submitted: Nanos,
    submitted_ticks: Ticks,
    /// No stamp of the batch can be later than this after its submission, if the clocks agree.
    longest: i64,
    slack: i64,
}

impl StampReader {
    pub fn new(clock: Clock, bits: u32, window: Range<Nanos>, first: Option<Ticks>) -> Self {
        let open = (window.end.0 - window.start.0) as i64;
        let slack = open / 8 + clock.link.uncertainty.0 as i64 + 1_000_000;
        let mut reader = Self {
            clock,
            bits,
            submitted: window.start,
            submitted_ticks: clock.expected(window.start),
            longest: open + slack,
            slack,
        };
        // After a jump or long drift the link no longer holds, and the batch is placed at its submission.
        if let Some(first) = first.filter(|&first| reader.offset(first).is_none()) {
            reader.submitted_ticks = first;
        }
        reader
    }

    fn offset(&self, ticks: Ticks) -> Option<i64> {
        Some(self.clock.nanos(ticks.since(self.submitted_ticks, self.bits)))
            .filter(|offset| (-self.slack..=self.longest).contains(offset))
    }

    /// The ticks that lie within some view's pair of stamps.
    fn covered(&self, first: Ticks, begin: &[Option<Ticks>], end: &[Option<Ticks>]) -> i64 {
        let place = |ticks: &Option<Ticks>| Some(ticks.filter(|ticks| ticks.0 != 0)?.since(first, self.bits));
        let pairs = begin.iter().zip(end).filter_map(|(begin, end)| Some(place(begin)?..place(end)?));
        let covered: RangeSet<_> = pairs.filter(|pair| !pair.is_empty()).collect();
        covered.iter().map(|part| part.end.saturating_sub(part.start)).fold(0, i64::saturating_add)
    }

    /// The start and duration of a span, or the counter of the reason to drop it. Under multiview each stamp has a
    /// value for each view, which is zero, or the same moment as the first view's, or a moment of that view's own turn.
    /// The time that any view covers is right for all three.
    pub fn span<'d>(
        &self,
        begin: &[Option<Ticks>],
        end: &[Option<Ticks>],
        dropped: &'d mut Dropped,
    ) -> Result<(Nanos, Nanos), &'d mut u64> {
        let (Some(first), Some(last)) = (begin[0], end[0]) else { return Err(&mut dropped.unavailable) };
        if first.0 == 0 || last.0 == 0 {
            return Err(&mut dropped.zero);
        }
        let own = last.since(first, self.bits);
        let has_views = begin.len() > 1 && begin.len() == end.len() && own >= 0;
        let duration = self.clock.nanos(if has_views { self.covered(first, begin, end) } else { own });
        match (self.offset(first), self.offset(last)) {
            (Some(_), Some(_)) if duration < 0 => Err(&mut dropped.reversed),
            (Some(offset), Some(_)) => {
                Ok((Nanos(self.submitted.0.saturating_add_signed(offset)), Nanos(duration as u64)))
            }
            _ => Err(&mut dropped.clock_jump),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRAP: u64 = 1 << 36;

    /// A span of a batch that was submitted 100 ticks before a 36-bit clock wraps, and seen finished 1 ms later.
    fn read(begin: &[u64], end: &[u64]) -> Result<(u64, u64), Dropped> {
        let reader = StampReader::new(Clock::fixed(Ticks(WRAP - 100), 52.08), 36, Nanos(0)..Nanos(1_000_000), None);
        let [begin, end] =
            [begin, end].map(|values| values.iter().map(|&v| (v != u64::MAX).then_some(Ticks(v))).collect::<Vec<_>>());
        let mut dropped = Dropped::default();
        reader
            .span(&begin, &end, &mut dropped)
            .map(|(start, duration)| (start.0, duration.0))
            .map_err(|count| *count += 1)
            .map_err(|()| dropped)
    }

    #[test]
    fn a_span_across_the_wrap_has_its_true_length() {
        assert_eq!(read(&[WRAP - 50], &[950]), Ok((2604, 52_080)));
    }

    #[test]
    fn the_time_of_views_counts_once_however_they_are_stamped() {
        assert_eq!(read(&[100, 100, 101], &[199, 200, 200]), Ok((10_416, 5208)));
        assert_eq!(read(&[100, 0], &[200, 0]), Ok((10_416, 5208)));
        assert_eq!(read(&[100, 300], &[200, 400]), Ok((10_416, 10_416)));
    }

    #[test]
    fn each_bad_sample_is_counted_under_its_reason() {
        let none = Dropped::default();
        assert_eq!(read(&[5], &[u64::MAX]), Err(Dropped { unavailable: 1, ..none }));
        assert_eq!(read(&[0], &[5]), Err(Dropped { zero: 1, ..none }));
        assert_eq!(read(&[9], &[5]), Err(Dropped { reversed: 1, ..none }));
        assert_eq!(read(&[5], &[5_000_000]), Err(Dropped { clock_jump: 1, ..none }));
    }
}
