//! The folder that a command writes its files into.

use serde::Serialize;
use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};
use vklap_format::{
    container::{Contents, check_replaceable},
    os::Staged,
};

/// The `schema` of every JSON file.
pub const SCHEMA: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[error("{} cannot be written: {cause}", path.display())]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

/// Removes an earlier output, if there is one, and refuses a file of another kind.
pub(crate) fn remove(path: &Path, kind: Contents) -> Result<(), WriteError> {
    match check_replaceable(path, kind).and_then(|()| fs::remove_file(path)) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(WriteError { path: path.into(), cause }),
        _ => Ok(()),
    }
}

fn write(
    path: PathBuf,
    kind: Contents,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<(), WriteError> {
    let written = check_replaceable(&path, kind).and_then(|()| Staged::write(&path, fill));
    written.map_err(|cause| WriteError { path, cause })
}

pub(crate) fn copy(from: &Path, to: PathBuf, kind: Contents) -> Result<(), WriteError> {
    write(to, kind, |file| io::copy(&mut File::open(from)?, file).map(drop))
}

pub struct Folder<'a>(&'a Path);

impl<'a> Folder<'a> {
    pub fn create(path: &'a Path) -> Result<Self, WriteError> {
        fs::create_dir_all(path).map_err(|cause| WriteError { path: path.into(), cause })?;
        Ok(Self(path))
    }

    /// The file appears whole or not at all, and replaces no trace, results, picture or program.
    pub fn stream(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        write(self.0.join(name), Contents::Other, fill)
    }

    pub fn text(&self, name: &str, text: &str) -> Result<(), WriteError> {
        self.stream(name, |file| file.write_all(text.as_bytes()))
    }

    /// An object with `schema` and the fields of `body`.
    pub fn json(&self, name: &str, body: &impl Serialize) -> Result<(), WriteError> {
        #[derive(Serialize)]
        struct Versioned<'a, T> {
            schema: u32,
            #[serde(flatten)]
            body: &'a T,
        }
        self.stream(name, |file| {
            serde_json::to_writer_pretty(&mut *file, &Versioned { schema: SCHEMA, body })?;
            writeln!(file)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_stays_as_it_was_until_the_next_is_whole() {
        let place = tempfile::tempdir().unwrap();
        let folder = Folder::create(place.path()).unwrap();
        let held = || fs::read_to_string(place.path().join("a.txt")).unwrap();
        folder.text("a.txt", "first").unwrap();
        let failed = folder.stream("a.txt", |file| {
            file.write_all(b"half").and_then(|()| file.flush())?;
            assert_eq!(held(), "first");
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(failed.unwrap_err().cause.kind(), io::ErrorKind::StorageFull);
        assert_eq!((held(), fs::read_dir(place.path()).unwrap().count()), ("first".into(), 1));
        folder.text("a.txt", "second").unwrap();
        assert_eq!(held(), "second");
    }
}
