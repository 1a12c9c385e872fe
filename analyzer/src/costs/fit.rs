//! Fits *time = constant + the sum of the calls' costs* to the stretches of one context.
//!
//! It is least squares with no negative cost. A stretch's variance is taken to grow with its time, which makes the fitted
//! times add up to the measured ones. Unknown 0 is the constant, and the units follow.

use crate::stats::{mean_and_variance, median, ratio};
use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

const ROUNDS: usize = 4;
/// A stretch is left out if it is this many deviations too slow, and more so than a call that was not cut out can explain.
const OUTLIER: f64 = 5.0;
/// What an empty stretch takes counts as this share of one equation for the constant. It decides where nothing else does.
const EMPTY_WEIGHT: f64 = 0.01;
/// Keeps the equations solvable where two units always lie together.
const RIDGE: f64 = 1e-9;
/// A unit whose variance is this many times what it would be alone lies together with others.
const INSEPARABLE: f64 = 1e5;
/// A command buffer is taken in this many parts, to see how much the fit depends on which calls are neighbours.
const PARTS: usize = 16;
/// A stretch may reach over several, so this many neighbours are taken together.
const WINDOW: usize = 4;
/// Where the calls fill fewer stretches than this, the fit comes so close to those that its residuals understate its error.
const FEW_STRETCHES: f64 = 12.0;

pub struct Equation {
    pub lap: usize,
    /// How far into its command buffer it is, from 0 to 1.
    pub depth: f32,
    pub time: f64,
    /// Each unknown in it, with its count.
    pub terms: Vec<(usize, f64)>,
}

pub struct Problem {
    pub equations: Vec<Equation>,
    pub unknowns: usize,
    /// How many different calls are in them.
    pub sites: usize,
    pub laps: usize,
    /// What a stretch with nothing in it takes.
    pub empty: f64,
    /// A call that takes longer than this would have been cut out.
    pub costly: f64,
}

pub struct Solution {
    /// By lap and unknown. They are not negative, their mean is the fit, and they vary as if each lap had been fitted
    /// alone, so that any statistic over laps shows the fit's error.
    pub by_lap: Vec<Vec<f64>>,
    /// By unknown: the variance of its total in one lap, as far as `by_lap` does not show it.
    pub hidden_variance: Vec<f64>,
    /// The same for the constant, as the standard deviation of one.
    pub constant_doubt: f64,
    pub is_inseparable: Vec<bool>,
    /// By equation.
    pub is_outlier: Vec<bool>,
}

impl Equation {
    pub fn calls(&self) -> f64 {
        self.terms[1..].iter().map(|term| term.1).sum()
    }

    fn predicted(&self, costs: &[f64]) -> f64 {
        self.terms.iter().map(|&(unknown, count)| count * costs[unknown]).sum()
    }

    fn add_to(&self, vector: &mut DVector<f64>, factor: f64) {
        self.terms.iter().for_each(|&(unknown, count)| vector[unknown] += count * factor);
    }
}

fn factor(gram: DMatrix<f64>) -> Cholesky<f64, Dyn> {
    Cholesky::new_with_substitute(gram, f64::MIN_POSITIVE).expect("the substitute is positive")
}

/// The solution of `gram * x = moments` that is not negative, by Lawson and Hanson's active sets.
fn non_negative(gram: &DMatrix<f64>, moments: &DVector<f64>) -> DVector<f64> {
    let count = moments.len();
    let (mut solution, mut is_free) = (DVector::zeros(count), vec![true; count]);
    // All unknowns start free and leave together, which takes a few rounds rather than one for each.
    for round in 0..3 * count + 8 {
        let free: Vec<_> = (0..count).filter(|&at| is_free[at]).collect();
        let part = factor(gram.select_rows(&free).select_columns(&free)).solve(&moments.select_rows(&free));
        let mut wanted = DVector::zeros(count);
        free.iter().zip(&part).for_each(|(&at, &value)| wanted[at] = value);
        let blocked = || free.iter().copied().filter(|&at| wanted[at] < 0.0);
        if let Some(step) = blocked().map(|at| solution[at] / (solution[at] - wanted[at])).min_by(f64::total_cmp) {
            let reach = |at: usize| solution[at] / (solution[at] - wanted[at]);
            blocked().filter(|&at| reach(at) <= step).for_each(|at| is_free[at] = false);
            solution = (&solution + (wanted - &solution) * step).map(|value: f64| value.max(0.0));
            continue;
        }
        solution = wanted;
        let slopes = moments - gram * &solution;
        let gain = |at: usize| slopes[at].max(0.0).powi(2) / gram[(at, at)];
        let best = (0..count).filter(|&at| !is_free[at]).max_by(|&a, &b| gain(a).total_cmp(&gain(b)));
        match best.filter(|&at| gain(at) > 1e-12 * moments.dot(&solution) && round < 3 * count) {
            Some(at) => is_free[at] = true,
            None => break,
        }
    }
    solution
}

impl Problem {
    fn normal_equations(&self, weights: &[f64]) -> (DMatrix<f64>, DVector<f64>) {
        let mut gram = DMatrix::<f64>::zeros(self.unknowns, self.unknowns);
        let mut moments = DVector::zeros(self.unknowns);
        for (equation, &weight) in self.equations.iter().zip(weights) {
            equation.add_to(&mut moments, weight * equation.time);
            for &(row, across) in &equation.terms {
                equation.terms.iter().for_each(|&(column, down)| gram[(row, column)] += weight * across * down);
            }
        }
        let typical = median(self.equations.iter().map(|equation| equation.time));
        let weight = EMPTY_WEIGHT / typical.max(self.empty).max(1.0);
        (gram[(0, 0)], moments[0]) = (gram[(0, 0)] + weight, moments[0] + weight * self.empty);
        (0..self.unknowns).for_each(|at| gram[(at, at)] += RIDGE * gram[(at, at)].max(weight));
        (gram, moments)
    }

