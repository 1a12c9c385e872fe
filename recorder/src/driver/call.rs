//! A call of the program's, on its way to the next layer.

use std::{any::Any, cell::Cell};
use vklap_format::schema::{Args, Command, Function, Output, Returned, Spelling};

/// Any command's arguments, so that what handles a call is compiled once and not for each command.
pub trait AnyArgs: Any {
    /// # Safety
    /// As for [`Args::call`].
    unsafe fn run(&self, function: Function) -> Returned;
}

impl<A: Args> AnyArgs for A {
    unsafe fn run(&self, function: Function) -> Returned {
        // SAFETY: the caller vouches for both.
        unsafe { self.call(function) }.erase()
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

impl<'a> Call<'a> {
    /// # Safety
    /// `args` are as the program passed them to `spelling`, and `function` is the next layer's for it.
    pub unsafe fn new(spelling: Spelling, args: &'a dyn AnyArgs, function: Function) -> Self {
        Self { spelling, args, function, returned: Cell::new(None) }
    }

    pub fn spelling(&self) -> Spelling {
        self.spelling
    }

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
        self.answer(self.returned.get().unwrap_or_else(|| unsafe { self.args.run(self.function) }))
    }

    /// # Safety
    /// `args` are valid for this command.
    pub unsafe fn go_down_with(&self, args: impl Args) -> Returned {
        // SAFETY: as for this function.
        self.answer(unsafe { args.run(self.function) })
    }

    /// Settles what the program gets back. The call does not go down after this.
    pub fn answer(&self, returned: Returned) -> Returned {
        self.returned.set(Some(returned));
        returned
    }
}

/// Whether programs make thousands of such calls a frame, on many threads. None of them gives the device work.
pub fn is_frequent(command: Command) -> bool {
    use Command::*;
    matches!(command, AllocateDescriptorSets | UpdateDescriptorSets | UpdateDescriptorSetWithTemplate)
}
