//! `suite` and `merge`, with real traces.

use crate::{
    harness::Lab,
    signals::{Started, drafts, wait_for_laps, wait_until},
};
use serde_json::{Value, json};
use std::fs;
use vklap_format::results::Results;

/// Writes a lab whose traces are copies of one small recording. Each of `traces` is a name and its further keys.
fn lab_of(traces: &[(&str, &str)]) -> Lab {
    let lab = Lab::new();
    lab.record("one.vklap", "dispatch-ladder --frames 2 --count 1 --scale 50");
    fs::create_dir_all(lab.path("my lab/tracés")).unwrap();
    let mut text = String::from("[defaults]\nlaps = 2\nwarmup = 0\ntiming = 'call'\n");
    for (name, keys) in traces {
        fs::copy(lab.path("one.vklap"), lab.path(&format!("my lab/tracés/{name}.vklap"))).unwrap();
        text += &format!("[[trace]]\nname = '{name}'\nfile = 'tracés/{name}.vklap'\n{keys}\n");
    }
    fs::write(lab.path("my lab/LAB.toml"), text).unwrap();
    lab
}

fn suite(lab: &Lab, options: &str, exit: i32) -> crate::harness::Finished {
    lab.vklap(&format!("suite {options}")).args(["my lab/LAB.toml"]).exits(exit)
}

fn rows(lab: &Lab, folder: &str) -> Value {
    let overview = lab.json(&format!("{folder}/suite.json"));
    overview["rows"].as_array().unwrap().iter().map(|row| json!([row["name"], row["status"]])).collect()
}

#[test]
fn two_shards_merge_into_the_rows_of_one_run_and_name_what_is_damaged_or_missing() {
    let lab = lab_of(&[("a", ""), ("broken", ""), ("c d", ""), ("-e", "frame_budget = '1ns'"), ("f", "")]);
    let mut bytes = fs::read(lab.path("one.vklap")).unwrap();
    bytes[100] ^= 0xff;
    fs::write(lab.path("my lab/tracés/broken.vklap"), bytes).unwrap();

    suite(&lab, "-o whole", 3).says("broken.vklap is damaged");
    let expected =
        json!([["a", "passed"], ["broken", "failed"], ["c d", "passed"], ["-e", "over_budget"], ["f", "passed"]]);
    assert_eq!(rows(&lab, "whole"), expected);
    suite(&lab, "-o first --shard 1/2", 0);
    suite(&lab, "-o second --shard 2/2", 3);
    lab.vklap("merge second first -o merged").exits(3).says("broken.vklap is damaged");
    assert_eq!(rows(&lab, "merged"), expected);
    assert_eq!(fs::read(lab.path("merged/c d.laps")).unwrap(), fs::read(lab.path("first/c d.laps")).unwrap());
    assert!(lab.read("merged/index.html").contains("./reports/c%20d/index.html"));
    assert!(lab.path("merged/reports/c d/index.html").exists());

    lab.vklap("merge first lost -o partial").exits(3).says("lost/suite.json");
    for file in ["summary.md", "report.svg", "junit.xml", "index.html"] {
        assert!(lab.read(&format!("partial/{file}")).contains("none of the merged folders"), "{file}");
    }
    assert_eq!(rows(&lab, "partial")[3], json!(["-e", "missing"]));
    suite(&lab, "-o none --shard 0/2", 2);
}

#[test]
fn a_broken_budget_exits_1_and_is_a_junit_failure() {
    let lab = lab_of(&[("kept", "budgets = { step-4 = '1min' }"), ("over", "budgets = { step-4 = '1ns' }")]);
    suite(&lab, "-o out", 1).says("over its budget of 1 ns");
    assert_eq!(junit(&lab, "out"), [2, 1, 0]);
    let xml = lab.read("out/junit.xml");
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let failure = junit.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.parent().unwrap().attribute("name"), Some("over"));
    assert!(failure.attribute("message").unwrap().starts_with("\"step-4\" takes"));
}

