//! Compiles the shader of the timing self-test.

use naga::{back::spv, valid};
use std::{env, fs, path::Path};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let module = naga::front::wgsl::parse_str(&fs::read_to_string("shaders/ladder.wgsl")?)?;
    let info = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::empty()).validate(&module)?;
    // Version 1.3 comes with Vulkan 1.1.
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        force_loop_bounding: false,
        ..Default::default()
    };
    let bytes: Vec<u8> =
        spv::write_vec(&module, &info, &options, None)?.into_iter().flat_map(u32::to_le_bytes).collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("ladder.spv"), bytes)?)
}
