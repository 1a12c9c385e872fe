//! Keeps two replays on one machine from timing on one device at once.

use std::{
    fs::{self, File, Permissions, TryLockError},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::PathBuf,
};

/// Returns the file whose lock is held. If another replay has the device, `waiting` is called first, with who that
/// is where the system tells.
pub fn acquire(uuid: [u8; 16], waiting: impl FnOnce(Option<String>)) -> io::Result<File> {
    // Not TMPDIR, which CI systems set anew for each job.
    let folder = std::env::var_os("VKLAP_LOCK_DIR").map_or("/tmp".into(), PathBuf::from);
    let path = folder.join(format!("vklap-device-{:032x}.lock", u128::from_be_bytes(uuid)));
    let file = match File::create_new(&path) {
        Ok(file) => file.set_permissions(Permissions::from_mode(0o644)).map(|()| file)?,
        // Reading is enough for a lock, and works on another user's file.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => File::open(&path)?,
        Err(error) => return Err(error),
    };
    let mut waiting = Some(waiting);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => waiting.take().into_iter().for_each(|waiting| waiting(holder(&file))),
        }
        // A blocking lock would carry on through Ctrl-C.
        super::signals::check().map_err(|_| io::ErrorKind::Interrupted)?;
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}

/// Like `process 812 of user 1000 (vklap replay a.vklap -o a.laps)`. One in another container is not listed.
fn holder(lock: &File) -> Option<String> {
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
