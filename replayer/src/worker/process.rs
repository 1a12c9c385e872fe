//! One worker process. Its standard input is a socket that carries a line of JSON each way for each step.

use super::{Breadcrumb, Job, Reply, Request, interrupt};
use crate::error::{Error, ErrorKind};
use std::{
    io::{self, BufRead, BufReader, Write},
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::ExitStatusExt},
    },
    path::PathBuf,
    process::{Child, Command},
    time::{Duration, Instant},
};

const TICK: Duration = Duration::from_millis(100);

pub struct Worker {
    child: Child,
    socket: BufReader<UnixStream>,
    breadcrumb: Breadcrumb,
    /// Until the worker has opened it.
    pub breadcrumb_file: Option<tempfile::NamedTempFile>,
    trace: PathBuf,
}

impl Worker {
    /// `command` must end up in [`serve`](super::serve).
    pub fn start(mut command: Command, job: &Job) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(TICK))?;
        let file = tempfile::Builder::new().prefix("vklap-").tempfile()?;
        if let Some(driver) = &job.driver {
            command.env("VK_DRIVER_FILES", driver).env("VK_ICD_FILENAMES", driver);
        }
        // What drivers and layers print is no result.
        let child = command.stdin(OwnedFd::from(theirs)).stdout(io::stderr()).spawn()?;
        Ok(Self {
            child,
            socket: BufReader::new(ours),
            breadcrumb: Breadcrumb::map(file.as_file())?,
            breadcrumb_file: Some(file),
            trace: job.trace.clone(),
        })
    }

    pub fn send(&mut self, request: &Request) {
        let line = serde_json::to_string(request).expect("requests are plain data") + "\n";
        // A worker that is gone shows in the reply.
        let _ = self.socket.get_mut().write_all(line.as_bytes());
    }

    /// Waits for the reply, reporting the lap's progress. A worker that makes no call for `patience` is killed.
    pub fn receive(&mut self, patience: Option<Duration>, mut progress: impl FnMut(f64)) -> Result<Reply, Error> {
        let (mut line, mut beats, mut last_beat) = (Vec::new(), 0, Instant::now());
        loop {
            match self.socket.read_until(b'\n', &mut line) {
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {}
                _ => break,
            }
            interrupt::check()?;
            progress(self.breadcrumb.progress());
            if std::mem::replace(&mut beats, self.breadcrumb.beats()) != beats {
                last_beat = Instant::now();
            } else if patience.is_some_and(|patience| last_beat.elapsed() > patience) {
                return Err(
                    self.failure(&format!("the driver hung for {} s (see --timeout)", last_beat.elapsed().as_secs()))
                );
            }
        }
        interrupt::check()?;
        match serde_json::from_slice(&line) {
            Ok(Reply::Failed(error)) => Err(error),
            Ok(reply) => Ok(reply),
            Err(_) => {
                let status = self.child.wait().ok();
                Err(self.failure(&match status.and_then(|status| status.signal()) {
                    Some(libc::SIGKILL) => "the replay was killed, perhaps for lack of memory,".into(),
                    Some(signal) => format!("the driver crashed (signal {signal})"),
                    None => format!(
                        "the replay ended early (status {})",
                        status.and_then(|status| status.code()).unwrap_or(-1)
                    ),
                }))
            }
        }
    }

    fn failure(&self, what: &str) -> Error {
        Error::new(
            ErrorKind::Replay,
            format!("{what} while replaying {}: {}", self.trace.display(), self.breadcrumb.last_call()),
        )
    }

    /// Once this returns, nothing writes to the results file.
    pub fn stop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}
