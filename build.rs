//! Builds the recorder layer for the binary to embed, since `cargo install` installs no shared libraries.

use std::{env, fs, path::PathBuf, process::Command};

fn main() {
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let embedded = out.join("layer.so");
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    if env::var_os("CLIPPY_ARGS").is_some() {
        // Clippy makes no binary.
        return fs::write(embedded, []).expect("OUT_DIR is writable");
    }
    let sources =
        ["recorder", "format/src", "format/build", "format/schema", "format/current", "Cargo.toml", "Cargo.lock"];
    sources.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));

    // The outer build holds the lock on its own folder. One beside it serves every build of this checkout.
    let is_in_place = out.ancestors().nth(2).is_some_and(|folder| folder.ends_with("build"));
    let folder = out.ancestors().nth(if is_in_place { 4 } else { 0 }).unwrap_or(&out).join("embedded");
    let profile = if variable("PROFILE") == "release" { "release" } else { "layer" };
    let target = variable("TARGET");
    let status = Command::new(variable("CARGO"))
        .args(["build", "--locked", "--package", "vklap-recorder", "--profile", profile, "--target", &target])
        .envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, &folder)))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cargo can be run");
    assert!(status.success(), "the recorder layer did not build");
    fs::copy(folder.join(target).join(profile).join("libvklap_recorder.so"), embedded).expect("the layer was built");
}
