//! How the machine's speed differed between two runs that did not alternate.

use crate::{
    excerpt::Excerpt,
    stats::mean_and_variance,
    text::{change, time},
};
use serde::Serialize;
use vklap_format::Nanos;

/// What the same fixed piece of work took during each run.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Yardstick {
    base_ns: Nanos,
    new_ns: Nanos,
    change: f64,
    /// False on another driver, which may be the very thing that slowed it.
    applies: bool,
}

/// The mean, since load shows as some readings that are far longer. A stray one at each end is left out.
fn usual(readings: &[Nanos]) -> Option<Nanos> {
    let mut times: Vec<_> = readings.iter().map(|time| time.0 as f64).collect();
    times.sort_unstable_by(f64::total_cmp);
    let cut = (times.len() + 5) / 10;
    Some(Nanos(mean_and_variance(&times[cut..times.len() - cut]).0.round() as u64)).filter(|time| time.0 > 0)
}

impl Yardstick {
    /// None where the laps alternated, the devices differ, or a run has no readings.
    pub fn new([base, new]: [&Excerpt; 2]) -> Option<Self> {
        let (before, after) = (&base.results.run, &new.results.run);
        (before.alternation != after.alternation && before.device.name == after.device.name).then_some(())?;
        let (base_ns, new_ns) = (usual(&base.details.yardstick)?, usual(&new.details.yardstick)?);
        let change = new_ns.0 as f64 / base_ns.0 as f64 - 1.0;
        Some(Self { base_ns, new_ns, change, applies: before.device.driver == after.device.driver })
    }

    /// The logarithm of how much slower the machine was.
    pub fn machine(self) -> f64 {
        if self.applies { self.change.ln_1p() } else { 0.0 }
    }

    pub fn course(self) -> String {
        let [base, new] = [self.base_ns, self.new_ns].map(|nanos| time(nanos.0 as f64));
        format!("the yardstick, a fixed piece of work, went from {base} to {new} ({})", change(self.change))
    }

    pub fn note(self) -> String {
        let meaning = match self.applies {
            true => "A change counts only well beyond that.",
            false => "The driver changed too, so that says nothing of the machine, and is not allowed for.",
        };
        format!("Between the runs {}. {meaning}", self.course())
    }
}
