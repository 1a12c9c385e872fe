//! Costs from cuts, on a simulated device whose true costs are known.

use crate::synthetic::{Recipe, dispatch};
use vklap_analyzer::{
    breakdown::{Breakdown, Kind},
    compare::{Assessment, Options},
    report::Report,
    summary::Summary,
};
use vklap_format::{
    Nanos,
    results::{
        Detailed, ExecutionId, Level, Results, Sample, SiteId,
        cuts::{Holds, Place, Stretch},
    },
};

/// A label, how many calls it has, and their mean cost. The last two are cut out.
const KINDS: [(&str, usize, f64); 4] =
    [("grass", 400, 200.0), ("props", 100, 2000.0), ("heroes", 4, 60e3), ("sky", 1, 300e3)];
const FRAMES: u32 = 3;
const EMPTY: f64 = 12e3;

/// What cuts do to the calls beside them, by kind.
struct Device {
    place: Place,
    /// A call's tail overlaps the next call, and shows only before a cut.
    tails: [f64; 4],
    /// How many times its cost in the frame a call takes where it cannot hide behind those that were cut out.
    exposure: [f64; 4],
}

const DEVICE: Device = Device { place: Place::Outside, tails: [1500.0, 2500.0, 4000.0, 4000.0], exposure: [1.0; 4] };

/// Each call's kind and its cost in the frame, in the order that they run.
struct Scene(Vec<(usize, f64)>);

impl Scene {
    fn new(random: &mut fastrand::Rng, is_shuffled: bool) -> Self {
        let kinds = (0..KINDS.len()).flat_map(|kind| std::iter::repeat_n(kind, KINDS[kind].1));
        let mut calls: Vec<_> = kinds.map(|kind| (kind, KINDS[kind].2 * (0.7 + 0.6 * random.f64()))).collect();
        if is_shuffled {
            random.shuffle(&mut calls);
        }
        Self(calls)
    }

    fn truth(&self, label: &str) -> f64 {
        self.0.iter().filter(|(kind, _)| KINDS[*kind].0 == label).map(|call| call.1).sum()
    }

    /// The device's speed drifts from lap to lap, and now and then something else holds up a stretch.
    fn measure(
        &self,
        device: &Device,
        random: &mut fastrand::Rng,
        cuts_after: impl Fn(&mut fastrand::Rng, usize) -> bool,
    ) -> Results {
        let calls = self.0.iter().map(|&(kind, _)| dispatch(KINDS[kind].0, 1)).collect();
        let recipe = Recipe { levels: vec![Level::Frame, Level::Isolated], ..Recipe::new(calls, FRAMES, 10) };
        let (slope, mut wander) = (0.004 * (random.f64() - 0.5), 0.0);
        let speeds = Vec::from_iter((0..10).map(|lap| {
            wander = 0.2 * wander + 0.03 * (random.f64() - 0.5);
            1.0 + slope * (f64::from(lap) - 4.5) + wander
        }));
        let mut results = recipe.build(|at| (self.0[at.call].1 * speeds[at.lap as usize - 1]) as u64);
        let first = results.sites.len() as u32;
        results.sites.extend(
            [Holds::Nothing, Holds::Calls, Holds::Single].map(|holds| Stretch::new(holds, device.place, None).site()),
        );
        let is_costly = |at: usize| self.0.get(at).is_some_and(|call| call.0 >= 2);
        for (lap, speed) in results.laps.iter_mut().skip(1).step_by(2).zip(speeds) {
            let mut ends: Vec<_> = (1..self.0.len())
                .filter(|&at| cuts_after(random, at - 1) | is_costly(at - 1) | is_costly(at))
                .collect();
            ends.push(self.0.len());
            let (buffer, mut now) = (lap.samples[self.0.len()], 0);
            lap.samples.clear();
            for execution in (0..FRAMES).map(ExecutionId) {
                let mut add = |site, start, time| {
                    lap.samples.push(Sample {
                        site: SiteId(site),
                        execution,
                        index: 0,
                        start: Nanos(start),
                        duration: Nanos(time),
                    })
                };
                let begun = now;
                add(first, now, EMPTY as u64);
                now += EMPTY as u64;
                for (&start, &end) in [0].iter().chain(&ends).zip(&ends) {
                    let tail = device.tails[self.0[end - 1].0];
                    let held_up = if random.u32(..200) == 0 { 300e3 } else { 0.0 };
                    let work = self.0[start..end].iter().map(|call| call.1 * device.exposure[call.0]).sum::<f64>();
                    let time = ((EMPTY + tail + work) * speed + 600.0 * (random.f64() - 0.5) + held_up) as u64;
                    add(first + 1 + u32::from(is_costly(start)), now, time);
                    (start..end)
                        .for_each(|call| add(call as u32, now + (call - start) as u64, time / (end - start) as u64));
                    now += time;
                }
                add(buffer.site.0, begun, now - begun);
            }
        }
        results
    }
}

