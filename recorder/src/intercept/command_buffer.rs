//! The `vkCmd*` calls of one command buffer. It is externally synchronised, so they go into a block of its own with no
//! lock and no shared store. The block joins the trace when it is full, or when the buffer is ended.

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
    trace::{BlockHeader, BlockWriter},
};

/// A fill goes into the trace in blocks of about this size, which leaves room for a call below a power of two.
const BLOCK_BYTES: usize = 126 << 10;

static BUFFERS: Registry<CommandBuffer, { 1 << 13 }> = Registry::new();

pub struct CommandBuffer {
    session: &'static Session,
    driver: &'static Driver,
    block: BlockWriter,
    /// In the block.
    calls: u64,
    /// In the fill, and in its earlier blocks.
    timed: u32,
    timed_before: u32,
    /// From this size of the block on, calls [run slowly](Self::run_slowly).
    slow_from: usize,
    sanitizer: Sanitizer<'static>,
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
            timed_before: 0,
            slow_from: if session.settings.times_commands { 0 } else { BLOCK_BYTES },
            sanitizer: Sanitizer::for_commands(facts),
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

    /// Records a call that needs nothing else done, and returns the function to pass it on to.
    ///
    /// # Safety
    /// As for [`Self::record`].
    #[inline(always)]
    pub unsafe fn record_short<A: Args>(&mut self, spelling: Spelling, args: &A) -> Option<Function> {
        if const { effects::has_any(A::COMMAND) || matches!(A::COMMAND, Command::CmdExecuteCommands) } {
            return None;
        }
        let function = self.driver.functions.get(spelling)?;
        // SAFETY: as for this function.
        if self.block.bytes().len() >= self.slow_from || !unsafe { self.block.push_short(spelling, args) } {
            return None;
        }
        self.count::<A>();
        Some(function)
    }

    #[inline(always)]
    fn count<A: Args>(&mut self) {
        self.calls += 1;
        self.timed += u32::from(A::TIMED);
    }

    /// Records any call, and passes it on.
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
                Some(function) if self.block.bytes().len() < self.slow_from => args.call(function),
                _ => A::Output::restore(self.run_slowly(spelling, &|function| args.call(function).erase())),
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
            self.count::<A>();
        }
    }

    /// The rare call that is timed, ends a block, or has a function that must be looked for.
    #[inline(never)]
    fn run_slowly(&mut self, spelling: Spelling, run: &dyn Fn(Function) -> Returned) -> Returned {
        let session = self.session;
        let start = session.settings.times_commands.then(|| session.now());
        let returned = self.driver.function(spelling).map(run).unwrap_or_default();
        session.guard(|| {
            if let Some(start) = start {
                self.block.push_cpu_time(start, Nanos(session.now().0 - start.0));
            }
            if self.block.bytes().len() >= BLOCK_BYTES {
                self.write_block();
            }
        });
        returned
    }

    fn write_block(&mut self) {
        let (command_buffer, fill, first_index) = (self.handle, self.fill, self.timed_before);
        let header = BlockHeader { command_buffer, fill, first_index, thread: process::thread() };
        if !self.block.bytes().is_empty() {
            self.session.write_block(header, self.calls, &mut self.block);
        }
        self.begin_block();
    }

    fn begin_block(&mut self) {
        self.block.clear();
        self.sanitizer.reset_scratch();
        (self.calls, self.timed_before) = (0, self.timed);
    }

    pub fn begin(&mut self) {
        (self.fill, self.timed, self.nested_work) = (self.fill + 1, 0, 0);
        self.sanitizer.effects.clear();
        self.begin_block();
    }

    pub fn end(&mut self) {
        self.sanitizer.report(self.session, Command::EndCommandBuffer);
        self.write_block();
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
