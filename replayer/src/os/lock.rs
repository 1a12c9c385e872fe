//! Keeps two replays on one machine from timing on one device at once.

use super::system::machine;
use std::{
    fs::{File, TryLockError},
    io,
    path::PathBuf,
};

/// Returns the file whose lock is held. If another replay has the device, `waiting` is called first, with who that
/// is where the system tells.
pub fn acquire(uuid: [u8; 16], waiting: impl FnOnce(Option<String>)) -> io::Result<File> {
    let folder = std::env::var_os("VKLAP_LOCK_DIR").map_or_else(machine::common_folder, PathBuf::from);
    let path = folder.join(format!("vklap-device-{:032x}.lock", u128::from_be_bytes(uuid)));
    let file = match File::create_new(&path) {
        Ok(file) => machine::let_all_read(&file).map(|()| file)?,
        // Reading is enough for a lock, and works on another user's file.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => File::open(&path)?,
        Err(error) => return Err(error),
    };
    let mut waiting = Some(waiting);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {
                waiting.take().into_iter().for_each(|waiting| waiting(machine::holder(&file)))
            }
        }
        // A blocking lock would carry on through Ctrl-C.
        super::signals::check().map_err(|_| io::ErrorKind::Interrupted)?;
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
