//! The `vkCmd*` path. A command buffer is externally synchronised, so its calls go into a block of its own with no
//! lock and no shared store, and the block joins the trace when the buffer is ended.

use crate::{
    call::Call,
    device::Device,
    ignored::Rules,
    lock,
    memory::effects::{self, Effect},
    process,
    registry::Registry,
};
use ash::vk::{self, Handle};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Mutex;
use vklap_format::{
    Malformed, Nanos,
    codec::pointers::slice,
    schema::{Args, Command, Output, Returned, Spelling, args::*},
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

struct CommandBuffer {
    /// Outlives its command buffers.
    device: &'static Device,
    block: BlockWriter,
    calls: u64,
    timed: u32,
    next_cut: usize,
    times_commands: bool,
    rules: Rules<'static>,
    /// The start of each block that is held.
    cuts: Vec<Cut>,
    handle: vk::CommandBuffer,
    is_secondary: bool,
    fill: u32,
    nested_work: u64,
}

/// What submitting a command buffer does.
pub struct Finished<'a> {
    pub effects: &'a [Effect],
    /// Timed commands, with those of its secondaries.
    pub work: u64,
}

/// # Safety
/// The calling thread may record into `handle`.
#[inline(always)]
unsafe fn find<'a>(handle: vk::CommandBuffer) -> Option<&'a mut CommandBuffer> {
    // SAFETY: as for this function.
    unsafe { (*BUFFERS.find(handle.as_raw() as usize)?).as_mut() }
}

/// # Safety
/// No thread records into `handle` while the result is used.
pub unsafe fn finished<'a>(handle: vk::CommandBuffer) -> Option<Finished<'a>> {
    // SAFETY: as for this function.
    let buffer = unsafe { (*BUFFERS.find(handle.as_raw() as usize)?).as_ref()? };
    Some(Finished { effects: &buffer.rules.effects, work: u64::from(buffer.timed) + buffer.nested_work })
}

pub fn is_secondary(call: &BeginCommandBuffer) -> bool {
    // SAFETY: the thread that begins a command buffer has it to itself.
    unsafe { find(call.command_buffer) }.is_some_and(|buffer| buffer.is_secondary)
}

/// # Safety
/// `args` are as the program passed them to `spelling`, a `vkCmd*` command.
#[inline(always)]
pub unsafe fn record<A: Args>(spelling: Spelling, args: &mut A) -> A::Output {
    // SAFETY: the first argument is the command buffer, which this thread has to itself, and the others are valid.
    unsafe {
        let handle = *(args as *const A).cast::<vk::CommandBuffer>();
        let Some(buffer) = find(handle) else {
            let function = Device::of(handle).and_then(|device| device.function(spelling));
            return function.map_or(A::Output::restore(Returned(0)), |function| args.call(function));
        };
        if let Err(reason) = buffer.block.push(spelling, args, &mut buffer.rules) {
            buffer.refuse(spelling, &reason);
        }
        buffer.calls += 1;
        buffer.timed += u32::from(A::TIMED);
        if const { effects::has_any(A::COMMAND) } {
            effects::add(args, &mut buffer.rules.effects);
        }
        if const { matches!(A::COMMAND, Command::CmdExecuteCommands) } {
            args.downcast().into_iter().for_each(|call| buffer.execute(call));
        }
        match buffer.device.functions.get(spelling) {
            Some(function) if buffer.block.bytes().len() < buffer.next_cut => args.call(function),
            _ => {
                // A copy, so that on the usual path the arguments stay in registers.
                let args = *args;
                A::Output::restore(buffer.run_slowly(spelling, &move |function| args.call(function).erase()))
            }
        }
    }
}

impl CommandBuffer {
    #[cold]
    fn refuse(&self, spelling: Spelling, reason: &Malformed) {
        self.device.session.fail(&format!("a call of {} cannot be recorded: {reason}", spelling.name()));
    }

