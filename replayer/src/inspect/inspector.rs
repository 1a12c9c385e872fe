//! Reads some frames of a trace, with the ids that reports give their calls.

use super::catalog::Catalog;
use crate::{
    error::{Error, ErrorKind, Result},
    measure::{BatchId, Naming, Sites},
    os::SharedProgress,
    reach,
    roster::{self, Listing, Roll, Roster, names::Names},
    state::{Objects, State, Step, Walk},
    survey::{Survey, batches},
};
use ash::vk::{self, Handle};
use std::{path::Path, sync::Arc};
use vklap_format::{
    CallNumber, FrameNumber, FrameRange,
    codec::{self, Verbatim},
    results::call_id,
    schema::role::{Role, SwapchainCall},
    trace::{BlockCall, Record, Trace},
};

/// A trace that has been surveyed.
pub struct Inspector {
    pub(crate) trace: Trace,
    survey: Arc<Survey>,
    progress: SharedProgress,
}

/// All that is known when a batch is submitted.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub frame: FrameNumber,
    pub batch: BatchId,
    pub objects: &'a Objects,
    pub catalog: &'a Catalog,
    pub names: &'a Names,
    pub roster: &'a Roster,
    pub sites: &'a Sites,
}

/// A `vkCmd*` call, as it runs.
#[derive(Clone, Copy)]
pub struct Running<'a> {
    pub call: BlockCall<'a>,
    pub number: CallNumber,
    pub device: vk::Device,
    /// Of the walk through its batch.
    pub step: u64,
    /// It is the first of a real command buffer, in which nothing is bound yet.
    pub is_first: bool,
    /// Of an action, a barrier or the start of a pass.
    pub listing: Option<Listing>,
}

impl Scene<'_> {
    /// Its label path, and its id.
    pub fn path_and_id(&self, running: &Running, listing: Listing) -> (String, String) {
        let row = &self.roster.rows[listing.row as usize];
        let path = self.sites.path_text(row.key.path);
        (path.into(), call_id(path, running.call.spelling.name(), &row.tag))
    }

    fn walk(&self, mut walk: Walk, mut roll: Option<Roll>, see: &mut impl FnMut(&Scene, Running) -> Result) -> Result {
        let (mut device, mut is_first) = (vk::Device::null(), true);
        while let Some((step, what)) = walk.step()? {
            match what {
                Step::Enter { recording, begins_buffer } => {
                    (device, is_first) = (recording.device, is_first | begins_buffer)
                }
                Step::Call(call) => {
                    let (number, listing) = (walk.call_number(), roll.as_mut().and_then(|roll| roll.find(step)));
                    see(self, Running { call, number, device, step, is_first: std::mem::take(&mut is_first), listing })?
                }
                Step::Leave { .. } => {}
            }
        }
        Ok(())
    }
}

impl Inspector {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let trace = Trace::open(path)?;
        let progress = SharedProgress::private().map_err(|error| Error::new(ErrorKind::Replay, error))?;
        Ok(Self { survey: Arc::new(Survey::take(&trace)?), trace, progress })
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub(crate) fn presents(&self) -> bool {
        self.survey
            .census
            .commands()
            .any(|(spelling, _)| spelling.command().role() == Role::Swapchain(SwapchainCall::Present))
    }

    /// Those of `wanted` that the trace has. It must have the first.
    pub fn frames(&self, wanted: FrameRange) -> Result<FrameRange, Error> {
        let (count, shown) = (self.survey.census.frames(), self.trace.file().path().display());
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
        mut see: impl FnMut(&Scene, Running) -> Result,
    ) -> Result<(), Error> {
        let (Self { trace, survey, progress }, frames) = (self, self.frames(frames)?);
        let mut naming = Naming::new(only, survey.clone());
        roster::find_unended(trace, &mut naming, progress)?;
        let roster = roster::take(trace, &mut naming, frames, true, progress)?;
        let (mut catalog, mut names, mut rolls) = (Catalog::default(), Names::default(), 0..roster.batches.len());
        let place = (&mut State::new(survey, true), &mut trace.records());
        reach::follow((trace, survey), place, survey.span(frames).end, progress, |state, record, arena| {
            let call = match record {
                Record::Call(call) if State::took_effect(survey, state.next_record, call) => call,
                _ => return Ok(()),
            };
            let (command, frame) = (call.header.spelling.command(), state.frames().current);
            catalog.see(call, arena)?;
            match command.role() {
                Role::Name | Role::Destroy(_) => {
                    names.see(Handle::from_raw(call.target()), command, call.payload, arena)?
                }
                Role::Submit if frames.contains(frame) => {
                    let (all, _) = batches(&codec::decode(command, call.payload, arena, &mut Verbatim)?);
                    for (index, batch) in all.iter().filter(|batch| !batch.primaries.is_empty()).enumerate() {
                        let scene = Scene {
                            frame,
                            batch: BatchId { submit: state.next_call, index },
                            objects: state.followed(),
                            catalog: &catalog,
                            names: &names,
                            roster: &roster,
                            sites: &naming.sites,
                        };
                        let walk = Walk::new(&state.recordings, trace.commands(), &batch.primaries);
                        scene.walk(walk, rolls.next().and_then(|index| roster.roll(index)), &mut see)?;
                    }
                }
                _ => {}
            }
            Ok(())
        })
    }
}
