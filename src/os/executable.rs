//! Which file a command runs, and which processor that is for.

use object::{Architecture, Object, ReadCache};
use std::{
    ffi::OsStr,
    fs::File,
    path::{Path, PathBuf},
};

/// The file that starting `program` runs.
pub fn find(program: &OsStr) -> Option<PathBuf> {
    which::which(program).ok()
}

/// None for a script, and for anything else that is no program.
pub fn architecture(path: &Path) -> Option<Architecture> {
    let file = ReadCache::new(path.is_file().then(|| File::open(path).ok())??);
    object::File::parse(&file).ok().map(|parsed| parsed.architecture())
}
