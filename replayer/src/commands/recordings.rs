//! What the program last recorded into each command buffer.

use crate::{
    engine::handles::HandleMap,
    error::{Result, unknown},
};
use ash::vk;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vklap_format::{
    Malformed,
    codec::{self, Arena, Verbatim, pointers},
    limits,
    schema::{Command, Spelling, args},
    trace::{BlockCall, BlockCalls, BlockHeader, Trace},
};

#[derive(Default)]
pub struct Recording {
    pub handle: vk::CommandBuffer,
    pub fill: u32,
    /// The pipeline layouts when it ended.
    pub layouts: Option<Rc<HandleMap>>,
    pool: (vk::Device, u64),
    calls: Vec<u8>,
}

/// By recorded handle.
#[derive(Default)]
pub struct Recordings(FxHashMap<vk::CommandBuffer, Recording>);

impl Recordings {
    pub fn allocate(&mut self, device: vk::Device, pool: u64, handle: vk::CommandBuffer) {
        self.0.insert(handle, Recording { handle, pool: (device, pool), ..Recording::default() });
    }

    pub fn free(&mut self, handle: vk::CommandBuffer) {
        self.0.remove(&handle);
    }

    pub fn free_pool(&mut self, device: vk::Device, pool: u64) {
        self.0.retain(|_, recording| recording.pool != (device, pool));
    }

    pub fn begin(&mut self, handle: vk::CommandBuffer) {
        if let Some(recording) = self.0.get_mut(&handle) {
            recording.calls.clear();
            recording.fill += 1;
        }
    }

    pub fn append(&mut self, header: &BlockHeader, calls: &[u8]) {
        if let Some(recording) = self.0.get_mut(&header.command_buffer) {
            recording.fill = header.fill;
            recording.calls.extend_from_slice(calls);
        }
    }

    pub fn end(&mut self, handle: vk::CommandBuffer, layouts: Rc<HandleMap>) {
        self.0.entry(handle).and_modify(|recording| recording.layouts = Some(layouts));
    }

    pub fn walk<'a>(&'a self, trace: &'a Trace, primaries: &[vk::CommandBuffer]) -> Walk<'a> {
        let outermost = Level { calls: trace.block_calls(&[]), upcoming: primaries.iter().rev().copied().collect() };
        Walk { recordings: self, trace, current: outermost, outer: Vec::new() }
    }
}

pub enum Step<'a> {
    Enter(&'a Recording),
    /// Any call but `vkCmdExecuteCommands`.
    Call(BlockCall<'a>),
    Leave,
}

#[derive(Clone)]
struct Level<'a> {
    calls: BlockCalls<'a>,
    /// Command buffers to enter before the next call, the last first.
    upcoming: Vec<vk::CommandBuffer>,
}

/// A batch's calls in the order that they execute. A clone looks ahead.
#[derive(Clone)]
pub struct Walk<'a> {
    recordings: &'a Recordings,
    trace: &'a Trace,
    current: Level<'a>,
    outer: Vec<Level<'a>>,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub fn step(&mut self) -> Result<Option<Step<'a>>> {
        loop {
            if let Some(handle) = self.current.upcoming.pop() {
                return self.enter(handle).map(Some);
            }
            match self.current.calls.next().transpose()? {
                Some(call) if call.spelling.command() == Command::CmdExecuteCommands => self.execute(call.payload)?,
                Some(call) => return Ok(Some(Step::Call(call))),
                None => {
                    let Some(outer) = self.outer.pop() else { return Ok(None) };
                    self.current = outer;
                    return Ok(Some(Step::Leave));
                }
            }
        }
    }

    /// Moves past the calls of the current command buffer for as long as `take` takes them.
    #[inline(always)]
    pub fn take_while(
        &mut self,
        mut take: impl FnMut(Spelling, &'a [u8]) -> Result<bool, Malformed>,
    ) -> Result<(), Malformed> {
        let (mut taken, mut ahead) = (self.current.calls.clone(), self.current.calls.clone());
        while self.current.upcoming.is_empty()
            && let Some(Ok(call)) = ahead.next()
            && take(call.spelling, call.payload)?
        {
            taken = ahead.clone();
        }
        self.current.calls = taken;
        Ok(())
    }

    fn enter(&mut self, handle: vk::CommandBuffer) -> Result<Step<'a>> {
        if self.outer.len() > limits::NESTING_DEPTH {
            return Err(Malformed::new("command buffers execute one another without end").into());
        }
        let recording = self.recordings.0.get(&handle).ok_or_else(|| unknown("a command buffer"))?;
        let inner = Level { calls: self.trace.block_calls(&recording.calls), upcoming: Vec::new() };
        self.outer.push(std::mem::replace(&mut self.current, inner));
        Ok(Step::Enter(recording))
    }

    fn execute(&mut self, payload: &[u8]) -> Result {
        let arena = Arena::new();
        let args: args::CmdExecuteCommands =
            *codec::decode(Command::CmdExecuteCommands, payload, &arena, &mut Verbatim)?.args();
        // SAFETY: the array is decoded.
        self.current
            .upcoming
            .extend(unsafe { pointers::slice(args.p_command_buffers, args.command_buffer_count) }.iter().rev());
        Ok(())
    }
}
