//! The difference between two ways of running some draws, round by round.

use crate::stats::{t_critical, trimmed};
use vklap_format::Nanos;

/// In nanoseconds.
#[derive(Clone, Copy, Debug)]
pub struct Saving {
    pub time: f64,
    /// Of its 95% interval. One round gives an infinite one.
    pub margin: f64,
}

impl Saving {
    /// Each round has the time before a change and after it. None for no rounds.
    pub fn of(rounds: impl Iterator<Item = [Nanos; 2]>) -> Option<Self> {
        let saved: Vec<_> = rounds.map(|[before, after]| before.0 as f64 - after.0 as f64).collect();
        let (time, variance, freedom) = (!saved.is_empty()).then(|| trimmed(saved))?;
        let margin = if freedom == 0 { f64::INFINITY } else { t_critical(0.025, freedom as f64) * variance.sqrt() };
        Some(Self { time, margin })
    }

    pub fn least(self) -> f64 {
        self.time - self.margin
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { time: self.time * factor, margin: self.margin * factor }
    }

    pub fn rounded(self) -> (i64, Option<[i64; 2]>) {
        let interval =
            self.margin.is_finite().then(|| [self.least(), self.time + self.margin].map(|end| end.round() as i64));
        (self.time.round() as i64, interval)
    }
}
