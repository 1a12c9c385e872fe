use crate::synthetic::*;
use fastrand::Rng;
use rayon::prelude::*;
use vklap_analyzer::compare::{Comparison, Kind, Verdict};
use vklap_format::results::{Level, Results};

pub fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// A machine whose speed wanders from lap to lap, with noise in each call and lap, and a few outliers.
pub struct Machine {
    random: Rng,
    noise: f64,
    /// The logarithm of its slowness in each lap of two alternating runs.
    slowness: Vec<f64>,
}

impl Machine {
    pub fn new(seed: u64, noise: f64) -> Self {
        let (mut random, mut state) = (Rng::with_seed(seed), 0.0);
        let mut wander = |_| {
            state = state * 0.8 + normal(&mut random) * noise * 2.0;
            state + if random.f64() < 0.03 { noise * 15.0 } else { 0.0 }
        };
        Self { slowness: (0..20).map(&mut wander).collect(), random, noise }
    }

    /// `side` is 0 for the base and 1 for the new run.
    pub fn run(&mut self, side: usize, recipe: &Recipe, work: impl Fn(At) -> f64) -> Results {
        recipe.build(|at| {
            let outlier = if self.random.f64() < 0.02 { self.noise * 40.0 * self.random.f64() } else { 0.0 };
            let slowness =
                self.slowness[(at.lap as usize - 1) % 10 * 2 + side] + normal(&mut self.random) * self.noise + outlier;
            (work(at) * slowness.exp()) as u64
        })
    }
}

pub fn rung(at: At) -> f64 {
    f64::from(100_000 << at.call)
}

fn quiet(base: &Recipe, new: &Recipe, before: impl Fn(At) -> f64, after: impl Fn(At) -> f64) -> Comparison {
    let mut machine = Machine::new(1, 0.002);
    Comparison::new(&machine.run(0, base, before), &machine.run(1, new, after), 5.0)
}

pub fn regressions(comparison: &Comparison) -> Vec<(&str, Kind, i64)> {
    comparison
        .regressions
        .iter()
        .map(|found| (found.path.as_str(), found.kind, (found.change * 10.0).round() as i64 * 10))
        .collect()
}

pub fn calls_only(recipe: Recipe) -> Recipe {
    Recipe { levels: vec![Level::Frame, Level::Call], ..recipe }
}

#[test]
fn false_regressions_over_500_groups_stay_under_5_percent() {
    let calls = (0..500).map(|call| dispatch(&format!("{}>{call}", call / 25), call)).collect();
    let recipe = calls_only(Recipe::new(calls, 1, 10));
    let alarm = |&seed: &u64| {
        let mut machine = Machine::new(seed, 0.06);
        let [base, new] = [0, 1].map(|side| machine.run(side, &recipe, |at| 50_000.0 + 1000.0 * at.call as f64));
        Comparison::new(&base, &new, 5.0).verdict == Verdict::Regressed
    };
    let alarms = (0..100u64).into_par_iter().filter(alarm).count();
    assert!(alarms < 5, "{alarms} of 100");
}

#[test]
fn half_again_as_slow_is_found_on_a_noisy_machine() {
    let recipe = calls_only(Recipe::ladder(5, 10));
    let found = |&seed: &u64| {
        let mut machine = Machine::new(seed, 0.1);
        let base = machine.run(0, &recipe, rung);
        let new = machine.run(1, &recipe, |at| rung(at) * if at.call == 2 { 1.5 } else { 1.0 });
        Comparison::new(&base, &new, 5.0).regressions.first().is_some_and(|first| first.path == "step-4")
    };
    let found = (0..100u64).filter(found).count();
    assert!(found >= 95, "{found} of 100");
}

