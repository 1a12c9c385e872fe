//! Every call but `vkCmd*`: its place in the trace, and the turn that each subject gets.
//!
//! What frees a handle or lets other work proceed is recorded before it goes down, everything else after. So no
//! thread can act on a call's effect, or be given the same handle again, before the call is in the trace.

use crate::{
    command_buffer,
    device::Device,
    hidden,
    ignored::{self, Rules},
    instance::Instance,
    memory, process,
    session::{Marking, Session},
};
use ash::vk;
use std::{
    any::Any,
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, LazyLock},
};
use vklap_format::{
    Malformed, Nanos,
    codec::{self, Outputs, pointers},
    schema::{Args, Command, EnumId, Function, Output, Returned, Scope, Spelling, Ty, args::*},
    trace::{self, CallHeader, Outcome, Record},
};

/// Any command's arguments, so that this path is compiled once and not for each command.
pub trait AnyArgs: Any {
    /// The instance, device or other object that the call is made on.
    fn target(&self) -> vk::Device;
    unsafe fn run(&self, function: Function) -> Returned;
    unsafe fn encode(&self, outputs: Outputs, out: &mut Vec<u8>, rules: &mut Rules) -> Result<(), Malformed>;
}

impl<A: Args> AnyArgs for A {
    fn target(&self) -> vk::Device {
        // SAFETY: every command's first argument is a handle or a pointer.
        unsafe { *(self as *const A).cast() }
    }

    unsafe fn run(&self, function: Function) -> Returned {
        // SAFETY: the caller vouches for both.
        unsafe { self.call(function) }.erase()
    }

    unsafe fn encode(&self, outputs: Outputs, out: &mut Vec<u8>, rules: &mut Rules) -> Result<(), Malformed> {
        // SAFETY: the caller vouches for the arguments.
        unsafe { codec::encode(self, outputs, out, rules) }
    }
}

/// A call that the program is making. Holding one is the proof that its arguments are valid.
pub struct Call<'a> {
    spelling: Spelling,
    args: &'a dyn AnyArgs,
    /// The next layer's.
    pub function: Function,
    returned: Cell<Option<Returned>>,
}

