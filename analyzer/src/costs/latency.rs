//! The microseconds that work takes to start and finish, which every stretch pays and an uncut buffer pays once.
//!
//! The fit counts them with the cut. Each command buffer's time without cuts says where that was too much or too little,
//! and each correction stays within what a cut costs or the fit's doubt. Anything beyond that is overlap, or unexplained.

use super::{
    contexts::Constants,
    passes,
    stretches::{Context, CutLap, Laps, Observed, Run, run_of},
};
use crate::{
    laps,
    measured::Measured,
    stats::{median, ratio},
};
use rustc_hash::{FxHashMap, FxHashSet};
use vklap_format::{
    Nanos,
    results::{
        Details, Sample, SiteKind, Size,
        cuts::{Holds, Place},
    },
};

/// A draw that was cut out loses at most this share of an empty piece, and only if it has this many vertices.
const MOST_OF_PIECE: f64 = 0.5;
const MANY_VERTICES: u64 = 256;
/// Beyond the fit's own doubt, no draw gains or loses more than this share of itself.
const MOST_CHANGE: f64 = 0.15;

/// The median time of each run of a command buffer, in the laps with the fewest stamps.
fn uncut(results: &Measured) -> FxHashMap<Run, f64> {
    let mut times = FxHashMap::<_, Vec<_>>::default();
    for lap in laps::barest(results).into_iter().filter(|lap| !lap.summary.level.times_calls()) {
        for sample in lap.samples.iter() {
            if results.sites[sample.site.index()].kind == SiteKind::CommandBuffer {
                times.entry(run_of(lap, sample)).or_default().push(sample.duration.0 as f64);
            }
        }
    }
    times.into_iter().map(|(run, times)| (run, median(times))).collect()
}

/// One run of a command buffer, in one lap.
struct Buffer<'a> {
    /// Of its lap, among those with cuts.
    number: usize,
    lap: &'a CutLap,
    stretches: &'a [Observed],
}

impl Buffer<'_> {
    /// Its stretches with calls in a piece of a pass.
    fn pieces(&self) -> impl Iterator<Item = &Observed> {
        self.stretches.iter().filter(|stretch| stretch.kind.place == Place::Piece && !stretch.members.is_empty())
    }

    fn add(&self, missing: f64, samples: &mut [Sample], all: &Laps, constants: &Constants) {
        // It goes to the costliest work outside the passes, which have theirs.
        let latency = constants.get(&Context::outside(self.stretches[0].queue)).map_or(0.0, |cut| cut[self.number]);
        let outside = self.stretches.iter().filter(|stretch| stretch.kind.place == Place::Outside);
        let rank =
            |&at: &usize| (laps::is_call(all.results.sites[samples[at].site.index()].kind), samples[at].duration);
        let mut left = missing;
        if let Some(at) = outside.flat_map(|stretch| self.lap.samples(stretch)).max_by_key(rank) {
            samples[at].duration = Nanos(samples[at].duration.0.saturating_add(missing.min(latency) as u64));
            left -= missing.min(latency);
        }
        // The rest may have been taken for the cuts in passes, beyond what an empty piece takes.
        let each = left / self.pieces().count() as f64;
        for stretch in self.pieces() {
            let (context, own) = (Context::of(stretch), || self.lap.samples(stretch));
            let added = each.min(constants[&context][self.number] - all.empty.of(context)).max(0.0);
            let scale = ratio(added, own().map(|at| samples[at].duration.0 as f64).sum()).min(MOST_CHANGE);
            for at in own() {
                samples[at].duration.0 = (samples[at].duration.0 as f64 * (1.0 + scale)).round() as u64;
            }
        }
    }

    /// Takes `excess` from the calls in its pieces, in proportion to the `room` that each has. Returns what is left.
    fn take(&self, excess: f64, samples: &mut [Sample], room: impl Fn(&Observed, &Sample) -> f64) -> f64 {
        let calls = self.pieces().flat_map(|piece| self.lap.samples(piece).map(move |at| (piece, at)));
        let rooms: Vec<_> = calls.map(|(piece, at)| (at, room(piece, &samples[at]))).collect();
        let all: f64 = rooms.iter().map(|room| room.1).sum();
        let share = ratio(excess, all).min(1.0);
        rooms.into_iter().for_each(|(at, room)| samples[at].duration.0 -= (room * share).round() as u64);
        (excess - all).max(0.0)
    }
}

/// `results` have the fitted costs in their samples. `doubts` are by site: the standard deviation of one run's cost.
pub fn correct(results: &mut Measured, all: &Laps, constants: &Constants, details: &Details, doubts: &[f64]) {
    let buffers = |number: usize| {
        let lap = &all.laps[number];
        lap.stretches.chunk_by(|a, b| a.buffer == b.buffer).map(move |stretches| Buffer { number, lap, stretches })
    };
    let mut sums = FxHashMap::<_, Vec<_>>::default();
    for Buffer { number, lap, stretches } in (0..all.laps.len()).flat_map(buffers) {
        let samples = &results.laps[lap.index].samples;
        let calls =
            stretches.iter().flat_map(|stretch| lap.samples(stretch)).map(|at| samples.get(at).duration.0 as f64);
        let own = stretches.iter().filter_map(|stretch| passes::part(all, constants, number, stretch));
        sums.entry(stretches[0].buffer).or_default().push(calls.chain(own).sum());
    }
    let missing = |(run, time): (Run, f64)| Some((run, time - median(sums.remove(&Some(run))?)));
    let missing: FxHashMap<_, _> = uncut(all.results).into_iter().filter_map(missing).collect();
    let is_mesh = |size: &Size| size.vertices >= MANY_VERTICES || size.groups > 0;
    let meshes = details.runs.iter().filter(|run| is_mesh(&details.sizes[run.size.index()])).map(|run| run.site);
    let meshes: FxHashSet<_> = meshes.collect();
    let correct = |buffer: Buffer, samples: &mut [Sample]| {
        let Some(&missing) = buffer.stretches[0].buffer.and_then(|run| missing.get(&run)) else { return };
        if missing > 0.0 {
            return buffer.add(missing, samples, all, constants);
        }
        // A draw with many vertices takes longer to get going than those that the constant was fitted to.
        let left = buffer.take(-missing, samples, |piece, sample| {
            let most = (all.empty.of(Context::of(piece)) * MOST_OF_PIECE).min(sample.duration.0 as f64 * MOST_CHANGE);
            if piece.kind.holds == Holds::Single && meshes.contains(&sample.site) { most } else { 0.0 }
        });
        // Small draws hide behind their neighbours where no cut parts them.
        buffer.take(left, samples, |piece, sample| match piece.kind.holds {
            Holds::Calls => (2.0 * doubts[sample.site.index()]).min(sample.duration.0 as f64 / 2.0),
            _ => 0.0,
        });
    };
    for (number, lap) in all.laps.iter().enumerate() {
        results.laps[lap.index].samples.change(|samples| buffers(number).for_each(|buffer| correct(buffer, samples)));
    }
}
