//! Walks through the batches of some frames, with the ids that reports give their calls.

use super::{catalog::Catalog, descriptor_buffers::DescriptorBuffers};
use crate::{
    error::{Error, Result},
    measure::{BatchId, Sites},
    os::SharedProgress,
    reach,
    roster::{Listing, Roll, Roster, names::Names},
    state::{Objects, State, Step, Walk},
    survey::{ObjectId, Survey, batches},
};
use ash::vk::{self, Handle};
use vklap_format::{
    CallNumber, FrameNumber, FrameRange,
    codec::{self, Verbatim},
    results::call_id,
    schema::role::Role,
    trace::{BlockCall, Position, Record, Trace},
};

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub trace: &'a Trace,
    pub survey: &'a Survey,
    pub progress: &'a SharedProgress,
    /// They begin where the roster does.
    pub frames: FrameRange,
    pub roster: &'a Roster,
    pub sites: &'a Sites,
}

/// All that is known when a batch is submitted.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub frame: FrameNumber,
    pub batch: BatchId,
    /// Of the batch, in the roster.
    pub index: usize,
    pub objects: &'a Objects,
    pub catalog: &'a Catalog,
    pub descriptor_buffers: &'a DescriptorBuffers<'a>,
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

impl Reader<'_> {
    /// Shows `see` each call of the batches that are `wanted`, by their index in the roster. It reads on from a
    /// `position` before the frames, where the program is in a `state` that follows its objects. Names and shaders
    /// from before that are not known.
    pub(super) fn read(
        self,
        (mut state, position): (State, Position),
        wanted: impl Fn(usize) -> bool,
        mut see: impl FnMut(&Scene, Running) -> Result,
    ) -> Result<(), Error> {
        let Self { trace, survey, progress, frames, roster, sites } = self;
        let (mut catalog, mut names, mut indices) = (Catalog::default(), Names::default(), 0..);
        let mut descriptor_buffers = DescriptorBuffers::new(survey);
        let place = (&mut state, &mut trace.records_from(position)?);
        reach::follow((trace, survey), place, survey.span(frames).end, progress, |state, record, arena| {
            let call = match record {
                Record::Call(call) if State::took_effect(survey, state.next_record, call) => call,
                Record::MemoryWrite(write) => {
                    descriptor_buffers.write(state.followed(), write);
                    return Ok(());
                }
                _ => return Ok(()),
            };
            let (command, frame) = (call.header.spelling.command(), state.frames().current);
            catalog.see(call, arena)?;
            match command.role() {
                _ if descriptor_buffers.follows(command) => {
                    let made = (Handle::from_raw(call.target()), ObjectId { call: state.next_record, element: 0 });
                    descriptor_buffers.see(
                        state.followed(),
                        made,
                        &codec::decode(command, call.payload, arena, &mut Verbatim)?,
                    );
                }
                Role::Name | Role::Destroy(_) => {
                    names.see(Handle::from_raw(call.target()), command, call.payload, arena)?
                }
                Role::Submit if frames.contains(frame) => {
                    let (all, _) = batches(&codec::decode(command, call.payload, arena, &mut Verbatim)?);
                    let own = all.iter().filter(|batch| !batch.primaries.is_empty()).enumerate().zip(&mut indices);
                    for ((in_call, batch), index) in own.filter(|&(_, index)| wanted(index)) {
                        let scene = Scene {
                            frame,
                            batch: BatchId { submit: state.next_call, index: in_call },
                            index,
                            objects: state.followed(),
                            catalog: &catalog,
                            descriptor_buffers: &descriptor_buffers,
                            names: &names,
                            roster,
                            sites,
                        };
                        let walk = Walk::new(&state.recordings, trace.commands(), &batch.primaries);
                        scene.walk(walk, roster.roll(index), &mut see)?;
                    }
                }
                _ => {}
            }
            Ok(())
        })
    }
}
