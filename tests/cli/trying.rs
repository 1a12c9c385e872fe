//! `try`.

use crate::{
    harness::{Driver, Lab},
    inspecting::write_shaders,
};
use serde_json::json;
use std::fs;

const QUICK: &str = "try t.vklap -o out --laps 2 --timing frame --validate";

/// The hash of the first shader of that stage, and its GLSL.
pub fn shader(lab: &Lab, stage: &str) -> (String, String) {
    let all = write_shaders(lab);
    let own = all.as_array().unwrap().iter().find(|one| one["stage"] == stage).unwrap();
    (own["hash"].as_str().unwrap().into(), lab.read(&format!("shaders/{}", own["files"][1].as_str().unwrap())))
}

#[test]
fn skipping_a_call_saves_just_its_time() {
    let lab = Lab::new();
    lab.record("t.vklap", "dispatch-ladder --frames 4 --count 50 --scale 1");
    let tried = lab.vklap("try t.vklap -o out --frames 2-4 --timing frame --skip step-4 --skip step-8*");
    tried.disguised("paced").succeeds().says("leaving out 6 calls").says("saves 10.0 µs a frame").says("no picture");
    assert_eq!(lab.json("out/compare.json")["verdict"], "improved");
    let left = lab.vklap("show out/edited.vklap --frame 3 --json").succeeds().json();
    let paths: Vec<_> = left["calls"].as_array().unwrap().iter().map(|call| call["path"].clone()).collect();
    assert_eq!(paths, ["step-16", "step-1", "step-2"]);
}

#[test]
fn a_skipped_draw_is_missing_from_the_picture_where_it_was() {
    let lab = Lab::new();
    lab.record("t.vklap", "crowd --frames 2 --count 1 --scale 1");
    lab.vklap("try t.vklap -o out --laps 2 --frames 2 --skip smoke --validate")
        .succeeds()
        .says("In the last pass of frame 2");
    let drawn = lab.vklap("show t.vklap --json --frame 2 --call smoke/vkCmdDraw#1 -o drawn").succeeds().json();
    assert_eq!(lab.json("out/try.json")["pictures"]["difference"]["area"], drawn["pictures"]["difference"]["area"]);
    assert!(
        ["compare.md", "compare.svg", "colour-0.changed.png"].iter().all(|name| lab.path("out").join(name).exists())
    );
}

#[test]
fn a_pattern_must_match_and_must_not_divide_one_recorded_call() {
    let lab = Lab::new();
    lab.record("t.vklap", "reuse");
    lab.vklap(QUICK).exits(2).says("--skip");
    lab.vklap(&format!("{QUICK} --skip vkCmdDispatch --skip gras")).exits(2).says("\"gras\" matches no");
    lab.vklap(&format!("{QUICK} --skip reused/vkCmdDispatch#2")).exits(2).says("recorded once and runs several times");
    assert!(!lab.path("out/edited.vklap").exists());
}

#[test]
fn a_decompiled_shader_draws_the_same_and_an_edited_one_does_not() {
    let lab = Lab::new();
    lab.vklap("record -o t.vklap -- vkcube --c 3").with_display().succeeds();
    let (hash, glsl) = shader(&lab, "fragment");
    let tried = |text: &str| {
        fs::write(lab.path("-my shader.txt"), text).unwrap();
        lab.vklap(QUICK).args([format!("--shader={}=-my shader.txt", &hash[..8])]).succeeds()
    };
    tried(&glsl.replace('\n', "\r\n")).says("In the presented image of frame 3, no pixel changed");
    tried(&glsl.replace("uFragColor =", "uFragColor = 0.5 *")).says("presented.changed.png");
    let share = lab.json("out/try.json")["pictures"]["difference"]["changed_pixels"].as_f64().unwrap() / 500.0 / 500.0;
    assert!((0.1..0.6).contains(&share), "{share}");
    assert!(!lab.vklap("dump out/edited.vklap").succeeds().stdout.contains(&hash));
}

#[test]
fn a_shader_is_replaced_in_compute_pipelines_and_in_shader_objects() {
    let lab = Lab::new();
    for (fixture, stage) in [("offsets", "compute"), ("shader-objects", "fragment")] {
        lab.recording("-o t.vklap", fixture).on(Driver::Mesa26).succeeds();
        let (hash, glsl) = shader(&lab, stage);
        fs::write(lab.path("new.glsl"), glsl).unwrap();
        lab.vklap(&format!("{QUICK} --shader {hash}=new.glsl")).on(Driver::Mesa26).succeeds();
        let edited = lab.vklap("dump out/edited.vklap").succeeds().stdout;
        assert!(!edited.contains(&hash), "{fixture}");
        assert!(
            [json!(null), json!(0)].contains(&lab.json("out/try.json")["pictures"]["difference"]["changed_pixels"])
        );
    }
}

#[test]
fn a_shader_that_does_not_fit_is_refused_before_any_driver_is_opened() {
    let lab = Lab::new();
    lab.vklap("record -o t.vklap -- vkcube --c 2").with_display().succeeds();
    let [(fragment, _), (vertex, _)] = ["fragment", "vertex"].map(|stage| shader(&lab, stage));
    let tried = |shader: &str| lab.vklap(&format!("{QUICK} --device none --shader {shader}"));
    for (declared, used, reason) in [
        (
            "layout(binding = 5) uniform sampler2D t;",
            "texture(t, vec2(0))",
            "it uses set 0, binding 5, and the original does not",
        ),
        (
            "layout(binding = 1) uniform U { vec4 v; };",
            "v",
            "binding 1 is a sampled 2D image of float32, not a uniform buffer",
        ),
        (
            "layout(push_constant) uniform P { vec4 v; };",
            "v",
            "it reads 16 bytes of push constants, and the original 0",
        ),
        ("layout(location = 7) in vec4 v;", "v", "it reads an input at location 7"),
        ("layout(location = 0) flat in ivec4 v;", "vec4(v)", "the input at location 0 is a float32x4, not a int32x4"),
        ("", "vec4(sqrt(double(gl_FragCoord.x)))", "the capability Float64"),
        ("", "nothing", "undeclared identifier"),
    ] {
        let glsl =
            format!("#version 450\n{declared}\nlayout(location = 0) out vec4 c;\nvoid main() {{ c = {used}; }}\n");
        fs::write(lab.path("new.frag"), glsl).unwrap();
        tried(&format!("{fragment}=new.frag")).exits(3).says(reason);
    }
    fs::write(lab.path("new.vert"), "#version 450\nvoid main() { gl_Position = vec4(0); }\n").unwrap();
    tried(&format!("{vertex}=new.vert")).exits(3).says("it lacks the output at location 0");
    tried(&format!("{vertex}=new.vert")).env("PATH", "").exits(3).says("neither glslangValidator nor glslc");
    let module = format!("shaders/{vertex}.vertex.spv");
    tried(&format!("{fragment}={module}")).exits(3).says("it is no fragment shader");
    fs::write(lab.path("cut.spv"), &fs::read(lab.path(&module)).unwrap()[..1000]).unwrap();
    tried(&format!("{vertex}=cut.spv")).exits(3).says("damaged");
    tried(&format!("{vertex}=absent.spv")).exits(3).says("absent.spv");
    tried(&format!("xyz={module}")).exits(2).says("has no shader xyz");
    tried(&format!("{vertex}={module}")).exits(4);
}
