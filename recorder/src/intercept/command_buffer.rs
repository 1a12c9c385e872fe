//! The `vkCmd*` calls of one command buffer. It is externally synchronised, so they go into a block of its own with no
//! lock and no shared store, and the block joins the trace when the buffer is ended.

use crate::{
    driver::{Driver, Registry},
    memory::effects::{self, Effect},
    os::process,
    output::Session,
    panics,
    sanitize::{Facts, Sanitizer},
};
use ash::vk::{self, Handle};
use vklap_format::{
    Nanos,
    codec::pointers::slice,
    schema::{Args, Command, Function, Output, Returned, Spelling, args::*},
    trace::{BlockHeader, BlockWriter, Record},
};

/// A fill goes into the trace in blocks of about this size.
const BLOCK_BYTES: usize = 256 << 10;
/// A fill that grows past this size does not wait for its end.
const HELD_BYTES: usize = 64 << 20;

static BUFFERS: Registry<CommandBuffer, { 1 << 13 }> = Registry::new();

/// A place between two calls of a fill.
#[derive(Clone, Copy, Default)]
struct Cut {
    offset: usize,
    calls: u64,
    timed: u32,
}

pub struct CommandBuffer {
    session: &'static Session,
    driver: &'static Driver,
    block: BlockWriter,
    calls: u64,
    timed: u32,
    next_cut: usize,
    times_commands: bool,
    sanitizer: Sanitizer<'static>,
    /// The start of each block that is held.
    cuts: Vec<Cut>,
    handle: vk::CommandBuffer,
    is_secondary: bool,
    fill: u32,
    nested_work: u64,
}

impl CommandBuffer {
    pub fn new(
        session: &'static Session,
        driver: &'static Driver,
        facts: &'static Facts,
        handle: vk::CommandBuffer,
        level: vk::CommandBufferLevel,
    ) -> Self {
        Self {
            session,
            driver,
            block: BlockWriter::default(),
            calls: 0,
            timed: 0,
            next_cut: 0,
            times_commands: session.settings.times_commands,
            sanitizer: Sanitizer::for_commands(facts),
            cuts: Vec::new(),
            handle,
            is_secondary: level == vk::CommandBufferLevel::SECONDARY,
            fill: 0,
            nested_work: 0,
        }
    }

    /// # Safety
    /// No other thread uses the handle.
    pub unsafe fn register(self) {
        // SAFETY: as for this function.
        unsafe { BUFFERS.insert(self.handle.as_raw() as usize, self) }
    }

    /// # Safety
    /// No thread uses `handle` again.
    pub unsafe fn unregister(handle: vk::CommandBuffer) {
        // SAFETY: as for this function.
        unsafe { BUFFERS.remove(handle.as_raw() as usize) };
    }

    /// # Safety
    /// The calling thread may record into `handle`.
    #[inline(always)]
    pub unsafe fn find<'a>(handle: vk::CommandBuffer) -> Option<&'a mut Self> {
        // SAFETY: as for this function.
        unsafe { (*BUFFERS.find(handle.as_raw() as usize)?).as_mut() }
    }

    /// # Safety
    /// No thread records into `handle` while the result is used.
    pub unsafe fn finished<'a>(handle: vk::CommandBuffer) -> Option<&'a Self> {
        // SAFETY: as for this function.
        unsafe { (*BUFFERS.find(handle.as_raw() as usize)?).as_ref() }
    }

    pub fn is_secondary(&self) -> bool {
        self.is_secondary
    }

    /// What submitting it lets the device write.
    pub fn effects(&self) -> &[Effect] {
        &self.sanitizer.effects
    }

    /// Its timed commands, with those of its secondaries.
    pub fn work(&self) -> u64 {
        u64::from(self.timed) + self.nested_work
    }

    /// Records the call, and passes it on.
    ///
    /// # Safety
    /// `args` are as the program passed them to `spelling`, a `vkCmd*` command on this buffer.
    #[inline(always)]
    pub unsafe fn record<A: Args>(&mut self, spelling: Spelling, args: &mut A) -> A::Output {
        // SAFETY: as for this function.
        unsafe {
            if panics::catch(
                #[inline(always)]
                || self.push(spelling, args),
            )
            .is_none()
            {
                self.session.fail_after_panic();
            }
            match self.driver.functions.get(spelling) {
                Some(function) if self.block.bytes().len() < self.next_cut => args.call(function),
                _ => {
                    // A copy, so that on the usual path the arguments stay in registers.
                    let args = *args;
                    A::Output::restore(self.run_slowly(spelling, &move |function| args.call(function).erase()))
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn push<A: Args>(&mut self, spelling: Spelling, args: &mut A) {
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            // First, since the program's mapped memory depends on these even if encoding panics.
            if const { effects::has_any(A::COMMAND) } {
                effects::add(args, &mut self.sanitizer.effects);
            }
            if const { matches!(A::COMMAND, Command::CmdExecuteCommands) } {
                args.downcast().into_iter().for_each(|call| self.execute(call));
            }
            if let Err(reason) = self.block.push(spelling, args, &mut self.sanitizer) {
                self.session.refuse_call(spelling, &reason);
            }
            self.calls += 1;
            self.timed += u32::from(A::TIMED);
        }
    }

    /// The rare call that is timed, ends a block, or has a function that must be looked for.
    #[inline(never)]
    fn run_slowly(&mut self, spelling: Spelling, run: &dyn Fn(Function) -> Returned) -> Returned {
        let session = self.session;
        let start = self.times_commands.then(|| session.now());
        let returned = self.driver.function(spelling).map(run).unwrap_or_default();
        session.guard(|| {
            if let Some(start) = start {
                self.block.push_cpu_time(start, Nanos(session.now().0 - start.0));
            }
            let len = self.block.bytes().len();
            if len >= HELD_BYTES {
                self.write_blocks();
            } else if self.cuts.last().is_none_or(|last| len >= last.offset + BLOCK_BYTES) {
                self.cut();
            }
        });
        returned
    }

    fn cut(&mut self) {
        let offset = self.block.bytes().len();
        self.cuts.push(Cut { offset, calls: self.calls, timed: self.timed });
        self.next_cut = if self.times_commands { 0 } else { offset + BLOCK_BYTES };
        self.sanitizer.reset_scratch();
    }

    fn restart_blocks(&mut self) {
        self.block.clear();
        self.cuts.clear();
        self.cut();
    }

    pub fn write_blocks(&mut self) {
        let session = self.session;
        self.sanitizer.report(session, Command::EndCommandBuffer);
        self.cut();
        for [from, to] in self.cuts.array_windows().filter(|[from, to]| from.offset < to.offset) {
            let header = BlockHeader {
                command_buffer: self.handle,
                fill: self.fill,
                first_index: from.timed,
                thread: process::thread(),
            };
            session.write_block(
                &Record::Block(header, &self.block.bytes()[from.offset..to.offset]),
                to.calls - from.calls,
            );
        }
        self.restart_blocks();
    }

    pub fn begin(&mut self) {
        (self.fill, self.timed, self.nested_work) = (self.fill + 1, 0, 0);
        self.sanitizer.effects.clear();
        self.restart_blocks();
    }

    unsafe fn execute(&mut self, call: &CmdExecuteCommands) {
        // SAFETY: the call is valid, so its secondaries are finished.
        let secondaries =
            unsafe { slice(call.p_command_buffers, call.command_buffer_count).iter().map(|&it| Self::finished(it)) };
        for secondary in secondaries.flatten() {
            self.sanitizer.effects.extend_from_slice(secondary.effects());
            self.nested_work += secondary.work();
        }
    }
}
