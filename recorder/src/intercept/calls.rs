//! Every call but `vkCmd*`: its place in the trace, and the turn that each subject gets.

use super::{
    device::{Device, Prepared},
    instance::Instance,
    order::Order,
};
use crate::{
    copies,
    driver::{AnyArgs, Call, is_frequent},
    os::process,
    output::{Marking, Session},
    sanitize::{Sanitizer, hidden},
};
use ash::vk;
use std::{any::Any, time::Instant};
use vklap_format::{
    Malformed, Nanos,
    codec::{self, Outputs},
    schema::{Args, Command, EnumId, HandleKind, Output, Returned, Scope, Spelling, Ty, args::*, role::Role},
    trace::{self, CallHeader, Outcome, Record},
};

/// Any command's arguments, as this path needs them.
pub trait Recordable: AnyArgs {
    /// The instance, device or other object that the call is made on.
    fn target(&self) -> vk::Device;
    /// # Safety
    /// As for [`codec::encode`].
    unsafe fn encode(&self, outputs: Outputs, out: &mut Vec<u8>, sanitizer: &mut Sanitizer) -> Result<(), Malformed>;
}

impl<A: Args> Recordable for A {
    fn target(&self) -> vk::Device {
        // SAFETY: every command's first argument is a handle or a pointer.
        unsafe { *(self as *const A).cast() }
    }

    unsafe fn encode(&self, outputs: Outputs, out: &mut Vec<u8>, sanitizer: &mut Sanitizer) -> Result<(), Malformed> {
        // SAFETY: the caller vouches for the arguments.
        unsafe { codec::encode(self, outputs, out, sanitizer) }
    }
}

fn has_failed(command: Command, returned: Returned) -> bool {
    command.info().returns == Ty::Enum(EnumId::Result) && returned.result().as_raw() < 0
}

