//! What is reported of any set of durations.

use super::{mean_and_variance, ratio, sum, t_critical, widened};
use serde::Serialize;
use std::sync::OnceLock;
use vklap_format::Nanos;

/// Quantiles interpolate linearly between ranks, as NumPy's do. Times are rounded to whole nanoseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Distribution {
    /// Over all laps, as is the total.
    pub count: u64,
    pub total_ns: Nanos,
    pub mean_ns: Nanos,
    pub median_ns: Nanos,
    pub min_ns: Nanos,
    pub max_ns: Nanos,
    pub p25_ns: Nanos,
    pub p75_ns: Nanos,
    pub p95_ns: Nanos,
    pub p99_ns: Nanos,
    /// The interquartile range over the median.
    pub spread: f64,
    /// The 95% confidence interval of the mean, from the laps' means. One lap gives none.
    pub ci95_ns: Option<[Nanos; 2]>,
}

fn rounded(nanos: f64) -> Nanos {
    Nanos(nanos.round() as u64)
}

impl Distribution {
    /// `values` holds the laps one after another, and `lap_ends` where each ends. Reorders `values`.
    pub fn over_laps(values: &mut [u64], lap_ends: &[usize]) -> Self {
        if values.is_empty() {
            return Self::default();
        }
        let (mut total, mut start, mut lap_means) = (0u64, 0, Vec::with_capacity(lap_ends.len()));
        for &end in lap_ends {
            if end > start {
                let lap_total = sum(values[start..end].iter().copied());
                lap_means.push(lap_total as f64 / (end - start) as f64);
                total = total.saturating_add(lap_total);
            }
            start = end;
        }
        let [min, p25, median, p75, p95, p99, max] = quantiles(values, [0.0, 0.25, 0.5, 0.75, 0.95, 0.99, 1.0]);
        Self {
            count: values.len() as u64,
            total_ns: Nanos(total),
            mean_ns: rounded(total as f64 / values.len() as f64),
            median_ns: rounded(median),
            min_ns: rounded(min),
            max_ns: rounded(max),
            p25_ns: rounded(p25),
            p75_ns: rounded(p75),
            p95_ns: rounded(p95),
            p99_ns: rounded(p99),
            spread: ratio(p75 - p25, median),
            ci95_ns: interval(&lap_means),
        }
    }

    pub fn of_laps<Lap: IntoIterator<Item = u64>>(laps: impl IntoIterator<Item = Lap>) -> Self {
        let (mut values, mut ends) = (Vec::new(), Vec::new());
        for lap in laps {
            values.extend(lap);
            ends.push(values.len());
        }
        Self::over_laps(&mut values, &ends)
    }

    /// With an error that all `laps` share, given as the standard deviation of one lap's total.
    pub(crate) fn doubted(mut self, doubt: f64, laps: usize) -> Self {
        let (mean, doubt) = (self.mean_ns.0 as f64, ratio(doubt * laps as f64, self.count as f64));
        if let Some([low, high]) = self.ci95_ns.as_mut().filter(|_| doubt > 0.0) {
            let margin = widened(high.0 as f64 - mean, doubt);
            (*low, *high) = (rounded(mean - margin), rounded(mean + margin));
        }
        self
    }

    /// Half the confidence interval's width, as a share of the mean.
    pub fn margin(&self) -> Option<f64> {
        self.ci95_ns.map(|[_, high]| ratio(high.0.saturating_sub(self.mean_ns.0) as f64, self.mean_ns.0 as f64))
    }
}

fn interval(lap_means: &[f64]) -> Option<[Nanos; 2]> {
    // Inverting the t distribution costs more than a small group's whole statistics.
    static CRITICAL: [OnceLock<f64>; 1024] = [const { OnceLock::new() }; 1024];
    let freedom = lap_means.len().checked_sub(1).filter(|&freedom| freedom > 0)?;
    let invert = || t_critical(0.025, freedom as f64);
    let critical = CRITICAL.get(freedom).map_or_else(invert, |known| *known.get_or_init(invert));
    let (mean, variance) = mean_and_variance(lap_means);
    let half = critical * (variance / lap_means.len() as f64).sqrt();
    Some([rounded(mean - half), rounded(mean + half)])
}

/// Quantiles at ascending `shares`, by selection rather than a full sort. `values` is not empty.
fn quantiles<const N: usize>(values: &mut [u64], shares: [f64; N]) -> [f64; N] {
    let last = values.len() - 1;
    let positions = shares.map(|share| share * last as f64);
    let ranks = positions.map(|position| [position.floor() as usize, position.ceil() as usize]);
    place(values, 0, ranks.as_flattened());
    std::array::from_fn(|i| {
        let [low, high] = ranks[i].map(|rank| values[rank] as f64);
        low + (high - low) * positions[i].fract()
    })
}

/// Puts in each of `ranks` what a sort would put there. `values` starts at rank `first`.
fn place(values: &mut [u64], first: usize, ranks: &[usize]) {
    let inside = |rank: &&usize| (first..first + values.len()).contains(rank);
    let middle = first + values.len() / 2;
    let Some(&pivot) = ranks.iter().filter(inside).min_by_key(|rank| rank.abs_diff(middle)) else { return };
    if values.len() <= 64 {
        return values.sort_unstable();
    }
    let parallel = values.len() > 1 << 17;
    let (below, _, above) = values.select_nth_unstable(pivot - first);
    if parallel {
        rayon::join(|| place(below, first, ranks), || place(above, pivot + 1, ranks));
    } else {
        place(below, first, ranks);
        place(above, pivot + 1, ranks);
    }
}

/// 0 for no values. Reorders them.
pub fn quantile(values: &mut [u64], share: f64) -> f64 {
    if values.is_empty() { 0.0 } else { quantiles(values, [share])[0] }
}

/// 0 for no values.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    match values.len() {
        0 => 0.0,
        count => (values[(count - 1) / 2] + values[count / 2]) / 2.0,
    }
}
