//! Shaders in reports and in comparisons.

use crate::{
    harness::{Driver, Lab},
    replaying::summary,
    trying::shader,
};
use serde_json::{Value, json};
use std::fs;

const QUICK: &str = "--laps 1 --warmup 0 --no-pictures";

#[test]
fn a_shader_has_the_time_of_its_calls_for_each_invocation_and_the_drivers_statistics() {
    let lab = Lab::new();
    // Lavapipe 22 cannot count dispatches.
    lab.recording("-o t.vklap", "dispatch-ladder --frames 3 --count 50 --scale 1").on(Driver::Mesa26).succeeds();
    let replay = lab.vklap(&format!("replay t.vklap -o t.laps {QUICK} --frames 2-3")).on(Driver::Mesa26);
    replay.disguised("paced statistics").succeeds();
    let shader = summary(&lab)["shaders"][0].take();
    // A frame has 5 dispatches of 50 groups of 64, and the disguise gives each group 100 ns.
    let facts =
        ["per_frame_ns", "total_ns", "invocations", "per_invocation_ns"].map(|field| shader[field].as_f64().unwrap());
    let wanted = [25_000.0, 50_000.0, 32_000.0, 100.0 / 64.0];
    assert!(facts.iter().zip(wanted).all(|(found, wanted)| (found / wanted - 1.0).abs() < 0.01), "{shader}");
    assert_eq!(shader["statistics"], json!({"Registers": 64.0, "Spills": 0.0}));
}

#[test]
fn each_stage_of_a_linked_pipeline_has_its_own_statistics() {
    let lab = Lab::new();
    lab.record("t.vklap", "linked-bottlenecks --frames 1 --count 1");
    lab.vklap(&format!("replay t.vklap -o t.laps {QUICK} --only geometry")).disguised("statistics").succeeds();
    let facts = |shader: &Value| json!([shader["stage"], shader["statistics"]["Registers"]]);
    let all: Vec<_> = summary(&lab)["shaders"].as_array().unwrap().iter().map(facts).collect();
    assert_eq!(all, [json!(["fragment", 32.0]), json!(["vertex", 16.0])]);
}

/// Gives vkcube a fragment shader of this brightness, and returns the edited trace.
fn with_brightness(lab: &Lab, hash: &str, brightness: &str, options: &str) -> String {
    let glsl = format!(
        "#version 450\nlayout(binding = 1) uniform sampler2D paint;\nlayout(location = 0) out vec4 c;\n\
         void main() {{\n\tc = {brightness} * texture(paint, vec2(0)); // ``` @all <b>\n}}\n"
    );
    fs::write(lab.path("glow.frag"), glsl).unwrap();
    lab.command("glslangValidator").args(options.split(' ')).args(["./glow.frag", "-o", "glow.spv"]).succeeds();
    let folder = format!("{brightness}{}", options.len());
    lab.vklap(&format!("try t.vklap -o {folder} --laps 1 --timing frame --shader {hash}=glow.spv")).succeeds();
    fs::rename(lab.path(&format!("{folder}/edited.vklap")), lab.path(&format!("{folder}.vklap"))).unwrap();
    folder
}

#[test]
fn a_shader_is_named_by_its_file_and_its_edit_is_shown_as_source_or_else_as_instructions() {
    let lab = Lab::new();
    lab.vklap("record -o t.vklap -- vkcube --c 2").with_display().succeeds();
    let (hash, _) = shader(&lab, "fragment");
    let compared = |[base, new]: &[String; 2], options: &str| {
        lab.vklap(&format!("replay {base}.vklap {new}.vklap -o pair {QUICK} {options}")).succeeds();
        lab.vklap(&format!("compare pair/{base}.laps pair/{new}.laps -o out")).succeeds().says("Changed shader");
        let edits = lab.json("out/compare.json")["shader_edits"].take();
        let lines = edits[0]["difference"].as_array().unwrap().iter().map(|line| line.as_str().unwrap().to_owned());
        (edits[0]["form"].clone(), Vec::from_iter(lines.filter(|line| line.starts_with(['+', '-']))))
    };
    let pair = |options| ["0.25", "0.75"].map(|brightness| with_brightness(&lab, &hash, brightness, options));

    let with_source = pair("-V -g");
    let line = |sign, brightness| format!("{sign}    c = {brightness} * texture(paint, vec2(0)); // ``` @all <b>");
    assert_eq!(compared(&with_source, ""), (json!("source"), vec![line('-', 0.25), line('+', 0.75)]));
    assert!(lab.read("out/compare.md").contains("````diff\n"));
    fs::copy(lab.path(&format!("pair/{}.laps", with_source[1])), lab.path("t.laps")).unwrap();
    let run = summary(&lab);
    assert!(run["calls"][0]["name"].as_str().unwrap().contains(" (glow.frag), 36 vertices"), "{}", run["calls"]);
    assert_eq!(json!([run["shaders"][0]["source"], run["shaders"][0]["variables"]]), json!(["glow.frag", ["paint"]]));

    assert_eq!(compared(&with_source, "--no-shader-code"), (json!(null), vec![]));
    let lines = ["-VectorTimesScalar _ 0.25", "+VectorTimesScalar _ 0.75"].map(String::from);
    assert_eq!(compared(&pair("-V"), ""), (json!("instructions"), lines.into()));
}
