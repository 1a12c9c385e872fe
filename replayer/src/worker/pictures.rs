//! Has a worker make pictures of one frame.

use super::{
    opening::{await_opening, lock_devices, patience},
    process::Worker,
    protocol::{Event, Job, Reply, Request, Settings, out_of_turn},
};
use crate::{
    error::Error,
    inspect::{Call, Frame, Inspector, Pass},
    replayer::{Goal, Looking, Seen},
};
use std::{fs, process::Command, slice};
use vklap_format::{
    FrameNumber, FrameRange,
    os::{Catching, Staged},
};

/// All their pictures are held at once.
const MOST_PASSES: usize = 32;

/// What pictures are made with. The job's output is their folder, and of the settings only `validate` and `timeout` count.
#[non_exhaustive]
pub struct Camera<'a> {
    pub job: &'a Job,
    pub settings: &'a Settings,
    /// As for [`replay`](super::replay).
    pub worker: &'a dyn Fn() -> Command,
    pub report: &'a mut dyn FnMut(Event),
}

impl<'a> Camera<'a> {
    pub fn new(
        job: &'a Job,
        settings: &'a Settings,
        worker: &'a dyn Fn() -> Command,
        report: &'a mut dyn FnMut(Event),
    ) -> Self {
        Self { job, settings, worker, report }
    }

    fn look(&mut self, job: &Job, looking: Looking) -> Result<Seen, Error> {
        let (_catching, report) = (Catching::start(), &mut self.report);
        let frames = Some(FrameRange { first: looking.frame, last: looking.frame });
        let settings = &Settings { frames, ..self.settings.unmeasured() };
        let mut worker = Worker::start_copying((self.worker)(), job, settings, true)?;
        let opened = await_opening(&mut worker, settings, report)?;
        let _lock = lock_devices(slice::from_ref(&opened), report)?;
        let reply = worker.ask(&Request::Look(looking), patience(settings), |part| report(Event::Progress(part)))?;
        let (Reply::Looked(seen), Reply::Finished { warnings }) = (reply, worker.receive(patience(settings), drop)?)
        else {
            return Err(out_of_turn());
        };
        warnings.into_iter().for_each(|warning| report(Event::Warning(warning)));
        Ok(seen)
    }

    fn folder(&self) -> Result<std::ffi::OsString, Error> {
        let folder = &self.job.output;
        fs::create_dir_all(folder).map_err(|error| Error::unwritable(folder, error)).map(|()| folder.into())
    }

    /// Its targets before and after it, with the pixels that it changed. For a pass, its attachments at its end.
    pub fn call(&mut self, call: &Call) -> Result<Seen, Error> {
        if call.probe.targets.is_empty() {
            (self.report)(Event::Warning("the call has no attachment and no storage image, and so no picture".into()));
            return Ok(Seen::default());
        }
        let goal = Goal::Show { folder: self.folder()?, stems: vec![String::new()] };
        self.look(self.job, Looking { frame: call.listed.frame, probes: vec![call.probe.clone()], goal })
    }

    /// The attachments at the end of each pass.
    pub fn passes(&mut self, frame: &Frame) -> Result<Seen, Error> {
        let Some(first) = frame.passes.first() else {
            (self.report)(Event::Warning("the frame has no render pass, and so no picture".into()));
            return Ok(Seen::default());
        };
        if frame.passes.len() > MOST_PASSES {
            let note = format!("only the first {MOST_PASSES} passes get pictures; name a later one with --call");
            (self.report)(Event::Warning(note));
        }
        let numbered = (1..).zip(frame.passes.iter().take(MOST_PASSES));
        let (stems, probes) = numbered.map(|(number, pass)| (format!("pass-{number:02}."), pass.probe.clone())).unzip();
        self.look(
            self.job,
            Looking { frame: first.begin.frame, probes, goal: Goal::Show { folder: self.folder()?, stems } },
        )
    }

    /// The picture of the job's trace, which `original` reads, against that of an edited one: what is presented in the
    /// last of `frames` with a render pass, or else that pass's attachments. Also returns that frame.
    pub fn edit(
        &mut self,
        original: &Inspector,
        edited: &Inspector,
        frames: FrameRange,
    ) -> Result<(Seen, FrameNumber), Error> {
        let (folder, scratch) = (self.folder()?, self.job.output.join("picture"));
        // It is never published.
        let draft = Staged::new(&scratch).map_err(|error| Error::unwritable(&scratch, error))?;
        let goals = [Goal::Keep(draft.path().into()), Goal::Compare { kept: draft.path().into(), folder }];
        let mut found = (Seen::default(), frames.last);
        for (inspector, goal) in [original, edited].into_iter().zip(goals) {
            let pass = Pass::last(inspector, frames)?;
            if pass.is_none() && !inspector.presents() {
                break;
            }
            let frame = pass.as_ref().map_or(frames.last, |pass| pass.begin.frame);
            let job = Job { trace: inspector.trace().file().path().into(), ..self.job.clone() };
            found =
                (self.look(&job, Looking { frame, probes: Vec::from_iter(pass.map(|pass| pass.probe)), goal })?, frame);
        }
        Ok(found)
    }
}
