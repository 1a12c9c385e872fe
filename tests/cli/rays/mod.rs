//! Ray tracing, between a plain driver and one whose handles, sizes, alignments and addresses all differ.

use crate::harness::{Driver, Lab, Run};
use std::fs;
use vklap_format::results::Results;

const SHADERS: [(&str, &str); 9] = [
    ("generation", "rgen"),
    ("addressed", "rgen"),
    ("miss", "rmiss"),
    ("callable", "rcall"),
    ("closest", "rchit"),
    ("calling", "rchit"),
    ("intersection", "rint"),
    ("query", "comp"),
    ("writer", "comp"),
];
const OTHER: &str = "rays=2 pad-sets=512 memory";
const VERIFY: &str = "-o t.laps --laps 2 --warmup 0 --verify";

fn lab() -> Lab {
    let lab = Lab::new();
    SHADERS.into_iter().for_each(|(name, stage)| lab.compile(include_str!("shaders.glsl"), name, stage, &[]));
    lab
}

fn vklap<'a>(lab: &'a Lab, arguments: &str) -> Run<'a> {
    lab.vklap(arguments).on(Driver::Mesa26)
}

fn recording<'a>(lab: &'a Lab, case: &str) -> Run<'a> {
    lab.recording("--digests -o t.vklap", &format!("rays-{case}")).on(Driver::Mesa26)
}

/// Whole, in a loop and trimmed. The trace must hold `command`.
fn crosses_devices(case: &str, command: &str) {
    let lab = lab();
    recording(&lab, case).validated().succeeds().report();
    lab.vklap("info t.vklap").succeeds().says(command);
    let replay = vklap(&lab, &format!("replay t.vklap {VERIFY}")).disguised(OTHER).succeeds();
    assert!(!replay.says("outputs verified").stderr.contains("warning"), "{replay}");
    vklap(&lab, &format!("replay t.vklap {VERIFY} --frames last:2")).disguised(OTHER).succeeds();
    vklap(&lab, "trim t.vklap --frames last:1 -o cut.vklap").disguised(OTHER).succeeds();
    vklap(&lab, &format!("replay cut.vklap {VERIFY}")).disguised("rays=1").succeeds().says("outputs verified");
}

macro_rules! cases {
    ($($test:ident: $case:literal, $command:literal;)*) => {
        $(#[test]
        fn $test() {
            crosses_devices($case, $command);
        })*
    };
}

cases! {
    a_pipeline_with_every_stage_replays_elsewhere: "pipeline", "vkCmdTraceRaysKHR";
    ray_queries_replay_elsewhere: "query", "vkCmdBuildAccelerationStructuresKHR";
    updates_replay_elsewhere: "updated", "vkCmdBuildAccelerationStructuresKHR";
    compacted_and_cloned_structures_replay_elsewhere: "compacted", "vkCmdCopyAccelerationStructureKHR";
    serialised_structures_replay_on_their_driver: "serialised", "vkCmdCopyMemoryToAccelerationStructureKHR";
    linked_libraries_replay_elsewhere: "linked", "vkCmdSetRayTracingPipelineStackSizeKHR";
    instances_and_tables_that_the_device_writes_replay_elsewhere: "written", "vkCmdDispatch";
    indirect_traces_replay_elsewhere: "indirect", "vkCmdTraceRaysIndirect2KHR";
    a_pushed_structure_replays_elsewhere: "addressed", "vkCmdPushConstants";
    data_past_the_end_of_a_table_replays_elsewhere: "sloppy", "vkCmdTraceRaysKHR";
    a_structure_in_a_descriptor_buffer_replays_elsewhere: "buffered", "vkGetDescriptorEXT";
}

#[test]
fn a_coarser_table_replays_on_a_finer_device() {
    let lab = lab();
    for case in ["pipeline", "indirect"] {
        recording(&lab, case).disguised(OTHER).succeeds().report();
        vklap(&lab, &format!("replay t.vklap {VERIFY}")).validated().succeeds();
    }
}

