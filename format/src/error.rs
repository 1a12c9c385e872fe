//! Why a file cannot be read.

use std::path::PathBuf;

/// Bytes that break the format's rules, before their place in the file is known.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub Box<str>);

impl Malformed {
    #[cold]
    pub fn new(reason: impl Into<Box<str>>) -> Self {
        Self(reason.into())
    }
}

/// A file that is missing, of another kind, too new or damaged.
#[derive(Debug, thiserror::Error)]
#[error("{} {fault}", path.display())]
pub struct ReadError {
    pub path: PathBuf,
    pub fault: ReadFault,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadFault {
    #[error("cannot be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("is not a vklap {wanted}: {hint}")]
    WrongKind { wanted: &'static str, hint: &'static str },
    #[error("needs a newer vklap: {0}")]
    TooNew(String),
    #[error("is damaged at byte {offset}: {reason}")]
    Damaged { offset: u64, reason: Malformed },
}
