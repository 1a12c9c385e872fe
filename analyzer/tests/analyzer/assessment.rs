//! Comparisons that add up.

use crate::{
    compare::{Machine, calls_only, normal, regressions, rung},
    synthetic::*,
};
use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Value, json};
use vklap_analyzer::compare::{Assessment, Blame, Comparison, Kind, Options, Verdict};
use vklap_format::{CallNumber, FrameNumber, Nanos, results::*};

fn assess(base: impl Into<Detailed>, new: impl Into<Detailed>) -> Assessment {
    Assessment::new(&base.into(), &new.into(), &Options::default()).unwrap()
}

fn json_of(assessment: &Assessment) -> Value {
    serde_json::to_value(assessment).unwrap()
}

/// Ten laps with no noise, in which each call takes its microseconds.
fn exact(calls: &[(&str, u64, u64)]) -> Results {
    let recipe = Recipe::new(calls.iter().map(|&(path, shader, _)| dispatch(path, shader)).collect(), 6, 10);
    recipe.build(|at| calls[at.call].2 * 1000)
}

fn losses(calls: &[Blame]) -> Vec<i64> {
    calls.iter().map(|call| call.lost_ns / 1000).collect()
}

/// In frame `f`, the site `s` is call `100 f + s` of the trace.
fn numbered(results: Results, size: Size) -> Detailed {
    let calls = results.sites.iter().filter(|site| site.kind == SiteKind::Call).count() as u32;
    let runs = (1..=results.run.frames.last.0).flat_map(|frame| {
        let number = move |site| CallNumber(u64::from(frame * 100 + site));
        (0..calls).map(move |site| CallRun::new(FrameNumber(frame), SiteId(site), number(site), SizeId(0), 0))
    });
    let mut detailed = Detailed::from(results);
    (detailed.details.runs, detailed.details.sizes) = (runs.collect(), vec![size]);
    detailed
}

#[test]
fn base_new_and_change_follow_from_one_another_however_noisy_the_laps() {
    for seed in 0..20 {
        let (recipe, mut machine) = (Recipe::ladder(5, 10), Machine::new(seed, 0.2));
        let base = machine.run(0, &recipe, rung);
        let mut new = machine.run(1, &recipe, |at| rung(at) * if at.call == 4 { 3.0 } else { 1.0 });
        new.run.alternation += seed % 2;
        let Assessment { comparison, total, .. } = assess(base, new);
        let Comparison { frame, regressions, improvements, calls, .. } = comparison;
        for row in [frame.unwrap(), total.unwrap()].iter().chain(&regressions).chain(&improvements).chain(&calls) {
            assert_eq!(row.new_ns.0 as i64 - row.base_ns.0 as i64, row.lost_ns, "{row:?}");
            assert!((row.new_ns.0 as f64 / row.base_ns.0 as f64 - 1.0 - row.change).abs() < 1e-12, "{row:?}");
        }
    }
}

#[test]
fn it_leads_with_the_frame_and_accounts_for_the_loss() {
    let base = exact(&[("sky", 1, 1000), ("grass", 2, 2000), ("water", 3, 1000)]);
    let found = assess(base, exact(&[("sky", 1, 1500), ("grass", 2, 3000), ("water", 3, 800)]));
    let lead = "The frame, over frames 1-6, went from 4.00 ms to 5.30 ms (+32.5%). 2 regressions, led by grass";
    assert!(found.headline().starts_with(lead), "{}", found.headline());
    let json = json_of(&found);
    assert_eq!([&json["total"]["base_ns"], &json["total"]["new_ns"]], [24_000_000, 31_800_000]);
    let causes = json["blame"]["causes"].as_array().unwrap().iter().map(|it| json!([it["path"], it["lost_ns"]]));
    assert_eq!(Value::from_iter(causes), json!([["grass", 1_000_000], ["sky", 500_000], ["water", -200_000]]));
    assert_eq!([&json["blame"]["lost_ns"], &json["blame"]["left_over_ns"]], [1_300_000, 0]);
    assert_eq!(json["blame"]["frames"], json!([]));
}

