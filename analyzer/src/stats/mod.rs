//! Exact statistics of durations, knowing nothing of Vulkan.

mod distribution;
mod grouped;

pub use distribution::{Distribution, median, quantile};
pub use grouped::{Block, Grouped};

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The value that Student's t with `freedom` degrees of freedom exceeds with probability `tail`.
pub fn t_critical(tail: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::INFINITY, |t| -t.inverse_cdf(tail))
}

/// The mean and the sample variance. The variance of one value is 0.
pub fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count.max(1.0);
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0))
}

/// How many of `count` laps are trimmed off each end.
pub(crate) fn cut(count: usize) -> usize {
    (count + 2) / 10
}

/// The trimmed mean, the variance of that mean and its degrees of freedom (Tukey and McLaughlin), so that one lap
/// that something else disturbed neither hides a change nor makes one.
pub(crate) fn trimmed(mut values: Vec<f64>) -> (f64, f64, usize) {
    values.sort_unstable_by(f64::total_cmp);
    let count = values.len();
    let cut = cut(count);
    let kept = count - 2 * cut;
    let (mean, _) = mean_and_variance(&values[cut..count - cut]);
    let (low, high) = (values[cut], values[count - cut - 1]);
    values.iter_mut().for_each(|value| *value = value.clamp(low, high));
    let squares = mean_and_variance(&values).1 * (count - 1) as f64;
    (mean, squares / (kept * (kept - 1)).max(1) as f64, kept - 1)
}

/// `part / whole`, or 0 where there is no whole.
pub fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// A sum that a file with absurd durations cannot overflow.
pub fn sum(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, u64::saturating_add)
}

/// A 95% margin from the laps' variance, with what that leaves out: the drift that neighbouring laps share, and an
/// error that all share, whose standard deviation is `doubt`.
pub(crate) fn widened(margin: f64, doubt: f64) -> f64 {
    (1.25 * margin).hypot(2.0 * doubt)
}
