//! One worker process, as its supervisor sees it.

use super::protocol::{Job, Reply, Request, Settings};
use crate::{
    error::{Error, ErrorKind},
    os::{Channel, Received, SharedProgress, process, signals},
};
use std::{
    io,
    path::PathBuf,
    process::{Child, Command},
    time::{Duration, Instant},
};

const TICK: Duration = Duration::from_millis(100);

pub struct Worker {
    child: Child,
    channel: Channel,
    progress: SharedProgress,
    /// Until the worker's first reply, by when it has opened the file.
    progress_file: Option<tempfile::NamedTempFile>,
    trace: PathBuf,
}

impl Worker {
    /// Starts it on opening the job. `command` must end up in [`serve_supervisor`](super::serve_supervisor).
    pub fn start(command: Command, job: &Job, settings: &Settings) -> Result<Self, Error> {
        Self::spawn(command, job, settings)
            .map_err(|error| Error::new(ErrorKind::Replay, format!("the replay cannot be started: {error}")))
    }

    fn spawn(mut command: Command, job: &Job, settings: &Settings) -> io::Result<Self> {
        let (mut channel, theirs) = Channel::pair(TICK)?;
        let file = tempfile::Builder::new().prefix("vklap-").tempfile()?;
        let progress = SharedProgress::map(file.as_file())?;
        if let Some(driver) = &job.driver {
            command.env("VK_DRIVER_FILES", driver).env("VK_ICD_FILENAMES", driver);
        }
        // What drivers and layers print is no result.
        let child = command.stdin(theirs).stdout(io::stderr()).spawn()?;
        let (trace, device, settings) = (job.trace.clone().into(), job.device.clone(), settings.clone());
        channel.send(&Request::Open { trace, device, settings, progress: file.path().into() });
        Ok(Self { child, channel, progress, progress_file: Some(file), trace: job.trace.clone() })
    }

    pub fn ask(&mut self, request: &Request, patience: Duration, progress: impl FnMut(f64)) -> Result<Reply, Error> {
        self.channel.send(request);
        self.receive(patience, progress)
    }

    /// Waits for a reply, reporting the lap's progress. It gives up on a worker that shows no sign of life for `patience`.
    pub fn receive(&mut self, patience: Duration, mut progress: impl FnMut(f64)) -> Result<Reply, Error> {
        let (mut beats, mut last_beat) = (0, Instant::now());
        loop {
            let received = self.channel.receive();
            signals::check()?;
            match received {
                Received::Message(Reply::Failed(error)) => return Err(error),
                Received::Message(reply) => {
                    self.progress_file = None;
                    return Ok(reply);
                }
                Received::Closed => {
                    let status = self.child.wait().ok();
                    return Err(self.failure(&process::describe_end(status)));
                }
                Received::NothingYet => progress(self.progress.progress()),
            }
            if std::mem::replace(&mut beats, self.progress.beats()) != beats {
                last_beat = Instant::now();
            } else if last_beat.elapsed() > patience {
                return Err(
                    self.failure(&format!("the driver hung for {} s (see --timeout)", last_beat.elapsed().as_secs()))
                );
            }
        }
    }

    fn failure(&self, what: &str) -> Error {
        Error::new(
            ErrorKind::Replay,
            format!("{what} while replaying {}: {}", self.trace.display(), self.progress.last_call()),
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