#[test]
fn a_second_run_replays_only_what_is_unfinished_or_changed() {
    let lab = lab_of(&[("done", ""), ("cut", ""), ("changed", "")]);
    suite(&lab, "-o out", 0);
    let [done, cut] = ["out/done.laps", "out/cut.laps"].map(|name| fs::read(lab.path(name)).unwrap());
    fs::write(lab.path("out/cut.laps"), &cut[..cut.len() - 30]).unwrap();
    lab.record("one.vklap", "dispatch-ladder --frames 3 --count 1 --scale 50");
    fs::copy(lab.path("one.vklap"), lab.path("my lab/tracés/changed.vklap")).unwrap();
    suite(&lab, "-o out", 0).says("done: kept").says("cut: replaying").says("changed: replaying");
    assert_eq!(fs::read(lab.path("out/done.laps")).unwrap(), done);
    suite(&lab, "-o out --fresh", 0).says("done: replaying");
}

#[test]
fn a_trace_far_slower_than_its_baseline_regresses() {
    let lab = lab_of(&[("ladder", "laps = 10")]);
    suite(&lab, "-o base", 0);
    lab.record("one.vklap", "dispatch-ladder --frames 2 --count 8 --scale 2000");
    fs::copy(lab.path("one.vklap"), lab.path("my lab/tracés/ladder.vklap")).unwrap();
    suite(&lab, "-o new --baseline base", 1);
    assert_eq!(rows(&lab, "new"), json!([["ladder", "regressed"]]));
    assert_eq!(lab.json("new/reports/ladder/compare.json")["verdict"], "regressed");
    suite(&lab, "-o base --baseline base", 2).says("overwrite the baseline");
    suite(&lab, "-o new --baseline nowhere", 3).says("nowhere");
}

#[test]
fn a_row_fails_with_its_replays_own_message_whatever_else_is_on_standard_error() {
    let lab = Lab::new();
    let trace = |name, file, keys| format!("[[trace]]\nname = '{name}'\nfile = \"{file}\"\n{keys}\n");
    let traces = [trace("a", "gone", ""), trace("b", "two\\nvklap: lines", ""), trace("c", "gone", "laps = 2000000")];
    fs::write(lab.path("LAB.toml"), traces.concat()).unwrap();
    // The system's loader then writes to standard error as each process ends, as some drivers and profilers do.
    lab.vklap("suite LAB.toml -o out").env("LD_DEBUG", "files").exits(3);
    let rows = lab.json("out/suite.json")["rows"].take();
    let missing = "cannot be read: No such file or directory (os error 2)";
    assert_eq!(rows[0]["error"], format!("gone {missing}"));
    assert_eq!(rows[1]["error"], format!("two vklap: lines {missing}"));
    assert!(rows[2]["error"].as_str().unwrap().contains("2000000"), "{}", rows[2]);
    assert_eq!([0, 1, 2].map(|row| rows[row]["exit"].as_u64()), [3, 3, 2].map(Some));
}

/// How many tests, failures and errors the folder's `junit.xml` has.
fn junit(lab: &Lab, folder: &str) -> [u32; 3] {
    let xml = lab.read(&format!("{folder}/junit.xml"));
    let junit = roxmltree::Document::parse(&xml).unwrap();
    ["tests", "failures", "errors"].map(|key| junit.root_element().attribute(key).unwrap().parse().unwrap())
}

#[test]
fn an_interrupted_suite_shows_no_earlier_pass_and_keeps_its_laps() {
    let lab = lab_of(&[("first", ""), ("long", "laps = 1"), ("last", "")]);
    let text = lab.read("my lab/LAB.toml");
    let stops = [(libc::SIGINT, true), (libc::SIGHUP, false), (libc::SIGTERM, false), (libc::SIGKILL, false)];
    for (signal, is_for_all) in stops {
        fs::write(lab.path("my lab/LAB.toml"), &text).unwrap();
        let resumed = suite(&lab, "-o out", 0);
        assert!(signal == libc::SIGINT || resumed.stderr.contains("last: kept"), "{resumed}");
        fs::write(lab.path("my lab/LAB.toml"), text.replace("laps = 1", "laps = 1000000")).unwrap();
        let running = Started::new(&lab, lab.vklap("suite -o out").args(["my lab/LAB.toml"]));
        wait_for_laps(&lab);
        suite(&lab, "-o out", 2).says("in use");
        assert_eq!(running.stop(signal, is_for_all), 128 + signal, "{}", lab.read("errors.txt"));
        wait_until(|| drafts(&lab).is_empty());
        assert!(Results::read(&lab.path("out/long.laps")).unwrap().laps.len() > 2);
        assert_eq!(junit(&lab, "out"), [3, 0, 2]);
        assert!(lab.vklap("merge out -o merged").finish().code >= 3);
        assert_eq!(junit(&lab, "merged"), [3, 0, 2]);
    }
}

