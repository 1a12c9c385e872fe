//! How a worker process ends.

use std::{os::unix::process::ExitStatusExt, process::ExitStatus};

/// A worker must not go on using the device once its supervisor is gone.
pub fn end_with_parent() {
    // SAFETY: only asks for a signal.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
}

/// Has a write past the limit on a file's size fail, as it does on a full disk.
pub fn survive_size_limit() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Ends the process without the driver's exit handlers, which can hang on a lost device.
pub fn exit_at_once() -> ! {
    // SAFETY: touches no memory.
    unsafe { libc::_exit(0) }
}

/// Why a worker ended without a reply.
pub fn describe_end(status: Option<ExitStatus>) -> String {
    match status.and_then(|status| status.signal()) {
        Some(libc::SIGKILL) => "the replay was killed, perhaps for lack of memory,".into(),
        Some(signal) => format!("the driver crashed (signal {signal})"),
        None => format!("the replay ended early (status {})", status.and_then(|status| status.code()).unwrap_or(-1)),
    }
}
