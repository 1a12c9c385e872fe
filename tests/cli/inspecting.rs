//! `show` and `shaders`.

use crate::{
    harness::{Driver, Lab, every_fixture},
    replaying::{checked_replay, summary},
};
use serde_json::{Value, json};
use std::{collections::BTreeSet, fs};

fn show(lab: &Lab, options: &str) -> Value {
    lab.vklap(&format!("show t.vklap --json {options}")).succeeds().json()
}

fn texts(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|one| one[field].as_str().unwrap().into()).collect()
}

/// With a text for each that `shaders.json` lists.
pub fn write_shaders(lab: &Lab) -> Value {
    lab.vklap("shaders t.vklap -o shaders").succeeds();
    lab.json("shaders/shaders.json")["shaders"].take()
}

#[test]
fn each_row_of_a_report_is_shown_by_its_id_and_by_its_number() {
    let lab = Lab::new();
    for fixture in ["crowd-culled --frames 4 --count 6 --scale 1", "secondaries", "labels"] {
        lab.record("t.vklap", fixture);
        checked_replay(&lab, "--timing call").succeeds();
        for row in summary(&lab)["calls"].as_array().unwrap().iter().take(4) {
            let (frame, id) = (&row["worst"]["frame"], row["id"].as_str().unwrap());
            assert!(texts(&show(&lab, &format!("--frame {frame}"))["calls"], "id").contains(&id.into()), "{row}");
            let call = lab.vklap(&format!("show t.vklap --json --frame {frame} --call")).args([id]).succeeds().json();
            assert_eq!(
                [&call["call"], &call["command"], &call["path"]],
                [&row["worst"]["call"], &row["command"], &row["path"]]
            );
            assert_eq!(show(&lab, &format!("--frame {frame} --call {}", call["call"]))["args"], call["args"]);
        }
    }
    lab.vklap("show t.vklap --frame 99").exits(2).says("has no frame 99");
    lab.vklap("show t.vklap --frame 1 --call vkCmdDraw#9").exits(2).says("runs no call");
}

#[test]
fn a_dispatch_is_shown_with_what_was_pushed_and_bound_for_it() {
    let lab = Lab::new();
    lab.record("t.vklap", "offsets");
    let call = show(&lab, "--frame 2 --call vkCmdDispatch#3");
    let dump = lab.vklap("dump --json t.vklap").succeeds().stdout;
    let calls: Vec<Value> = dump.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let earlier = || calls.iter().take(call["call"].as_u64().unwrap() as usize).rev();
    let last = |command: &str| earlier().find(|one| one["command"] == command).unwrap();
    assert_eq!(call["push_constants"], last("vkCmdPushConstants")["args"]["pValues"]);
    assert_eq!(call["shaders"][0]["hash"], last("vkCmdBindPipeline")["shaders"][0]["hash"]);
    let described = |one: &Value| json!([one["binding"], one["name"], one["offset"], one["size"]]);
    let descriptors: Vec<_> = call["descriptors"].as_array().unwrap().iter().map(described).collect();
    // The table is written one alignment in, and bound two further.
    assert_eq!(descriptors, [json!([0, "state", 0, 4096]), json!([1, null, 48, 4096])]);
    lab.vklap("show t.vklap --frame 2 --call vkCmdDispatch#3 -o out").succeeds().says("no picture").says("\"state\"");
}

#[test]
fn the_pixels_that_a_draw_changes_are_its_square() {
    let lab = Lab::new();
    lab.record("t.vklap", "crowd --frames 2 --count 1 --scale 1");
    for (id, side) in [("grass/vkCmdDraw#1", 8), ("smoke/vkCmdDraw#1", 96)] {
        let call = lab.vklap(&format!("show t.vklap --json --frame 2 --call {id} -o out --validate")).succeeds().json();
        assert_eq!(texts(&call["attachments"], "role"), ["colour-0", "depth"]);
        assert_eq!([&call["attachments"][1]["width"], &call["attachments"][1]["height"]], [640, 360]);
        let found = &call["pictures"]["difference"];
        assert_eq!([&found["area"][2], &found["area"][3], &found["changed_pixels"]], [side, side, side * side]);
        assert_eq!(lab.json("out/show.json"), call);
    }
    assert_ne!(fs::read(lab.path("out/depth.before.png")).unwrap(), fs::read(lab.path("out/depth.after.png")).unwrap());
    lab.vklap("show t.vklap --frame 2 -o out").succeeds().says("640x360, 1 colour + depth").says("pass-01.depth.png");
}

