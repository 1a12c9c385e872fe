//! How a worker process starts and ends.

use std::{
    io,
    os::windows::io::AsRawHandle,
    process::{Child, Command, ExitStatus},
};
use vklap_format::os::{caught_signal, jobs};
use windows_sys::Win32::{
    Foundation::{STATUS_ACCESS_VIOLATION, STATUS_IN_PAGE_ERROR},
    System::{
        Diagnostics::Debug::{SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode},
        Threading::WaitForSingleObject,
    },
};

/// How long a worker gets to remove the screenshot that it was writing.
const GRACE_MS: u32 = 500;

/// A worker must not go on using the device once its supervisor is gone.
pub fn start(command: &mut Command) -> io::Result<Child> {
    command.spawn().inspect(jobs::tie)
}

/// In the worker, whose crash must not wait in a dialog.
pub fn become_worker() {
    // SAFETY: the call takes flags only.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
}

pub fn stop(worker: &mut Child) {
    // The console has asked the worker too.
    if caught_signal().is_some() {
        // SAFETY: the call takes a handle and a number.
        unsafe { WaitForSingleObject(worker.as_raw_handle(), GRACE_MS) };
    }
    let _ = worker.kill();
    let _ = worker.wait();
}

/// Why a worker ended without a reply.
pub fn describe_end(status: Option<ExitStatus>) -> String {
    match status.and_then(|status| status.code()) {
        Some(exception @ ..0) => format!("the driver crashed (exception {exception:#X})"),
        code => format!("the replay ended early (status {})", code.unwrap_or(-1)),
    }
}

/// Whether it died as a software driver does when a shader follows a wrong address.
pub fn is_bad_access(status: Option<ExitStatus>) -> bool {
    matches!(status.and_then(|status| status.code()), Some(STATUS_ACCESS_VIOLATION | STATUS_IN_PAGE_ERROR))
}
