//! From two series of laps to a change, and how sure it is. Everything works on logarithms, since noise scales.

use crate::stats::{cut, mean_and_variance, t_critical, trimmed};
use std::sync::OnceLock;

/// No clock is better than this, even where every lap reads the same.
const LEAST_ERROR: f64 = 1e-4;
const MOST_FREEDOM: usize = 200;

/// The logarithm of new over base, with its standard error.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The logarithm of the base's time, from the same laps as the shift.
    pub level: f64,
    pub shift: f64,
    pub error: f64,
    pub freedom: usize,
}

impl Estimate {
    /// What is left of the shift once `doubt` is taken off its size.
    pub fn beyond(self, doubt: f64) -> Self {
        Self { shift: (self.shift.abs() - doubt).max(0.0).copysign(self.shift), ..self }
    }
}

/// How two runs' laps relate.
#[derive(Clone, Copy)]
pub enum Design {
    /// Lap by lap they shared the machine's state, which cancels in their ratio.
    Alternated,
    /// Each run had a state of its own, which more laps do not average away.
    Separate {
        /// The part of the laps' variance that is taken to persist through a run.
        persistent: f64,
        /// The standard deviation between runs that no lap shows.
        drift: f64,
    },
}

impl Design {
    /// Neither side is empty.
    pub fn estimate(self, base: Vec<f64>, new: Vec<f64>) -> Estimate {
        let (level, (shift, variance, freedom)) = match self {
            Self::Alternated => {
                let mut laps: Vec<_> = base.iter().zip(&new).map(|(&base, new)| (new - base, base)).collect();
                laps.sort_by(|a, b| a.0.total_cmp(&b.0));
                let (shifts, levels): (Vec<_>, Vec<_>) = laps.into_iter().unzip();
                let cut = cut(levels.len());
                (mean_and_variance(&levels[cut..levels.len() - cut]).0, trimmed(shifts))
            }
            Self::Separate { persistent, drift } => {
                let [base, new] = [base, new].map(|laps| {
                    let inflation = 1.0 + persistent * laps.len() as f64;
                    let (mean, variance, freedom) = trimmed(laps);
                    (mean, variance * inflation, freedom as f64)
                });
                let variance = base.1 + new.1 + drift.powi(2);
                // Welch and Satterthwaite. One lap gives 0 / 0, and so no freedom.
                let freedom = variance.powi(2) / (base.1.powi(2) / base.2 + new.1.powi(2) / new.2);
                (base.0, (new.0 - base.0, variance, freedom as usize))
            }
        };
        Estimate { level, shift, error: variance.sqrt().max(LEAST_ERROR), freedom: freedom.min(MOST_FREEDOM) }
    }
}

/// A one-sided level of confidence.
pub struct Confidence {
    tail: f64,
    /// By degrees of freedom.
    critical: Vec<OnceLock<f64>>,
}

impl Confidence {
    /// `tail` is the chance of being wrong.
    pub fn new(tail: f64) -> Self {
        Self { tail, critical: vec![OnceLock::new(); MOST_FREEDOM + 1] }
    }

    /// How far the true shift may lie from the estimate; infinite after one lap.
    pub fn margin(&self, estimate: Estimate) -> f64 {
        self.critical[estimate.freedom].get_or_init(|| t_critical(self.tail, estimate.freedom as f64)) * estimate.error
    }

    pub fn shows(&self, estimate: Estimate) -> bool {
        estimate.shift.abs() > self.margin(estimate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_trimmed_mean_and_its_error_equal_those_of_scipy() {
        // scipy.stats.ttest_ind(x, [0] * 10, trim=0.1, equal_var=False) gives t = 11.839946 with 7 degrees of freedom.
        let laps = vec![0.31, 0.42, 0.38, 2.5, 0.45, 0.29, -0.7, 0.40, 0.36, 0.51];
        let estimate = Design::Alternated.estimate(vec![0.0; 10], laps);
        assert!((estimate.shift / estimate.error - 11.839946).abs() < 1e-5);
        // scipy.stats.t.isf(1e-6, 7)
        assert!((Confidence::new(1e-6).margin(estimate) / estimate.error - 14.24147).abs() < 1e-4);
    }
}