#[test]
fn drift_between_separate_runs_on_a_cpu_is_no_regression_but_one_slow_call_is() {
    let (recipe, mut machine) = (Recipe::ladder(5, 10), Machine::new(2, 0.005));
    let mut run = |alternation, drift: f64, burden: f64| {
        let mut results = machine.run(0, &recipe, |at| rung(at) * drift * if at.call == 2 { burden } else { 1.0 });
        (results.run.alternation, results.run.device.vendor_id) = (alternation, 0x10005);
        results
    };
    let base = run(1, 23.0, 1.0);
    let drifted = Comparison::new(&base, &run(2, 36.0, 1.0), 5.0);
    assert_eq!(drifted.verdict, Verdict::Inconclusive);
    assert!(drifted.warnings[0].contains("did not alternate"));
    assert_eq!(regressions(&Comparison::new(&base, &run(3, 25.0, 1.5), 5.0)), [("step-4", Kind::Call, 50)]);
}

#[test]
fn each_verdict_has_its_case() {
    let ladder = Recipe::ladder(5, 10);
    let verdict =
        |factor: f64| quiet(&ladder, &ladder, rung, |at| rung(at) * if at.call == 4 { factor } else { 1.0 }).verdict;
    assert_eq!(
        [1.08, 0.9, 1.0, 1.03].map(verdict),
        [Verdict::Regressed, Verdict::Improved, Verdict::Unchanged, Verdict::Unchanged]
    );

    let once = Recipe::ladder(5, 1);
    let unsure = quiet(&once, &once, rung, |at| rung(at) * 2.0);
    assert_eq!((unsure.verdict, unsure.detectable), (Verdict::Inconclusive, None));

    let mut machine = Machine::new(1, 0.2);
    let noisy = Comparison::new(&machine.run(0, &ladder, rung), &machine.run(1, &ladder, rung), 5.0);
    assert!(noisy.verdict == Verdict::Inconclusive && noisy.detectable.unwrap() > 0.1, "{noisy:?}");

    let empty = Recipe::new(Vec::new(), 2, 2);
    assert_eq!(quiet(&empty, &ladder, rung, rung).verdict, Verdict::Inconclusive);
}

#[test]
fn the_largest_time_lost_comes_first() {
    let ladder = Recipe::ladder(5, 10);
    let comparison = quiet(&ladder, &ladder, rung, |at| rung(at) * [2.0, 1.0, 1.0, 1.0, 1.2][at.call]);
    assert_eq!(regressions(&comparison), [("step-16", Kind::Call, 20), ("step-1", Kind::Call, 100)]);
}

#[test]
fn an_edited_shader_still_matches_among_reordered_calls() {
    let shaders = |shaders: [u64; 3]| Recipe::new(shaders.map(|shader| dispatch("pass", shader)).into(), 5, 10);
    let comparison = quiet(&shaders([1, 2, 3]), &shaders([3, 9, 1]), rung, |at| [4e5, 3e5, 1e5][at.call]);
    assert_eq!(regressions(&comparison), [("pass", Kind::Call, 50)]);
    assert!(
        comparison.regressions[0].shader_changed && comparison.added.is_empty() && comparison.improvements.is_empty()
    );
}

#[test]
fn one_slow_call_among_its_likes_is_named_but_a_swap_is_no_change() {
    let many = Recipe::new(vec![dispatch("", 1); 50], 5, 10);
    let slow_at = |slow: usize| move |at: At| if at.call == slow { 2e5 } else { 1e5 };
    let comparison = quiet(&many, &many, |_| 1e5, slow_at(6));
    assert_eq!(regressions(&comparison), [("", Kind::Call, 100)]);
    assert_eq!(comparison.regressions[0].calls[0].id, "vkCmdDispatch#7");
    assert!(quiet(&many, &many, slow_at(3), slow_at(6)).regressions.is_empty());
}