#[test]
fn a_loss_in_two_frames_names_them_and_their_call_and_not_a_small_steady_one() {
    let ladder = Recipe::ladder(20, 10);
    let new = ladder.build(|at| match (at.call, at.frame) {
        (1, 7 | 12) => 200_000 + u64::from(at.frame) * 1_000_000,
        (0, _) => 120_000,
        _ => rung(at) as u64,
    });
    let found = assess(ladder.build(|at| rung(at) as u64), numbered(new, Size::default()));
    let first = &found.comparison.regressions[0];
    assert_eq!((&*first.path, first.lost_ns), ("step-2", 950_000));
    let frames = json_of(&found)["blame"]["frames"].take();
    let named = frames.as_array().unwrap().iter().map(|it| json!([it["frame"], it["lost_ns"], it["calls"][0]["call"]]));
    assert_eq!(Value::from_iter(named), json!([[12, 12_020_000, 1201], [7, 7_020_000, 701]]));
    assert!(found.terminal().contains("Frame 12 went from 3.10 ms to 15.1 ms. From step-2"), "{}", found.terminal());
}

#[test]
fn a_loss_that_no_call_has_is_left_over_and_a_barrier_can_take_the_blame() {
    let ladder = Recipe::ladder(5, 10);
    let slow_whole = ladder.build(|at| rung(at) as u64 * if at.level == Level::Frame { 2 } else { 1 });
    let blame = json_of(&assess(ladder.build(|at| rung(at) as u64), slow_whole))["blame"].take();
    assert_eq!([&blame["causes"], &blame["left_over_ns"]], [&json!([]), &json!(3_100_000)]);
    assert_eq!(blame["ruled_out"], json!(["calls"]));

    let with_barrier = |time| {
        let mut results = exact(&[("sky", 1, 1000), ("wait", 2, time)]);
        let barrier = &mut results.sites[1];
        (barrier.kind, barrier.command, barrier.pipeline) = (SiteKind::Barrier, "vkCmdPipelineBarrier".into(), None);
        results
    };
    let found = assess(with_barrier(10), with_barrier(510));
    let first = &found.comparison.regressions[0];
    assert_eq!((&*first.path, &*first.name, first.lost_ns), ("wait", "vkCmdPipelineBarrier", 500_000));
    assert_eq!(assess(with_barrier(10), with_barrier(20)).comparison.verdict, Verdict::Unchanged);
}

#[test]
fn the_loads_and_stores_of_a_pass_can_take_the_blame() {
    // A dispatch that is cut out, then a pass with no calls.
    let run = |clear: u64| {
        let calls = vec![dispatch("", 1), dispatch("shadow", 2)];
        let recipe = Recipe { levels: vec![Level::Frame, Level::Isolated], ..Recipe::new(calls, 3, 10) };
        let mut results = recipe.build(|at| [1_000_000, clear][at.call]);
        let (first, pass) = (results.sites.len() as u32, &mut results.sites[1]);
        (pass.kind, pass.command, pass.pipeline) = (SiteKind::Pass, "vkCmdBeginRenderPass".into(), None);
        let stretches = [(cuts::Holds::Single, None), (cuts::Holds::PassStart, Some(SiteId(1)))];
        results
            .sites
            .extend(stretches.map(|(holds, pass)| cuts::Stretch::new(holds, cuts::Place::Outside, pass).site()));
        for lap in results.laps.iter_mut().filter(|lap| lap.summary.level == Level::Isolated) {
            let cut = |&sample: &Sample| match sample.site.0 {
                0 => vec![Sample { site: SiteId(first), ..sample }, sample],
                1 => vec![Sample { site: SiteId(first + 1), ..sample }],
                _ => vec![sample],
            };
            lap.samples = lap.samples.iter().flat_map(cut).collect();
        }
        results
    };
    let first = assess(run(100_000), run(400_000)).comparison.regressions.remove(0);
    assert_eq!(
        (&*first.path, &*first.name, first.lost_ns),
        ("shadow", "loads and stores of vkCmdBeginRenderPass", 300_000)
    );
}

