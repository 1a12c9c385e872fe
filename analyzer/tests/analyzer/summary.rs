use crate::synthetic::*;
use vklap_analyzer::{stats::Distribution, summary::Summary};
use vklap_format::{FrameNumber, Nanos, results::*};

fn summary(results: &Results) -> Summary {
    Summary::new(results, 30)
}

#[test]
fn statistics_equal_those_of_numpy_and_scipy() {
    let laps = [[1200, 1500, 1100, 9000], [1300, 1250, 1400, 1350], [1000, 2000, 1600, 1450]];
    let results = Recipe::new(vec![dispatch("", 1)], 4, 3).build(|at| laps[at.lap as usize - 1][at.frame as usize - 1]);
    let time = &summary(&results).calls[0].time;
    // np.percentile(x, [0, 25, 50, 75, 95, 99, 100]), and scipy.stats.t.interval(0.95, 2, mean, sem) of the laps' means.
    let quantiles = [time.min_ns, time.p25_ns, time.median_ns, time.p75_ns, time.p95_ns, time.p99_ns, time.max_ns];
    assert_eq!(quantiles, [1000, 1238, 1375, 1525, 5150, 8230, 9000].map(Nanos));
    assert_eq!((time.count, time.total_ns, time.mean_ns), (12, Nanos(24150), Nanos(2013)));
    assert_eq!(time.ci95_ns, Some([Nanos(0), Nanos(4578)]));
    assert!((time.spread - 287.5 / 1375.0).abs() < 1e-12);
}

#[test]
fn selection_finds_the_quantiles_that_sorting_does() {
    let mut random = fastrand::Rng::with_seed(3);
    for count in (1..200).chain([1000, 4097, 300_001]) {
        let range = [3, 1000, 1 << 40][count % 3];
        let mut values: Vec<u64> = (0..count).map(|_| random.u64(..range)).collect();
        let time = Distribution::of_laps([values.clone()]);
        values.sort();
        let found = [time.min_ns, time.p25_ns, time.median_ns, time.p75_ns, time.p95_ns, time.p99_ns, time.max_ns];
        for (percent, found) in [0, 25, 50, 75, 95, 99, 100].into_iter().zip(found) {
            let (rank, part) = ((count - 1) * percent / 100, ((count - 1) * percent % 100) as u64);
            let hundredfold = values[rank] * (100 - part) + values[(rank + 1).min(count - 1)] * part;
            assert!(hundredfold.abs_diff(found.0 * 100) <= 50, "p{percent} of {count}");
        }
    }
}

fn nested() -> Recipe {
    let calls = ["scene", "scene>shadows", "scene>shadows", "scene>sky", "post", ""].map(|path| dispatch(path, 1));
    Recipe::new(calls.into(), 5, 3)
}

#[test]
fn a_label_sums_its_calls_in_each_frame_or_else_reads_its_region() {
    for levels in [vec![Level::Frame, Level::Call], vec![Level::Frame, Level::Pass]] {
        let summary = summary(&Recipe { levels, ..nested() }.build(|at| 1000 << at.call));
        let labels = summary.labels.iter().map(|l| (l.path.as_str(), l.time.median_ns.0, l.exclusive.median_ns.0));
        let expected = [
            ("post", 16_000, 16_000),
            ("scene", 15_000, 1000),
            ("scene/sky", 8000, 8000),
            ("scene/shadows", 6000, 6000),
        ];
        assert_eq!(labels.collect::<Vec<_>>(), expected);
        assert_eq!(summary.labels[0].share, 16.0 / 63.0);
        assert_eq!((summary.laps, summary.frame.median_ns), (3, Nanos(63_000)));
    }
}

#[test]
fn calls_pool_by_command_and_pipeline_and_have_distinct_ids() {
    let mut recipe = nested();
    recipe.calls[4].shader = 2;
    recipe.calls[5].command = "vkCmdDraw";
    let summary = summary(&recipe.build(|at| 1000 << at.call));
    let totals = |groups: &[vklap_analyzer::summary::Group]| -> Vec<_> {
        groups.iter().map(|g| g.time.total_ns.0 / 15).collect()
    };
    assert_eq!((totals(&summary.commands), totals(&summary.pipelines)), (vec![32_000, 31_000], vec![47_000, 16_000]));
    assert_eq!(
        [&summary.calls[3].id, &summary.calls[4].id],
        ["scene/shadows/vkCmdDispatch#2", "scene/shadows/vkCmdDispatch#1"]
    );
    assert_eq!((summary.cpu[0].name.as_str(), summary.cpu[0].time.median_ns), ("vkQueueSubmit", Nanos(3000)));
}

