//! What the users of one machine share.

use std::{
    fs::{self, File, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::PathBuf,
};

/// Not TMPDIR, which CI systems set anew for each job.
pub fn common_folder() -> PathBuf {
    "/tmp".into()
}

pub fn let_all_read(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o644))
}

/// Like `process 812 of user 1000 (vklap replay a.vklap -o a.laps)`. One in another container is not listed.
pub fn holder(lock: &File) -> Option<String> {
    let (inode, locks) = (lock.metadata().ok()?.ino(), fs::read_to_string("/proc/locks").ok()?);
    // A line is like `1: FLOCK ADVISORY WRITE 812 fd:01:5243 0 EOF`. Its device need not be the one that `stat` gives.
    let process = locks.lines().find_map(|line| match Vec::from_iter(line.split_whitespace())[..] {
        [_, "FLOCK", _, _, process, file, ..] if file.ends_with(&format!(":{inode}")) => process.parse().ok(),
        _ => None,
    });
    let process: std::num::NonZeroU32 = process?;
    let folder = PathBuf::from(format!("/proc/{process}"));
    let (Ok(owner), Ok(command)) = (fs::metadata(&folder), fs::read(folder.join("cmdline"))) else {
        return Some(format!("process {process}"));
    };
    let command = String::from_utf8_lossy(&command).replace('\0', " ");
    Some(format!("process {process} of user {} ({:.300})", owner.uid(), command.trim_end()))
}
