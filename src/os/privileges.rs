//! Programs that run with privileges, in which the Vulkan loader follows no variable to a layer.

use std::{
    env,
    ffi::{CString, OsStr},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::PathBuf,
    ptr,
};

/// The file that starting `program` runs.
fn find(program: &OsStr) -> Option<PathBuf> {
    if program.as_bytes().contains(&b'/') {
        return Some(program.into());
    }
    let runs = |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(runs)
}

/// What is to be said of a program that has some, like `is set-user-ID`.
pub fn of(program: &OsStr) -> Option<&'static str> {
    let path = find(program)?;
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