#[test]
fn a_frame_is_the_union_of_its_command_buffers_on_all_queues() {
    let mut results = Recipe { levels: vec![Level::Frame], ..Recipe::new(vec![dispatch("", 1)], 1, 1) }.build(|_| 1000);
    results.run.queues.push("compute 0".into());
    let lap = &mut results.laps[0];
    lap.executions.push(Execution { queue: QueueId(1), submission: 2, ..lap.executions[0] });
    // The first runs from 1000 to 2000.
    let other = |start, duration| Sample {
        execution: ExecutionId(1),
        start: Nanos(start),
        duration: Nanos(duration),
        ..lap.samples[0]
    };
    let others = [other(1500, 1000), other(9000, 300)];
    lap.samples.extend(others);
    let summary = summary(&results);
    assert_eq!(summary.frame.median_ns, Nanos(1800));
    let queues: Vec<_> =
        summary.queues.iter().map(|q| (q.name.as_str(), q.time.median_ns.0, q.command_buffers.count)).collect();
    assert_eq!(queues, [("compute 0", 1300, 2), ("graphics 0", 1000, 1)]);
}

#[test]
fn frames_without_work_do_not_pull_the_median_down() {
    let summary = summary(&Recipe::ladder(9, 2).build(|at| if at.frame % 3 == 0 { 1000 } else { 0 }));
    assert_eq!((summary.frames, summary.frames_with_work, summary.frame.median_ns), (9, 3, Nanos(5000)));
}

#[test]
fn a_hitch_repeats_in_every_lap_and_names_its_call() {
    let results = Recipe::ladder(60, 5).build(|at| match (at.frame, at.call, at.lap) {
        (20, 1, _) => 91_000,
        (40, 3, 2) => 500_000,
        _ => 1000 << at.call,
    });
    let summary = summary(&results);
    let [hitch] = &summary.hitches[..] else { panic!("{:?}", summary.hitches) };
    assert_eq!((hitch.frame, hitch.median_ns, hitch.usual_ns), (FrameNumber(20), Nanos(120_000), Nanos(31_000)));
    assert_eq!(hitch.causes.iter().map(|c| (c.path.as_str(), c.extra_ns.0)).collect::<Vec<_>>(), [("step-2", 89_000)]);
    assert_eq!(summary.worst_frame, Some(FrameNumber(20)));
    let averages = [48, 49].map(|index| summary.frame_times[index].moving_average_ns.0);
    assert_eq!(averages, [31_000 + 89_000 / 30, 31_000]);
}

#[test]
fn a_heavy_frame_that_comes_regularly_is_no_hitch() {
    assert!(summary(&Recipe::ladder(60, 2).build(|at| if at.frame % 3 == 1 { 9000 } else { 1000 })).hitches.is_empty());
}

#[test]
fn the_cost_of_measuring_is_set_beside_the_true_total() {
    let mut results = Recipe::ladder(10, 3).build(|at| match (at.level, at.call) {
        (Level::Call, 0) => FLOOR,
        (Level::Call, _) => 2500 + FLOOR,
        _ => 1000,
    });
    results.laps[2].summary.dropped.reversed = 4;
    let summary = summary(&results);
    assert_eq!((summary.cost.calls_over_total, summary.cost.overlap_removed), (Some(2.1), Some(0.5)));
    assert_eq!(
        summary.calls.iter().filter(|call| call.near_floor).map(|call| &call.path).collect::<Vec<_>>(),
        ["step-1"]
    );
    assert_eq!(summary.warnings, ["4 samples dropped: 4 reversed."]);
}

#[test]
fn an_idle_gpu_means_that_the_replayer_set_the_pace() {
    let pace = |idle| summary(&Recipe { idle, ..Recipe::ladder(10, 2) }.build(|_| 1000)).pace.unwrap();
    let (starved, fed) = (pace(15_000), pace(1250));
    assert_eq!(
        (starved.gpu_busy, starved.set_by_replayer, fed.gpu_busy, fed.set_by_replayer),
        (0.25, true, 0.8, false)
    );
}

#[test]
fn more_pipelines_than_lavapipe_keeps_compiled_are_warned_of_on_lavapipe_alone() {
    let warns = |pipelines, vendor_id| {
        let mut results =
            Recipe::new((0..pipelines).map(|shader| dispatch("", shader)).collect(), 1, 1).build(|_| 9000);
        results.run.device.vendor_id = vendor_id;
        summary(&results).warnings.iter().any(|warning| warning.contains("keeps only 1,024 compiled shaders"))
    };
    assert_eq!([warns(1025, 0x10005), warns(1024, 0x10005), warns(1025, 0x10de)], [true, false, false]);
}