#[derive(Clone, Copy)]
enum Owner<'a> {
    Instance(&'a Instance),
    Device(&'a Device),
}

/// # Safety
/// `args` are as the program passed them to `spelling`.
#[inline(never)]
pub unsafe fn record_call(spelling: Spelling, args: &dyn Recordable) -> Returned {
    // SAFETY: the first argument is what the command's scope says, and outlives the call.
    let found = unsafe {
        match spelling.command().info().scope {
            Scope::Global => return create_instance(spelling, args),
            Scope::Instance => Instance::of(args.target())
                .and_then(|it| Some((it.session, Owner::Instance(it), it.driver.functions.get(spelling)?))),
            Scope::Device | Scope::CommandBuffer => Device::of(args.target())
                .and_then(|it| Some((it.session, Owner::Device(it), it.driver.function(spelling)?))),
        }
    };
    let Some((session, owner, function)) = found else { return vk::Result::ERROR_INITIALIZATION_FAILED.erase() };
    // SAFETY: as for this function.
    let call = unsafe { Call::new(spelling, args, function) };
    if session.is_inherited() {
        return match (owner, call.get::<CreateDevice>()) {
            // SAFETY: the call is the loader's.
            (Owner::Instance(instance), Some(args)) => unsafe { Device::create(instance, args) },
            _ => call.go_down(),
        };
    }
    // SAFETY: the arguments are the call's.
    session.guard(|| unsafe { run(session, owner, &call, args) }).unwrap_or_else(|| call.go_down())
}

unsafe fn create_instance(spelling: Spelling, args: &dyn Recordable) -> Returned {
    let Some(typed) = (args as &dyn Any).downcast_ref::<CreateInstance>() else {
        return vk::Result::ERROR_INITIALIZATION_FAILED.erase();
    };
    let began = Instant::now();
    // SAFETY: the call is the loader's.
    let returned = unsafe { Instance::create(typed) };
    if returned.result() == vk::Result::SUCCESS {
        let (session, duration) = (Session::get(), Nanos::from(began.elapsed()));
        let (start, outcome) =
            (Nanos(session.now().0.saturating_sub(duration.0)), Some(Outcome { duration, returned }));
        let header = CallHeader { spelling, thread: process::thread(), start, outcome, ends_frame: false };
        // SAFETY: the arguments are the program's.
        session.guard(|| unsafe { write(session, header, args, &mut Sanitizer::new(None), 0) });
        session.commit();
    }
    returned
}

unsafe fn run(session: &'static Session, owner: Owner, call: &Call, args: &dyn Recordable) -> Returned {
    let (command, thread) = (call.command(), process::thread());
    let is_recorded_first = Order::of(command) != Order::After;
    let device = if let Owner::Device(device) = owner { Some(device) } else { None };
    let prepared = device.map_or_else(Prepared::default, |device| device.before(call));
    let write = |header| {
        let mut sanitizer = device.map_or_else(|| Sanitizer::new(None), |device| device.sanitizer(call));
        // SAFETY: the caller vouches for the arguments.
        unsafe { write(session, header, args, &mut sanitizer, prepared.work) };
        if let Some(device) = device {
            device.memory.shade(&sanitizer.effects);
        }
    };

    let (spelling, start) = (call.spelling(), session.now());
    let header = CallHeader { spelling, thread, start, outcome: None, ends_frame: prepared.ends_frame };
    if is_recorded_first {
        write(header);
    }
    let _kept_until_destroyed = (Instance::forget(call), Device::forget(call));
    let went_down = if is_recorded_first { session.now() } else { start };
    let substituted = match owner {
        Owner::Instance(instance) if command == Command::CreateDevice => {
            // SAFETY: the call is the loader's.
            Some(unsafe { Device::create(instance, call.args()) })
        }
        Owner::Instance(instance) => hidden::substitute(&session.settings.hidden, &instance.driver, call),
        Owner::Device(device) => device.substitute(call, &prepared),
    };
    let returned = substituted.map_or_else(|| call.go_down(), |returned| call.answer(returned));
    let outcome = Outcome { duration: Nanos(session.now().0 - went_down.0), returned };
    if is_recorded_first {
        session.write(&Record::Returned(thread, outcome));
    } else {
        let succeeded = device.filter(|_| !has_failed(command, returned));
        let _turn = succeeded.and_then(|device| copies::record(session, &device.memory, call));
        write(CallHeader { outcome: Some(outcome), ..header });
    }

    match (device, command) {
        (_, Command::DestroyInstance | Command::DestroyDevice | Command::CreateDevice) => session.commit(),
        _ if has_failed(command, returned) => {}
        (Some(device), _) => {
            device.after(call, returned);
            let start = Nanos(went_down.0 + outcome.duration.0);
            device.memory.wait_for_exported(call, |queue| write_own_wait(session, queue, start));
        }
        (None, _) if command.role() == Role::Create(HandleKind::SurfaceKHR) => session.expect_marks(Marking::Expected),
        (None, _) => {}
    }
    returned
}

fn write_own_wait(session: &'static Session, queue: vk::Queue, start: Nanos) {
    let outcome = Outcome { duration: Nanos(session.now().0 - start.0), returned: vk::Result::SUCCESS.erase() };
    let spelling = Command::QueueWaitIdle.spellings().next().expect("every command has a spelling");
    let header = CallHeader { spelling, thread: process::thread(), start, outcome: Some(outcome), ends_frame: false };
    // SAFETY: the arguments hold no pointer.
    unsafe { write(session, header, &QueueWaitIdle { queue }, &mut Sanitizer::new(None), 0) };
}

/// Encodes the call outside the lock, then takes its ticket. `work` counts the timed commands that it submits.
unsafe fn write(
    session: &'static Session,
    header: CallHeader,
    args: &dyn Recordable,
    sanitizer: &mut Sanitizer,
    work: u64,
) {
    let command = header.spelling.command();
    // Creating several pipelines can fail for some and succeed for the others.
    let is_partial = matches!(command.role(), Role::Create(HandleKind::Pipeline | HandleKind::ShaderEXT));
    let is_written = header.outcome.is_some_and(|outcome| is_partial || !has_failed(command, outcome.returned));
    let outputs = if is_written { Outputs::Written } else { Outputs::Absent };
    let mut payload = Vec::with_capacity(256);
    // SAFETY: the caller vouches for the arguments.
    let encoded = unsafe { args.encode(outputs, &mut payload, sanitizer) };
    sanitizer.report(session, command);
    let commits = Order::of(command) == Order::Committed;
    let can_wait = is_frequent(command) || matches!(command.role(), Role::Recording(_));
    match encoded {
        Ok(()) if can_wait && sanitizer.bulk.is_empty() => {
            session.write_frequent_call(trace::Call { header, payload: &payload })
        }
        Ok(()) => session.write_call(trace::Call { header, payload: &payload }, &sanitizer.bulk, commits, work),
        Err(reason) => session.refuse_call(header.spelling, &reason),
    }
}
