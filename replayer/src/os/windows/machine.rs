//! What the users of one machine share.

use std::{env, fs::File, io, path::PathBuf};

/// Not TEMP, of which each user has another.
pub fn common_folder() -> PathBuf {
    env::var_os("ProgramData").map_or(r"C:\ProgramData".into(), PathBuf::from)
}

/// The common folder's files are so already.
pub fn let_all_read(_file: &File) -> io::Result<()> {
    Ok(())
}

/// Windows does not say who has a lock.
pub fn holder(_lock: &File) -> Option<String> {
    None
}
