//! The folder that a command writes its files into.

use serde::Serialize;
use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

/// The `schema` of every JSON file.
pub const SCHEMA: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[error("{} cannot be written: {cause}", path.display())]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

pub struct Folder<'a>(&'a Path);

impl<'a> Folder<'a> {
    pub fn create(path: &'a Path) -> Result<Self, WriteError> {
        fs::create_dir_all(path).map_err(|cause| WriteError { path: path.into(), cause })?;
        Ok(Self(path))
    }

    pub fn stream(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        let path = self.0.join(name);
        let write = || {
            let mut file = BufWriter::with_capacity(1 << 16, File::create(&path)?);
            fill(&mut file)?;
            file.flush()
        };
        write().map_err(|cause| WriteError { path, cause })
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
