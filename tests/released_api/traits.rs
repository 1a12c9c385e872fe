//! The released traits, as a user implements and calls them.

use crate::any;
use ash::vk;
use std::ops::Range;
use vklap_format::{
    codec::{DecodeHooks, EncodeHooks, Keep},
    layer::Interceptor,
    schema::{Args, Command, EnumId, Function, HandleKind, Mark, Output, Returned, Scope, Spelling, Step, StructId},
};

/// Implements only what is required.
#[derive(Clone, Copy)]
struct Least;

/// Also overrides all that is provided.
#[derive(Clone, Copy)]
struct Most;

impl EncodeHooks for Least {}

impl EncodeHooks for Most {
    unsafe fn prepare(&mut self, _: StructId, _: *mut u8) -> Keep {
        any()
    }
    fn unknown_struct(&mut self, _: vk::StructureType) {}
    fn bulk(&mut self, _: Range<usize>) {}
}

impl DecodeHooks for Least {}

impl DecodeHooks for Most {
    fn handle(&mut self, _: HandleKind, _: u64) -> u64 {
        any()
    }
    fn family(&mut self, _: u32) -> u32 {
        any()
    }
    fn enumerant(&mut self, _: EnumId, _: i64) -> i64 {
        any()
    }
    unsafe fn structure(&mut self, _: StructId, _: *mut u8) {}
}

impl Interceptor for Least {
    unsafe fn intercept<A: Args>(_: Spelling, _: &mut A) -> A::Output {
        any()
    }
}

impl Output for Least {
    fn erase(self) -> Returned {
        any()
    }
    fn restore(_: Returned) -> Self {
        any()
    }
}

impl Args for Least {
    const COMMAND: Command = Command::CmdDraw;
    const SCOPE: Scope = Scope::CommandBuffer;
    const TIMED: bool = true;
    const CONDITIONAL: bool = false;
    const ID: StructId = StructId::CmdDrawArgs;
    const STEPS: &[Step] = &[];
    const MARKS: &[Mark] = &[];
    type Output = Self;

    unsafe fn call(&self, _: Function) -> Self {
        any()
    }
}

fn calls<A: Args, B: Args, O: Output, E: EncodeHooks, D: DecodeHooks>() {
    implements!(A: Copy + 'static);
    implements!(A::Output: Output);
    let _: fn(&mut A) -> Option<&mut B> = A::downcast::<B>;

    implements!(O: Copy);
    let _: fn(O) -> Returned = O::erase;
    let _: fn(Returned) -> O = O::restore;
    implements!((): Output);
    implements!(vk::Result: Output);
    implements!(u32: Output);
    implements!(u64: Output);
    implements!(usize: Output);

    let _: &dyn EncodeHooks = &Least;
    let _: fn(&mut E, vk::StructureType) = E::unknown_struct;
    let _: fn(&mut E, Range<usize>) = E::bulk;

    let _: &dyn DecodeHooks = &Least;
    let _: fn(&mut D, HandleKind, u64) -> u64 = D::handle;
    let _: fn(&mut D, u32) -> u32 = D::family;
    let _: fn(&mut D, EnumId, i64) -> i64 = D::enumerant;
}