    /// The rare call that is timed, ends a block, or has a function that must be looked for.
    #[inline(never)]
    fn run_slowly(&mut self, spelling: Spelling, run: &dyn Fn(vklap_format::schema::Function) -> Returned) -> Returned {
        let session = self.device.session;
        let start = self.times_commands.then(|| session.now());
        let returned = self.device.function(spelling).map(run).unwrap_or_default();
        if let Some(start) = start {
            self.block.push_cpu_time(start, Nanos(session.now().0 - start.0));
        }
        let len = self.block.bytes().len();
        if len >= HELD_BYTES {
            self.write_blocks();
        } else if self.cuts.last().is_none_or(|last| len >= last.offset + BLOCK_BYTES) {
            self.cut();
        }
        returned
    }

    fn cut(&mut self) {
        let offset = self.block.bytes().len();
        self.cuts.push(Cut { offset, calls: self.calls, timed: self.timed });
        self.next_cut = if self.times_commands { 0 } else { offset + BLOCK_BYTES };
        self.rules.reset_scratch();
    }

    fn restart_blocks(&mut self) {
        self.block.clear();
        self.cuts.clear();
        self.cut();
    }

    fn write_blocks(&mut self) {
        let session = self.device.session;
        self.rules.report(session, Command::EndCommandBuffer);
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

    fn begin(&mut self) {
        (self.fill, self.timed, self.nested_work) = (self.fill + 1, 0, 0);
        self.rules.effects.clear();
        self.restart_blocks();
    }

    unsafe fn execute(&mut self, call: &CmdExecuteCommands) {
        // SAFETY: the call is valid, so its secondaries are finished.
        let secondaries =
            unsafe { slice(call.p_command_buffers, call.command_buffer_count).iter().map(|&it| finished(it)) };
        for secondary in secondaries.flatten() {
            self.rules.effects.extend_from_slice(secondary.effects);
            self.nested_work += secondary.work;
        }
    }
}

/// The command buffers of each pool, which are freed with it.
#[derive(Default)]
pub struct Pools(Mutex<FxHashMap<vk::CommandPool, FxHashSet<vk::CommandBuffer>>>);

fn forget(handle: vk::CommandBuffer) {
    // SAFETY: the program is freeing the command buffer.
    unsafe { BUFFERS.remove(handle.as_raw() as usize) };
}

impl Pools {
    pub fn clear(&self) {
        lock(&self.0).drain().flat_map(|(_, buffers)| buffers).for_each(forget);
    }
}

pub fn before(device: &Device, call: &Call) {
    // SAFETY: the call is valid, and this thread has its command buffers to itself.
    unsafe {
        if let Some(call) = call.get::<EndCommandBuffer>() {
            find(call.command_buffer).into_iter().for_each(CommandBuffer::write_blocks);
        } else if let Some(call) = call.get::<FreeCommandBuffers>() {
            let mut pools = lock(&device.pools.0);
            let pool = pools.entry(call.command_pool).or_default();
            slice(call.p_command_buffers, call.command_buffer_count)
                .iter()
                .filter(|it| pool.remove(it))
                .for_each(|&it| forget(it));
        } else if let Some(call) = call.get::<DestroyCommandPool>() {
            lock(&device.pools.0).remove(&call.command_pool).into_iter().flatten().for_each(forget);
        }
    }
}

pub fn after(device: &Device, call: &Call) {
    // SAFETY: the call is valid and has succeeded, and a device's state is dropped after that of its buffers.
    unsafe {
        if let Some(call) = call.get::<BeginCommandBuffer>() {
            find(call.command_buffer).into_iter().for_each(CommandBuffer::begin);
        } else if let Some(call) = call.get::<AllocateCommandBuffers>() {
            let (info, device) = (&*call.p_allocate_info, &*(device as *const Device));
            let handles = slice(call.p_command_buffers, info.command_buffer_count);
            lock(&device.pools.0).entry(info.command_pool).or_default().extend(handles);
            for &handle in handles {
                let buffer = CommandBuffer {
                    device,
                    block: BlockWriter::default(),
                    calls: 0,
                    timed: 0,
                    next_cut: 0,
                    times_commands: device.session.settings.times_commands,
                    rules: Rules::for_commands(device),
                    cuts: Vec::new(),
                    handle,
                    is_secondary: info.level == vk::CommandBufferLevel::SECONDARY,
                    fill: 0,
                    nested_work: 0,
                };
                BUFFERS.insert(handle.as_raw() as usize, buffer);
            }
        }
    }
}
