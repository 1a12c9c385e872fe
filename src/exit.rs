//! Exit codes, and the error that carries one.

use std::{fmt::Display, path::Path, process::ExitCode};
use vklap_format::ReadError;

/// The statuses that scripts rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done,
    /// A regression, or a budget exceeded.
    Regression,
    Usage,
    /// The input is missing, damaged, too new or past a limit.
    Input,
    /// No device, or the device lacks something that the trace needs.
    Device,
    /// Device lost, driver crash, time-out or validation error.
    Replay,
    /// Different output, or nothing to verify.
    Verify,
    /// Nothing was recorded, or output could not be written in full.
    Output,
    /// The status of another process: the recorded program, or a replay of a suite.
    Program(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Regression => 1,
            Self::Usage => 2,
            Self::Input => 3,
            Self::Device => 4,
            Self::Replay => 5,
            Self::Verify => 6,
            Self::Output => 7,
            Self::Program(status) => status,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.code().into()
    }
}

/// Ends a command with one message on standard error.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    pub message: String,
}

pub type Outcome<T = Exit> = Result<T, Failure>;

impl Failure {
    pub fn new(exit: Exit, message: impl Display) -> Self {
        Self { exit, message: message.to_string() }
    }

    pub fn unwritable(path: &Path, cause: impl Display) -> Self {
        Self::new(Exit::Output, format!("{} cannot be written: {cause}", path.display()))
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self::new(Exit::Input, error)
    }
}
