//! vklap as its own child process.
//!
//! Drivers, layers and the system's loader write to standard error whenever they like, so a child sends its reason for
//! failing over a socket, which it gets as standard input.

use crate::exit::{Exit, Failure, Outcome};
use std::{
    env,
    io::{self, BufRead, BufReader, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net::UnixStream, process::CommandExt},
    },
    path::PathBuf,
    process::{Command, ExitStatus, Stdio},
    thread,
    time::Duration,
};
use vklap_format::os::caught_signal;

/// How often a caught signal is looked for.
const TICK: Duration = Duration::from_millis(50);

/// The running binary. Without it, the command ends with `exit`.
pub fn own_path(exit: Exit) -> Outcome<PathBuf> {
    env::current_exe().map_err(|cause| Failure::new(exit, format!("vklap cannot find itself: {cause}")))
}

pub struct Ended {
    pub status: ExitStatus,
    /// What the child gave to [`send_reason`]; empty if nothing.
    pub reason: String,
}

/// Runs `command` to its end, and shows each line of its standard error. A request to stop that this process has
/// caught is passed on, and the child gets one if this process dies.
pub fn run(mut command: Command, show: impl Fn(&str) + Send) -> io::Result<Ended> {
    let (mut ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(TICK))?;
    command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::piped());
    let end_with_parent = || {
        // SAFETY: the calls take no pointer.
        unsafe {
            libc::signal(libc::SIGTERM, libc::SIG_DFL);
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
        }
        Ok(())
    };
    // SAFETY: the closure makes two system calls, which are safe between fork and exec.
    let mut child = unsafe { command.pre_exec(end_with_parent) }.spawn()?;
    // It holds the child's end of the socket, which must close with the child.
    drop(command);
    let (errors, mut reason) = (child.stderr.take().map(BufReader::new), Vec::new());
    let received = thread::scope(|scope| {
        let lines = errors.into_iter().flat_map(|pipe| pipe.split(b'\n').map_while(Result::ok));
        scope.spawn(move || lines.for_each(|line| show(&String::from_utf8_lossy(&line))));
        loop {
            match ours.read_to_end(&mut reason) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                received => break received,
            }
            // SAFETY: no memory is involved, and the number is our child's until it has been waited for.
            caught_signal().into_iter().for_each(|signal| _ = unsafe { libc::kill(child.id() as i32, signal.into()) });
        }
    });
    let status = child.wait()?;
    received.map(|_| Ended { status, reason: String::from_utf8_lossy(&reason).into_owned() })
}

/// In a child of [`run`], tells the parent why it fails.
pub fn send_reason(reason: &str) {
    // A parent that is gone needs no reason.
    let _ = io::stdin().as_fd().try_clone_to_owned().and_then(|socket| writeln!(UnixStream::from(socket), "{reason}"));
}
