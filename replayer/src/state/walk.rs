//! A batch's calls in the order that they execute, with secondaries inlined and suspended passes joined.

use super::recordings::{Block, Recording, Recordings};
use crate::error::{Result, unknown};
use ash::vk;
use vklap_format::{
    CallNumber, Malformed,
    codec::{self, Arena, Verbatim},
    limits,
    schema::{
        Command, Spelling, args,
        role::{Cmd, Edge, Role, Work},
    },
    trace::{BlockCall, BlockCalls, CommandTable},
};

pub enum Step<'a> {
    /// A real command buffer begins with a primary, unless that resumes a pass: nothing may come between its parts.
    Enter {
        recording: &'a Recording,
        begins_buffer: bool,
    },
    /// Any call but those that execute secondaries, and those that suspend or resume a pass.
    Call(BlockCall<'a>),
    Leave {
        ends_buffer: bool,
    },
}

#[derive(Clone)]
struct Level<'a> {
    recording: Option<&'a Recording>,
    /// What is left of the block in hand, and the blocks after it.
    calls: BlockCalls<'a>,
    later: &'a [Block],
    /// How many calls it has passed.
    passed: u64,
    /// Command buffers to enter before the next call, the last first.
    upcoming: Vec<vk::CommandBuffer>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum InPass {
    No,
    UntilItsEnd,
    /// The next end only suspends it.
    UntilResumed,
}

/// A clone goes through the same steps.
#[derive(Clone)]
pub struct Walk<'a> {
    recordings: &'a Recordings,
    commands: &'a CommandTable,
    current: Level<'a>,
    outer: Vec<Level<'a>>,
    in_pass: InPass,
    steps: u64,
}

impl<'a> Walk<'a> {
    pub fn new(recordings: &'a Recordings, commands: &'a CommandTable, primaries: &[vk::CommandBuffer]) -> Self {
        let upcoming = primaries.iter().rev().copied().collect();
        let current = Level { recording: None, calls: BlockCalls::new(&[], commands), later: &[], passed: 0, upcoming };
        Self { recordings, commands, current, outer: Vec::new(), in_pass: InPass::No, steps: 0 }
    }

    /// How many steps it has taken.
    #[inline]
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Of the call that it has just passed.
    pub fn call_number(&self) -> CallNumber {
        let Level { recording, passed, .. } = self.current;
        recording.map(|recording| recording.number(passed.saturating_sub(1))).unwrap_or_default()
    }

    /// The next step, and how many came before it.
    #[inline]
    pub fn step(&mut self) -> Result<Option<(u64, Step<'a>)>> {
        let step = loop {
            if let Some(handle) = self.current.upcoming.pop() {
                break self.enter(handle)?;
            }
            let Some(call) = self.current.calls.next().transpose()? else {
                if let Some(block) = self.current.later.split_off_first() {
                    self.current.calls = BlockCalls::new(&block.calls, self.commands);
                    continue;
                }
                match self.outer.pop() {
                    Some(outer) => self.current = outer,
                    None if self.in_pass == InPass::No => return Ok(None),
                    None => return Err(unknown("the end of a render pass")),
                }
                break Step::Leave { ends_buffer: self.is_between_buffers() };
            };
            self.current.passed += 1;
            match call.spelling.command().role() {
                Role::Cmd(Cmd::Execute) => self.execute(call)?,
                Role::Cmd(Cmd::Pass(edge)) if self.is_seam(call, edge)? => {}
                _ => break Step::Call(call),
            }
        };
        self.steps += 1;
        Ok(Some((self.steps - 1, step)))
    }

    /// Moves past calls of the current block for as long as `take` takes them. It must take none that executes
    /// secondaries, or begins or ends a pass.
    #[inline(always)]
    pub fn take_while(
        &mut self,
        take: impl FnMut(Spelling, &'a [u8]) -> Result<bool, Malformed>,
    ) -> Result<(), Malformed> {
        if self.current.upcoming.is_empty() {
            let taken = self.current.calls.advance_while(take)?;
            (self.steps, self.current.passed) = (self.steps + taken, self.current.passed + taken);
        }
        Ok(())
    }

    /// Moves past the state and the actions that come next, but not past a build.
    pub fn skip_work(&mut self) -> Result<(), Malformed> {
        self.take_while(|spelling, _| {
            let role = spelling.command().role();
            Ok(matches!(role, Role::Cmd(Cmd::Action(_) | Cmd::SetState(_))) && role.work() != Some(Work::Build))
        })
    }

    /// Moves past all calls of the command buffer that it has just entered, unless that has structure.
    pub fn skip_if_plain(&mut self) {
        if let Some(calls) = self.current.recording.and_then(Recording::plain_calls) {
            (self.current.calls, self.current.later) = (BlockCalls::new(&[], self.commands), &[]);
            self.steps += calls;
        }
    }

    /// Whether the next step begins a real command buffer, if there is one.
    pub fn is_between_buffers(&self) -> bool {
        self.outer.is_empty() && self.in_pass == InPass::No
    }

    fn enter(&mut self, handle: vk::CommandBuffer) -> Result<Step<'a>> {
        if self.outer.len() > limits::NESTING_DEPTH {
            return Err(Malformed::new("command buffers execute one another without end").into());
        }
        let recording = self.recordings.get(handle).ok_or_else(|| unknown("a command buffer"))?;
        let begins_buffer = self.is_between_buffers();
        let mut later = &recording.blocks[..];
        let calls = BlockCalls::new(later.split_off_first().map_or(&[], |first| &first.calls), self.commands);
        let inner = Level { recording: Some(recording), calls, later, passed: 0, upcoming: Vec::new() };
        self.outer.push(std::mem::replace(&mut self.current, inner));
        Ok(Step::Enter { recording, begins_buffer })
    }

    fn execute(&mut self, call: BlockCall) -> Result {
        let arena = Arena::new();
        let call = codec::decode(call.spelling.command(), call.payload, &arena, &mut Verbatim)?;
        self.current.upcoming.extend(call.view::<args::CmdExecuteCommands>().command_buffers().iter().rev());
        Ok(())
    }

    /// Follows a call that begins or ends a pass, and says whether it only suspends or resumes one.
    fn is_seam(&mut self, call: BlockCall, edge: Edge) -> Result<bool> {
        let before = self.in_pass;
        self.in_pass = match (edge, before) {
            (Edge::Begin, _) if suspends(call)? => InPass::UntilResumed,
            (Edge::Begin, _) => InPass::UntilItsEnd,
            (Edge::End, InPass::No) => return Err(unknown("a render pass")),
            (Edge::End, InPass::UntilItsEnd) => InPass::No,
            (Edge::End, InPass::UntilResumed) => InPass::UntilResumed,
        };
        Ok(before != InPass::No && self.in_pass != InPass::No)
    }
}

fn suspends(begin: BlockCall) -> Result<bool> {
    if begin.spelling.command() != Command::CmdBeginRendering {
        return Ok(false);
    }
    let arena = Arena::new();
    let call = codec::decode(Command::CmdBeginRendering, begin.payload, &arena, &mut Verbatim)?;
    let info = call.view::<args::CmdBeginRendering>().rendering_info();
    Ok(info.is_some_and(|info| info.flags.contains(vk::RenderingFlags::SUSPENDING)))
}
