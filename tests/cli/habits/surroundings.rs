//! Programs that change their descriptors, or the variables by which the loader finds layers.

use super::verify;
use crate::{
    harness::{Driver, Lab, Run, VKLAP},
    mapped_memory::{METHODS, ranges, record_by},
    recording::{dump, info},
};
use std::{fs, os::unix::fs::PermissionsExt};

/// `vklap record -o t.vklap` around a shell script, in which `$0` is vklap.
fn record_script<'a>(lab: &'a Lab, script: &str) -> Run<'a> {
    lab.vklap("record --digests -o t.vklap -- sh -c").args([script, VKLAP])
}

#[test]
fn nothing_of_the_recorder_takes_the_place_of_a_closed_stream() {
    let lab = Lab::new();
    lab.record("t.vklap", "closed-streams");
    verify(&lab, Driver::Lavapipe);

    fs::remove_file(lab.path("t.vklap")).unwrap();
    let script = "exec $0 record --digests -o t.vklap -- $0 fixture no-cleanup <&- >&- 2>&-";
    lab.command("sh").args(["-c", script, VKLAP]).succeeds();
    verify(&lab, Driver::Lavapipe);
}

#[test]
fn a_program_may_close_and_replace_the_recorders_descriptors() {
    let lab = Lab::new();
    for method in METHODS {
        record_by(&lab, method, lab.recording("--digests -o t.vklap", "lost-descriptors"));
        assert_eq!(info(&lab, "t.vklap")["complete"], true, "{method}");
        verify(&lab, Driver::Lavapipe);
        // Pages are watched again.
        assert_eq!(ranges(&dump(&lab, "--memory --frames 6 t.vklap"), "write"), [(0, 4096)], "{method}");
    }
}

#[test]
fn a_process_that_outlives_its_launcher_is_waited_for_though_it_closed_its_descriptors() {
    let lab = Lab::new();
    // The launcher ends after the fifth frame, and passes on what is printed after that.
    let script = "mkfifo lines; $0 fixture lost-descriptors --frames 500 --hold >lines & exec 3<lines; \
                  for frame in 1 2 3 4 5; do read line <&3; done; cat <&3 &";
    record_script(&lab, script).succeeds().says("500 frames");
    assert_eq!(info(&lab, "t.vklap")["complete"], true);
}

#[test]
fn a_program_that_sets_the_loaders_variables_is_recorded() {
    let lab = Lab::new();
    for driver in [Driver::Lavapipe, Driver::Mesa26] {
        for setting in [
            "VK_LAYER_PATH=own",
            "VK_ADD_LAYER_PATH=own",
            "VK_INSTANCE_LAYERS=",
            "VK_ADD_IMPLICIT_LAYER_PATH=own",
            "VK_LOADER_LAYERS_DISABLE='~implicit~'",
            "VK_LOADER_LAYERS_DISABLE='~all~'",
            "VK_LOADER_LAYERS_DISABLE='~explicit~' VK_LAYER_PATH=own",
            "VK_LOADER_LAYERS_ENABLE=own VK_LOADER_LAYERS_ALLOW=own",
        ] {
            record_script(&lab, &format!("{setting} exec $0 fixture no-cleanup --frames 2")).on(driver).succeeds();
            assert_eq!(info(&lab, "t.vklap")["commands"]["vkQueueSubmit"], 2, "{setting} on {driver:?}");
        }
        lab.recording("-o t.vklap", "no-cleanup").on(driver).env("VK_IMPLICIT_LAYER_PATH", "own").succeeds();
    }
}

/// The disguise stands in for an overlay. From above the recorder, its name for the device would not be in the trace.
#[test]
fn the_recorder_is_nearer_the_program_than_an_implicit_layer() {
    let (lab, library) = (Lab::new(), std::env::current_exe().unwrap().with_file_name("libvklap_disguise.so"));
    let manifest = serde_json::json!({ "file_format_version": "1.1.0", "layer": {
        "name": vklap_disguise::NAME, "type": "GLOBAL", "library_path": library, "api_version": "1.4.0",
        "implementation_version": "1", "description": "", "disable_environment": { "NO_OVERLAY": "1" },
    } });
    fs::create_dir_all(lab.path("data/vulkan/implicit_layer.d")).unwrap();
    fs::write(lab.path("data/vulkan/implicit_layer.d/overlay.json"), manifest.to_string()).unwrap();
    for driver in [Driver::Lavapipe, Driver::Mesa26] {
        lab.recording("-o t.vklap", "no-cleanup").on(driver).env("XDG_DATA_HOME", lab.path("data")).succeeds();
        lab.vklap("info t.vklap").succeeds().says("in disguise");
    }
}

#[test]
fn a_privileged_program_is_named_as_the_reason_for_no_trace() {
    let lab = Lab::new();
    fs::write(lab.path("game"), "#!/bin/sh\n").unwrap();
    fs::set_permissions(lab.path("game"), fs::Permissions::from_mode(0o4755)).unwrap();
    lab.vklap("record -o t.vklap -- ./game").exits(7).says("./game is set-user-ID");
    lab.vklap("record -o t.vklap -- game").env("PATH", lab.path("")).exits(7).says("game is set-user-ID");
}
