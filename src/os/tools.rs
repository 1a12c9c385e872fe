//! Shader tools that the user may have on `PATH`.

use std::{
    io,
    path::{self, Path},
    process::{Command, Stdio},
};
use vklap_replayer::inspect::ShaderCode;

/// What a tool printed, or its complaint. None if it is not installed.
fn run(command: &mut Command) -> Option<Result<Vec<u8>, String>> {
    let name = command.get_program().display().to_string();
    match command.stdin(Stdio::null()).output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => Some(Err(format!("{name} cannot be started: {error}"))),
        Ok(done) if done.status.success() => Some(Ok(done.stdout)),
        Ok(done) => {
            Some(Err(format!("{name} says: {}", String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).trim())))
        }
    }
}

/// As all three tools spell it.
fn stage(code: &ShaderCode) -> &str {
    match &*code.shader.stage {
        "tessellation control" => "tesc",
        "tessellation evaluation" => "tese",
        "ray generation" => "rgen",
        "any hit" => "rahit",
        "closest hit" => "rchit",
        "miss" => "rmiss",
        "intersection" => "rint",
        "callable" => "rcall",
        other => other.get(..4).unwrap_or(other),
    }
}

/// So that no tool takes it for an option.
fn operand(file: &Path) -> path::PathBuf {
    Path::new(".").join(file)
}

/// GLSL for the shader, whose module is in `file`.
pub fn decompile(code: &ShaderCode, file: &Path) -> Option<Result<Vec<u8>, String>> {
    let options = [
        "--vulkan-semantics",
        "--version",
        "460",
        "--no-es",
        "--stage",
        stage(code),
        "--entry",
        &code.shader.entry_point,
    ];
    run(Command::new("spirv-cross").args(options).arg(operand(file)))
}

/// Compiles GLSL to `output`, for the stage and the SPIR-V version of `like`.
pub fn compile(file: &Path, like: &ShaderCode, output: &Path) -> Option<Result<(), String>> {
    let minor = like.words.get(1).map_or(0, |version| (version >> 8) as u8);
    let vulkan = format!("vulkan1.{}", [1, 4, 6].iter().filter(|&&first| minor >= first).count());
    let glslang = [
        "--target-env".into(),
        vulkan.clone(),
        "--target-env".into(),
        format!("spirv1.{minor}"),
        "-S".into(),
        stage(like).into(),
    ];
    let glslc = [
        format!("--target-env={vulkan}"),
        format!("--target-spv=spv1.{minor}"),
        format!("-fshader-stage={}", stage(like)),
    ];
    let with = |(tool, options): (&str, &[String])| {
        run(Command::new(tool).args(options).arg("-o").arg(operand(output)).arg(operand(file)))
    };
    [("glslangValidator", &glslang[..]), ("glslc", &glslc)].into_iter().find_map(with).map(|done| done.map(drop))
}
