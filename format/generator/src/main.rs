//! Rewrites `format/schema/vulkan.schema`.
//!
//! - [`registry`]: vk.xml, and which of it is recorded.
//! - [`policy`]: what vk.xml cannot say.
//! - [`rules`]: its patterns for replays, as exact names.
//! - [`field`]: one C declaration as a schema line.
//! - [`emit`]: the schema's sections.
//! - [`ash_names`]: what ash calls the same types.

mod ash_names;
#[path = "../../src/schema/depends.rs"]
mod depends;
mod emit;
mod field;
mod policy;
mod registry;
mod rules;

use std::{error::Error, fs, path::Path, process::ExitCode};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../schema/vulkan.schema");

fn generate() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [xml, ash] = arguments.as_slice() else {
        return Err("usage: vklap-generator VK_XML ASH_SOURCE_FOLDER".into());
    };
    let xml = fs::read_to_string(xml).map_err(|error| format!("{xml}: {error}"))?;
    let document = roxmltree::Document::parse(&xml)?;
    let policy = policy::Policy::parse(include_str!("../../schema/policy.txt"))?;
    let registry = registry::Registry::new(document.root_element(), &policy);
    let (ash, previous) = (ash_names::AshNames::read(Path::new(ash))?, fs::read_to_string(SCHEMA)?);
    Ok(fs::write(SCHEMA, emit::schema(&registry, &policy, &ash, &previous)?)?)
}

fn main() -> ExitCode {
    if let Err(error) = generate() {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