fn by_chance(random: &mut fastrand::Rng, _: usize) -> bool {
    random.u32(..64) == 0
}

#[test]
fn intervals_hold_the_truth_nine_times_in_ten_despite_overlap_drift_and_outliers() {
    const SCENES: usize = 60;
    // By kind: its label, and the breakdown's first row for it.
    let (mut held, mut widths) = ([[0; 2]; KINDS.len()], 0.0);
    for seed in 0..SCENES {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let scene = Scene::new(&mut random, seed % 2 == 1);
        let results = scene.measure(&DEVICE, &mut random, by_chance);
        let (summary, breakdown) = (Summary::new(&results, 30), Breakdown::new(&results));
        for (kind, (label, ..)) in KINDS.into_iter().enumerate() {
            let holds = |interval: Option<[Nanos; 2]>, truth: f64| {
                usize::from(interval.is_some_and(|[low, high]| (low.0..=high.0).contains(&(truth as u64))))
            };
            let time = &summary.labels.iter().find(|one| one.path == label).unwrap().time;
            held[kind][0] += holds(time.ci95_ns, scene.truth(label));
            widths += time.margin().unwrap() * time.mean_ns.0 as f64 / summary.frame.mean_ns.0 as f64;
            // Those that are shown together with others claim nothing.
            held[kind][1] += breakdown.rows.iter().find(|row| row.path == label).map_or(1, |row| {
                let place: usize = row.id.as_ref().and_then(|id| id.rsplit('#').next()?.parse().ok()).unwrap();
                let own = scene.0.iter().filter(|call| call.0 == kind).skip(place - 1).take(row.calls as usize);
                holds(row.ci95_ns, own.map(|call| call.1).sum())
            });
        }
    }
    assert!(held.as_flattened().iter().all(|&held| 10 * held >= 9 * SCENES), "{held:?} of {SCENES}");
    let usual = widths / (SCENES * KINDS.len()) as f64;
    assert!(usual < 0.03, "intervals reach {usual} of the frame each way");
}

#[test]
fn each_label_gets_its_cost_and_the_rows_add_up_to_the_frame() {
    let mut random = fastrand::Rng::with_seed(1);
    let scene = Scene::new(&mut random, false);
    let results = scene.measure(&DEVICE, &mut random, by_chance);
    let (summary, breakdown) = (Summary::new(&results, 30), Breakdown::new(&results));
    let frame = summary.frame.mean_ns.0 as f64;
    for label in &summary.labels {
        let error = label.per_frame_ns.0 as f64 - scene.truth(&label.path);
        assert!(error.abs() < 0.015 * frame, "{} is {error} ns off", label.path);
    }
    let sum: u64 = breakdown.rows.iter().map(|row| row.per_frame_ns.0).sum();
    assert!((sum as f64 - frame).abs() < 10.0, "{sum} against {frame}");
    let groups = breakdown.rows.iter().filter(|row| row.kind == Kind::Calls).map(|row| (row.path.as_str(), row.calls));
    let expected = [("sky", 1.0), ("props", 100.0), ("grass", 400.0)];
    assert_eq!(Vec::from_iter(groups.filter(|group| group.0 != "heroes")), expected);
}

