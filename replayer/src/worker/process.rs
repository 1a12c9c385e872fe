//! One worker process, as its supervisor sees it.

use super::protocol::{Job, Reply, Request, Settings};
use crate::{
    error::{Error, ErrorKind, SEE_TIMEOUT},
    os::{Channel, Inherited, Received, SharedProgress, process, signals},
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
    trace: PathBuf,
    /// False until it has opened its device.
    pub is_on_software: bool,
    pub has_timed_out: bool,
    /// As in [`Opened`](crate::replayer::Opened).
    pub doubt: Option<String>,
}

impl Worker {
    /// Starts it on opening the job. `command` must end up in [`serve_supervisor`](super::serve_supervisor).
    pub fn start(command: Command, job: &Job, settings: &Settings) -> Result<Self, Error> {
        Self::start_copying(command, job, settings, false)
    }

    /// The same, and with `copies_images` it makes every image so that it can be copied.
    pub fn start_copying(command: Command, job: &Job, settings: &Settings, copies_images: bool) -> Result<Self, Error> {
        Self::spawn(command, job, settings, copies_images).map_err(|error| match error.kind() {
            // The limit on a file's size holds for shared memory too, and leaves no room for any output.
            io::ErrorKind::FileTooLarge => Error::unwritable(&job.output, error),
            _ => Error::new(ErrorKind::Replay, format!("the replay cannot be started: {error}")),
        })
    }

    fn spawn(mut command: Command, job: &Job, settings: &Settings, copies_images: bool) -> io::Result<Self> {
        let (mut channel, theirs) = Channel::pair(TICK)?;
        let (progress, shared) = SharedProgress::for_child(&mut command)?;
        if let Some(driver) = &job.driver {
            command.env("VK_DRIVER_FILES", driver).env("VK_ICD_FILENAMES", driver);
        }
        // What drivers and layers print is no result.
        let child = process::start(command.stdin(theirs).stdout(io::stderr()))?;
        let (trace, device, settings) = (job.trace.clone().into(), job.device.clone(), settings.clone());
        channel.send(&Request::Open { trace, device, settings, copies_images, progress: Inherited::of(&shared) });
        Ok(Self {
            child,
            channel,
            progress,
            trace: job.trace.clone(),
            is_on_software: false,
            has_timed_out: false,
            doubt: None,
        })
    }

    pub fn ask(&mut self, request: &Request, patience: Duration, progress: impl FnMut(f64)) -> Result<Reply, Error> {
        self.channel.send(request);
        self.receive(patience, progress)
    }

    /// Waits for a reply, reporting the lap's progress. It gives up on a worker that shows no sign of life for `patience`.
    pub fn receive(&mut self, patience: Duration, progress: impl FnMut(f64)) -> Result<Reply, Error> {
        self.wait(patience, progress).inspect_err(|error| self.has_timed_out = error.message.contains(SEE_TIMEOUT))
    }

    fn wait(&mut self, patience: Duration, mut progress: impl FnMut(f64)) -> Result<Reply, Error> {
        let (mut beats, mut last_beat) = (0, Instant::now());
        loop {
            let received = self.channel.receive();
            signals::check()?;
            match received {
                Received::Message(Reply::Failed(error)) => return Err(error),
                Received::Message(reply) => return Ok(reply),
                Received::Closed => {
                    let status = self.child.wait().ok();
                    // A signal for both may reach the worker first.
                    signals::check()?;
                    return Err(match self.doubt.as_ref().filter(|_| process::is_bad_access(status)) {
                        Some(doubt) => Error::misaddressed(self.trace.display(), doubt, &self.progress.last_call()),
                        None => self.failure(&process::describe_end(status)),
                    });
                }
                Received::NothingYet => progress(self.progress.progress()),
            }
            if std::mem::replace(&mut beats, self.progress.beats()) != beats {
                last_beat = Instant::now();
            } else if last_beat.elapsed() > patience {
                return Err(
                    self.failure(&format!("the driver hung for {} s {SEE_TIMEOUT}", last_beat.elapsed().as_secs()))
                );
            }
        }
    }

    /// If so, a failure cannot name its call.
    pub fn is_on_several_threads(&self) -> bool {
        self.progress.is_on_several_threads()
    }

    fn failure(&self, what: &str) -> Error {
        Error::new(
            ErrorKind::Replay,
            format!("{what} while replaying {}: {}", self.trace.display(), self.progress.last_call()),
        )
    }

    /// Once this returns, nothing writes to the results file.
    pub fn stop(&mut self) {
        process::stop(&mut self.child);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}
