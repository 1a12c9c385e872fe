//! What a render pass costs by itself: its loads, stores, clears and resolves.
//!
//! The first and the last piece of a split pass each have one store or load that the program did not ask for. Together
//! those are an empty piece.

use super::{
    contexts::{CUT_DOUBT, Constants},
    stretches::{Context, Laps, Observed},
};
use std::collections::BTreeMap;
use vklap_format::results::{
    SiteId,
    cuts::{Holds, Place},
};

pub struct PassCost {
    pub pass: SiteId,
    /// Its total in each lap with cuts.
    pub by_lap: Vec<f64>,
    /// The standard deviation of that, beyond what shows from lap to lap.
    pub doubt: f64,
}

/// What a stretch adds to the cost of its pass. It may be negative.
pub fn part(all: &Laps, constants: &Constants, lap: usize, stretch: &Observed) -> Option<f64> {
    let (context, empty) = (Context::of(stretch), all.empty.of(Context::of(stretch)));
    match (stretch.kind.holds, stretch.kind.place) {
        (Holds::PassStart, _) => Some(stretch.time - all.empty.of(Context::outside(stretch.queue))),
        // What a piece with calls takes beyond an empty one, the whole pass takes once.
        (Holds::PassEnd, Place::Piece) => {
            Some(stretch.time - empty + constants.get(&context).map_or(0.0, |constant| constant[lap] - empty))
        }
        (Holds::PassEnd, _) => Some(stretch.time),
        _ => None,
    }
}

pub fn costs(all: &Laps, constants: &Constants) -> Vec<PassCost> {
    let (mut costs, laps) = (BTreeMap::new(), all.laps.len());
    for (lap, stretch) in all.stretches() {
        if let Some((pass, part)) = stretch.kind.pass.zip(part(all, constants, lap, stretch)) {
            let cost = costs.entry(pass).or_insert_with(|| PassCost { pass, by_lap: vec![0.0; laps], doubt: 0.0 });
            cost.by_lap[lap] += part;
            cost.doubt += all.empty.of(Context::of(stretch)) * CUT_DOUBT / (2 * laps) as f64;
        }
    }
    costs.values_mut().flat_map(|cost| &mut cost.by_lap).for_each(|total| *total = total.max(0.0));
    costs.into_values().collect()
}