/// The kernels of attention give way to one, between two that stay. All have one size.
fn attention(fused: u64, names: bool) -> Assessment {
    let mut runs = [
        exact(&[("", 1, 4000), ("", 2, 50), ("", 3, 550), ("", 4, 4000)]),
        exact(&[("", 1, 4000), ("", 5, fused), ("", 4, 4000)]),
    ];
    for pipeline in runs.iter_mut().flat_map(|run| &mut run.pipelines).filter(|_| names) {
        pipeline.name = Some(format!("kernel {}", pipeline.shaders[0].hash));
    }
    let [base, new] = runs;
    assess(base, new)
}

#[test]
fn replaced_kernels_are_removed_and_added_and_judged_by_their_net_cost() {
    for names in [false, true] {
        let even = attention(700, names);
        let Comparison { verdict, added, removed, .. } = &even.comparison;
        assert_eq!((*verdict, losses(added), losses(removed)), (Verdict::Unchanged, vec![700], vec![-550, -50]));
        assert_eq!(json_of(&even)["net_added_ns"], 100_000);
        assert_eq!(regressions(&attention(1460, names).comparison), [("", Kind::Added, 10)]);
        assert_eq!(attention(100, names).comparison.verdict, Verdict::Improved);
    }
}

#[test]
fn a_pipeline_in_the_place_of_another_is_its_edit_only_with_the_same_name_and_size() {
    let run = |shader, name: Option<&str>, size: &str| {
        let mut results = exact(&[("", 1, 1000), ("", shader, 100)]);
        (results.pipelines[1].name, results.sites[1].size) = (name.map(Into::into), size.into());
        results
    };
    let added = |base, new| assess(base, new).comparison.added.len();
    assert_eq!(added(run(2, None, "4x1x1 groups"), run(3, None, "4x1x1 groups")), 0);
    assert_eq!(added(run(2, Some("blur"), "4x1x1 groups"), run(3, Some("blur"), "8x1x1 groups")), 0);
    assert_eq!(added(run(2, None, "4x1x1 groups"), run(3, None, "8x1x1 groups")), 1);
    assert_eq!(added(run(2, Some("soft_max"), "4x1x1 groups"), run(3, Some("flash"), "4x1x1 groups")), 1);
}

#[test]
fn work_that_moved_is_no_regression_but_a_gain_elsewhere_hides_no_slower_call() {
    let split = |near: usize, far: usize| exact(&[vec![("near", 1, 100); near], vec![("far", 2, 100); far]].concat());
    assert_eq!(assess(split(10, 10), split(15, 5)).comparison.verdict, Verdict::Unchanged);
    assert_eq!(regressions(&assess(split(10, 10), split(15, 8)).comparison), [("near", Kind::Call, 50)]);
    let timed = |near, far| exact(&[("near", 1, near), ("far", 2, far)]);
    assert_eq!(regressions(&assess(timed(100, 100), timed(150, 50)).comparison), [("near", Kind::Call, 50)]);
}

#[test]
fn a_program_whose_frames_do_not_repeat_is_judged_by_its_total() {
    // Twelve kernels, cut into submissions of `each`.
    let run = |each: usize, slow: u64| {
        let recipe = Recipe::new((0..12).map(|shader| dispatch("", shader)).collect(), 12 / each as u32, 10);
        recipe.build(|at| if at.call / each + 1 == at.frame as usize { 1_000_000 + slow } else { 0 })
    };
    let recut = assess(run(2, 0), run(4, 0));
    assert_eq!((recut.comparison.verdict, &json_of(&recut)["lead"]), (Verdict::Unchanged, &json!("total")));
    let slower = assess(run(4, 0), run(2, 250_000));
    assert!(slower.headline().starts_with("The total went from 12.0 ms to 15.0 ms (+25.0%). 12 regressions"));
    assert!(slower.headline().ends_with("+25.0%, +250 µs in all."), "{}", slower.headline());
}