#[test]
fn taking_pictures_of_any_pass_is_valid() {
    let (lab, mut without) = (Lab::new(), BTreeSet::new());
    let drawing = [
        "multiview",
        "msaa",
        "subpass",
        "secondaries",
        "suspended",
        "depth",
        "unsplittable",
        "query-",
        "conditional",
        "feedback",
    ];
    let listed = every_fixture().filter(|fixture| drawing.iter().any(|start| fixture.starts_with(start)));
    for fixture in listed.chain(["imageless", "msaa-depth", "stencil-layout"].map(String::from)) {
        let driver = if fixture == "imageless" { Driver::Mesa26 } else { Driver::Lavapipe };
        lab.recording("-o t.vklap", &fixture).on(driver).succeeds();
        let frame = show(&lab, "--frame 2");
        let draws = frame["calls"].as_array().unwrap().iter().filter(|call| call["pass"].is_string());
        let middle = draws.clone().nth(draws.count() / 2).unwrap_or_else(|| panic!("{fixture} has no draw"));
        for call in [format!("--call {}", middle["call"]), String::new()] {
            let shown = lab.vklap(&format!("show t.vklap --frame 2 {call} -o out --validate")).succeeds();
            without.extend(shown.stderr.contains("no picture").then(|| fixture.trim().to_owned()));
        }
    }
    assert_eq!(Vec::from_iter(without), ["stencil-layout"]);
}

#[test]
fn a_multisampled_depth_is_resolved_for_its_picture() {
    let lab = Lab::new();
    lab.record("t.vklap", "msaa-depth");
    for driver in [Driver::Mesa26, Driver::SwiftShader] {
        let call = "show t.vklap --json --frame 1 --call vkCmdDraw#1 -o out --validate";
        let call = lab.vklap(call).on(driver).succeeds().json();
        assert_eq!((&call["attachments"][0]["role"], &call["attachments"][0]["samples"]), (&json!("depth"), &json!(4)));
        assert_eq!(call["pictures"]["difference"]["area"], json!([4, 8, 16, 12]));
    }
}

#[test]
fn shaders_are_decompiled_or_else_disassembled_under_the_hashes_that_dump_prints() {
    let lab = Lab::new();
    lab.record("t.vklap", "msaa");
    let (shaders, dump) = (write_shaders(&lab), lab.vklap("dump --json t.vklap").succeeds().stdout);
    assert_eq!(BTreeSet::from_iter(texts(&shaders, "stage")), ["fragment", "vertex"].map(String::from).into());
    lab.vklap("shaders t.vklap -o plain").env("PATH", "").succeeds().says("disassembled");
    for (hash, stage) in texts(&shaders, "hash").into_iter().zip(texts(&shaders, "stage")) {
        assert!(dump.contains(&format!(r#"{{"stage":"{stage}","hash":"{hash}"}}"#)));
        let code: String = fs::read(lab.path(&format!("shaders/{hash}.{stage}.spv")))
            .unwrap()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        assert!(code.starts_with("03022307") && code.len() > 200);
        assert!(lab.read(&format!("shaders/{hash}.{stage}.glsl")).contains("void main()"));
        assert!(lab.read(&format!("plain/{hash}.{stage}.spvasm")).contains("OpEntryPoint"));
    }
}

#[test]
fn a_shader_that_holds_its_source_is_written_as_that() {
    let (lab, source) = (Lab::new(), include_str!("pointers/shaders.comp"));
    fs::write(lab.path("ring & <co>.comp"), source).unwrap();
    for debug in ["-g", "-gVS"] {
        let options = ["--target-env", "vulkan1.2", debug, "-Dpushed=1", "ring & <co>.comp", "-o", "pushed.spv"];
        lab.command("glslangValidator").args(options).succeeds();
        lab.recording("-o t.vklap", "pointer-halves").on(Driver::Mesa26).succeeds();
        let shaders = write_shaders(&lab);
        let own = shaders.as_array().unwrap().iter().find(|one| one["text"] == "source").unwrap();
        assert_eq!(own["source"], "ring & <co>.comp");
        assert_eq!(lab.read(&format!("shaders/{}", own["files"][1].as_str().unwrap())), source, "{debug}");
    }
}
