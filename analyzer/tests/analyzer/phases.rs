//! Phases, compute runs, units and stalls.

use crate::synthetic::*;
use serde_json::{Value, json};
use vklap_analyzer::report::{Options, Report};
use vklap_format::{CallNumber, FrameNumber, Nanos, ThreadId, results::*};

const MS: u64 = 1_000_000;

struct Read {
    run: Value,
    text: String,
}

fn read_with(results: impl Into<Detailed>, frames: &str, unit: &str) -> Result<Read, String> {
    let (files, mut options) = ([("made".to_owned(), results.into())], Options::default());
    (options.frames, options.unit) = (frames.parse().ok(), unit.parse().ok());
    let report = Report::with(&files, &options).map_err(|error| error.to_string())?;
    let folder = tempfile::TempDir::new().unwrap();
    report.write(folder.path()).unwrap();
    let json: Value = serde_json::from_slice(&std::fs::read(folder.path().join("summary.json")).unwrap()).unwrap();
    Ok(Read { run: json["runs"][0].clone(), text: report.terminal() })
}

fn read(results: impl Into<Detailed>) -> Read {
    read_with(results, "", "").unwrap()
}

impl Read {
    /// These fields of each row of a list.
    fn rows(&self, list: &str, fields: &[&str]) -> Value {
        let rows = self.run.pointer(list).unwrap().as_array().unwrap().iter();
        rows.map(|row| fields.iter().map(|field| row[field].clone()).collect::<Value>()).collect()
    }

    fn phases(&self) -> Value {
        self.rows("/phases", &["kind", "first", "last", "focus"])
    }

    #[track_caller]
    fn says(&self, words: &str) {
        assert!(self.text.contains(words), "{words} in {}", self.text);
    }
}

fn draw(path: &str, shader: u64) -> Call {
    Call { command: "vkCmdDraw", ..dispatch(path, shader) }
}

fn upload() -> Call {
    Call { command: "vkCmdCopyBufferToImage", ..dispatch("upload", 0) }
}

/// The program makes a call `after` the submission of a frame, which is at as many milliseconds as its number.
fn record(results: &mut Results, command: &str, frame: u32, after: u64, duration: u64) {
    results.run.command_names.push(command.into());
    let (command, start) = (results.run.command_names.len() as u16 - 1, Nanos(u64::from(frame) * MS + after));
    let (thread, frame, duration) = (ThreadId(7), FrameNumber(frame), Nanos(duration));
    results.recorded_calls.push(RecordedCall { command, thread, frame, start, duration });
}

/// A loading screen of 3 ms with uploads of up to a second, then a race of 120 ms that has the screen's draw too.
fn game(loading: u32, racing: u32, levels: &[Level], extra: impl Fn(At) -> u64) -> Results {
    let mut calls = vec![draw("hud", 1), upload(), draw("race>track", 2), draw("race>karts", 3)];
    calls.push(draw("race>sparks", 3));
    let recipe = Recipe { levels: levels.into(), ..Recipe::new(calls, loading + racing, 2) };
    let mut results = recipe.build(|at| match (at.frame <= loading, at.call) {
        (true, 0) => 2 * MS,
        (true, 1) => MS * if at.frame % 10 == 2 { 1000 } else { 1 },
        (true, _) => 0,
        (false, call) => [10, 0, 80, 30, 0][call] * MS + extra(at),
    });
    (1..=loading).for_each(|frame| record(&mut results, "vkCreateImage", frame, 1, 1));
    (1..=loading + racing).for_each(|frame| record(&mut results, "vkQueuePresentKHR", frame, 2, 1));
    results
}

const ALL: [Level; 3] = [Level::Frame, Level::Pass, Level::Call];

#[test]
fn the_race_is_described_however_long_loading_takes_and_at_every_level() {
    for (loading, racing) in [(24, 24), (200, 12)] {
        for levels in [&ALL[..], &ALL[..2], &ALL[..1]] {
            let report = read(game(loading, racing, levels, |_| 0));
            let (run, first, last) = (&report.run, loading + 1, loading + racing);
            assert_eq!(report.phases().as_array().unwrap().last().unwrap(), &json!(["steady", first, last, true]));
            report.says(&format!("A frame takes 120 ms of GPU time (p95 120 ms) in frames {first}-{last}."));
            assert_eq!([&run["frame"]["count"], &run["frames_with_work"]], [racing * 2, last]);
            assert!(run["typical_frame"].as_u64().unwrap() >= first.into());
            assert_eq!(run["frame_times"].as_array().unwrap().len(), last as usize);
        }
    }
}