    /// Zero for an outlier.
    fn weights(&self, costs: &[f64]) -> Vec<f64> {
        let least = median(self.equations.iter().map(|equation| equation.time)).max(1.0) / 10.0;
        let predicted: Vec<_> = self.equations.iter().map(|equation| equation.predicted(costs).max(least)).collect();
        let both = || self.equations.iter().zip(predicted.iter().copied());
        let deviation = 1.4826 * median(both().map(|(equation, fit)| (equation.time - fit).abs() / fit.sqrt()));
        let weight = |(equation, fit): (&Equation, f64)| {
            let is_outlier = equation.time - fit > (OUTLIER * deviation * fit.sqrt()).max(self.costly).max(fit);
            if is_outlier { 0.0 } else { fit.recip() }
        };
        both().map(weight).collect()
    }

    pub fn solve(&self) -> Solution {
        // These first weights let no slow stretch pull the fit.
        let typical = median(self.equations.iter().map(|equation| equation.time)).max(1.0);
        let mut weights: Vec<_> = self.equations.iter().map(|equation| equation.time.max(typical).recip()).collect();
        for _ in 1..ROUNDS {
            let (gram, moments) = self.normal_equations(&weights);
            weights = self.weights(non_negative(&gram, &moments).as_slice());
        }
        let (gram, moments) = self.normal_equations(&weights);
        let (costs, inverse) = (non_negative(&gram, &moments), factor(gram.clone()).inverse());

        let zeros = |count| vec![DVector::zeros(self.unknowns); count];
        let (mut by_lap, mut by_part, mut own_by_part) = (zeros(self.laps), zeros(PARTS), zeros(PARTS));
        let mut counts = DVector::zeros(self.unknowns);
        for (equation, &weight) in self.equations.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0) {
            let (fit, part) =
                (equation.predicted(costs.as_slice()), ((equation.depth * PARTS as f32) as usize).min(PARTS - 1));
            let residual = equation.time - fit;
            equation.add_to(&mut by_lap[equation.lap], weight * residual);
            equation.add_to(&mut by_part[part], weight * residual);
            equation.add_to(&mut counts, 1.0 / self.laps as f64);
            let of_calls = (fit - costs[0]).max(1e-9);
            equation.terms[1..]
                .iter()
                .for_each(|&(unit, count)| own_by_part[part][unit] += residual * count * costs[unit] / of_calls);
        }
        // Like calls are not quite alike, and every lap has the same neighbours. What the fit moves between units for
        // that reason shows from one part of a buffer to another, and not from lap to lap.
        let mut hidden_variance = vec![0.0; self.unknowns];
        let moved = |(score, own): (&DVector<f64>, DVector<f64>)| {
            (&inverse * score).component_mul(&counts) - own / self.laps as f64
        };
        let moved: Vec<DVector<f64>> = by_part.iter().zip(own_by_part).map(moved).collect();
        let length = self.equations.iter().map(Equation::calls).sum::<f64>() / self.equations.len().max(1) as f64;
        let scale =
            (1.0 + (FEW_STRETCHES * length / self.sites.max(1) as f64).powi(2).min(FEW_STRETCHES)) / WINDOW as f64;
        for first in 0..PARTS {
            let window: DVector<f64> = (first..first + WINDOW).map(|part| &moved[part % PARTS]).sum();
            hidden_variance.iter_mut().zip(&window).for_each(|(sum, moved)| *sum += moved * moved * scale);
        }
        let mean = by_lap.iter().fold(DVector::zeros(self.unknowns), |sum, score| sum + score) / self.laps as f64;
        let one_lap =
            |score: &DVector<f64>| (&costs + &inverse * (score - &mean) * self.laps as f64).as_slice().to_vec();
        let mut by_lap: Vec<_> = by_lap.iter().map(one_lap).collect();
        for unknown in 0..self.unknowns {
            let column =
                |laps: &[Vec<f64>]| mean_and_variance(&laps.iter().map(|lap| lap[unknown]).collect::<Vec<_>>());
            let (_, variance) = column(&by_lap);
            by_lap.iter_mut().for_each(|lap| lap[unknown] = lap[unknown].max(0.0));
            let scale = ratio(costs[unknown], column(&by_lap).0);
            by_lap.iter_mut().for_each(|lap| lap[unknown] *= scale);
            hidden_variance[unknown] +=
                (variance - column(&by_lap).1).max(0.0) * counts[unknown].powi(2) / self.laps as f64;
        }
        Solution {
            by_lap,
            constant_doubt: ratio(hidden_variance[0].sqrt(), counts[0]),
            hidden_variance,
            is_inseparable: (0..self.unknowns).map(|at| inverse[(at, at)] * gram[(at, at)] > INSEPARABLE).collect(),
            is_outlier: weights.iter().map(|&weight| weight == 0.0).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_other_solution_without_a_negative_cost_fits_better() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let design = DMatrix::from_fn(12, 5, |_, _| random.f64());
            let times = DVector::from_fn(12, |_, _| random.f64() - 0.2);
            let (gram, moments) = (design.transpose() * &design, design.transpose() * &times);
            let solution = non_negative(&gram, &moments);
            // The conditions of Karush, Kuhn and Tucker.
            for (value, slope) in solution.iter().zip(&(&moments - &gram * &solution)) {
                assert!(*value >= 0.0 && *slope < 1e-4 && (value * slope).abs() < 1e-9, "{solution} {slope}");
            }
        }
    }
}