#[test]
fn builds_and_traces_are_timed_and_named_by_their_counts() {
    let lab = lab();
    let report = recording(&lab, "rebuilt --scale 3").succeeds().report();
    vklap(&lab, "replay t.vklap -o t.laps --laps 2 --warmup 0").validated().succeeds();
    let results = Results::read(&lab.path("t.laps")).unwrap();
    for (command, count) in report.actions() {
        assert_eq!(results.laps[0].summary.executed[&command], count, "{command}");
    }
    let listed = vklap(&lab, "show t.vklap --frame 3").succeeds();
    for shown in [lab.vklap("report t.laps -o report").succeeds(), listed] {
        shown.says("18 triangles").says("4 instances").says("32x32 rays");
    }
    vklap(&lab, "show t.vklap --frame 3 --call vkCmdTraceRaysKHR#1 -o shown").succeeds().says("within 28x28 at 2, 2");
    assert!(lab.read("report/calls.csv").contains("ray generation main"));
}

#[test]
fn only_records_that_a_batch_writes_are_translated_inside_it_and_that_is_said() {
    let lab = lab();
    for (case, is_inside) in [("pipeline", false), ("buffered", false), ("written", true)] {
        recording(&lab, case).succeeds();
        vklap(&lab, &format!("replay t.vklap {VERIFY}")).succeeds();
        assert_eq!(lab.vklap("info --json t.laps").succeeds().stdout.contains("translated among"), is_inside, "{case}");
    }
}

#[test]
fn what_a_device_lacks_is_refused_by_name() {
    let lab = lab();
    recording(&lab, "query").succeeds();
    vklap(&lab, "check t.vklap").disguised("hide=VK_KHR_ray_query,rayQuery").exits(4).says("needs rayQuery");
    lab.vklap("check t.vklap").exits(4).says("VK_KHR_acceleration_structure");
    recording(&lab, "serialised").succeeds();
    vklap(&lab, "check t.vklap").disguised("other-driver").exits(4).says("serialised");
    recording(&lab, "compacted").succeeds();
    vklap(&lab, "check t.vklap").disguised("other-driver").succeeds();
}

#[test]
fn a_trace_or_its_shader_can_be_tried_without_but_no_build() {
    let lab = lab();
    recording(&lab, "pipeline").succeeds();
    let trying = |edit: &str| vklap(&lab, &format!("try t.vklap -o tried --laps 2 --frames 3-3 {edit}"));
    trying("--skip vkCmdBuild*").exits(2).says("makes an acceleration structure");
    trying("--skip vkCmdTraceRaysKHR").disguised(OTHER).succeeds();

    vklap(&lab, "shaders t.vklap -o shaders").succeeds();
    let names = fs::read_dir(lab.path("shaders")).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let miss = names.filter(|name| name.ends_with(".miss.spv")).collect::<Vec<_>>().concat();
    lab.compile(&include_str!("shaders.glsl").replace("colour = number;", "colour = 0;"), "miss", "rmiss", &[]);
    trying(&format!("--shader {}=miss.spv", &miss[..16])).disguised(OTHER).succeeds();
    trying(&format!("--shader {}=callable.spv", &miss[..16])).exits(3).says("it is no miss shader");
}

#[test]
fn a_hidden_extension_takes_those_that_need_it_along() {
    let lab = lab();
    let hiding = |case| lab.recording("--hide VK_KHR_acceleration_structure -o t.vklap", case).on(Driver::Mesa26);
    hiding("rays-pipeline").exits(4).says("ERROR_EXTENSION_NOT_PRESENT");
    let recorded = hiding("queues").succeeds();
    let line = recorded.stderr.lines().find(|line| line.contains("hidden from the program")).unwrap();
    assert!(line.len() < 80, "{line}");
    lab.vklap("info t.vklap").succeeds().says("VK_KHR_acceleration_structure").says("VK_KHR_ray_tracing_pipeline");
}
