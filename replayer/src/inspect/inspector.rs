//! A trace that is ready to be read by frames.

use super::reader::{Reader, Running, Scene};
use crate::{
    error::{Error, ErrorKind, Result},
    measure::Naming,
    os::SharedProgress,
    roster,
    state::State,
    survey::Survey,
};
use std::{path::Path, sync::Arc};
use vklap_format::{
    FrameNumber, FrameRange,
    schema::role::{Role, SwapchainCall},
    trace::Trace,
};

/// A trace that has been surveyed.
pub struct Inspector {
    pub(crate) trace: Trace,
    survey: Arc<Survey>,
    progress: SharedProgress,
}

impl Inspector {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let trace = Trace::open(path)?;
        let progress = SharedProgress::private().map_err(|error| Error::new(ErrorKind::Replay, error))?;
        Ok(Self { survey: Arc::new(Survey::read(&trace)?), trace, progress })
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub(crate) fn presents(&self) -> bool {
        self.survey
            .contents
            .commands()
            .any(|(spelling, _)| spelling.command().role() == Role::Swapchain(SwapchainCall::Present))
    }

    /// Those of `wanted` that the trace has. It must have the first.
    pub fn frames(&self, wanted: FrameRange) -> Result<FrameRange, Error> {
        let (count, shown) = (self.survey.contents.frames(), self.trace.file().path().display());
        if !(1..=count).contains(&wanted.first.0) {
            return Err(Error::new(ErrorKind::Usage, format!("{shown} has no frame {}; it has {count}", wanted.first)));
        }
        Ok(FrameRange { last: wanted.last.min(FrameNumber(count)), ..wanted })
    }

    /// Shows `see` each call that runs in `frames`. Their listings say which `only` selects.
    pub(super) fn read(
        &self,
        frames: FrameRange,
        only: &[String],
        see: impl FnMut(&Scene, Running) -> Result,
    ) -> Result<(), Error> {
        let (Self { trace, survey, progress }, frames) = (self, self.frames(frames)?);
        let mut naming = Naming::new(only, survey.clone());
        roster::find_unended(trace, &mut naming, progress)?;
        let roster = roster::take(trace, &mut naming, frames, true, progress)?;
        let start = (State::new(survey, true), trace.records().position());
        Reader { trace, survey, progress, frames, roster: &roster, sites: &naming.sites }.read(start, |_| true, see)
    }
}
