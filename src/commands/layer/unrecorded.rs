//! Keeps vklap's own Vulkan calls out of the recorder, in a shell that has the exports of `vklap layer`. They would leave
//! a stray trace, and a replay's times would include the recorder.

use super::files::{self, NARROW, NATIVE};
use crate::{commands::protocol, os::loader::SEPARATOR};
use std::{env, ffi::OsStr, path::Path};

/// # Safety
/// As for [`env::set_var`].
unsafe fn remove_from(list: &str, separator: &str, is_ours: impl Fn(&Path) -> bool) {
    let Some(value) = env::var_os(list) else { return };
    let entries = value.as_encoded_bytes().split(|byte| separator.as_bytes() == [*byte]);
    // SAFETY: the caller's promise, and the separator is ASCII.
    unsafe {
        let others =
            entries.map(|entry| OsStr::from_encoded_bytes_unchecked(entry)).filter(|entry| !is_ours(entry.as_ref()));
        env::set_var(list, Vec::from_iter(others).join(OsStr::new(separator)));
    }
}

/// For this process and those that it starts, unless `vklap record` was asked to record this very command.
///
/// # Safety
/// The process has only one thread.
pub unsafe fn leave_the_recorder_out() {
    if env::var_os(protocol::EVENTS).is_some() {
        return;
    }
    let is_name = |name: &Path| [NATIVE, NARROW].iter().any(|build| name == Path::new(&build.name()));
    let has_manifest = |folder: &Path| folder.join(NATIVE.manifest_name()).exists();
    let leads_to_it =
        |path: &Path| has_manifest(path) || [NATIVE, NARROW].iter().any(|build| path.ends_with(build.manifest_name()));
    // SAFETY: the caller's promise.
    unsafe {
        remove_from("VK_INSTANCE_LAYERS", SEPARATOR, is_name);
        remove_from("VK_LOADER_LAYERS_ENABLE", ",", is_name);
        remove_from("XDG_CONFIG_DIRS", SEPARATOR, |config| has_manifest(&files::implicit_folder(config)));
        remove_from("VK_IMPLICIT_LAYER_PATH", SEPARATOR, leads_to_it);
        remove_from("VK_ADD_IMPLICIT_LAYER_PATH", SEPARATOR, leads_to_it);
    }
}
