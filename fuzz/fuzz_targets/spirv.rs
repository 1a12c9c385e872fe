//! Reads a SPIR-V module in every way that a replay does.
#![no_main]

// The replayer keeps this module private, and it imports none of the others.
#[path = "../../replayer/src/spirv/mod.rs"]
#[allow(dead_code, unused_imports)]
mod reader;

use reader::{Flow, Interface, Module, Specialization};
use std::hint::black_box;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let words: Vec<_> = input.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let Some(module) = Module::parse(&words) else { return };
    black_box((module.workgroup("main", &Specialization::default()), Flow::of(&words)));
    black_box(reader::sources(&words));
    reader::entry_points(&words).take(4).for_each(|(model, name)| _ = black_box(Interface::of(&words, model, &name)));
    let extensions: Vec<_> = module.extensions.iter().map(|name| name.as_str().into()).collect();
    if let Some(trimmed) = reader::trim(&words, &module.spare_capabilities, &extensions) {
        let left = Module::parse(&trimmed).unwrap();
        assert!(trimmed.len() < words.len() && left.extensions.is_empty());
    }
});
