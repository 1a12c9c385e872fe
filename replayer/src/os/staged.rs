//! A file under a name of its own until it is whole, so that a failed replay destroys nothing.

use std::{
    fs::{self, File, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::Path,
};
use tempfile::TempPath;

pub struct Staged(TempPath);

impl Staged {
    pub fn new(output: &Path) -> io::Result<Self> {
        let folder = match fs::metadata(output) {
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => std::env::temp_dir(),
            _ => std::path::absolute(output)?.parent().map(Path::to_path_buf).unwrap_or_default(),
        };
        // tempfile would add its own random name to the message.
        fs::metadata(&folder)?;
        let file =
            tempfile::Builder::new().prefix(".vklap-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
        Ok(Self(file.map_err(|error| io::Error::from(error.kind()))?.into_temp_path()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// `message`, with the name that the user knows.
    pub fn unmask(&self, message: &str, output: &Path) -> String {
        message.replace(&*self.0.to_string_lossy(), &output.to_string_lossy())
    }

    pub fn publish(self, output: &Path) -> io::Result<()> {
        // A link, a pipe or a device is written through, not replaced.
        match fs::symlink_metadata(output) {
            Ok(found) if !found.is_file() => io::copy(&mut File::open(&self.0)?, &mut File::create(output)?).map(drop),
            _ => self.0.persist(output).map_err(|failure| failure.error),
        }
    }
}