#[test]
fn once_kernels_are_replaced_the_total_alone_decides_and_more_repeats_are_no_slowdown() {
    // Each kernel is a submission.
    let run = |kernels: &[(u64, u64)], repeats: u32| {
        let calls = kernels.iter().map(|kernel| dispatch(&format!("kernel {}", kernel.0), kernel.0)).collect();
        let runs_now = |at: At| (at.frame as usize - 1) % kernels.len() == at.call;
        Recipe::new(calls, kernels.len() as u32 * repeats, 10).build(|at| u64::from(runs_now(at)) * kernels[at.call].1)
    };
    let kernels = [(1, 9_000_000), (2, 500_000), (3, 200_000), (4, 300_000)];
    let fused = |time| assess(run(&kernels, 4), run(&[(1, 9_000_000), (2, 600_000), (5, time)], 4)).comparison.verdict;
    assert_eq!([400_000, 1_400_000].map(fused), [Verdict::Unchanged, Verdict::Regressed]);
    assert_eq!(assess(run(&kernels, 4), run(&kernels, 8)).comparison.verdict, Verdict::Unchanged);
}

#[test]
fn calls_in_another_order_are_matched_by_their_marks() {
    let run = |calls: &[(u64, u64)]| {
        let mut run = Detailed::from(exact(&calls.iter().map(|call| ("", 1, call.1)).collect::<Vec<_>>()));
        let identity = |(site, &(mark, _))| Identity::new(SiteId(site), format!("@{mark}"), Some(mark));
        run.details.identities = (0..).zip(calls).map(identity).collect();
        run
    };
    let found = assess(run(&[(7, 100), (8, 9000), (9, 300)]), run(&[(8, 9000), (6, 10), (9, 300), (7, 200)]));
    assert_eq!(regressions(&found.comparison), [("", Kind::Call, 100)]);
}

/// Scenes one after another, each with its frames, its microseconds a call, and four calls of a pipeline of its own.
fn scenes(scenes: &[(u32, u64)]) -> Results {
    let calls = (0..scenes.len() * 4).map(|call| dispatch(&format!("scene {}", call / 4), call as u64 / 4)).collect();
    let of_frame: Vec<_> = (0..scenes.len()).flat_map(|scene| vec![scene; scenes[scene].0 as usize]).collect();
    let mut results = Recipe::new(calls, of_frame.len() as u32, 10)
        .build(|at| u64::from(of_frame[at.frame as usize - 1] == at.call / 4) * scenes[at.call / 4].1 * 1000);
    results.run.command_names = vec!["vkQueuePresentKHR".into()];
    results
}

#[test]
fn the_gate_is_of_each_runs_own_phase_and_slower_loading_is_said() {
    let found = assess(scenes(&[(20, 10), (10, 1000)]), scenes(&[(26, 20), (10, 1000)]));
    assert_eq!(found.comparison.verdict, Verdict::Unchanged);
    assert!(found.headline().contains("over frames 21-30 of the base and 27-36 of the new run, went from 4.00 ms to"));
    assert_eq!(found.total.unwrap().lost_ns, 2_080_000 - 800_000);
    assert!(found.comparison.warnings[0].contains("outside 27-36 are slower"), "{:?}", found.comparison.warnings);
}

#[test]
fn a_scene_that_becomes_the_heaviest_is_set_against_its_own_old_self() {
    let base = scenes(&[(6, 1), (10, 100), (10, 1000)]);
    let found = assess(base, scenes(&[(8, 1), (10, 5000), (10, 1000)])).comparison;
    assert_eq!((regressions(&found), found.added.len()), (vec![("scene 1", Kind::Call, 4900)], 0));
}

