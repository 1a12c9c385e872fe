//! A decoded call.

use super::{
    encode::{Outputs, encode_struct},
    hooks::Verbatim,
};
use crate::{
    Malformed,
    schema::{Args, Command, Function, HandleKind, Returned, Shape, Ty, args},
    view::{AnyView, Struct, View},
};
use ash::vk;
use bumpalo::Bump as Arena;
use std::{marker::PhantomData, slice};

/// A call's arguments. They are *whole*: every pointer in them is null or points to as many writable elements as its
/// count says, all text ends with a zero, and each node of a chain is what its `sType` says.
pub struct Decoded<'a> {
    command: Command,
    args: *mut u8,
    arena: PhantomData<&'a Arena>,
}

impl<'a> Decoded<'a> {
    /// # Safety
    /// `args` are whole arguments of `command` that lie in the arena, and nothing else refers to them.
    #[inline]
    pub(super) unsafe fn new(command: Command, args: *mut u8, _arena: &'a Arena) -> Self {
        Self { command, args, arena: PhantomData }
    }

    #[inline]
    pub fn command(&self) -> Command {
        self.command
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.args
    }

    /// The arguments, to read. See [`view`](crate::view).
    ///
    /// # Panics
    /// If `A` is another command's.
    #[inline]
    #[track_caller]
    pub fn view<A: Args + Struct>(&self) -> View<'_, A> {
        assert_eq!(self.command, A::COMMAND);
        // SAFETY: the arena holds this command's arguments there, and `Struct` admits no other type for them.
        unsafe { View::new(&*self.args.cast()) }
    }

    /// The arguments, if they are an `A`.
    #[inline]
    pub fn try_view<A: Args + Struct>(&self) -> Option<View<'_, A>> {
        (self.command == A::COMMAND).then(|| self.view())
    }

    /// The arguments, to read by the schema's fields.
    #[inline]
    pub fn any_view(&self) -> AnyView<'_> {
        // SAFETY: the arguments are whole, and borrowed.
        unsafe { AnyView::new(self.command.info().args, self.args) }
    }

    /// The handles that the call hands back through its last argument. None if the command hands back none, and empty
    /// if this call did not.
    #[inline]
    pub fn outputs(&self) -> Option<(HandleKind, &[u64])> {
        let last = self.command.info().args.info().fields.last()?;
        let (Ty::Handle(kind), Shape::Pointer(pointer)) = (last.ty, last.shape) else { return None };
        // SAFETY: the field is one of the arguments, which are whole.
        pointer.out.then(|| unsafe {
            let first = *self.args.add(pointer.offset.into()).cast::<*const u64>();
            (kind, if first.is_null() { &[][..] } else { slice::from_raw_parts(first, pointer.len.read(self.args)) })
        })
    }

    /// The arguments, to change.
    ///
    /// # Safety
    /// They must be [whole](Decoded) whenever they are next used, and so must anything that they were made to point to.
    ///
    /// # Panics
    /// If `A` is another command's.
    #[inline]
    #[track_caller]
    pub unsafe fn args_mut<A: Args + Struct>(&mut self) -> &mut A {
        assert_eq!(self.command, A::COMMAND);
        // SAFETY: as in `view`.
        unsafe { &mut *self.args.cast() }
    }

    /// # Panics
    /// If `A` is another command's.
    #[deprecated(note = "lets safe code write a count or pointer that is later followed; use `view` or `args_mut`")]
    #[inline]
    pub fn args<A: Args>(&mut self) -> &mut A {
        assert_eq!(self.command, A::COMMAND);
        // SAFETY: the arena holds this command's arguments there.
        unsafe { &mut *self.args.cast() }
    }

    /// The arguments as they are now, without outputs, in the form that [`decode`](super::decode()) reads.
    pub fn encode_inputs(&self) -> Result<Vec<u8>, Malformed> {
        self.encode(Outputs::Absent)
    }

    /// The same, with or without the outputs.
    pub fn encode(&self, outputs: Outputs) -> Result<Vec<u8>, Malformed> {
        let (id, mut bytes) = (self.command.info().args, Vec::new());
        // SAFETY: decoded arguments are whole, and hold no junk pointer.
        unsafe { encode_struct(id, self.args, outputs, &mut bytes, &mut Verbatim)? };
        Ok(bytes)
    }

    /// Replaces the device, queue or command buffer that the call is made on.
    ///
    /// # Safety
    /// The command's first argument is a handle, as it is unless the [`Scope`](crate::schema::Scope) is `Global`.
    #[inline]
    pub unsafe fn retarget(&mut self, target: impl vk::Handle) {
        // SAFETY: the caller vouches that a handle is there.
        unsafe { *self.args.cast() = target.as_raw() }
    }

    /// Replaces the device, queue or command buffer that the call is made on.
    #[deprecated(note = "overwrites a pointer in a command that has no target; use `retarget`")]
    #[inline]
    pub fn set_target(&mut self, target: impl vk::Handle) {
        // SAFETY: every command's first argument is a handle or a pointer.
        unsafe { *self.args.cast() = target.as_raw() }
    }

    /// # Safety
    /// `function` implements the command, and the arguments are valid for it. The call writes its outputs, so no view
    /// of those may be in use.
    #[inline]
    pub unsafe fn call(&self, function: Function) -> Returned {
        // SAFETY: the thunk is this command's.
        unsafe { args::THUNKS[self.command as usize](self.args, function) }
    }
}
