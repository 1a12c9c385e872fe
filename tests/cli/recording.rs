//! `record`, `info`, `dump` and `layer`: what is in a trace, and what becomes of it when things go wrong.

use crate::harness::{Lab, VKLAP};
use serde_json::Value;
use std::{collections::BTreeMap, fs};

pub const REPLAY: &str = "replay -o t.laps --laps 1 --warmup 0 --timing frame";

pub fn info(lab: &Lab, trace: &str) -> Value {
    lab.vklap(&format!("info --json {trace}")).succeeds().json()
}

pub fn dump(lab: &Lab, arguments: &str) -> Vec<Value> {
    let lines = lab.vklap(&format!("dump --json {arguments}")).succeeds().stdout;
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn calls_of<'a>(calls: &'a [Value], command: &'a str) -> impl Iterator<Item = &'a Value> {
    calls.iter().filter(move |call| call["command"] == command)
}

fn files(lab: &Lab) -> Vec<String> {
    let names = fs::read_dir(lab.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.contains("vklap")).collect();
    names.sort();
    names
}

/// `vklap record -o t.vklap` around a shell script, in which `$0` is vklap.
fn record_script<'a>(lab: &'a Lab, script: &str) -> crate::harness::Run<'a> {
    lab.vklap("record -o t.vklap -- sh -c").args([script, VKLAP])
}

#[test]
fn a_trace_has_the_calls_that_the_program_counted() {
    let lab = Lab::new();
    // Enough for several blocks in each command buffer.
    let report = lab.recording("-o t.vklap", "draws --frames 2 --count 9000 --threads 3").succeeds().report();
    let info = info(&lab, "t.vklap");
    let commands: BTreeMap<String, u64> = serde_json::from_value(info["commands"].clone()).unwrap();
    assert_eq!(info["calls"], commands.values().sum::<u64>());
    assert_eq!(
        commands.into_iter().filter(|(name, _)| name.starts_with("vkCmd")).collect::<BTreeMap<_, _>>(),
        report.recorded
    );
    assert_eq!((&info["frames"], &info["complete"]), (&report.submissions.into(), &true.into()));
    assert_eq!(files(&lab), ["t.vklap"]);

    let calls = dump(&lab, "t.vklap");
    assert_eq!(info["calls"], calls.len());
    let mut fills = BTreeMap::<_, Vec<_>>::new();
    for draw in calls_of(&calls, "vkCmdDraw") {
        fills
            .entry(format!("{} {}", draw["command_buffer"], draw["fill"]))
            .or_default()
            .push(draw["index"].as_u64().unwrap());
    }
    assert_eq!(fills.len(), 6);
    assert!(fills.values().all(|indices| indices.iter().copied().eq(indices[0]..indices[0] + 3000)));
    assert!(calls_of(&calls, "vkQueueSubmit").all(|call| call["result"] == "VK_SUCCESS" && call["cpu_ns"].is_u64()));
    assert!(calls_of(&calls, "vkCmdDraw").all(|call| call["cpu_ns"].is_null()));
}

#[test]
fn vkcube_has_a_frame_and_a_picture_for_each_present() {
    let lab = Lab::new();
    lab.vklap("record --digests -o cube.vklap -- vkcube --c 5").with_display().succeeds().says("5 frames");
    let lines = dump(&lab, "--memory cube.vklap");
    let pictures: Vec<_> = lines.iter().filter(|line| line["digest"]["swapchain"].is_string()).collect();
    assert_eq!(pictures.len(), 5);
    assert!(pictures.iter().all(|picture| picture["digest"]["size"] == 500 * 500 * 4));
    assert!(pictures[0]["digest"]["data"] != pictures[4]["digest"]["data"], "the cube turns");
    // The program's own arguments, without what the recorder added to them.
    let swapchain = &calls_of(&lines, "vkCreateSwapchainKHR").next().unwrap()["args"]["pCreateInfo"];
    assert_eq!(swapchain["imageUsage"], "VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT");
    assert!(!lab.vklap("dump cube.vklap").succeeds().stdout.contains("VkExternalMemoryBufferCreateInfo"));
}

