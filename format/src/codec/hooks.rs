//! How a caller takes part in encoding and decoding.

use crate::{
    schema::{EnumId, HandleKind, StructId},
    view::{AnyView, Observer},
};
use ash::vk;
use std::ops::Range;

/// Whether a node stays in the recorded chain. It means nothing for other structs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Yes,
    No,
}

pub trait EncodeHooks {
    /// Makes a scratch copy of a conditional struct safe to walk: nulls the pointers that are to be ignored, and
    /// points replaced ones at a [`TemplateData`](super::TemplateData) or [`HostData`](super::HostData). It is
    /// called depth first, on a struct before its chain and before what it points to.
    ///
    /// # Safety
    /// `copy` is a writable `id`, as the program filled it.
    unsafe fn prepare(&mut self, _id: StructId, _copy: *mut u8) -> Keep {
        Keep::Yes
    }

    /// A node that the schema lacks was left out of a chain.
    fn unknown_struct(&mut self, _stype: vk::StructureType) {}

    /// This range of the output is a large plain array, such as a shader, which may well be seen again.
    fn bulk(&mut self, _range: Range<usize>) {}
}

/// Sees, and may translate, what goes into a call. Its outputs stay as recorded.
pub trait DecodeHooks {
    /// Not called for null.
    #[inline(always)]
    fn handle(&mut self, _kind: HandleKind, recorded: u64) -> u64 {
        recorded
    }

    #[inline(always)]
    fn family(&mut self, recorded: u32) -> u32 {
        recorded
    }

    /// A value of an enum, or a set of flags. Decoding fails if a sample count is raised past the length of its mask.
    #[inline(always)]
    fn enumerant(&mut self, _id: EnumId, recorded: i64) -> i64 {
        recorded
    }

    /// A whole struct, after what it points to and last of all the arguments. Plain structs inside others, like
    /// `VkExtent3D`, are not reported. A chain's node is reported before its own `pNext` is set.
    ///
    /// # Safety
    /// `at` is a writable `id`. An implementation leaves it whole, as [`Decoded::args_mut`](super::Decoded::args_mut)
    /// describes.
    #[inline(always)]
    unsafe fn structure(&mut self, _id: StructId, _at: *mut u8) {}
}

/// Hooks that change nothing.
pub struct Verbatim;

impl EncodeHooks for Verbatim {}
impl DecodeHooks for Verbatim {}

/// Hooks that change nothing, and show everything to an observer.
pub(super) struct Observing<'a, O>(pub &'a mut O);

impl<O: Observer> DecodeHooks for Observing<'_, O> {
    #[inline(always)]
    fn handle(&mut self, kind: HandleKind, recorded: u64) -> u64 {
        self.0.handle(kind, recorded);
        recorded
    }

    #[inline(always)]
    fn enumerant(&mut self, id: EnumId, recorded: i64) -> i64 {
        self.0.enumerant(id, recorded);
        recorded
    }

    #[inline(always)]
    unsafe fn structure(&mut self, id: StructId, at: *mut u8) {
        // SAFETY: the decoder passes a whole `id`, and the observer cannot keep the view past this call.
        self.0.structure(unsafe { AnyView::new(id, at) });
    }
}
