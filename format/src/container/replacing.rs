//! What an output may take the place of.

use super::FileKind;
use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

/// What a file holds, by its first bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contents {
    Trace,
    Results,
    /// A PNG file.
    Picture,
    Program,
    /// Anything else, such as the files of a report.
    Other,
}

impl From<FileKind> for Contents {
    fn from(kind: FileKind) -> Self {
        match kind {
            FileKind::Trace => Self::Trace,
            FileKind::Results => Self::Results,
        }
    }
}

impl Contents {
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        let marks: [(&[u8], _); 6] = [
            (FileKind::Trace.magic(), Self::Trace),
            (FileKind::Results.magic(), Self::Results),
            (b"\x89PNG", Self::Picture),
            (b"\x7FELF", Self::Program),
            (b"MZ", Self::Program),
            (b"#!", Self::Program),
        ];
        let mut start = Vec::new();
        File::open(path)?.take(8).read_to_end(&mut start)?;
        Ok(marks.into_iter().find(|(mark, _)| start.starts_with(mark)).map_or(Self::Other, |(_, contents)| contents))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Trace => "a trace",
            Self::Results => "results",
            Self::Picture => "a picture",
            Self::Program => "a program",
            Self::Other => "something else",
        }
    }
}

/// Refuses a file at `path` that one of `kind` must not replace: any that is neither empty nor of that kind.
pub fn check_replaceable(path: &Path, kind: impl Into<Contents>) -> io::Result<()> {
    // A pipe or a device has nothing to lose, and must not be read.
    if !fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0) {
        return Ok(());
    }
    let what = match (Contents::of(path)?, kind.into()) {
        (found, kind) if found == kind => return Ok(()),
        (Contents::Other, kind) => format!("something other than {}", kind.name()),
        (found, _) => found.name().into(),
    };
    let message = format!("it holds {what}, which would be lost. Choose another name, or remove it first");
    Err(io::Error::new(io::ErrorKind::AlreadyExists, message))
}