#[test]
fn cpu_times_all_times_every_call() {
    let lab = Lab::new();
    lab.recording("--cpu-times all -o t.vklap", "draws --frames 2 --count 5").succeeds().report();
    let calls = dump(&lab, "t.vklap");
    assert_eq!(calls_of(&calls, "vkCmdDraw").count(), 10);
    assert!(calls.iter().all(|call| call["cpu_ns"].is_u64() && call["start_ns"].is_u64()));
    assert_eq!(calls_of(&dump(&lab, "--frames 2 t.vklap"), "vkQueueSubmit").count(), 1);
}

#[test]
fn stop_after_ends_the_trace_and_not_the_program() {
    let lab = Lab::new();
    assert_eq!(lab.recording("--stop-after 3 -o t.vklap", "mapped --frames 8 --mib 1").succeeds().report().frames, 8);
    lab.vklap("record --stop-after 3 -o cube.vklap -- vkcube --c 8").with_display().succeeds();
    for info in ["t.vklap", "cube.vklap"].map(|trace| info(&lab, trace)) {
        assert_eq!((&info["frames"], &info["complete"]), (&3.into(), &true.into()));
    }
}

#[test]
fn a_crash_loses_no_finished_frame() {
    for (death, status) in [("kill", 137), ("abort", 134), ("segv", 139)] {
        let lab = Lab::new();
        let report =
            lab.recording("-o t.vklap", &format!("crash --by {death}")).exits(status).says("incomplete").report();
        let info = lab.vklap("info --json t.vklap").succeeds().says("incomplete").json();
        assert_eq!((&info["frames"], &info["complete"]), (&report.submissions.into(), &false.into()));
        assert_eq!(files(&lab), ["t.vklap"]);
        lab.vklap(&format!("{REPLAY} t.vklap"))
            .succeeds()
            .says("incomplete")
            .says(&format!("{} frames", report.submissions));
    }
}

#[test]
fn a_program_that_exits_without_cleaning_up_leaves_a_complete_trace() {
    let lab = Lab::new();
    for fixture in ["no-cleanup", "crash --by exit", "fork"] {
        let report = lab.recording("-o t.vklap", fixture).succeeds().report();
        let info = info(&lab, "t.vklap");
        assert_eq!((&info["frames"], &info["complete"]), (&report.submissions.into(), &true.into()), "{fixture}");
        assert_eq!(files(&lab), ["t.vklap"]);
    }
}

#[test]
fn the_process_with_most_work_takes_the_name() {
    let lab = Lab::new();
    record_script(
        &lab,
        "$0 fixture no-cleanup --frames 2; $0 fixture no-cleanup --frames 7; $0 fixture no-cleanup --frames 3",
    )
    .succeeds();
    let mut others = Vec::new();
    for name in files(&lab).into_iter().filter(|name| name != "t.vklap") {
        let info = info(&lab, &name);
        assert_eq!(name, format!("t.{}.vklap", info["process_id"]));
        others.push(info["frames"].as_u64().unwrap());
    }
    others.sort();
    assert_eq!((&info(&lab, "t.vklap")["frames"], others), (&7.into(), vec![2, 3]));
}

#[test]
fn a_program_that_outlives_its_launcher_is_waited_for() {
    let lab = Lab::new();
    record_script(&lab, "(sleep 0.2; exec $0 fixture no-cleanup --frames 3) &").succeeds().says("3 frames");
    assert_eq!(info(&lab, "t.vklap")["complete"], true);
}

#[test]
fn a_failed_run_leaves_an_earlier_trace_alone() {
    let lab = Lab::new();
    lab.recording("-o t.vklap", "no-cleanup --frames 2").succeeds();
    let earlier = fs::read(lab.path("t.vklap")).unwrap();
    lab.vklap("record -o t.vklap -- true").exits(7).says("nothing was recorded: true created no Vulkan instance");
    lab.vklap("record -o t.vklap -- no-such-program").exits(7).says("no-such-program cannot be started");
    record_script(&lab, "exit 9").exits(9).says("nothing was recorded");
    assert_eq!(files(&lab), ["t.vklap"]);
    lab.recording("-o t.vklap", "crash").exits(137).says("t.vklap is left as it was");
    assert_eq!((fs::read(lab.path("t.vklap")).unwrap(), files(&lab).len()), (earlier, 2));

    lab.recording("-o t.vklap", "no-cleanup --frames 5").succeeds();
    assert_eq!(info(&lab, "t.vklap")["frames"], 5);
}

