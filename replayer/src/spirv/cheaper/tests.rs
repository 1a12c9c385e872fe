use super::*;
use rspirv::{binary::Disassemble, dr};
use std::{fs, process::Command};

const HEAD: &str = "#version 450
    layout(binding = 0) uniform sampler2D a;
    layout(binding = 1) uniform isampler2D links;
    layout(binding = 2) uniform sampler2DShadow shadow;
    layout(binding = 3) uniform Table { vec4 rows[8]; };
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 colour;
    vec4 fetch(vec2 at) { return texture(a, at); }
    void halve(inout float value, float limit) { value *= limit > 1.0 ? sqrt(limit) : 0.5; }
";

/// Runs a tool on a file that holds `input`, and gives what it leaves in `out`.
fn run(tool: &str, options: &[&str], input: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), input).unwrap();
    let done = Command::new(tool).current_dir(&folder).args(options).arg("in").output();
    let done = done.unwrap_or_else(|error| panic!("{tool}: {error}; run scripts/test"));
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&[done.stdout, done.stderr].concat()));
    fs::read(folder.path().join("out")).unwrap_or_default()
}

fn compile(body: &str, option: &str) -> Vec<u32> {
    let options = ["-V", option, "-S", "frag", "-o", "out"];
    let bytes = run("glslangValidator", &options, format!("{HEAD} void main() {{ {body} }}").as_bytes());
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// Its disassembly, if it is valid.
fn checked(words: &[u32]) -> String {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    run("spirv-val", &["--target-env", "vulkan1.1"], &bytes);
    dr::load_words(words).unwrap().disassemble()
}

#[test]
fn every_kind_of_read_becomes_one_at_a_corner_of_the_last_level() {
    let body = "colour = fetch(uv) + texture(a, uv, 1.0) + textureLodOffset(a, uv, 2.0, ivec2(1))
        + textureGradOffset(a, uv, uv, uv, ivec2(2)) + textureProj(a, uv.xyx) + texture(shadow, uv.xyy)
        + textureGather(a, uv, 1) + texelFetch(a, ivec2(uv), 0);";
    for option in ["-g0", "-g"] {
        let Cheaper { words, left_alone } = one_texel(&compile(body, option)).unwrap();
        let text = checked(&words);
        let count = |word: &str| text.matches(word).count();
        assert_eq!((left_alone, count("ImplicitLod"), count("Grad "), count("Bias")), (0, 0, 0, 0), "{text}");
        assert_eq!((count(" 1000\n"), count("OpShiftRightLogical"), count("ConstOffset")), (6, 1, 2), "{text}");
    }
}

#[test]
fn a_read_that_steers_a_loop_a_discard_an_index_or_the_depth_is_left_alone() {
    for (steered, count) in [
        ("for (float t = 0.0; t < 1.0;) t += fetch(uv * t).x;", 1),
        ("for (int at = 1; at != 0;) at = texelFetch(links, ivec2(at), 0).x;", 1),
        ("if (texture(a, texture(a, uv).xy).a < 0.5) discard;", 2),
        ("colour += rows[texture(links, uv).x];", 1),
        ("gl_FragDepth = texture(a, uv).x;", 1),
        ("float x = texture(a, uv).x; halve(x, 1.0); if (x > 0.0) discard;", 1),
        ("colour += texelFetchOffset(a, ivec2(uv), 0, ivec2(-1));", 1),
        ("for (int i = 0; i < 4; i++) colour += texture(a, uv * float(i));", 0),
        ("float x = texture(a, uv).x; halve(x, uv.x); colour += x;", 0),
    ] {
        let body = format!("colour = texture(shadow, uv.xyy).xxxx; {steered}");
        let Cheaper { words, left_alone } = one_texel(&compile(&body, "-g0")).unwrap();
        assert!(checked(&words).contains("OpImageSampleDrefExplicitLod"), "{steered}");
        assert_eq!(left_alone, count, "{steered}");
    }
    assert!(one_texel(&compile("colour = uv.xyxy;", "-g0")).unwrap().words.is_empty());
}

#[test]
fn a_plain_shader_keeps_its_colours_and_drops_its_depth() {
    for option in ["-g0", "-g"] {
        let original = compile("colour = fetch(uv); gl_FragDepth = uv.x; if (uv.y > 0.0) discard;", option);
        let text = checked(&plain(&original, "main").unwrap().words);
        let entry = text.rsplit("OpFunction ").next().unwrap();
        assert_eq!((entry.matches("OpStore").count(), entry.lines().count()), (1, 5), "{text}");
        assert!(!text.contains("DepthReplacing") && text.contains("OriginUpperLeft"));
        assert!(plain(&original, "other").is_none());
    }
}
