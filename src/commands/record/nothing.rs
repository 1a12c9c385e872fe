//! Why a run left no trace.

use crate::{
    commands::layer::files,
    os::{executable, privileges},
};
use object::Architecture;
use std::{env, ffi::OsString, path::Path};

const SEE_DEVICES: &str = "\"vklap devices\" shows whether there is a driver";
const NO_32_BIT_LAYER: &str = "this vklap was built without the 32-bit layer";

fn has_32_bit_layer() -> bool {
    files::builds().any(|build| build.is_32_bit)
}

/// What is to be said of a file that is a program which no embedded layer fits.
fn misfit(file: &Path) -> Option<String> {
    let (theirs, ours) = (executable::architecture(file)?, executable::architecture(&env::current_exe().ok()?)?);
    match (theirs, ours) {
        (Architecture::I386, Architecture::X86_64) if has_32_bit_layer() => None,
        (Architecture::I386, Architecture::X86_64) => {
            Some(format!("is a 32-bit program, and {NO_32_BIT_LAYER}. docs/platforms.md says how to add it"))
        }
        _ if theirs == ours => None,
        _ => {
            let bits = theirs.address_size().map(|size| format!("{}-bit ", 8 * size.bytes())).unwrap_or_default();
            Some(format!("is a {bits}program for {theirs:?}, and this vklap's layer is for {ours:?}"))
        }
    }
}

/// `command` has run, and ended with `status`.
pub fn reason(command: &[OsString], status: u8) -> String {
    let (name, program) = (command[0].to_string_lossy(), executable::find(&command[0]));
    if let Some(privilege) = program.as_deref().and_then(privileges::of) {
        return format!(
            "{name} {privilege}, and the Vulkan loader adds no layer to a privileged process. Record a copy without that"
        );
    }
    // A runner, such as Wine, has the program among its arguments.
    let mut files = program.as_deref().into_iter().chain(command[1..].iter().map(Path::new));
    if let Some(found) = files.find_map(|file| Some(format!("{} {}", file.display(), misfit(file)?))) {
        return found;
    }
    if status != 0 {
        return format!("{name} ended with status {status} before it created a Vulkan instance. {SEE_DEVICES}");
    }
    let privileged = if cfg!(windows) { "runs as administrator while vklap does not" } else { "is privileged" };
    let narrow = if has_32_bit_layer() { String::new() } else { format!(". Nor does a 32-bit one: {NO_32_BIT_LAYER}") };
    format!(
        "{name} created no Vulkan instance. If it should have, {SEE_DEVICES}. \
         A child process that {privileged}, or has its environment cleared, does not load the recorder{narrow}"
    )
}