#[test]
fn an_unwritable_output_is_refused_before_the_program_runs() {
    let lab = Lab::new();
    for output in ["missing/t.vklap", ".", "/dev/null"] {
        lab.vklap(&format!("record -o {output} -- touch ran")).exits(7).says(&format!("{output} cannot be written"));
    }
    assert!(!lab.path("ran").exists());
}

#[test]
fn when_the_trace_cannot_grow_the_program_runs_on_and_the_rest_is_usable() {
    let lab = Lab::new();
    // 256 KiB. The driver's shader cache must not be what reaches the limit.
    let limited = record_script(&lab, "ulimit -f 512; exec $0 fixture no-cleanup --frames 200")
        .env("MESA_SHADER_CACHE_DISABLE", "true");
    assert_eq!(limited.exits(7).says("could not be written in full").report().frames, 200);
    let info = info(&lab, "t.vklap");
    assert!((20..200).contains(&info["frames"].as_u64().unwrap()) && info["complete"] == false, "{info}");
    lab.vklap(&format!("{REPLAY} t.vklap")).succeeds().says("incomplete");
}

#[test]
fn the_installed_layer_records_by_environment_variables_alone() {
    let lab = Lab::new();
    let exports = lab.vklap("layer").args(["it's here"]).succeeds().stdout;
    let run = |fixture| {
        let script = format!("{exports} exec $0 fixture {fixture}");
        lab.command("sh").args(["-c", &script, VKLAP]).env("VKLAP_OUTPUT", "t.vklap")
    };
    // With no `record` to move the journal in, the reader must find it.
    let report = run("crash").exits(137).report();
    assert_eq!(info(&lab, "t.vklap")["frames"], report.submissions);

    fs::write(lab.path("vk_layer_settings.txt"), "vklap_recorder.stop_after = 2\n").unwrap();
    run("no-cleanup").succeeds().says("recording to");
    let second = info(&lab, &files(&lab)[0]);
    assert_eq!((&second["frames"], &second["complete"]), (&2.into(), &true.into()));
    assert_eq!(info(&lab, "t.vklap")["frames"], report.submissions);

    let manifest = lab.json("it's here/VkLayer_vklap_recorder.json");
    let settings = manifest["layer"]["features"]["settings"].as_array().unwrap();
    assert!(settings.iter().any(|setting| setting["key"] == "stop_after" && setting["env"] == "VKLAP_STOP_AFTER"));
}

#[test]
fn a_template_update_is_recorded_as_ordinary_writes() {
    let lab = Lab::new();
    lab.recording("-o t.vklap", "templates").succeeds().report();
    let calls = dump(&lab, "t.vklap");
    let buffers: Vec<_> = calls_of(&calls, "vkCreateBuffer").map(|call| &call["args"]["pBuffer"]).collect();
    let update = &calls_of(&calls, "vkUpdateDescriptorSetWithTemplate").next().unwrap()["args"];
    let write = &update["pData"]["pDescriptorWrites"][0];
    assert_eq!(write["dstSet"], update["descriptorSet"]);
    assert!(buffers.contains(&&write["pBufferInfo"][0]["buffer"]), "{update}");
}

#[test]
fn a_missing_file_and_a_file_that_is_no_trace_exit_3() {
    let lab = Lab::new();
    fs::write(lab.path("text.vklap"), "Some text that is no trace at all.").unwrap();
    for command in ["info", "dump"] {
        lab.vklap(&format!("{command} missing.vklap")).exits(3).says("missing.vklap cannot be read");
        lab.vklap(&format!("{command} text.vklap")).exits(3).says("text.vklap is not a vklap trace");
    }
}