#[test]
fn lists_keep_every_call_and_are_ranked_in_the_race() {
    let report = read(game(24, 24, &ALL, |_| 0));
    assert_eq!(report.phases(), json!([["loading", 1, 24, false], ["steady", 25, 48, true]]));
    assert_eq!(report.run["hitches"], json!([]));
    let calls =
        json!([["race/track", 48, 80 * MS], ["race/karts", 48, 30 * MS], ["hud", 96, 10 * MS], ["upload", 48, 0]]);
    assert_eq!(report.rows("/calls", &["path", "count", "per_frame_ns"]), calls);
    let rows = json!([["race/track", 80 * MS], ["race/karts", 30 * MS], ["hud", 10 * MS], ["", 0]]);
    assert_eq!(report.rows("/breakdown", &["path", "per_frame_ns"]), rows);
    let labels = report.rows("/labels", &["path", "median_ns", "per_frame_ns"]);
    assert_eq!([&labels[3], &labels[4]], [&json!(["hud", 10 * MS, 10 * MS]), &json!(["upload", MS, 0])]);
    report.says("The costliest call, at 66.7%, is race/track");
}

#[test]
fn hitches_and_regular_heavy_frames_stay_in_their_phase() {
    let slow = [11, 30, 31, 32, 33, 34, 35, 70];
    let report = read(game(10, 60, &ALL, |at| if at.call == 4 && slow.contains(&at.frame) { 900 * MS } else { 0 }));
    assert_eq!(report.phases(), json!([["loading", 1, 10, false], ["steady", 11, 70, true]]));
    assert_eq!(report.rows("/hitches", &["frame"]), json!(slow.map(|frame| [frame])));
    report.says("Hitches are 50.0% of the time");
    for period in [2, 3, 10] {
        let report = read(game(10, 60, &ALL, |at| if at.call == 4 && at.frame % period == 0 { 900 * MS } else { 0 }));
        assert_eq!(report.phases()[1], json!(["steady", 11, 70, true]));
        // With a period of 2, the median of all samples is 570 ms, which no frame takes.
        report.says("A frame takes 120 ms");
    }
}

#[test]
fn of_scenes_that_take_about_as_long_the_one_with_most_calls_matters() {
    let calls = [1, 2, 2, 2, 3].map(|shader| draw("", shader));
    for noise in [900, 1100] {
        let times = [[noise, 0, 0, 0, 0], [0, 333, 333, 333, 0], [0, 0, 0, 0, 100]];
        let report = read(Recipe::new(calls.to_vec(), 30, 2).build(|at| times[(at.frame as usize - 1) / 10][at.call]));
        assert_eq!(
            report.phases(),
            json!([["steady", 1, 10, false], ["steady", 11, 20, true], ["steady", 21, 30, false]])
        );
    }
}

#[test]
fn a_short_game_between_long_menus_is_a_phase_of_its_own() {
    let recipe = Recipe::new([1, 2, 3, 3].map(|shader| draw("", shader)).into(), 212, 2);
    let report = read(recipe.build(|at| if at.call == 0 || (101..=112).contains(&at.frame) { MS } else { 0 }));
    let phases = json!([["steady", 1, 100, false], ["steady", 101, 112, true], ["steady", 113, 212, false]]);
    assert_eq!(report.phases(), phases);
}

#[test]
fn frames_that_do_the_same_are_split_by_time_only_if_several_laps_agree() {
    let phases = |call: &Call, laps| {
        read(Recipe::new(vec![call.clone()], 20, laps).build(|at| if at.frame <= 8 { 3 * MS } else { 119 * MS }))
            .phases()
    };
    for call in [draw("", 1), upload()] {
        assert_eq!(phases(&call, 2), json!([["steady", 1, 8, false], ["steady", 9, 20, true]]));
        assert_eq!(phases(&call, 1), json!([["steady", 1, 20, true]]));
    }
}

#[test]
fn a_label_can_be_the_unit_of_a_program_that_presents() {
    let report = read_with(game(10, 30, &ALL, |_| 0), "", "label:karts").unwrap();
    report.says("It has 30 regions of \"karts\", and one takes 30.0 ms");
}

