//! Keeps two replays on one machine from timing on one device at once.

use std::{
    fs::{File, Permissions, TryLockError},
    io,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
};

/// Returns the file whose lock is held. `waiting` is called first if another replay has the device.
pub fn acquire(uuid: [u8; 16], waiting: impl FnOnce()) -> io::Result<File> {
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
            Err(TryLockError::WouldBlock) => waiting.take().into_iter().for_each(|waiting| waiting()),
        }
        // A blocking lock would carry on through Ctrl-C.
        super::signals::check().map_err(|_| io::ErrorKind::Interrupted)?;
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