impl Call<'_> {
    pub fn command(&self) -> Command {
        self.spelling.command()
    }

    pub fn get<A: Args>(&self) -> Option<&A> {
        (self.command() == A::COMMAND).then(|| self.args())
    }

    /// # Panics
    /// If `A` is another command's.
    pub fn args<A: Args>(&self) -> &A {
        (self.args as &dyn Any).downcast_ref().expect("the command was matched")
    }

    /// Passes the call on as it is, unless it has been passed on already.
    pub fn go_down(&self) -> Returned {
        // SAFETY: the arguments are the program's.
        let returned = self.returned.get().unwrap_or_else(|| unsafe { self.args.run(self.function) });
        self.returned.set(Some(returned));
        returned
    }

    /// # Safety
    /// `args` are valid for this command.
    pub unsafe fn go_down_with(&self, args: impl Args) -> Returned {
        // SAFETY: as for this function.
        self.returned.set(Some(unsafe { args.run(self.function) }));
        self.go_down()
    }

    fn ends_frame(&self) -> bool {
        let is_marked = |next| {
            // SAFETY: the call is valid.
            let mark = unsafe { pointers::find::<vk::FrameBoundaryEXT>(next) };
            mark.is_some_and(|mark| mark.flags.contains(vk::FrameBoundaryFlagsEXT::FRAME_END))
        };
        // SAFETY: the call is valid.
        unsafe {
            if let Some(call) = self.get::<QueueSubmit>() {
                pointers::slice(call.p_submits, call.submit_count).iter().any(|info| is_marked(info.p_next))
            } else if let Some(call) = self.get::<QueueSubmit2>() {
                pointers::slice(call.p_submits, call.submit_count).iter().any(|info| is_marked(info.p_next))
            } else {
                self.command() == Command::QueuePresentKHR
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Before,
    /// Before, and safe from a crash: the device acts on it.
    Committed,
    After,
}

fn order(command: Command) -> Order {
    static TABLE: LazyLock<Vec<Order>> = LazyLock::new(|| {
        use Command::*;
        let order = |&command: &Command| match command {
            QueueSubmit | QueueSubmit2 | QueueBindSparse | QueuePresentKHR | SignalSemaphore | SetEvent => {
                Order::Committed
            }
            ResetDescriptorPool | ResetEvent | ReleaseSwapchainImagesKHR => Order::Before,
            _ if ["vkDestroy", "vkFree"].iter().any(|verb| command.info().name.starts_with(verb)) => Order::Before,
            _ => Order::After,
        };
        Command::ALL.iter().map(order).collect()
    });
    TABLE[command as usize]
}

fn has_failed(command: Command, returned: Returned) -> bool {
    command.info().returns == Ty::Enum(EnumId::Result) && returned.result().as_raw() < 0
}

#[derive(Clone, Copy)]
enum Owner<'a> {
    Instance(&'a Arc<Instance>),
    Device(&'a Device),
}

/// A fault of the recorder's ends the trace, not the program.
fn guarded<T>(session: &Session, work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .inspect_err(|_| session.fail("the recorder has a bug, and stopped"))
        .ok()
}

/// # Safety
/// `args` are as the program passed them to `spelling`.
#[inline(never)]
pub unsafe fn record(spelling: Spelling, args: &dyn AnyArgs) -> Returned {
    let command = spelling.command();
    // SAFETY: the first argument is what the command's scope says, and outlives the call.
    let found = unsafe {
        match command.info().scope {
            Scope::Global => return create_instance(spelling, args),
            Scope::Instance => Instance::of(args.target())
                .and_then(|it| Some((it.session, Owner::Instance(it), it.functions.get(spelling)?))),
            _ => Device::of(args.target()).and_then(|it| Some((it.session, Owner::Device(it), it.function(spelling)?))),
        }
    };
    let Some((session, owner, function)) = found else { return vk::Result::ERROR_INITIALIZATION_FAILED.erase() };
    let call = Call { spelling, args, function, returned: Cell::new(None) };
    if session.is_inherited() {
        return match (owner, call.get::<CreateDevice>()) {
            // SAFETY: the call is the loader's.
            (Owner::Instance(instance), Some(args)) => unsafe { Device::create(instance, args) },
            _ => call.go_down(),
        };
    }
    guarded(session, || run(session, owner, &call)).unwrap_or_else(|| call.go_down())
}

unsafe fn create_instance(spelling: Spelling, args: &dyn AnyArgs) -> Returned {
    let Some(typed) = (args as &dyn Any).downcast_ref::<CreateInstance>() else {
        return vk::Result::ERROR_INITIALIZATION_FAILED.erase();
    };
    let began = std::time::Instant::now();
    // SAFETY: the call is the loader's.
    let returned = unsafe { Instance::create(typed) };
    if returned.result() == vk::Result::SUCCESS {
        let (session, duration) = (Session::get(), Nanos::from(began.elapsed()));
        let (start, outcome) =
            (Nanos(session.now().0.saturating_sub(duration.0)), Some(Outcome { duration, returned }));
        let header = CallHeader { spelling, thread: process::thread(), start, outcome, ends_frame: false };
        // SAFETY: the arguments are the program's.
        guarded(session, || unsafe { write(session, None, header, args, Rules::new(None)) });
        session.commit();
    }
    returned
}

fn run(session: &Session, owner: Owner, call: &Call) -> Returned {
    let (command, thread) = (call.command(), process::thread());
    let device = if let Owner::Device(device) = owner { Some(device) } else { None };
    let mut is_presented = false;
    if let Some(device) = device {
        command_buffer::before(device, call);
        device.facts.before(call);
        memory::calls::before(device, call);
        memory::resources::before(device, call);
        memory::sync::before(device, call);
        is_presented = device.presenter.before(device, call);
    }

    let mut header = CallHeader {
        spelling: call.spelling,
        thread,
        start: session.now(),
        outcome: None,
        ends_frame: call.ends_frame(),
    };
    // SAFETY: the arguments are the program's.
    let write = |header| unsafe { write(session, device, header, call.args, ignored::rules_for(device, call)) };
    if order(command) != Order::After {
        write(header);
    }
    let (_kept_until_destroyed, went_down) =
        (Device::forget(call), if order(command) == Order::After { header.start } else { session.now() });
    let substituted = match owner {
        Owner::Instance(instance) if command == Command::CreateDevice => {
            // SAFETY: the call is the loader's.
            Some(unsafe { Device::create(instance, call.args()) })
        }
        Owner::Instance(_) if command == Command::DestroyInstance => Some(Instance::destroy(call)),
        Owner::Instance(instance) => hidden::substitute(instance, call),
        Owner::Device(device) => memory::calls::substitute(device, call)
            .or_else(|| memory::resources::substitute(device, call))
            .or_else(|| device.presenter.substitute(device, call, is_presented)),
    };
    call.returned.set(substituted.or(call.returned.get()));
    let returned = call.go_down();
    let outcome = Outcome { duration: Nanos(session.now().0 - went_down.0), returned };
    if order(command) == Order::After {
        header.outcome = Some(outcome);
        write(header);
    } else {
        session.write(&Record::Returned(thread, outcome));
    }

    match (device, command) {
        (_, Command::DestroyInstance | Command::DestroyDevice | Command::CreateDevice) => session.commit(),
        _ if has_failed(command, returned) => {}
        (Some(device), _) => {
            command_buffer::after(device, call);
            device.facts.after(device, call);
            memory::calls::after(device, call);
            memory::resources::after(device, call);
            memory::sync::after(device, call, returned);
            device.presenter.after(call);
        }
        (None, _) if command.info().name.starts_with("vkCreate") && command.info().name.contains("Surface") => {
            session.expect_marks(Marking::Expected)
        }
        (None, _) => {}
    }
    returned
}

/// Encodes the call outside the lock, then takes its ticket.
unsafe fn write(session: &Session, device: Option<&Device>, header: CallHeader, args: &dyn AnyArgs, mut rules: Rules) {
    let command = header.spelling.command();
    // Creating several pipelines can fail for some and succeed for the others.
    let is_partial = matches!(
        command,
        Command::CreateGraphicsPipelines | Command::CreateComputePipelines | Command::CreateShadersEXT
    );
    let is_written = header.outcome.is_some_and(|outcome| is_partial || !has_failed(command, outcome.returned));
    let mut payload = Vec::with_capacity(256);
    // SAFETY: the caller vouches for the arguments.
    let encoded =
        unsafe { args.encode(if is_written { Outputs::Written } else { Outputs::Absent }, &mut payload, &mut rules) };
    rules.report(session, command);
    if let Some(device) = device.filter(|_| !rules.effects.is_empty()) {
        device.memory.tracker().shade_all(&rules.effects);
    }
    match encoded {
        Ok(()) => session.write_call(
            trace::Call { header, payload: &payload },
            &rules.bulk,
            order(command) == Order::Committed,
        ),
        Err(reason) => session.fail(&format!("a call of {} cannot be recorded: {reason}", header.spelling.name())),
    }
}
