//! Turns `schema/vulkan.schema` into Rust: all of it for `vklap-format-current`, and its released part for
//! `vklap-format`.
//!
//! - [`abi`]: what differs between targets.
//! - [`parse`]: the schema's lines.
//! - [`layout`]: where C puts each field, and the walker's steps for each struct.
//! - [`tables`]: the tables behind `schema`.
//! - [`rules`]: the look-ups behind `schema::rules`.
//! - [`thunks`]: a typed argument struct and entry point for each command.
//! - [`views`]: a safe method for each pointer.

mod abi;
mod layout;
mod parse;
mod rules;
mod tables;
mod thunks;
mod views;

use std::{env, fs, path::PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rustc-check-cfg=cfg(released)");
    assert_eq!(env::var("CARGO_CFG_TARGET_ENDIAN").as_deref(), Ok("little"), "vklap needs a little-endian target");
    let (text, is_released) = (include_str!("../schema/vulkan.schema"), env!("CARGO_PKG_NAME") == "vklap-format");
    let schema = parse::Schema::parse(text, is_released, abi::Abi::of_target());
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let write = |file, code: String| fs::write(out.join(file), code).expect("OUT_DIR is writable");
    write("tables.rs", tables::all(&schema));
    write("args.rs", thunks::argument_structs(&schema));
    write("entry_points.rs", thunks::entry_points(&schema));
    write("views.rs", views::views(&schema));
    write("ash_layouts.rs", thunks::ash_layouts(&schema));
    if schema.is_released {
        println!("cargo::rustc-cfg=released");
    } else {
        write("rules.rs", rules::all(&schema));
    }
}
