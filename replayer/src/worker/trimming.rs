//! Has a worker trim a trace, and sees that the file is whole or absent.

use super::{
    opening::{await_opening, lock_devices, patience},
    process::Worker,
    protocol::{Event, Job, Reply, Request, Settings},
};
use crate::error::{Error, ErrorKind, check_replaceable};
use std::{process::Command, slice};
use vklap_format::{
    FrameRange,
    container::FileKind,
    os::{Catching, Staged},
    trace::Trace,
};

/// A trim that has finished.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trimmed {
    /// The one that played the earlier frames.
    pub device: String,
    /// By the numbers of the job's trace.
    pub frames: FrameRange,
}

/// Writes the frames of `settings` to the job's output, as a trace of their own. Of the other settings only `validate`
/// and `timeout` count. The rest is as for [`replay`](super::replay).
pub fn trim(job: &Job, settings: &Settings, worker: Command, mut report: impl FnMut(Event)) -> Result<Trimmed, Error> {
    Trace::open(&job.trace)?;
    let _catching = Catching::start();
    let staged = Staged::new(&job.output).map_err(|error| Error::unwritable(&job.output, error))?;
    let settings = &settings.unmeasured();
    let mut worker = Worker::start(worker, job, settings)?;
    let opened = await_opening(&mut worker, settings, &mut report)?;
    if opened.frames.count() == 0 {
        return Err(Error::new(ErrorKind::Usage, format!("{} has no frames", job.trace.display())));
    }
    check_replaceable(&job.output, FileKind::Trace)?;
    let _lock = lock_devices(slice::from_ref(&opened), &mut report)?;
    let request = Request::Trim(staged.path().into());
    let reply = worker.ask(&request, patience(settings), |part| report(Event::Progress(part)));
    let reply = reply.map_err(|error| Error::new(error.kind, staged.unmask(&error.message)))?;
    if let Reply::Finished { warnings } = reply {
        warnings.into_iter().for_each(|warning| report(Event::Warning(warning)));
    }
    staged.publish().map_err(|error| Error::unwritable(&job.output, error))?;
    Ok(Trimmed { device: opened.device, frames: opened.frames })
}