#[test]
fn submissions_that_each_draw_a_picture_are_frames_without_setup_and_read_back() {
    let recipe = Recipe::new(vec![upload(), draw("", 1), draw("shadows", 2)], 14, 2);
    let report = read(recipe.build(|at| match (at.frame, at.call) {
        (1 | 14, 0) => 50 * MS,
        (2..=13, 1) => MS,
        (3 | 6 | 9 | 12, 2) => MS,
        _ => 0,
    }));
    assert_eq!(report.phases(), json!([["loading", 1, 1, false], ["steady", 2, 13, true], ["ending", 14, 14, false]]));
    assert_eq!((&report.run["compute"], &report.run["hitches"]), (&json!(false), &json!([])));
    report.says("A frame takes 1.00 ms");
}

#[test]
fn frames_narrow_a_report_and_must_be_among_those_measured() {
    let report = read_with(game(24, 24, &ALL, |_| 0), "3-11", "").unwrap();
    assert_eq!((&report.run["frames"], &report.run["frame"]["median_ns"]), (&json!(9), &json!(3 * MS)));
    assert_eq!(report.run["executed"], json!({"vkCmdCopyBufferToImage": 9, "vkCmdDraw": 9}));
    let error = read_with(game(24, 24, &ALL, |_| 0), "49-", "").err().unwrap();
    assert_eq!(error, "made: --frames has none of the measured frames, which are 1-48.");
}

