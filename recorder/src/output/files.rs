//! Creates this process's files.

use super::protocol;
use crate::os::process;
use std::{
    fs::{self, File},
    io,
    path::{self, Path, PathBuf},
    time::SystemTime,
};
use vklap_format::trace::{Origin, TraceWriter};

/// Creates the first of the names that no file has, so that no other process or earlier run loses its trace.
pub fn create_new(output: &Path) -> io::Result<(File, PathBuf)> {
    let attempts = protocol::trace_names(output, std::process::id()).map(|path| Ok((File::create_new(&path)?, path)));
    let is_taken =
        |attempt: &io::Result<_>| attempt.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists);
    attempts.take(1000).find(|attempt| !is_taken(attempt)).unwrap_or(Err(io::ErrorKind::AlreadyExists.into()))
}

pub fn create_trace(output: Option<&Path>) -> io::Result<(TraceWriter, PathBuf)> {
    let origin = Origin {
        tool_version: env!("CARGO_PKG_VERSION").into(),
        program: process::program().unwrap_or_else(|| "program".into()),
        process_id: std::process::id(),
        started_unix: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs()),
    };
    let default = PathBuf::from(format!("{}.vklap", origin.program));
    let (file, path) = create_new(&path::absolute(output.unwrap_or(&default))?)?;
    let writer = TraceWriter::new(file, &path, &origin).inspect_err(|_| drop(fs::remove_file(&path)))?;
    Ok((writer, path))
}
