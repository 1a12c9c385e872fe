//! Builds the recorder layer for the binary to embed, since `cargo install` installs no shared libraries.
//!
//! On x86-64 a release build adds the layer for 32-bit programs, if the tools for that are there. `VKLAP_LAYER_32=1` makes
//! any build insist on it, and `0` leaves it out.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const LAYER_32: &str = "VKLAP_LAYER_32";
/// Debian's cross-compiler. Without it, the system's own must be able to link with `-m32`.
const LINKER_32: &str = "i686-linux-gnu-gcc";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn build(mut cargo: Command, out: &Path, target: &str) -> Option<Vec<u8>> {
    // The outer build holds the lock on its own folder. One beside it serves every build of this checkout.
    let is_in_place = out.ancestors().nth(2).is_some_and(|folder| folder.ends_with("build"));
    let folder = out.ancestors().nth(if is_in_place { 4 } else { 0 }).unwrap_or(out).join("embedded");
    let profile = if variable("PROFILE") == "release" { "release" } else { "layer" };
    cargo
        .args(["build", "--locked", "--package", "vklap-recorder", "--profile", profile, "--target", target])
        .envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, &folder)))
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    let name = if target.contains("windows") { "vklap_recorder.dll" } else { "libvklap_recorder.so" };
    cargo.status().ok().filter(|status| status.success())?;
    fs::read(folder.join(target).join(profile).join(name)).ok()
}

fn has_standard_library(target: &str) -> bool {
    let sysroot = Command::new(variable("RUSTC")).arg("--print=sysroot").output().expect("rustc can be run").stdout;
    let libraries = Path::new(String::from_utf8_lossy(&sysroot).trim()).join("lib/rustlib");
    // rustup rewrites it when it adds a target.
    if libraries.join("components").exists() {
        println!("cargo::rerun-if-changed={}", libraries.join("components").display());
    }
    libraries.join(target).exists()
}

fn build_32_bit(out: &Path) -> Option<Vec<u8>> {
    let target = format!("i686-{}", variable("TARGET").strip_prefix("x86_64-")?);
    let is_required = match env::var(LAYER_32).as_deref() {
        Ok("1") => true,
        Err(_) if variable("PROFILE") == "release" && has_standard_library(&target) => false,
        Ok("0") | Err(_) => return None,
        Ok(other) => panic!("{LAYER_32} is {other:?}, and must be 0 or 1"),
    };
    let (mut cargo, linker) = (Command::new(variable("CARGO")), "CARGO_TARGET_I686_UNKNOWN_LINUX_GNU_LINKER");
    // They are for the other target.
    cargo.env_remove("CARGO_ENCODED_RUSTFLAGS");
    if env::var_os(linker).is_none() && Command::new(LINKER_32).arg("--version").output().is_ok() {
        cargo.env(linker, LINKER_32);
    }
    let library = build(cargo, out, &target);
    if library.is_none() {
        let said = format!("the layer for {target} did not build; docs/platforms.md says what it needs");
        assert!(!is_required, "{said}");
        println!("cargo::warning={said}");
    }
    library
}

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let embed = |name, library: Vec<u8>| fs::write(out.join(name), library).expect("OUT_DIR is writable");
    assert!(variable("CARGO_CFG_TARGET_POINTER_WIDTH") == "64", "only the recorder layer runs in a 32-bit process");
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    if env::var_os("CLIPPY_ARGS").is_some() {
        // Clippy makes no binary.
        return ["layer", "layer-32"].into_iter().for_each(|name| embed(name, Vec::new()));
    }
    let sources =
        ["recorder", "format/src", "format/build", "format/schema", "format/current", "Cargo.toml", "Cargo.lock"];
    sources.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
    println!("cargo::rerun-if-env-changed={LAYER_32}");
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        // As on Linux. A driver's compiler runs on the main thread.
        let option = if variable("CARGO_CFG_TARGET_ENV") == "msvc" { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={option}{}", 8 << 20);
    }

    let library = build(Command::new(variable("CARGO")), &out, &variable("TARGET"));
    embed("layer", library.expect("the recorder layer did not build"));
    embed("layer-32", build_32_bit(&out).unwrap_or_default());
}