#[test]
fn added_work_regresses_under_its_own_label() {
    let (base, mut new) = (Recipe::ladder(5, 10), Recipe::ladder(5, 10));
    new.calls[0] = dispatch("bloom", 7);
    let comparison = quiet(&base, &new, rung, |at| if at.call == 0 { 1.65e6 } else { rung(at) });
    assert_eq!(regressions(&comparison), [("bloom", Kind::Added, 50)]);
    assert_eq!([&comparison.added[0].path, &comparison.removed[0].path], ["bloom", "step-1"]);
}

#[test]
fn a_call_that_is_slow_in_a_few_frames_regresses() {
    let ladder = Recipe::ladder(10, 10);
    let comparison =
        quiet(&ladder, &ladder, rung, |at| rung(at) * if (at.call, at.frame) == (3, 4) { 11.0 } else { 1.0 });
    assert_eq!(regressions(&comparison), [("step-8", Kind::Call, 100)]);
}

#[test]
fn lost_overlap_regresses_the_frame_though_no_call_changed() {
    let ladder = Recipe::ladder(5, 10);
    let comparison = quiet(&ladder, &ladder, |at| rung(at) / if at.level == Level::Frame { 2.0 } else { 1.0 }, rung);
    assert_eq!(regressions(&comparison), [("", Kind::Frame, 100)]);
}

#[test]
fn a_call_does_not_regress_because_the_others_improved() {
    let ladder = Recipe::ladder(5, 10);
    assert_eq!(
        quiet(&ladder, &ladder, rung, |at| rung(at) * if at.call == 2 { 1.0 } else { 0.5 }).verdict,
        Verdict::Improved
    );
}

#[test]
fn setup_in_a_shorter_trace_and_changes_within_the_clocks_grain_do_not_count() {
    let setup = |at: At| if at.call == 4 && at.frame > 1 { 0.0 } else { rung(at) };
    assert_eq!(quiet(&Recipe::ladder(30, 10), &Recipe::ladder(5, 10), setup, setup).verdict, Verdict::Unchanged);
    let tiny = Recipe::new(vec![dispatch("", 1)], 5, 10);
    assert_eq!(quiet(&tiny, &tiny, |_| 110.0, |_| 140.0).verdict, Verdict::Unchanged);
}

#[test]
fn without_calls_the_regions_are_compared_with_a_warning() {
    let (base, new) =
        (Recipe::ladder(5, 10), Recipe { levels: vec![Level::Frame, Level::Pass], ..Recipe::ladder(5, 10) });
    let comparison = quiet(&base, &new, rung, |at| rung(at) * if at.call == 2 { 1.5 } else { 1.0 });
    assert_eq!(regressions(&comparison), [("step-4", Kind::Label, 50)]);
    assert_eq!(comparison.warnings, ["The timing levels differ: frame+pass+call against frame+pass."]);
}

#[test]
fn a_machine_that_stalls_most_executions_hides_no_slowdown() {
    let (recipe, mut random) = (calls_only(Recipe::ladder(20, 10)), Rng::with_seed(5));
    let mut run = |burden: f64| {
        recipe.build(|at| {
            let stall = if random.f64() < 0.6 { 4e6 * random.f64() } else { 0.0 };
            (rung(at) * if at.call == 2 { burden } else { 1.0 } * (1.0 + 0.05 * random.f64()) + stall) as u64
        })
    };
    assert_eq!(regressions(&Comparison::new(&run(1.0), &run(1.5), 5.0)), [("step-4", Kind::Call, 50)]);
}

#[test]
fn a_steady_shift_within_the_timestamp_floor_is_no_regression() {
    let ladder = Recipe::ladder(20, 10);
    let verdict = |shift: u64| {
        let run = |side, shift: u64| {
            Machine::new(1, 0.0001).run(side, &ladder, |at| (5000 + if at.call == 1 { shift } else { 0 }) as f64)
        };
        Comparison::new(&run(0, 0), &run(1, shift), 1.0).verdict
    };
    assert_eq!([verdict(FLOOR * 2 / 3), verdict(FLOOR * 2)], [Verdict::Unchanged, Verdict::Regressed]);
}
