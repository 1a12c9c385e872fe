//! What the last lap found that each call costs. Laps repeat exactly, so a call is known by its place in the lap.

use vklap_format::Nanos;

/// A call that seemed free still gets this share of its stretch's mean, so that a wrong guess can be undone.
const BENEFIT_OF_DOUBT: f64 = 0.05;

#[derive(Clone, Debug, Default)]
pub struct BatchWeights {
    /// Nanoseconds, by item of the batch's outline.
    pub items: Vec<f32>,
    /// The most that a stretch with nothing in it took.
    pub cut: Nanos,
}

/// By batch.
pub type Weights = Vec<BatchWeights>;

impl BatchWeights {
    pub fn of(&self, item: usize) -> f64 {
        self.items.get(item).copied().unwrap_or(0.0).into()
    }

    /// Shares the time of a stretch among its items as these weights say, and evenly where they say nothing.
    pub fn share(&self, time: Nanos, items: impl Iterator<Item = usize> + Clone) -> impl Iterator<Item = f64> {
        let (count, sum) = items.clone().fold((0.0, 0.0), |(count, sum), item| (count + 1.0, sum + self.of(item)));
        let extra = (BENEFIT_OF_DOUBT * sum / count).max(1e-3);
        items.map(move |item| time.0 as f64 * (self.of(item) + extra) / (sum + count * extra))
    }

    pub fn set(&mut self, item: usize, nanos: f64) {
        self.items.resize(self.items.len().max(item + 1), 0.0);
        self.items[item] = nanos as f32;
    }
}
