//! A row is the same call in every frame, and leads to that call in `dump`.

use crate::{
    editing::edit_trace,
    harness::Lab,
    replaying::{checked_replay, summary},
};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use vklap_format::{
    results::{Detailed, SiteKind},
    schema::Command,
    trace::Record,
};

const CULLED: &str = "crowd-culled --frames 8 --count 40 --scale 1";

/// By call number.
fn dump(lab: &Lab) -> BTreeMap<u64, Value> {
    let lines = lab.vklap("dump --json t.vklap").succeeds().stdout;
    let calls = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    calls.map(|call| (call["call"].as_u64().unwrap(), call)).collect()
}

fn calls(lab: &Lab, options: &str) -> Vec<Value> {
    checked_replay(lab, options).succeeds();
    serde_json::from_value(summary(lab)["calls"].take()).unwrap()
}

fn texts(calls: &[Value], field: &str) -> BTreeSet<String> {
    calls.iter().map(|call| call[field].as_str().unwrap().into()).collect()
}

#[test]
fn under_culling_each_row_is_one_draw_of_the_program() {
    let lab = Lab::new();
    lab.record("t.vklap", CULLED);
    let dump = dump(&lab);
    for timing in ["auto", "call"] {
        checked_replay(&lab, &format!("--timing {timing}")).succeeds();
        let Detailed { results, details, .. } = Detailed::read(&lab.path("t.laps")).unwrap();
        // By site: each of its draws' vertices, and the constants that were pushed for it.
        let mut draws = BTreeMap::<_, Vec<_>>::new();
        for run in details.runs.iter().filter(|run| results.sites[run.site.index()].command == "vkCmdDraw") {
            let (draw, pushed) = (&dump[&run.call.0], &dump[&(run.call.0 - 1)]);
            let size = format!("{} vertices", draw["args"]["vertexCount"]);
            assert_eq!((&draw["command"], &draw["frame"]), (&"vkCmdDraw".into(), &run.frame.0.into()));
            assert_eq!((&details.sizes[run.size.index()].text, &results.sites[run.site.index()].size), (&size, &size));
            draws.entry(run.site).or_default().push(pushed["args"]["pValues"].to_string());
        }
        let all = dump.values().filter(|call| call["command"] == "vkCmdDraw").count();
        assert_eq!(draws.values().map(Vec::len).sum::<usize>(), all);
        // A draw that was never in two frames in a row may share its row.
        let mixed = draws.values().filter(|pushed| pushed.iter().any(|one| *one != pushed[0])).count();
        assert!(mixed <= 1 && (50..=54).contains(&draws.len()), "{timing}: {mixed} of {} rows", draws.len());
    }
}

#[test]
fn the_worst_execution_of_each_row_is_that_call_in_dump() {
    let lab = Lab::new();
    for fixture in [CULLED, "secondaries", "reuse", "suspended", "draws --frames 2 --count 3000 --threads 2"] {
        lab.record("t.vklap", fixture);
        let dump = dump(&lab);
        for row in calls(&lab, "--timing call") {
            let call = &dump[&row["worst"]["call"].as_u64().unwrap()];
            assert_eq!(call["command"], row["command"], "{fixture}");
            // A command buffer may be recorded in an earlier frame than it runs in.
            assert!(call["frame"].as_u64() <= row["worst"]["frame"].as_u64(), "{fixture}: {row}");
        }
    }
}

#[test]
fn ids_hold_under_frames_and_in_another_recording() {
    let lab = Lab::new();
    let named = |options| {
        let calls = calls(&lab, &format!("--timing call {options}"));
        BTreeSet::from_iter(calls.iter().map(|call| format!("{} {}", call["id"], call["size"])))
    };
    lab.record("t.vklap", CULLED);
    let (whole, part) = (named(""), named("--frames 6-6"));
    assert!(part.len() > 30 && part.len() < whole.len() && part.is_subset(&whole), "{part:?} of {whole:?}");
    lab.record("t.vklap", CULLED);
    assert_eq!(named(""), whole);
}

