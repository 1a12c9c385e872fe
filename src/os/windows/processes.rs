//! Other processes.

use std::{
    io,
    os::windows::io::{AsRawHandle, OwnedHandle},
    process::{Child, Command},
    time::Duration,
};
use vklap_format::os::{handles::own, jobs};
use windows_sys::Win32::{
    Foundation::WAIT_TIMEOUT,
    System::Threading::{
        OpenProcess, PROCESS_ACCESS_RIGHTS, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, TerminateProcess,
        WaitForSingleObject,
    },
};

fn open(process: u32, rights: PROCESS_ACCESS_RIGHTS) -> io::Result<OwnedHandle> {
    // SAFETY: the handle is new.
    unsafe { own(OpenProcess(PROCESS_SYNCHRONIZE | rights, 0, process)) }
}

pub fn is_running(process: u32) -> bool {
    match open(process, 0) {
        // SAFETY: the call takes a handle and a number.
        Ok(process) => WAIT_TIMEOUT == unsafe { WaitForSingleObject(process.as_raw_handle(), 0) },
        Err(error) => error.kind() == io::ErrorKind::PermissionDenied,
    }
}

/// Only of a process that has closed the recorder's files is this asked, and on Windows none does.
pub fn has_mapped(_process: u32, _part: &str) -> bool {
    false
}

/// The child ends if this process does.
pub fn start_tied(command: &mut Command) -> io::Result<Child> {
    command.spawn().inspect(jobs::tie)
}

/// The console gives a request to stop to all its processes.
pub fn pass_on(_signal: u8, _child: &Child) {}

/// Returns once it has ended, or after `patience`.
pub fn end(process: u32, patience: Duration) {
    let Ok(process) = open(process, PROCESS_TERMINATE) else { return };
    // SAFETY: the calls take a handle and a number.
    unsafe {
        TerminateProcess(process.as_raw_handle(), 1);
        WaitForSingleObject(process.as_raw_handle(), patience.as_millis() as u32);
    }
}
