//! Files that stay open inside somebody else's process. On Windows no program closes handles that it does not know.

use std::{
    fs::File,
    io::{self, Seek, SeekFrom, Write},
    path::Path,
};

/// A new handle never becomes a standard stream.
pub fn past_standard_streams<T>(open: impl FnOnce() -> T) -> T {
    open()
}

/// A file to write.
#[derive(Debug)]
#[non_exhaustive]
pub struct KeptFile(File);

impl KeptFile {
    /// `file` was opened at `path`, and is at its start.
    pub fn new(file: &File, _path: &Path) -> io::Result<Self> {
        file.try_clone().map(Self)
    }

    pub fn get(&mut self) -> io::Result<&File> {
        Ok(&self.0)
    }

    pub fn unchecked(&self) -> &File {
        &self.0
    }
}

impl Write for KeptFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for KeptFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
