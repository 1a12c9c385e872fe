//! How a worker process starts and ends.

use std::{
    io,
    os::unix::process::ExitStatusExt,
    process::{Child, Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};
use vklap_format::os::STOP_SIGNALS;

/// How long a worker gets to remove the screenshot that it was writing.
const GRACE: Duration = Duration::from_millis(500);

pub fn start(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// In the worker, which must not go on using the device once its supervisor is gone.
pub fn become_worker() {
    // SAFETY: only asks for a signal.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
}

/// Asks first, and then kills.
pub fn stop(worker: &mut Child) {
    let (asked, id) = (Instant::now(), worker.id() as libc::pid_t);
    let mut is_running = || matches!(worker.try_wait(), Ok(None));
    if is_running() {
        // SAFETY: no memory is involved, and the number is our child's until it has been waited for.
        unsafe { libc::kill(id, libc::SIGTERM) };
    }
    while is_running() && asked.elapsed() < GRACE {
        thread::sleep(Duration::from_micros(500));
    }
    let _ = worker.kill();
    let _ = worker.wait();
}

/// Why a worker ended without a reply.
pub fn describe_end(status: Option<ExitStatus>) -> String {
    match status.and_then(|status| status.signal()) {
        Some(libc::SIGKILL) => "the replay was killed, perhaps for lack of memory,".into(),
        Some(signal) if STOP_SIGNALS.contains(&signal) => format!("the replay's worker was stopped by signal {signal}"),
        Some(signal) => format!("the driver crashed (signal {signal})"),
        None => format!("the replay ended early (status {})", status.and_then(|status| status.code()).unwrap_or(-1)),
    }
}

/// Whether it died as a software driver does when a shader follows a wrong address.
pub fn is_bad_access(status: Option<ExitStatus>) -> bool {
    matches!(status.and_then(|status| status.signal()), Some(libc::SIGSEGV | libc::SIGBUS))
}
