//! A trace runs on every device that can truly run it, and is otherwise refused by name before it starts.

use crate::harness::{Driver, Lab, Run};
use serde_json::Value;

/// Records a fixture on lavapipe, and replays it under validation on the device that `elsewhere` sets up. The output
/// must be the recording's. Gives what `check` says of the adjustments.
#[track_caller]
fn carry(fixture: &str, elsewhere: impl for<'a> Fn(Run<'a>) -> Run<'a>) -> String {
    let lab = Lab::new();
    lab.record("it.vklap", fixture);
    elsewhere(lab.vklap("replay it.vklap -o it.laps --laps 1 --timing isolated --verify --validate")).succeeds();
    elsewhere(lab.vklap("check it.vklap")).succeeds().stdout
}

#[track_caller]
fn assert_names(adjustments: &str, parts: &[&str]) {
    for part in parts {
        assert!(adjustments.contains(part), "{part} is not in {adjustments}");
    }
}

#[test]
fn devices_lists_what_each_driver_has() {
    let lab = Lab::new();
    for (driver, name, has_logic_op) in
        [(Driver::Lavapipe, "llvmpipe", true), (Driver::SwiftShader, "SwiftShader", false)]
    {
        lab.vklap("devices").on(driver).succeeds().says(&format!("0: {name}")).says("1 graphics");
        let device = &lab.vklap("devices --json").on(driver).succeeds().json()["devices"][0];
        assert_eq!((&device["type"], &device["default"]), (&"software".into(), &true.into()));
        assert_eq!(device["features"].as_array().unwrap().contains(&"logicOp".into()), has_logic_op);
    }
}

#[test]
fn a_missing_driver_or_device_exits_4() {
    let lab = Lab::new();
    lab.record("it.vklap", "templates");
    lab.vklap("devices")
        .env("VK_ICD_FILENAMES", "none.json")
        .env("VK_DRIVER_FILES", "none.json")
        .exits(4)
        .says("driver");
    lab.vklap("check it.vklap --device 3").exits(4).says("0: llvmpipe");
    lab.vklap("check it.vklap --device Radeon").exits(4).says("\"Radeon\"");
    lab.vklap("check it.vklap --device LLVMpipe").succeeds().says("as it was recorded");
    lab.vklap("check missing.vklap").exits(3).says("missing.vklap");
}

#[test]
fn a_refusal_names_the_feature_and_the_call_that_dump_shows() {
    let lab = Lab::new();
    lab.record("it.vklap", "draws --frames 1 --count 4");
    lab.vklap("replay it.vklap -o it.laps").on(Driver::SwiftShader).exits(4).says("it.vklap needs logicOp (");
    assert!(!lab.path("it.laps").exists());
    let verdict = lab.vklap("check it.vklap --json").on(Driver::SwiftShader).exits(4).json();
    let [lack] = verdict["lacks"].as_array().unwrap().as_slice() else { panic!("{verdict}") };
    assert_eq!((&verdict["runs"], &lack["name"]), (&false.into(), &"logicOp".into()));
    let dump = lab.vklap("dump it.vklap --json").succeeds().stdout;
    let line = dump.lines().find(|line| serde_json::from_str::<Value>(line).unwrap()["call"] == lack["call"]);
    assert!(line.unwrap().contains("vkCreateGraphicsPipelines"));
}

#[test]
fn a_refusal_calls_objects_by_the_names_that_the_program_gave_them() {
    let lab = Lab::new();
    lab.record("it.vklap", "scene --frames 1");
    let refused = lab.vklap("check it.vklap").disguised_unchecked("hide=VK_FORMAT_R8G8B8A8_UNORM").exits(4);
    refused.says("(image \"shadow map\", call").says("COLOR_ATTACHMENT_BLEND (pipeline \"solid\", call");
}

#[test]
fn what_is_used_and_missing_is_refused_by_name() {
    let lab = Lab::new();
    for (fixture, disguise, name) in [
        ("conditional", "hide=VK_EXT_conditional_rendering", "VK_EXT_conditional_rendering"),
        ("conditional", "hide=conditionalRendering", "conditionalRendering"),
        ("multiview", "hide=multiview", "multiview"),
        ("statistics", "hide=pipelineStatisticsQuery", "pipelineStatisticsQuery"),
        ("timeline", "hide=timelineSemaphore", "timelineSemaphore"),
        ("suspended", "hide=dynamicRendering", "dynamicRendering"),
        ("inline-uniforms", "hide=inlineUniformBlock", "inlineUniformBlock"),
        ("addresses", "hide=bufferDeviceAddress", "bufferDeviceAddress"),
        ("written-offset", "alignment=256", "minStorageBufferOffsetAlignment of 16, not 256"),
        ("msaa", "hide=VK_FORMAT_R8G8B8A8_UNORM", "VK_FORMAT_R8G8B8A8_UNORM"),
        ("depth", "hide=VK_FORMAT_D24_UNORM_S8_UINT,VK_FORMAT_D32_SFLOAT_S8_UINT", "VK_FORMAT_D24_UNORM_S8_UINT"),
    ] {
        lab.record("it.vklap", fixture);
        lab.vklap("check it.vklap").succeeds();
        lab.vklap("check it.vklap").disguised_unchecked(disguise).exits(4).says(name);
    }
}

#[test]
fn what_is_only_enabled_or_declared_is_left_out() {
    let said = carry("greedy", |run| run.on(Driver::SwiftShader));
    assert_names(
        &said,
        &[
            "wideLines",
            "do not use them: Float64",
            "lacks: logicOp",
            "GEOMETRY_SHADER",
            "COLOR_ATTACHMENT of VK_FORMAT_R8_SNORM",
        ],
    );
}

#[test]
fn pushed_descriptors_become_sets_and_keep_what_a_push_leaves_out() {
    assert_names(&carry("push-descriptors", |run| run.on(Driver::SwiftShader)), &["push descriptors"]);
}

#[test]
fn a_multi_draw_becomes_single_draws() {
    assert_names(&carry("multi-draw", |run| run.on(Driver::SwiftShader)), &["vkCmdDrawMultiEXT"]);
}

#[test]
fn a_missing_depth_format_gives_way_to_a_wider_one() {
    let said = carry("depth", |run| run.disguised_unchecked("hide=VK_FORMAT_D24_UNORM_S8_UINT"));
    assert_names(&said, &["VK_FORMAT_D24_UNORM_S8_UINT by VK_FORMAT_D32_SFLOAT_S8_UINT"]);
}

#[test]
fn uniform_buffers_are_read_at_offsets_that_the_device_forbids() {
    assert_names(&carry("uniforms", |run| run.on(Driver::SwiftShader)), &["minUniformBufferOffsetAlignment is 256"]);
}

#[test]
fn storage_buffers_that_are_only_read_are_read_at_offsets_that_the_device_forbids() {
    assert_names(&carry("offsets", |run| run.on(Driver::SwiftShader)), &["minStorageBufferOffsetAlignment is 256"]);
}

#[test]
fn core_commands_run_as_extensions_on_an_older_version() {
    for fixture in ["suspended", "labels", "inline-uniforms"] {
        assert_names(&carry(fixture, |run| run.disguised_unchecked("version=1.2")), &["replayed on 1.2"]);
    }
}