#[test]
fn chosen_frames_are_all_that_counts() {
    let ladder = Recipe::ladder(10, 10);
    let [base, new] =
        [1, 2].map(|slow| ladder.build(|at| rung(at) as u64 * if at.frame == 9 { slow } else { 1 }).into());
    let within = |frames: &str| {
        let mut options = Options::default();
        options.frames = frames.parse().ok();
        Assessment::new(&base, &new, &options)
    };
    assert_eq!(within("1-8").unwrap().comparison.verdict, Verdict::Unchanged);
    let total = within("9-").unwrap().total.unwrap();
    assert_eq!([total.base_ns, total.new_ns], [Nanos(6_200_000), Nanos(9_300_000)]);
    assert!(within("11-20").unwrap_err().to_string().contains("measured frames 1-10"));
}

#[test]
fn it_says_what_changed_in_the_work() {
    let run = |area: &str, draws: usize, has_counters: bool| {
        let calls = [vec![Call { command: "vkCmdDraw", ..dispatch("", 1) }; draws], vec![dispatch("", 2); 2]].concat();
        let mut results = Recipe::new(calls, 4, 10).build(|_| 10_000);
        let (pass, draw) = (SiteId(results.sites.len() as u32), results.sites[0].clone());
        results.sites.push(Site { kind: SiteKind::Pass, size: area.into(), ..draw });
        results.sites[..draws].iter_mut().for_each(|draw| draw.pass = Some(pass));
        let counted = |site| Counters {
            site: SiteId(site),
            executions: 4,
            vertices: 1200,
            primitives: 400,
            vertex_invocations: 0,
            fragment_invocations: 0,
            compute_invocations: 0,
        };
        results.counters = (0..draws as u32).map(counted).filter(|_| has_counters).collect();
        results
    };
    let said = assess(run("320x240", 10, true), run("400x300", 15, true)).terminal();
    let work =
        "resolution from 320x240 to 400x300; draws a frame from 10 to 15; triangles a frame from 1,000 to 1,500.";
    assert!(said.contains(work), "{said}");
    let sized = |results, vertices| {
        let mut size = Size::default();
        size.vertices = vertices;
        numbered(results, size)
    };
    let said = assess(sized(run("", 8, true), 3), sized(run("", 8, false), 6)).terminal();
    assert!(said.contains("The work changed: vertices a frame from 30 to 60."), "{said}");
    assert!(!assess(run("320x240", 10, true), run("320x240", 10, true)).terminal().contains("work changed"));
}

#[test]
fn separate_runs_are_inconclusive_where_the_yardstick_moved_enough_to_explain_them() {
    let run = |alternation, slowness: f64, yardstick: f64, driver: &str| {
        let mut results = Machine::new(alternation, 0.002).run(0, &Recipe::ladder(5, 10), |at| rung(at) * slowness);
        (results.run.alternation, results.run.device.driver) = (alternation, driver.into());
        let mut run = Detailed::from(results);
        run.details.yardstick = vec![Nanos((yardstick * 1e6) as u64); 10];
        run
    };
    let against_base = |new| assess(run(1, 1.0, 1.0, "old"), new);
    let loaded = against_base(run(2, 4.41, 3.0, "old"));
    assert_eq!(loaded.comparison.verdict, Verdict::Inconclusive);
    assert!(loaded.headline().contains("speed moved") && loaded.headline().contains("1.00 ms to 3.00 ms"));
    let cases = [
        (run(2, 0.3, 0.4, "old"), Verdict::Inconclusive),
        // A quicker machine may hide a slowdown.
        (run(2, 1.0, 0.7, "old"), Verdict::Inconclusive),
        (run(2, 1.0, 1.0, "old"), Verdict::Unchanged),
        (run(2, 1.3, 1.0, "old"), Verdict::Regressed),
        (run(2, 1.3, 0.7, "old"), Verdict::Regressed),
        (run(2, 3.0, 1.2, "old"), Verdict::Regressed),
        (run(2, 2.0, 2.0, "new"), Verdict::Regressed),
        // Laps that alternate share the machine's state.
        (run(1, 2.0, 2.0, "old"), Verdict::Regressed),
    ];
    for (case, (new, verdict)) in cases.into_iter().enumerate() {
        assert_eq!(against_base(new).comparison.verdict, verdict, "case {case}");
    }
}

