//! Programs that run with privileges, in which the Vulkan loader follows no variable to a layer.

use std::{
    ffi::CString,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::Path,
    ptr,
};

/// Whether the loader ignores the variables that this process sets. For root it does not.
pub fn is_elevated() -> bool {
    false
}

/// What is to be said of a program that has some, like `is set-user-ID`.
pub fn of(path: &Path) -> Option<&'static str> {
    let (mode, path) = (path.metadata().ok()?.mode(), CString::new(path.as_os_str().as_bytes()).ok()?);
    // SAFETY: both names are C strings, and with no room the call only gives a size.
    let capabilities = unsafe { libc::getxattr(path.as_ptr(), c"security.capability".as_ptr(), ptr::null_mut(), 0) };
    [
        (mode & libc::S_ISUID != 0, "is set-user-ID"),
        (mode & libc::S_ISGID != 0, "is set-group-ID"),
        (capabilities > 0, "has file capabilities"),
    ]
    .into_iter()
    .find_map(|(applies, words)| applies.then_some(words))
}
