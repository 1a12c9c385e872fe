//! vklap as its own child process.
//!
//! Drivers, layers and the system's loader write to standard error whenever they like, so a child sends its reason for
//! failing over a socket, which it gets as standard input.

use super::system::processes;
use crate::exit::{Exit, Failure, Outcome};
use std::{
    env,
    io::{self, BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Command, ExitStatus, Stdio},
    thread,
    time::Duration,
};
use vklap_format::os::{Socket, caught_signal};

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
    let (mut ours, theirs) = Socket::pair(TICK)?;
    let mut child = processes::start_tied(command.stdin(theirs).stdout(Stdio::null()).stderr(Stdio::piped()))?;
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
            caught_signal().into_iter().for_each(|signal| processes::pass_on(signal, &child));
        }
    });
    let status = child.wait()?;
    received.map(|_| Ended { status, reason: String::from_utf8_lossy(&reason).into_owned() })
}

/// In a child of [`run`], tells the parent why it fails.
pub fn send_reason(reason: &str) {
    // A parent that is gone needs no reason.
    let _ = Socket::from_standard_input().and_then(|mut socket| writeln!(socket, "{reason}"));
}
