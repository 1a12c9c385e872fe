//! Finds where a series of nightly times stepped to a new level.

use crate::stats::{median, t_critical};

/// A level lasts at least this many nights: one odd night is an outlier.
const SHORTEST: usize = 2;
/// The nights on each side that a step is judged by: few for a short bump, more for a small step.
const WINDOWS: [usize; 2] = [3, 10];
const FALSE_ALARMS: f64 = 0.01;

/// The indexes of the first nights at a new level, ascending. `threshold` is a share.
pub fn find(times: &[f64], threshold: f64) -> Vec<usize> {
    if times.len() < 2 * SHORTEST {
        return Vec::new();
    }
    let levels: Vec<_> = times.iter().map(|time| time.max(1.0).ln()).collect();
    // Steps and outliers make few of the moves from night to night, so the smaller moves measure the noise.
    let mut moves: Vec<_> = levels.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    moves.sort_by(f64::total_cmp);
    moves.truncate(moves.len() - moves.len().div_ceil(5));
    // The inner four fifths of a normal distribution have 0.66 of its deviation, and a move has two nights' variance.
    let noise = (moves.iter().map(|size| size * size).sum::<f64>() / moves.len() as f64 / 2.0).sqrt() / 0.66;
    let sure = noise * t_critical(FALSE_ALARMS / 2.0 / (times.len() - 3) as f64, moves.len() as f64);
    let mut steps = Vec::new();
    split(&levels, 0, sure, threshold.ln_1p(), &mut steps);
    steps
}

fn split(levels: &[f64], offset: usize, sure: f64, least: f64, steps: &mut Vec<usize>) {
    let strength = |at: usize, window: usize| {
        let (before, after) = (&levels[at.saturating_sub(window)..at], &levels[at..levels.len().min(at + window)]);
        let [old, new] = [before, after].map(|side| median(side.iter().copied()));
        let is_new = |level: &f64| (level - new).abs() < (level - old).abs();
        let sharp = !levels[at - SHORTEST..at].iter().any(is_new) && after[..SHORTEST].iter().all(is_new);
        let strength = (new - old).abs() / (1.0 / before.len() as f64 + 1.0 / after.len() as f64).sqrt();
        (sharp && (new - old).abs() >= least && strength > sure).then_some((strength, at))
    };
    let places = SHORTEST..(levels.len() + 1).saturating_sub(SHORTEST);
    let candidates = places.flat_map(|at| WINDOWS.map(|window| strength(at, window))).flatten();
    if let Some((_, at)) = candidates.max_by(|a, b| a.0.total_cmp(&b.0)) {
        split(&levels[..at], offset, sure, least, steps);
        steps.push(offset + at);
        split(&levels[at..], offset + at, sure, least, steps);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noisy(seed: u64, levels: &[(usize, f64)]) -> Vec<f64> {
        let mut random = fastrand::Rng::with_seed(seed);
        let nights = levels.iter().flat_map(|&(nights, level)| vec![level; nights]);
        nights.map(|level| level * 1e6 * (0.95 + 0.05 * (random.f64() + random.f64()))).collect()
    }

    #[test]
    fn steps_are_found_on_their_first_night() {
        for seed in 0..20 {
            assert_eq!(find(&noisy(seed, &[(12, 1.0), (8, 1.25)]), 0.05), [12]);
            assert_eq!(find(&noisy(seed, &[(10, 1.0), (3, 1.5), (10, 1.0), (2, 0.5)]), 0.05), [10, 13, 23]);
            assert_eq!(find(&noisy(seed, &[(3, 1.0), (3, 2.0)]), 0.05), [3]);
        }
    }

    #[test]
    fn noise_an_odd_night_and_a_small_step_are_none() {
        for seed in 0..50 {
            assert_eq!(find(&noisy(seed, &[(10, 1.0), (1, 3.0), (18, 1.0), (1, 3.0)]), 0.05), [0; 0]);
            assert_eq!(find(&noisy(seed, &[(15, 1.0), (15, 1.2)]), 0.3), [0; 0]);
        }
    }
}