#[test]
fn where_order_holds_an_id_is_the_calls_place() {
    let lab = Lab::new();
    lab.record("t.vklap", "crowd --frames 3 --count 4 --scale 1");
    let ids = texts(&calls(&lab, "--only grass --only sky"), "id");
    let expected = (1..=4).map(|place| format!("grass/vkCmdDraw#{place}")).chain(["sky/vkCmdDraw#1".into()]);
    assert_eq!(ids, expected.collect());
}

#[test]
fn only_takes_an_id_a_pipeline_or_the_start_of_a_hash_that_dump_prints() {
    let lab = Lab::new();
    lab.record("t.vklap", CULLED);
    let id = calls(&lab, "--timing call")[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(texts(&calls(&lab, &format!("--only {id}")), "id"), [id].into());

    let program = lab.record("t.vklap", "dispatch-ladder --frames 2 --scale 1");
    let bound = dump(&lab).into_values().find(|call| call["command"] == "vkCmdBindPipeline").unwrap();
    let hash = bound["shaders"][0]["hash"].as_str().unwrap();
    lab.vklap("dump t.vklap").succeeds().says(hash);
    for pattern in ["spin", &hash[..8], &hash.to_uppercase()] {
        let calls = calls(&lab, &format!("--timing call --only {pattern}"));
        assert_eq!((calls.len(), texts(&calls, "pipeline")), (5, ["spin".into()].into()), "{pattern}");
        let run = summary(&lab);
        assert_eq!(run["executed"], serde_json::json!({ "vkCmdDispatch": program.executed["vkCmdDispatch"] }));
        assert!(run["pipelines"][0]["shaders"][0].as_str().unwrap().ends_with(hash));
    }
}

#[test]
fn an_indirect_draw_shows_what_it_drew_and_a_size_that_varies_is_a_range() {
    let lab = Lab::new();
    lab.record("t.vklap", "indirect --frames 12");
    for timing in ["auto", "call", "isolated"] {
        let calls = calls(&lab, &format!("--timing {timing}"));
        let size = |command: &str| &calls.iter().find(|call| call["command"] == command).unwrap()["size"];
        // The program draws one, two or three instances.
        assert_eq!(size("vkCmdDrawIndirect"), "1 draws, 4 vertices to 1 draws, 4 vertices x 3");
        assert_eq!(size("vkCmdDrawIndexedIndirect"), "1 draws, 4 indices");
    }
}

#[test]
fn a_label_that_never_ends_does_not_nest_and_the_report_says_so() {
    let lab = Lab::new();
    lab.record("t.vklap", "queue-frame-labels --frames 10");
    edit_trace(&lab, |record, writer| match record {
        Record::Call(call) if call.header.spelling.command() == Command::QueueEndDebugUtilsLabelEXT => {}
        _ => writer.write(&record).unwrap(),
    });
    checked_replay(&lab, "--timing call").succeeds();
    let results = Detailed::read(&lab.path("t.laps")).unwrap().results;
    let dispatches = results.sites.iter().filter(|site| site.kind == SiteKind::Call && site.command == "vkCmdDispatch");
    let paths = Vec::from_iter(dispatches.map(|site| results.labels(site.path).join("/")));
    assert_eq!(paths, ["Frame #/step-16", "Frame #/cascade 1", "Frame #/cascade 2"]);
    assert!(summary(&lab)["adjustments"].to_string().contains("never ends are ended where the next begins: Frame #."));
}

#[test]
fn an_error_gives_the_number_of_its_call() {
    let lab = Lab::new();
    lab.record("t.vklap", "msaa");
    let creation = dump(&lab).into_values().find(|call| call["command"] == "vkCreateGraphicsPipelines").unwrap();
    let replay = lab.vklap("replay t.vklap -o t.laps --timing frame");
    let crashed = replay.disguised_unchecked("crash=vkCreateGraphicsPipelines:1").exits(5);
    crashed.says(&format!("vkCreateGraphicsPipelines (call {})", creation["call"]));

    lab.record("t.vklap", "scene --frames 3");
    let draw = dump(&lab).into_values().filter(|call| call["command"] == "vkCmdDraw").nth(15).unwrap();
    let replay = lab.vklap("replay t.vklap -o t.laps --warmup 0 --timing call");
    replay.disguised_unchecked("lose=vkCmdDraw:16").exits(5).says("frame 2").says(&format!("(call {})", draw["call"]));
}
