//! The recorded program after some of its records.

use super::{objects::Objects, recordings::Recordings};
use crate::{
    error::{Result, unknown},
    survey::{RecordNumber, Survey},
};
use ash::vk::{self, Handle};
use bytes::Bytes;
use vklap_format::{
    CallNumber, FrameNumber,
    codec::{self, Arena, Verbatim},
    schema::{
        Command, EnumId, HandleKind, Ty, args,
        role::{Edge, Role, SwapchainCall},
    },
    trace::{Call, CommandTable, FrameCounter, FrameRule, Record},
};

/// The frames that the next call belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frames {
    pub current: FrameNumber,
    /// The one whose work a wait is for. Where each submission ends a frame, that is the one before.
    pub awaited: FrameNumber,
}

/// The numbers that go with a record.
#[derive(Clone, Copy)]
pub struct Moment {
    pub record: RecordNumber,
    pub call: CallNumber,
    /// Those before it.
    pub submissions: u32,
    pub frames: Frames,
}

#[derive(Clone)]
pub struct State {
    pub next_record: RecordNumber,
    pub next_call: CallNumber,
    /// Calls of frames that submit, so far.
    pub submissions: u32,
    pub recordings: Recordings,
    /// None unless they are followed.
    pub objects: Option<Objects>,
    blocks: usize,
    counter: FrameCounter,
    rule: FrameRule,
}

impl State {
    /// Before the first record.
    pub fn new(survey: &Survey, follows_objects: bool) -> Self {
        Self {
            next_record: RecordNumber(0),
            next_call: CallNumber(1),
            submissions: 0,
            blocks: 0,
            recordings: Recordings::default(),
            objects: follows_objects.then(Objects::default),
            counter: survey.contents.frame_counter(),
            rule: survey.contents.frame_rule(),
        }
    }

    /// # Panics
    /// Unless it follows its objects.
    pub fn followed(&self) -> &Objects {
        self.objects.as_ref().expect("the state follows its objects")
    }

    pub fn frames_ended(&self) -> u32 {
        self.counter.ended()
    }

    pub fn frames(&self) -> Frames {
        let current = self.counter.current();
        let awaited = match self.rule {
            FrameRule::Submissions if current != FrameNumber::NONE => FrameNumber(self.counter.ended().max(1)),
            FrameRule::Submissions | FrameRule::Marks => current,
        };
        Frames { current, awaited }
    }

    /// Of the next record.
    pub fn moment(&self) -> Moment {
        Moment { record: self.next_record, call: self.next_call, submissions: self.submissions, frames: self.frames() }
    }

    /// Whether the program's call did anything.
    pub fn took_effect(survey: &Survey, number: RecordNumber, call: &Call) -> bool {
        let command = call.header.spelling.command();
        let has_failed = match call.header.outcome {
            Some(outcome) => {
                matches!(command.info().returns, Ty::Enum(EnumId::Result)) && outcome.returned.result().as_raw() < 0
            }
            None => survey.has_failed(number),
        };
        // Of several pipelines some may be made all the same, and a present that fails still waits for its semaphores.
        !has_failed
            || matches!(command.role(), Role::Create(HandleKind::Pipeline) | Role::Swapchain(SwapchainCall::Present))
    }

    /// Moves past the next record.
    pub fn apply(&mut self, survey: &Survey, commands: &CommandTable, record: &Record, arena: &Arena) -> Result {
        self.apply_from(survey, commands, (record, None), arena)
    }

    /// The same for a record with the chunk that it lies in, which spares copying a large block.
    pub fn apply_from(
        &mut self,
        survey: &Survey,
        commands: &CommandTable,
        (record, chunk): (&Record, Option<&Bytes>),
        arena: &Arena,
    ) -> Result {
        let number = self.next_record;
        match record {
            Record::Call(call) => {
                if Self::took_effect(survey, number, call) {
                    self.follow_recordings(call, arena)?;
                    if let Some(objects) = &mut self.objects {
                        objects.call((number, self.next_call), call, &self.recordings, commands, arena)?;
                    }
                }
                let is_framed = self.counter.current() != FrameNumber::NONE;
                self.submissions += u32::from(is_framed && call.header.spelling.command().role() == Role::Submit);
                self.counter.pass(&call.header);
                self.next_call.0 += 1;
            }
            Record::Block(header, calls) => {
                let facts = survey.blocks.get(self.blocks).copied();
                self.recordings.append((header.command_buffer, header.fill), (calls, chunk), (self.next_call, facts));
                self.next_call.0 += facts.map_or(0, |facts| facts.calls);
                self.blocks += 1;
            }
            Record::Note(note) => self.objects.iter_mut().for_each(|objects| objects.note(number, note)),
            Record::MemoryWrite(_) | Record::Returned(..) => {}
        }
        self.next_record.0 += 1;
        Ok(())
    }

    fn follow_recordings(&mut self, call: &Call, arena: &Arena) -> Result {
        let command: Command = call.header.spelling.command();
        let decode = || codec::decode(command, call.payload, arena, &mut Verbatim);
        match command.role() {
            Role::Recording(Edge::Begin) => self.recordings.begin(vk::CommandBuffer::from_raw(call.target())),
            Role::Create(HandleKind::CommandBuffer) => {
                let call = decode()?;
                let args = call.view::<args::AllocateCommandBuffers>();
                let pool = args.allocate_info().ok_or_else(|| unknown("a command pool"))?.command_pool;
                args.command_buffers().iter().for_each(|&buffer| self.recordings.allocate(args.device, pool, buffer));
            }
            Role::Destroy(HandleKind::CommandBuffer) => {
                let call = decode()?;
                let buffers = call.view::<args::FreeCommandBuffers>().command_buffers();
                buffers.iter().for_each(|&buffer| self.recordings.free(buffer));
            }
            Role::Destroy(HandleKind::CommandPool) => {
                let args = *decode()?.view::<args::DestroyCommandPool>();
                self.recordings.free_pool(args.device, args.command_pool);
            }
            _ => {}
        }
        Ok(())
    }
}
