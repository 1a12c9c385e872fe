//! Keeps vklap's own Vulkan calls out of the recorder, in a shell that has the exports of `vklap layer`. They would leave
//! a stray trace, and a replay's times would include the recorder.

use super::record::protocol;
use std::{env, ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

const LAYER_NAME: &str = "VK_LAYER_VKLAP_recorder";
/// Within a folder of `XDG_CONFIG_DIRS`.
const IMPLICIT_MANIFEST: &str = "vulkan/implicit_layer.d/VkLayer_vklap_recorder.json";

/// # Safety
/// As for [`env::set_var`].
unsafe fn remove_from(list: &str, separator: u8, is_ours: impl Fn(&OsStr) -> bool) {
    let Some(value) = env::var_os(list) else { return };
    let others = value.as_bytes().split(|&byte| byte == separator).filter(|entry| !is_ours(OsStr::from_bytes(entry)));
    // SAFETY: the caller's promise.
    unsafe { env::set_var(list, OsStr::from_bytes(&Vec::from_iter(others).join(&separator))) };
}

/// For this process and those that it starts, unless `vklap record` was asked to record this very command.
///
/// # Safety
/// The process has only one thread.
pub unsafe fn leave_the_recorder_out() {
    if env::var_os(protocol::EVENTS).is_some() {
        return;
    }
    let has_manifest = |folder: &OsStr| Path::new(folder).join(IMPLICIT_MANIFEST).exists();
    // SAFETY: the caller's promise.
    unsafe {
        remove_from("VK_INSTANCE_LAYERS", b':', |layer| layer == LAYER_NAME);
        remove_from("VK_LOADER_LAYERS_ENABLE", b',', |layer| layer == LAYER_NAME);
        remove_from("XDG_CONFIG_DIRS", b':', has_manifest);
    }
}
