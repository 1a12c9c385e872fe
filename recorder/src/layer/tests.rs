//! A bug in the recorder ends the trace and not the program. Each test's program runs in a process of its own.

use super::{Recorder, fake};
use ash::vk;
use std::{env, process, thread};
use vklap_format::{
    layer::Interceptor,
    schema::{Args, Command, Function, Mark, Scope, Step, StructId, args::CmdFillBuffer},
    trace::Trace,
};

const IS_PROGRAM: &str = "VKLAP_TEST_PROGRAM";

struct Ended {
    stderr: String,
    /// None if there is no trace.
    is_complete: Option<bool>,
}

/// Runs the calling test again in a new process, in which it does `program` and exits. That must succeed.
fn run(variables: &[&str], program: impl FnOnce()) -> Ended {
    if env::var_os(IS_PROGRAM).is_some() {
        program();
        process::exit(0);
    }
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("t.vklap");
    let output = process::Command::new(env::current_exe().unwrap())
        .args(["--exact", "--nocapture", thread::current().name().unwrap()])
        .envs(variables.iter().chain(&[IS_PROGRAM]).map(|name| (name, "1")))
        .env("VKLAP_OUTPUT", &trace)
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "the program ended with {}: {stderr}", output.status);
    Ended { stderr, is_complete: Trace::open(&trace).ok().map(|trace| trace.is_complete()) }
}

/// Makes a device and a command buffer, and draws before and after `between`.
fn draw_twice(between: impl FnOnce(vk::CommandBuffer)) {
    let device = fake::create_device(&fake::create_instance());
    // SAFETY: the driver does nothing with these calls.
    unsafe {
        let info = vk::CommandBufferAllocateInfo::default().command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info).unwrap()[0];
        device.begin_command_buffer(commands, &Default::default()).unwrap();
        device.cmd_draw(commands, 3, 1, 0, 0);
        between(commands);
        device.cmd_draw(commands, 3, 1, 0, 0);
        device.end_command_buffer(commands).unwrap();
    }
    let commands = [Command::CreateInstance, Command::CreateDevice, Command::CmdDraw, Command::EndCommandBuffer];
    assert_eq!(commands.map(fake::calls_of), [1, 1, 2, 1]);
}

/// A `vkCmdFillBuffer` that panics when the recorder looks for what it writes.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct BuggyFill(CmdFillBuffer);

impl Args for BuggyFill {
    const COMMAND: Command = CmdFillBuffer::COMMAND;
    const SCOPE: Scope = CmdFillBuffer::SCOPE;
    const TIMED: bool = CmdFillBuffer::TIMED;
    const CONDITIONAL: bool = CmdFillBuffer::CONDITIONAL;
    const ID: StructId = CmdFillBuffer::ID;
    const STEPS: &[Step] = CmdFillBuffer::STEPS;
    const MARKS: &[Mark] = CmdFillBuffer::MARKS;
    type Output = ();

    unsafe fn call(&self, function: Function) {
        // SAFETY: as for this function.
        unsafe { self.0.call(function) }
    }

    fn downcast<B: Args>(&mut self) -> Option<&mut B> {
        panic!("a planted bug")
    }
}

/// Like every entry point, it aborts the process if a panic reaches it.
extern "system" fn buggy_fill(command_buffer: vk::CommandBuffer) {
    let fill = CmdFillBuffer { command_buffer, dst_buffer: vk::Buffer::null(), dst_offset: 0, size: 4, data: 0 };
    // SAFETY: the command buffer is live, and the arguments hold no pointer.
    unsafe { Recorder::intercept(Command::CmdFillBuffer.spellings().next().unwrap(), &mut BuggyFill(fill)) }
}

#[test]
fn without_a_bug_the_trace_is_complete() {
    let ended = run(&[], || draw_twice(|_| {}));
    assert_eq!(ended.is_complete, Some(true), "{}", ended.stderr);
}

#[test]
fn after_a_panic_in_a_command_the_driver_gets_every_call_and_the_trace_is_incomplete() {
    let ended = run(&[], || {
        draw_twice(|commands| buggy_fill(commands));
        assert_eq!(fake::calls_of(Command::CmdFillBuffer), 1);
    });
    assert!(ended.stderr.contains("has a bug, so the trace is incomplete"), "{}", ended.stderr);
    assert_eq!(ended.is_complete, Some(false));
}

#[test]
fn after_a_panic_in_creating_the_instance_the_program_runs_with_no_trace() {
    let ended = run(&["VKLAP_TEST_BUG"], || draw_twice(|_| {}));
    assert!(ended.stderr.contains("no trace can be created: the recorder has a bug"), "{}", ended.stderr);
    assert_eq!(ended.is_complete, None);
}

#[test]
fn after_a_panic_in_creating_the_device_the_program_can_use_it() {
    let ended = run(&[], || {
        // More than the array holds.
        fake::MEMORY_TYPE_COUNT.set(vk::MAX_MEMORY_TYPES as u32 + 1);
        draw_twice(|_| {});
    });
    assert!(ended.stderr.contains("has a bug, so the trace is incomplete"), "{}", ended.stderr);
    assert_eq!(ended.is_complete, Some(false));
}