#[test]
fn a_suite_or_merge_that_cannot_start_leaves_no_earlier_pass() {
    let lab = lab_of(&[("a", "")]);
    suite(&lab, "-o out", 0);
    lab.vklap("merge out -o night").succeeds();
    suite(&lab, "-o out --baseline nowhere", 3);
    lab.vklap("merge nowhere -o night").exits(3);
    assert_eq!(["out", "night"].map(|folder| junit(&lab, folder)), [[1, 0, 1]; 2]);
    lab.vklap("merge out -o night").exits(3);
    assert!(!lab.path("night/a.laps").exists() && !lab.path("night/reports/a/summary.json").exists());
    suite(&lab, "-o out", 0).says("a: kept");
}

#[test]
fn a_shard_does_not_take_the_folder_of_another() {
    let lab = lab_of(&[("over", "frame_budget = '1ns'"), ("fine", "")]);
    suite(&lab, "-o out --shard 1/2", 1);
    for options in ["--shard 2/2", "--shard 2/2 --fresh", "--shard 1/3"] {
        suite(&lab, &format!("-o out {options}"), 2).says("out holds shard 1/2");
    }
    suite(&lab, "-o second --shard 2/2", 0);
    lab.vklap("merge second -o out").exits(2).says("out holds shard 1/2");
    assert_eq!(junit(&lab, "out"), [1, 1, 0]);

    let mut old = lab.json("second/suite.json");
    old["rows"][0]["started_unix"] = (old["rows"][0]["started_unix"].as_u64().unwrap() - 24 * 3600).into();
    fs::write(lab.path("second/suite.json"), old.to_string()).unwrap();
    lab.vklap("merge out second -o out").exits(1).says("hours before the latest");
    suite(&lab, "-o out --shard 2/2", 2).says("out holds a whole suite");
    suite(&lab, "-o second", 1).says("fine: kept");
    assert_eq!(["out", "second"].map(|folder| junit(&lab, folder)), [[2, 1, 0]; 2]);
}

#[test]
fn a_cut_trace_is_compared_on_the_frames_that_both_have_and_fails_with_none() {
    let lab = lab_of(&[("t", "")]);
    // The trace of a crash has a chunk for each submission.
    lab.recording("-o whole.vklap", "crash --by exit").succeeds();
    let whole = fs::read(lab.path("whole.vklap")).unwrap();
    let frames_in = |end: usize| {
        fs::write(lab.path("my lab/tracés/t.vklap"), &whole[..end]).unwrap();
        lab.vklap("info --json").args(["my lab/tracés/t.vklap"]).succeeds().json()["frames"].as_u64().unwrap()
    };
    let all = frames_in(whole.len());
    suite(&lab, "-o base", 0);
    let mut ends = (0..whole.len()).filter(|&at| whole[at..].starts_with(b"\xC7nk")).skip(1);

    assert_eq!(frames_in(ends.next().unwrap()), 0);
    suite(&lab, "-o none", 3).says("Nothing was measured: t.vklap was cut short before its first frame ended");
    suite(&lab, "-o none --baseline base", 3);
    assert_eq!(junit(&lab, "none"), [1, 0, 1]);
    for pair in ["base/t.laps none/t.laps", "none/t.laps base/t.laps", "none/t.laps none/t.laps"] {
        lab.vklap(&format!("compare {pair} -o out")).exits(3).says("there is nothing to compare");
    }

    let some = ends.map(frames_in).find(|&frames| frames > 1).unwrap();
    assert!(some < all);
    lab.vklap("suite -o some --baseline base").args(["my lab/LAB.toml"]).finish().says(&format!("only 1-{some} are"));
    let compared = lab.json("some/reports/t/compare.json");
    assert_eq!([&compared["base"]["frames"], &compared["new"]["frames"]], [some; 2]);
    assert_eq!(compared["work"]["base"], compared["work"]["new"]);
    suite(&lab, "-o after --baseline none", 0).says("The baseline measured nothing");
}
