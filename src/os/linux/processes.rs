//! Other processes.

use std::{
    collections::HashMap,
    ffi::c_int,
    fs, io,
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command},
};

pub fn is_running(process: u32) -> bool {
    Path::new(&format!("/proc/{process}/fd")).exists()
}

/// Whether a process has mapped a file with `part` in its path.
pub fn has_mapped(process: u32, part: &str) -> bool {
    fs::read(format!("/proc/{process}/maps")).is_ok_and(|mapped| String::from_utf8_lossy(&mapped).contains(part))
}

/// The child gets a request to stop if this process dies.
pub fn start_tied(command: &mut Command) -> io::Result<Child> {
    let end_with_parent = || {
        // SAFETY: the calls take no pointer.
        unsafe {
            libc::signal(libc::SIGTERM, libc::SIG_DFL);
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
        }
        Ok(())
    };
    // SAFETY: the closure makes two system calls, which are safe between fork and exec.
    unsafe { command.pre_exec(end_with_parent) }.spawn()
}

/// Gives a child, which has not been waited for, the request to stop that this process has caught.
pub fn pass_on(signal: u8, child: &Child) {
    // SAFETY: the call takes numbers only.
    unsafe { libc::kill(child.id() as i32, signal.into()) };
}

/// Those that this one has started, directly or not, with those that have ended and are not yet waited for.
fn descendants() -> Vec<u32> {
    let mut children = HashMap::<u32, Vec<u32>>::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let link = || {
            let (process, status) =
                (entry.file_name().to_str()?.parse().ok()?, fs::read(entry.path().join("stat")).ok()?);
            // The parent follows the name, which may hold anything, and the state.
            let parent = String::from_utf8_lossy(&status).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
            Some((parent, process))
        };
        link().into_iter().for_each(|(parent, process)| children.entry(parent).or_default().push(process));
    }
    let (mut found, mut pending) = (Vec::new(), vec![std::process::id()]);
    while let Some(own) = pending.pop().map(|parent| children.remove(&parent).unwrap_or_default()) {
        pending.extend(&own);
        found.extend(own);
    }
    found
}

/// Sends `signal` to those that `is_meant` picks.
pub fn signal_descendants(signal: c_int, is_meant: impl Fn(u32) -> bool) {
    for process in descendants().into_iter().filter(|&process| is_meant(process)) {
        // SAFETY: the call takes numbers only.
        unsafe { libc::kill(process as i32, signal) };
    }
}
