//! The microseconds that work takes to start and finish, which every stretch pays and an uncut buffer pays once.
//!
//! The fit counts them with the cut. Each command buffer's time without cuts says where that was too much or too little,
//! and each correction stays within what a cut costs. Anything beyond that is overlap, or unexplained.

use super::{
    contexts::Constants,
    passes,
    stretches::{Context, Laps, Observed, Run, run_of},
};
use crate::{
    laps,
    stats::{median, ratio},
};
use rustc_hash::FxHashMap;
use vklap_format::{
    Nanos,
    results::{
        Results, SiteKind,
        cuts::{Holds, Place},
    },
};

/// A draw that was cut out loses at most this share of an empty piece, and no call gains or loses more than the
/// second share of itself.
const MOST_TAKEN: (f64, f64) = (1.0 / 3.0, 0.15);

/// The median time of each run of a command buffer, in the laps with the fewest stamps.
fn uncut(results: &Results) -> FxHashMap<Run, f64> {
    let mut times = FxHashMap::<_, Vec<_>>::default();
    for lap in laps::barest(results).into_iter().filter(|lap| !lap.summary.level.times_calls()) {
        for (at, sample) in lap.samples.iter().enumerate() {
            if results.sites[sample.site.index()].kind == SiteKind::CommandBuffer {
                times.entry(run_of(lap, at)).or_default().push(sample.duration.0 as f64);
            }
        }
    }
    times.into_iter().map(|(run, times)| (run, median(times))).collect()
}

fn is_cut_out_draw(stretch: &Observed) -> bool {
    (stretch.kind.holds, stretch.kind.place) == (Holds::Single, Place::Piece)
}

/// `results` have the fitted costs in their samples.
pub fn correct(results: &mut Results, all: &Laps, constants: &Constants) {
    let buffers = || {
        let laps = all.laps.iter().enumerate();
        laps.flat_map(|(number, lap)| {
            lap.stretches.chunk_by(|a, b| a.buffer == b.buffer).map(move |buffer| (number, lap, buffer))
        })
    };
    let mut sums = FxHashMap::<_, Vec<_>>::default();
    for (number, lap, buffer) in buffers() {
        let samples = &results.laps[lap.index].samples;
        let calls = buffer.iter().flat_map(|stretch| lap.samples(stretch)).map(|&at| samples[at].duration.0 as f64);
        let own = buffer.iter().filter_map(|stretch| passes::part(all, constants, number, stretch));
        sums.entry(buffer[0].buffer).or_default().push(calls.chain(own).sum());
    }
    let missing = |(run, time): (Run, f64)| Some((run, time - median(sums.remove(&Some(run))?)));
    let missing: FxHashMap<_, _> = uncut(all.results).into_iter().filter_map(missing).collect();
    for (number, lap, buffer) in buffers() {
        let Some(&missing) = buffer[0].buffer.and_then(|run| missing.get(&run)) else { continue };
        let samples = &mut results.laps[lap.index].samples;
        if missing > 0.0 {
            // It goes to the costliest work outside the passes, which have theirs.
            let (context, is_outside) =
                (Context::outside(buffer[0].queue), |s: &&Observed| s.kind.place == Place::Outside);
            let latency = constants.get(&context).map_or(0.0, |constant| constant[number]);
            let work = buffer.iter().filter(is_outside).flat_map(|stretch| lap.samples(stretch));
            let rank =
                |&&at: &&usize| (laps::is_call(all.results.sites[samples[at].site.index()].kind), samples[at].duration);
            let mut left = missing;
            if let Some(&at) = work.max_by_key(rank) {
                samples[at].duration = Nanos(samples[at].duration.0.saturating_add(missing.min(latency) as u64));
                left -= missing.min(latency);
            }
            // The rest may have been taken for the cuts in passes, beyond what an empty piece takes.
            let pieces = || buffer.iter().filter(|s| s.kind.place == Place::Piece && !s.members.is_empty());
            let each = left / pieces().count() as f64;
            for stretch in pieces() {
                let (context, own) = (Context::of(stretch), lap.samples(stretch));
                let added = each.min(constants[&context][number] - all.empty.of(context)).max(0.0);
                let scale = ratio(added, own.iter().map(|&at| samples[at].duration.0 as f64).sum()).min(MOST_TAKEN.1);
                own.iter().for_each(|&at| {
                    samples[at].duration.0 = (samples[at].duration.0 as f64 * (1.0 + scale)).round() as u64
                });
            }
        } else {
            // A large draw takes longer to finish than the small ones that the constant was fitted to.
            let each = -missing / buffer.iter().filter(|stretch| is_cut_out_draw(stretch)).count() as f64;
            for stretch in buffer.iter().filter(|stretch| is_cut_out_draw(stretch)) {
                let most = each.min(all.empty.of(Context::of(stretch)) * MOST_TAKEN.0);
                for &at in lap.samples(stretch) {
                    samples[at].duration.0 -= most.min(samples[at].duration.0 as f64 * MOST_TAKEN.1) as u64;
                }
            }
        }
    }
}