/// The verdict and the laps of a replay that doubles them from 3 to 96, with 10% of noise in each call of each lap.
fn until_sure(seed: u64, slowness: f64, threshold: f64, counts_looks: bool) -> (Verdict, u32) {
    let mut random = Rng::with_seed(seed);
    let noise: Vec<_> = (0..2 * 96).map(|_| (normal(&mut random) * 0.1).exp()).collect();
    let mut looks = (1..=6).map(|look| {
        let recipe = calls_only(Recipe::new(vec![dispatch("", 1)], 1, 3 << (look - 1)));
        let [base, new] = [(0, 1e6), (1, 1e6 * slowness)].map(|(side, time)| {
            let mut run = Detailed::from(recipe.build(|at| (time * noise[at.lap as usize * 2 - 2 + side]) as u64));
            run.details.looks = if counts_looks { look } else { 0 };
            run
        });
        (Assessment::new(&base, &new, &Options::new(threshold)).unwrap().comparison.verdict, recipe.laps)
    });
    looks.find(|look| look.0 != Verdict::Inconclusive).unwrap_or((Verdict::Inconclusive, 96))
}

#[test]
fn adding_laps_until_sure_finds_a_small_slowdown_and_raises_no_more_false_alarms() {
    let regressed = |seeds: u64, slowness, threshold, counts_looks| {
        let regressed = |&seed: &u64| until_sure(seed, slowness, threshold, counts_looks).0 == Verdict::Regressed;
        (0..seeds).into_par_iter().filter(regressed).count()
    };
    // With a threshold of 0, only the test's confidence stands between noise and an alarm.
    let [spent, naive] = [true, false].map(|counts_looks| regressed(400, 1.0, 0.0, counts_looks));
    assert!(spent <= 4 && spent < naive, "{spent} and {naive} of 400");
    let found = regressed(50, 1.1, 5.0, true);
    assert!(found >= 48, "{found} of 50");
    assert_eq!(until_sure(1, 100.0, 5.0, true), (Verdict::Regressed, 3));
}

#[test]
fn a_row_of_the_whole_run_counts_its_calls_in_the_whole_run() {
    // Two calls of one kernel in each of five submissions that otherwise differ.
    let run = |time: u64| {
        let recipe = Recipe::new((0..12).map(|call| dispatch("", call.max(1))).collect(), 5, 10);
        recipe.build(|at| if at.call < 2 { time } else { 1_000_000 * u64::from(at.call / 2 == at.frame as usize) })
    };
    let slower = assess(run(100_000), run(200_000));
    assert!(slower.headline().contains("led by 10× vkCmdDispatch"), "{}", slower.headline());
    assert!(slower.headline().ends_with("+1.00 ms in all."), "{}", slower.headline());
}

#[test]
fn a_call_that_mostly_reads_zero_is_shown_by_its_mean() {
    let run = |noise: u64| {
        let fill = |frame: u32, lap: u32| u64::from(frame == 1) * (600_000 + (u64::from(lap) + noise) % 3 * 6000);
        let recipe = Recipe::new(vec![dispatch("work", 1), dispatch("fill", 2)], 6, 10);
        recipe.build(|at| if at.call == 0 { 9_000_000 } else { fill(at.frame, at.lap) })
    };
    let calls = assess(run(0), run(1)).comparison.calls;
    let fill = calls.iter().find(|call| call.path == "fill").unwrap();
    assert!(fill.base_ns.0.abs_diff(101_000) < 1000, "{fill:?}");
}

#[test]
fn a_gain_that_is_not_sure_is_not_called_no_change() {
    let recipe = Recipe::new(vec![dispatch("work", 1)], 6, 10);
    let run = |gain: u64| recipe.build(|at| 1_000_000 - gain * u64::from(at.lap % 2));
    let headline = assess(run(0), run(150_000)).headline();
    assert!(headline.ends_with("(-7.8%). Nothing slowed by 5.0% or more, and no gain is sure."), "{headline}");
}