/// Each call's run in each frame, numbered 100 to a frame. `size` gives its size and its constants.
fn detailed(results: Results, size: impl Fn(u32, usize) -> (&'static str, u32)) -> Detailed {
    let mut whole = Detailed::from(results);
    let lap = whole.results.laps.last().unwrap();
    for sample in lap.samples.iter().filter(|sample| whole.results.sites[sample.site.index()].kind == SiteKind::Call) {
        let frame = lap.executions[sample.execution.index()].frame;
        let ((text, constants), mut own) = (size(frame.0, sample.site.index()), Size::default());
        own.text = text.into();
        let (call, id) = (CallNumber((frame.0 * 100 + sample.site.0).into()), SizeId(whole.details.sizes.len() as u32));
        whole.details.sizes.push(own);
        whole.details.runs.push(CallRun::new(frame, sample.site, call, id, constants));
    }
    whole
}

#[test]
fn a_hitch_gives_its_calls_number_and_the_size_that_it_had() {
    let results = game(10, 30, &ALL, |at| if (at.frame, at.call) == (31, 3) { 400 * MS } else { 0 });
    let report = read(detailed(results, |frame, _| (if frame == 31 { "900 vertices" } else { "6 vertices" }, 0)));
    let causes = report.rows("/hitches/0/causes", &["path", "extra_ns", "frame", "call", "size"]);
    assert_eq!(causes, json!([["race/karts", 400 * MS, 31, 3103, "900 vertices"]]));
    report.says(", 900 vertices (+400 ms, at frame 31, call 3103).");
    assert!(report.text.lines().any(|row| row.contains("race/karts") && row.ends_with("frame 31, call 3103")));
}

/// An upload, then tokens of four submissions that take 1, 20, 2 and 1 ms, each followed by a wait. The first token's
/// first two are one submission.
fn tokens(count: u32, extra: impl Fn(At) -> u64) -> Results {
    let mut calls: Vec<_> = [1, 2, 3, 3].map(|shader| dispatch("token", shader)).into();
    calls.push(upload());
    let mut results = Recipe::new(calls, count * 4, 2).build(|at| match (at.frame, at.call) {
        (1, 4) => 7 * MS,
        (1, _) => 0,
        (2, 0) => MS,
        (frame, call) if (frame as usize - 1) % 4 == call => [1, 20, 2, 1][call] * MS + extra(at),
        _ => 0,
    });
    results.sites[4].pipeline = None;
    record(&mut results, "vkWaitForFences", 1, 1, 1);
    for token in 0..count {
        record(&mut results, "vkQueueBeginDebugUtilsLabelEXT", (token * 4).max(1), 2, 1);
        record(&mut results, "vkWaitForFences", token * 4 + 4, 1, 1);
    }
    results
}

#[test]
fn a_compute_run_is_its_total_its_repeats_and_its_kernels() {
    // One pipeline runs at two sizes, another with two sets of constants, and one has a counter among them.
    let report = read(detailed(tokens(8, |_| 0), |frame, call| match call {
        0 => (if frame < 16 { "1x1x1 groups" } else { "2x1x1 groups" }, 0),
        1 => ("8x1x1 groups", frame + 100),
        _ => ("4x1x1 groups", call as u32),
    }));
    report.says("The run takes 199 ms of GPU time. It has 8 repeats of 4 submissions, and one takes 24.0 ms");
    report.says("The costliest kernel, at 80.4%, is compute main");
    let kernels = json!([
        ["8x1x1 groups", null, 8, 160 * MS],
        ["4x1x1 groups", "00000002", 8, 16 * MS],
        ["4x1x1 groups", "00000003", 8, 8 * MS],
        [null, null, 1, 7 * MS],
        ["1x1x1 groups", null, 4, 4 * MS],
        ["2x1x1 groups", null, 4, 4 * MS],
    ]);
    let found = report.rows("/kernels", &["size", "constants", "count", "total_ns"]);
    assert_eq!(found, kernels);
    assert_eq!((&report.run["hitches"], &report.run["frames"]), (&json!([]), &json!(32)));
}

#[test]
fn hitches_of_a_compute_run_are_among_its_units() {
    for unit in ["", "wait", "label:tok*"] {
        let results = tokens(8, |at| if at.frame == 19 { 50 * MS } else { 0 });
        let report = read_with(results, "", unit).unwrap();
        assert_eq!([&report.run["units"]["count"], &report.run["units"]["time"]["median_ns"]], [8, 24 * MS], "{unit}");
        let hitches = report.rows("/hitches", &["unit", "frame", "last_frame", "median_ns"]);
        assert_eq!(hitches, json!([[5, 17, 20, 74 * MS]]), "{unit}");
        assert_eq!(report.rows("/hitches/0/causes", &["frame", "extra_ns"]), json!([[19, 50 * MS]]), "{unit}");
    }
    assert_eq!(read_with(tokens(8, |_| 0), "", "submission").unwrap().run["units"]["count"], 32);
}

#[test]
fn submissions_that_never_repeat_have_no_hitches() {
    let recipe = Recipe::new((0..12).map(|shader| dispatch("", shader)).collect(), 12, 2);
    let report =
        read(recipe.build(|at| u64::from(at.frame as usize == at.call + 1) * if at.call == 5 { 89 * MS } else { MS }));
    assert_eq!((&report.run["hitches"], &report.run["units"]), (&json!([]), &Value::Null));
    report.says("The run takes 100 ms of GPU time. The costliest kernel, at 89.0%");
}

#[test]
fn kernels_past_a_thousand_are_one_row_so_that_the_list_adds_up() {
    let recipe = Recipe::new((0..1200).map(|shader| dispatch("", shader)).collect(), 1, 1);
    let kernels =
        read(recipe.build(|at| if at.call < 200 { 10 } else { 1000 })).rows("/kernels", &["name", "total_ns"]);
    assert_eq!((&kernels[1000], &kernels[1001]), (&json!(["200 other kernels", 2000]), &Value::Null));
}

#[test]
fn a_unit_that_the_run_lacks_is_an_error() {
    let error = |results, unit| read_with(results, "", unit).err().unwrap();
    assert!(error(tokens(4, |_| 0), "label:step").contains("no label that was timed matches \"step\""));
    assert!(error(Recipe::ladder(4, 1).build(|_| MS), "wait").contains("never waits"));
    assert!(error(game(4, 4, &ALL, |_| 0), "wait").contains("marks its frames"));
}

#[test]
fn stalls_are_named_where_they_dwarf_the_gpu_work() {
    let stalled = |command, duration| {
        let mut results = game(10, 30, &ALL, |_| 0);
        let later = results.recorded_calls.iter_mut().filter(|call| call.frame.0 > 20);
        later.for_each(|call| call.start.0 += duration);
        record(&mut results, command, 20, 10, if command == "vkResetFences" { 1 } else { duration });
        read(results)
    };
    let compiling = stalled("vkCreateGraphicsPipelines", 2000 * MS);
    compiling.says("it spent 2.00 s in vkCreateGraphicsPipelines, in frame 20, whose GPU work takes 120 ms here.");
    assert_eq!(compiling.rows("/stalls", &["frame", "duration_ns"]), json!([[20, 2000 * MS]]));
    stalled("vkResetFences", 9000 * MS).says("9.00 s between Vulkan calls, in frame 21");
    // That is the GPU's time, not the program's.
    assert!(!stalled("vkWaitForFences", 240 * MS).text.contains("stall"));
}
