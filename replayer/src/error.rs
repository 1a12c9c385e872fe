//! Why a replay stops.

use ash::vk;
use serde::{Deserialize, Serialize};
use vklap_format::{
    Malformed, ReadError,
    container::{self, FileKind},
};

/// In the message of every time-out, which has no kind of its own.
pub(crate) const SEE_TIMEOUT: &str = "(see --timeout)";
/// In that of one whose call is known.
pub(crate) const HANGS_IN: &str = "; it hangs in ";

/// The kinds of failure that callers tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// The trace is missing or damaged.
    Input,
    /// An option does not fit the trace.
    Usage,
    /// There is no device, or it lacks something.
    Device,
    /// Device loss, a driver crash, a time-out or a validation error.
    Replay,
    /// The output differs from the recording's, or there is none to compare.
    Verify,
    /// A file cannot be written.
    Output,
    /// The user asked it to stop, by this signal.
    Interrupted(u8),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl Error {
    /// For a fault on the device that a wrong address would explain. `place` is how far the replay got.
    pub(crate) fn misaddressed(trace: impl std::fmt::Display, doubt: &str, place: &str) -> Self {
        let advice = "A driver with capture-replay addresses replays its own traces without relocating any";
        Self::new(
            ErrorKind::Device,
            format!("{trace} cannot be replayed here, most likely because {doubt} ({place}). {advice}."),
        )
    }

    pub fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn unwritable(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Output, format!("{} cannot be written: {cause}", path.display()))
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::new(ErrorKind::Input, error)
    }
}

/// A failure inside a lap, before the player has added where it happened.
#[derive(Debug)]
pub(crate) enum Fault {
    Malformed(Malformed),
    Vulkan(vk::Result),
    TimedOut,
    /// Something that the device cannot do, and that only shows once its resources exist.
    Unsupported(String),
    Placed(Box<Error>),
}

pub(crate) type Result<T = (), E = Fault> = std::result::Result<T, E>;

impl From<Malformed> for Fault {
    fn from(reason: Malformed) -> Self {
        Self::Malformed(reason)
    }
}

impl From<vk::Result> for Fault {
    fn from(result: vk::Result) -> Self {
        if result == vk::Result::TIMEOUT { Self::TimedOut } else { Self::Vulkan(result) }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Placed(Box::new(error))
    }
}

/// The fault of a call that names an object which the trace never made.
pub(crate) fn unknown(what: &str) -> Fault {
    Malformed::new(format!("a call uses {what} that does not exist")).into()
}

/// Refuses an `output` where a file of `kind` would replace something else.
pub(crate) fn check_replaceable(output: &std::path::Path, kind: FileKind) -> Result<(), Error> {
    container::check_replaceable(output, kind).map_err(|error| Error::unwritable(output, error))
}
