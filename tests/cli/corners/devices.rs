//! The instance and the device that a replay makes.

use super::{STRICT, recorded};
use crate::{
    editing::{edit_trace, write_call},
    harness::{Driver, Lab},
    observing::{driver_calls, observed_replay},
};
use ash::vk;
use serde_json::{Value, json};
use std::fs;
use vklap_format::{
    codec::{self, Arena, Verbatim},
    schema::{Command, args},
    trace::Record,
};

#[test]
fn the_driver_is_told_the_names_of_the_instance_that_does_the_work() {
    for fixture in ["templates", "probing"] {
        let lab = recorded(fixture, Driver::Lavapipe);
        lab.vklap("trim t.vklap --frames 2 -o trim.vklap").succeeds();
        for trace in ["t.vklap", "trim.vklap"] {
            fs::rename(lab.path(trace), lab.path("t.vklap")).unwrap();
            observed_replay(&lab, "--laps 1 --timing frame").succeeds();
            let calls = driver_calls(&lab);
            let instance = calls.iter().rfind(|call| call.command == "vkCreateInstance").unwrap();
            let info = &instance.args["pCreateInfo"]["pApplicationInfo"];
            let told =
                ["pApplicationName", "applicationVersion", "pEngineName", "engineVersion"].map(|name| &info[name]);
            assert_eq!(json!(told), json!(["vklap fixture", 2, "fixtures", 3]), "{fixture}, {trace}");
        }
    }
}

#[test]
fn a_portability_driver_is_listed_and_replays() {
    let lab = recorded("templates", Driver::Lavapipe);
    let mut manifest: Value = serde_json::from_slice(&fs::read(Driver::Lavapipe.manifest()).unwrap()).unwrap();
    (manifest["file_format_version"], manifest["ICD"]["is_portability_driver"]) = ("1.0.1".into(), true.into());
    let path = lab.path("portable.json");
    fs::write(&path, manifest.to_string()).unwrap();
    lab.vklap("devices").env("VK_DRIVER_FILES", &path).env("VK_ICD_FILENAMES", &path).succeeds().says("llvmpipe");
    lab.vklap(&format!("replay t.vklap {STRICT} --driver portable.json")).succeeds();
}

#[test]
fn a_device_with_only_vulkan_1_0_is_refused() {
    let lab = recorded("transfers", Driver::Lavapipe);
    for command in ["check t.vklap", "replay t.vklap -o t.laps", "trim t.vklap --frames 2 -o trim.vklap"] {
        lab.vklap(command)
            .disguised_unchecked("version=1.0")
            .exits(4)
            .says("needs Vulkan 1.1 for the replay's own calls");
    }
}

/// Has the recorded device stand for two GPUs, as no software driver's can.
fn make_a_group_of_two(lab: &Lab) {
    edit_trace(lab, |record, writer| match record {
        Record::Call(call) if call.header.spelling.command() == Command::CreateDevice => {
            let arena = Arena::new();
            let decoded = codec::decode(Command::CreateDevice, call.payload, &arena, &mut Verbatim).unwrap();
            let original = *decoded.view::<args::CreateDevice>();
            let members = [original.physical_device; 2];
            let group = vk::DeviceGroupDeviceCreateInfo::default().physical_devices(&members);
            // SAFETY: the pointers are decoded, or lead to locals.
            unsafe {
                let mut info = vk::DeviceCreateInfo { p_next: (&raw const group).cast(), ..*original.p_create_info };
                write_call(writer, call.header, &args::CreateDevice { p_create_info: &mut info, ..original });
            }
        }
        other => writer.write(&other).unwrap(),
    });
}

#[test]
fn a_device_group_replays_on_one_gpu_only_if_all_its_members_do_the_same() {
    let lab = recorded("device-mask", Driver::Lavapipe);
    lab.vklap("check t.vklap").succeeds().says("as it was recorded");
    make_a_group_of_two(&lab);
    lab.vklap("check t.vklap").exits(4).says("for a device group's masks (vkCmdSetDeviceMask");
    let lab = recorded("transfers", Driver::Lavapipe);
    make_a_group_of_two(&lab);
    lab.vklap("check t.vklap").succeeds().says("A device group is one GPU");
    lab.vklap(&format!("replay t.vklap {STRICT}")).succeeds();
}

#[test]
fn families_share_resources_where_the_program_had_no_need_to_transfer_them() {
    let (lab, queues) = (Lab::new(), "queues=graphics,compute");
    lab.recording("--digests -o t.vklap", "unannounced").on(Driver::Mesa26).disguised(queues).succeeds().report();
    let said = lab.vklap("check t.vklap").on(Driver::Mesa26).disguised(queues).succeeds().stdout;
    assert!(!said.contains("share resources"), "{said}");
    lab.vklap("check t.vklap").disguised_unchecked(queues).succeeds().says("share resources, since the program had");
    lab.vklap(&format!("replay t.vklap {STRICT}")).disguised(queues).succeeds();
}
