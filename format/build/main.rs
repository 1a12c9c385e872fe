//! Turns `schema/vulkan.schema` into Rust.
//!
//! - [`parse`]: the schema's lines.
//! - [`layout`]: where C puts each field, and the walker's steps for each struct.
//! - [`tables`]: the tables behind `schema`.
//! - [`rules`]: the look-ups behind `schema::rules`.
//! - [`thunks`]: a typed argument struct and entry point for each command.
//! - [`views`]: a safe method for each pointer.

mod layout;
mod parse;
mod rules;
mod tables;
mod thunks;
mod views;

use std::{env, fs, path::PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=schema/vulkan.schema");
    assert_eq!(env::var("CARGO_CFG_TARGET_POINTER_WIDTH").as_deref(), Ok("64"), "vklap needs a 64-bit target");
    assert_eq!(env::var("CARGO_CFG_TARGET_ENDIAN").as_deref(), Ok("little"), "vklap needs a little-endian target");
    let text = fs::read_to_string("schema/vulkan.schema").expect("the schema is part of the source");
    let schema = parse::Schema::parse(&text);
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for (file, code) in [
        ("tables.rs", tables::all(&schema)),
        ("rules.rs", rules::all(&schema)),
        ("args.rs", thunks::argument_structs(&schema)),
        ("entry_points.rs", thunks::entry_points(&schema)),
        ("views.rs", views::views(&schema)),
        ("ash_layouts.rs", thunks::ash_layouts(&schema)),
    ] {
        fs::write(out.join(file), code).expect("OUT_DIR is writable");
    }
}
