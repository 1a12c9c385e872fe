//! How the Vulkan loader is led to a layer.

use std::{
    env,
    ffi::{CString, OsString},
    fs::Permissions,
    mem::MaybeUninit,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};

pub const PLATFORM: &str = "LINUX";
/// Between the items of a list of paths.
pub const SEPARATOR: &str = ":";
/// The variable that names the temporary folder.
pub const TEMPORARY: &str = "TMPDIR";

/// Where a layer can go if the temporary folder will not do.
pub fn spare_folders() -> Vec<PathBuf> {
    env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).into_iter().chain(["/tmp".into(), "/dev/shm".into()]).collect()
}

pub fn can_load_from(folder: &Path) -> bool {
    let (path, mut system) = (CString::new(folder.as_os_str().as_bytes()).unwrap_or_default(), MaybeUninit::uninit());
    // SAFETY: the call fills `system` when it succeeds. When it fails, so does unpacking, with a better message.
    unsafe {
        libc::statvfs(path.as_ptr(), system.as_mut_ptr()) != 0 || system.assume_init().f_flag & libc::ST_NOEXEC == 0
    }
}

/// For a file of the layer.
pub fn file_builder() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(0o644));
    builder
}

/// A line for the usual shell.
pub fn assignment(name: &str, value: &OsString) -> String {
    format!("export {name}='{}'", value.to_string_lossy().replace('\'', r"'\''"))
}