#[test]
fn what_small_draws_hide_in_the_frame_is_taken_from_them_and_not_from_large_plain_ones() {
    let mut random = fastrand::Rng::with_seed(1);
    let scene = Scene::new(&mut random, true);
    let device = Device { place: Place::Piece, tails: [1500.0; 4], exposure: [1.25, 1.0, 1.0, 1.0] };
    let summary = Summary::new(&scene.measure(&device, &mut random, by_chance), 30);
    let error = |label: &str| {
        summary.labels.iter().find(|one| one.path == label).unwrap().per_frame_ns.0 as f64 / scene.truth(label) - 1.0
    };
    assert!(error("heroes").abs() < 0.015 && error("grass").abs() < 0.15, "{:?}", ["heroes", "grass"].map(error));
}

#[test]
fn the_same_work_in_another_order_is_no_regression_though_its_cheapest_calls_are_fitted_otherwise() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut scene = Scene::new(&mut random, true);
        for (kind, cost) in &mut scene.0 {
            *cost = [2.0, *cost, 60e3, *cost][*kind];
        }
        // Every lap of a replay has the same neighbours and, with so few, much the same cuts.
        let [base, new] = [(); 2].map(|()| {
            random.shuffle(&mut scene.0);
            let cuts: Vec<_> = (0..scene.0.len()).map(|at| by_chance(&mut random, at)).collect();
            Detailed::from(scene.measure(&DEVICE, &mut random, |_, at| cuts[at]))
        });
        let comparison = Assessment::new(&base, &new, &Options::default()).unwrap().comparison;
        assert!(comparison.regressions.is_empty(), "seed {seed}: {:?}", comparison.regressions[0]);
        assert!(comparison.calls.iter().all(|call| call.change < 20.0), "seed {seed}: {:?}", comparison.calls);
    }
}

#[test]
fn a_change_within_the_fits_doubt_is_blamed_when_the_frame_shows_it() {
    let mut scene = Scene::new(&mut fastrand::Rng::with_seed(1), true);
    let measure = |scene: &Scene| Detailed::from(scene.measure(&DEVICE, &mut fastrand::Rng::with_seed(2), by_chance));
    let base = measure(&scene);
    scene.0.iter_mut().filter(|call| call.0 == 0).for_each(|grass| grass.1 *= 1.1);
    let comparison = Assessment::new(&base, &measure(&scene), &Options::default()).unwrap().comparison;
    assert_eq!(Vec::from_iter(comparison.regressions.iter().map(|change| change.path.as_str())), ["grass"]);
}

#[test]
fn calls_that_no_cut_ever_parts_are_one_row_and_are_warned_of() {
    let scene = Scene((0..200).map(|at| (at % 2, KINDS[at % 2].2)).collect());
    let results =
        scene.measure(&DEVICE, &mut fastrand::Rng::with_seed(1), |random, at| at % 2 == 1 && random.u32(..16) == 0);
    let first = &Breakdown::new(&results).rows[0];
    assert!(first.mixed && first.calls == 200.0 && first.share > 0.97, "{first:?}");
    assert!(Summary::new(&results, 30).warnings.concat().contains("could not be told apart"));
}

#[test]
fn a_report_says_when_the_devices_speed_moved_during_the_replay() {
    let says = |last: u64| {
        let mut run = Detailed::from(Recipe::ladder(3, 3).build(|_| 10_000));
        run.details.yardstick = [100, 100, 100, 100, last, last].map(Nanos).into();
        Report::detailed(&[("run".into(), run)], 30).terminal()
    };
    assert!(says(150).contains("a fixed piece of work took +50.0% in the last laps") && !says(110).contains("speed"));
}
