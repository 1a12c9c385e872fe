//! Opening frames and rows of a report's page, in Chromium.

#[path = "../../analyzer/tests/analyzer/numbered.rs"]
mod numbered;

use crate::{
    harness::Lab,
    reports::{
        probed,
        synthetic::{At, Call, Recipe},
    },
};
use numbered::numbered;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use vklap_format::results::Level;

const HOSTILE: &str = "</script><!--<img src=x onerror=document.title='run'>";

/// The value of `steps`, an expression over the functions of `digging.js`.
fn seen(lab: &Lab, steps: &str) -> Value {
    probed(lab, "out/index.html", &format!("{}\ntell({steps});", include_str!("digging.js")))
}

#[test]
fn frames_open_their_breakdowns_and_rows_their_executions() {
    let lab = Lab::new();
    let draw = |label: &str| Call { labels: vec![label.into()], command: "vkCmdDraw", shader: 0 };
    let calls = ["sky", HOSTILE, "tiny"].map(draw).into();
    let time = |at: At| match (at.call, at.frame) {
        // A stall in one lap, which no median shows.
        (0, _) if at.lap == 2 => 777_000,
        (0, frame) => 10_000 + u64::from(frame) * 100,
        (1, 4) => 90_000,
        (1, 2) => 5000,
        (1, _) => 0,
        _ => 200,
    };
    let recipe = Recipe::new(calls, 6, 3);
    numbered(recipe.build(time)).write(&lab.path("new.laps")).unwrap();
    // Here the calls overlap, and format 1 has no numbers or sizes.
    let overlapping = |at: At| if at.level == Level::Call { 4000 } else { 3000 };
    recipe.build(overlapping).write(&lab.path("old.laps")).unwrap();
    lab.vklap("report new.laps old.laps -o out").succeeds();
    let steps = r#"({
        frame: press(tableAfter("Frames"), "2"),
        hitch: press(tableAfter("Hitches"), "Frame 4"),
        fromFrame: press(opened(), "vkCmdDraw"),
        toFrame: press(opened(), "2")[0],
        back: [press(opened(), "Back")[1], press(opened(), "Back")[0]],
        call: press(tableAfter("Calls"), "vkCmdDraw").slice(1, 3),
        row: press(tableAfter("Where the mean frame goes"), "vkCmdDraw").slice(1, 3),
        old: press(tableAfter("Frames", 1), "5").slice(3),
        order: [...tableAfter("Frames").querySelectorAll("tbody button")].map((button) => button.textContent).join(""),
        chart: [clickFrames(0, 0.55), clickFrames(1, 0.95)],
        harm: [document.title, document.images.length],
    })"#;
    let (what, rest) = ("vkCmdDraw, compute main 00000000", "|remainder: loads and stores, and all that was not timed");
    let executions = ["2|2001|2x1x1 groups|5.00 µs", "4|4001|4x1x1 groups|90.0 µs"];
    let expected = json!({
        "frame": [
            "Frame 2 takes 15.4 µs",
            format!("sky|{what}|10.2 µs|66.2%|2x1x1 groups|2000"),
            format!("{HOSTILE}|{what}|5.00 µs|32.5%|2x1x1 groups|2001"),
            format!("{rest}|200 ns|1.3%||"),
        ],
        "hitch": [
            "Frame 4 takes 101 µs",
            format!("{HOSTILE}|{what}|90.0 µs|89.5%|4x1x1 groups|4001"),
            format!("sky|{what}|10.4 µs|10.3%|4x1x1 groups|4000"),
            format!("{rest}|200 ns|0.2%||"),
        ],
        "fromFrame": [format!("Executions of {HOSTILE}: {what}"), executions[0], executions[1]],
        "toFrame": "Frame 2 takes 15.4 µs",
        "back": [executions[0], "Frame 4 takes 101 µs"],
        "call": ["1|1000|1x1x1 groups|10.1 µs", "2|2000|2x1x1 groups|10.2 µs"],
        "row": ["1|1000|1x1x1 groups|10.1 µs", "2|2000|2x1x1 groups|10.2 µs"],
        "old": [format!("tiny|{what}|4.00 µs|33.3%||"), "|remainder: less what overlaps in the frame|-3.00 µs|||"],
        "order": "123456",
        "chart": ["Frame 4 takes 101 µs", "Frame 6 takes 9.00 µs"],
        "harm": ["2 runs side by side", 0],
    });
    assert_eq!(seen(&lab, steps), expected);
}

#[test]
fn the_draws_of_a_culled_crowd_agree_with_dump_in_the_timeline_and_on_the_page() {
    let lab = Lab::new();
    lab.record("t.vklap", "crowd-culled --count 200 --scale 1 --frames 3");
    lab.vklap("replay t.vklap -o t.laps --laps 2 --warmup 1").succeeds();
    lab.vklap("report t.laps -o out").succeeds();
    // Each draw as its frame, its call number and its size.
    let dump = lab.vklap("dump --json t.vklap").succeeds().stdout;
    let calls = dump.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let draw = |call: Value| format!("{}|{}|{} vertices", call["frame"], call["call"], call["args"]["vertexCount"]);
    let truth: BTreeSet<_> = calls.filter(|call| call["command"] == "vkCmdDraw").map(draw).collect();

    let timeline = lab.json("out/timeline.json");
    let events = timeline["traceEvents"].as_array().unwrap();
    let named =
        |start: &'static str| events.iter().filter(move |event| event["name"].as_str().unwrap().starts_with(start));
    let draw = |event: &Value| {
        let (args, size) = (&event["args"], event["name"].as_str().unwrap().rsplit(", ").next().unwrap());
        format!("{}|{}|{size}", args["frame"], args["call"])
    };
    assert_eq!(
        named("vkCmdDraw").filter(|event| event["args"]["call"].is_u64()).map(draw).collect::<BTreeSet<_>>(),
        truth
    );
    assert_eq!(events.iter().filter(|event| event["ph"] == "f").count(), named("command buffer").count());

    // Each row of draws in frame 2 opens its executions, and a group only those in that frame.
    let steps = r#"(() => {
        const whole = () => { while (!opened().querySelector(".more").hidden) opened().querySelector(".more").click(); return view().slice(1); };
        const frame = () => press(tableAfter("Frames"), "2") && whole();
        const rows = frame().map((row, at) => [row, at]).filter(([row]) => /vkCmdDraw|told apart/.test(row));
        const open = ([, at]) => frame() && (opened().querySelectorAll("tbody tr")[at].click(), whole());
        return { rows: rows.map(([row]) => row), executions: rows.flatMap(open) };
    })()"#;
    let seen = seen(&lab, steps);
    let texts = |name: &str| seen[name].as_array().unwrap().iter().map(|text| text.as_str().unwrap());
    let draws = texts("executions").map(|row| row.split('|').take(3).collect::<Vec<_>>().join("|"));
    let in_frame = |draw: &String| draw.starts_with("2|") && draw.ends_with("vertices");
    let draws: Vec<_> = draws.filter(in_frame).collect();
    assert!(texts("rows").count() * 2 < draws.len(), "small draws are grouped: {seen}");
    assert_eq!(BTreeSet::from_iter(draws), truth.into_iter().filter(in_frame).collect());
}
