//! Commands, the names that they go by, and how to call one.

use super::{Command, Mark, SPELLINGS, Step, StructId, Ty};
use ash::vk;
use rustc_hash::FxHashMap;
use std::{ffi::CStr, sync::LazyLock};

/// A Vulkan function of any signature, as `vkGetDeviceProcAddr` returns it.
pub type Function = unsafe extern "system" fn();

/// What a command is called on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Global,
    /// An instance or a physical device.
    Instance,
    /// A device, a queue, or a command buffer as a whole.
    Device,
    /// A `vkCmd*` call. Its first argument is not encoded.
    CommandBuffer,
}

#[derive(Debug)]
pub struct CommandInfo {
    pub name: &'static str,
    pub args: StructId,
    pub returns: Ty,
    pub scope: Scope,
    /// A draw, dispatch, copy, clear, blit or resolve: it has a measurement ID.
    pub timed: bool,
    /// It does no work, and is allowed both inside and outside a render pass.
    pub only_sets_state: bool,
}

/// One name of a command. `vkCmdDrawIndirectCountKHR` and `vkCmdDrawIndirectCount` spell the same [`Command`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spelling(pub(crate) u16);

#[derive(Debug)]
pub struct SpellingInfo {
    pub name: &'static str,
    pub c_name: &'static CStr,
    pub command: Command,
    pub providers: &'static [&'static str],
}

impl Spelling {
    pub const COUNT: usize = SPELLINGS.len();

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u16).map(Self)
    }

    pub fn named(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, Spelling>> =
            LazyLock::new(|| Spelling::all().map(|spelling| (spelling.name(), spelling)).collect());
        BY_NAME.get(name).copied()
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub fn info(self) -> &'static SpellingInfo {
        &SPELLINGS[self.index()]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    #[inline]
    pub fn command(self) -> Command {
        self.info().command
    }
}

impl Command {
    /// All its names, the newest first.
    pub fn spellings(self) -> impl Iterator<Item = Spelling> {
        Spelling::all().filter(move |spelling| spelling.command() == self)
    }

    pub fn is_submit(self) -> bool {
        matches!(self, Self::QueueSubmit | Self::QueueSubmit2)
    }
}

/// What a command returned, whatever its type: zero for nothing, a `VkResult` with its sign extended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Returned(pub u64);

impl Returned {
    pub fn result(self) -> vk::Result {
        vk::Result::from_raw(self.0 as i32)
    }
}

/// The types that commands return.
pub trait Output: Copy {
    fn erase(self) -> Returned;
    fn restore(returned: Returned) -> Self;
}

impl Output for () {
    fn erase(self) -> Returned {
        Returned(0)
    }
    fn restore(_: Returned) {}
}

impl Output for vk::Result {
    fn erase(self) -> Returned {
        Returned(i64::from(self.as_raw()) as u64)
    }
    fn restore(returned: Returned) -> Self {
        returned.result()
    }
}

macro_rules! integer_output {
    ($($ty:ty),*) => {$(
        impl Output for $ty {
            fn erase(self) -> Returned {
                Returned(self as u64)
            }
            fn restore(returned: Returned) -> Self {
                returned.0 as Self
            }
        }
    )*};
}
integer_output!(u32, u64, usize);

/// One command's arguments, laid out as `COMMAND.info().args` says. The constants let generic code specialise.
pub trait Args: Copy + 'static {
    const COMMAND: Command;
    const SCOPE: Scope;
    const TIMED: bool;
    const CONDITIONAL: bool;
    const ID: StructId;
    const STEPS: &[Step];
    const MARKS: &[Mark];
    type Output: Output;

    /// # Safety
    /// `function` implements this command, and the arguments are valid for it.
    unsafe fn call(&self, function: Function) -> Self::Output;

    /// These arguments as `B`, if that is their type.
    #[inline(always)]
    fn downcast<B: Args>(&mut self) -> Option<&mut B> {
        (self as &mut dyn std::any::Any).downcast_mut()
    }
}

/// Code that is generic over commands, run for one that is known only at run time.
pub(crate) trait Visitor {
    type Output;
    fn visit<A: Args>(self) -> Self::Output;
}

pub(super) unsafe fn thunk<A: Args>(args: *const u8, function: Function) -> Returned {
    // SAFETY: the caller passes an `A` that is valid for `function`.
    unsafe { (*args.cast::<A>()).call(function).erase() }
}
