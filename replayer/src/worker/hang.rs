//! After a time-out on a software driver, a second worker runs one call at a time to find the one that hangs. A GPU is
//! never made to hang again: that may take the display, and other people's work, with it.

use super::{
    opening::{await_opening, patience},
    process::Worker,
    protocol::{Event, Job, Request, Settings},
};
use crate::{
    error::{Error, ErrorKind, HANGS_IN},
    measure::{LapPlan, Purpose},
    replayer::SeriesPlan,
};
use std::{process::Command, time::Instant};
use vklap_format::{FrameRange, os::files::NOWHERE, results::Level};

/// What a worker had been given when it timed out.
pub struct Hang<'a> {
    pub job: &'a Job,
    pub settings: &'a Settings,
    pub had_self_test: bool,
    /// With the one that it did not finish.
    pub laps: u32,
}

impl Hang<'_> {
    /// `error`, which `stopped` ended with, as exact as it can be made. `command` starts another worker.
    pub fn narrow(
        &self,
        error: Error,
        stopped: &Worker,
        command: impl FnOnce() -> Command,
        report: &mut impl FnMut(Event),
    ) -> Error {
        if !(stopped.has_timed_out && stopped.is_on_software) {
            return error;
        }
        report(Event::Warning("the device timed out; a second run, one call at a time, looks for the cause".into()));
        match self.run_again(command()) {
            Err(found) if found.kind == ErrorKind::Replay && found.message.contains(HANGS_IN) => found,
            Err(other) if matches!(other.kind, ErrorKind::Interrupted(_)) => Error { kind: other.kind, ..error },
            Err(_) => error,
            Ok(()) => Error::new(error.kind, format!("{error}. In a second run, no single call took that long")),
        }
    }

    fn run_again(&self, command: Command) -> Result<(), Error> {
        // The frames before a range may be where it hangs.
        let frames = self.settings.frames.map(|frames| FrameRange { last: frames.last, ..FrameRange::ALL });
        let (level, timeout) = (Level::Isolated, self.settings.timeout);
        let (only, verify, validate) = Default::default();
        let settings = Settings { laps: 1, warmup: 0, level: None, frames, only, verify, validate, timeout };
        let (mut worker, patience) = (Worker::start(command, self.job, &settings)?, patience(&settings));
        await_opening(&mut worker, &settings, &mut drop)?;
        if self.had_self_test {
            worker.ask(&Request::SelfTest, patience, drop)?;
        }
        let (stamps_in_passes, alternation, loops, screenshots, difference) = Default::default();
        let plan =
            SeriesPlan { stamps_in_passes, alternation, loops, results: NOWHERE.into(), screenshots, difference };
        worker.ask(&Request::Begin(plan), patience, drop)?;
        // A hang may need the laps before it. Those get only so much time.
        let (lap, began) =
            (Request::Lap(LapPlan { level, purpose: Purpose::FindHang, inspects: false }), Instant::now());
        let laps = (0..self.laps.max(1)).take_while(|&done| done == 0 || began.elapsed() < patience);
        laps.into_iter().try_for_each(|_| worker.ask(&lap, patience, drop).map(drop))
    }
}
