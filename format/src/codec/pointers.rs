//! Reading the C arrays, strings and chains of Vulkan structs. Null is always empty.
//!
//! # Safety
//! Every function needs a pointer that is null or valid for what it is said to hold, for as long as the result is
//! used; the `_mut` ones need it writable and otherwise unused. All that [`decode`](super::decode) makes is so.
#![allow(clippy::missing_safety_doc)]

use ash::vk;
use std::{
    borrow::Cow,
    ffi::{CStr, c_char, c_void},
};

pub unsafe fn slice<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: see the module.
    if first.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

pub unsafe fn slice_mut<'a, T>(first: *const T, count: u32) -> &'a mut [T] {
    // SAFETY: see the module.
    if first.is_null() { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(first.cast_mut(), count as usize) } }
}

pub unsafe fn text<'a>(first: *const c_char) -> Cow<'a, str> {
    // SAFETY: see the module.
    if first.is_null() { "".into() } else { unsafe { CStr::from_ptr(first) }.to_string_lossy() }
}

/// Each node of the chain that starts at `next`.
pub unsafe fn chain(next: *const c_void) -> impl Iterator<Item = *mut vk::BaseOutStructure<'static>> {
    let present = |node: *mut vk::BaseOutStructure<'static>| (!node.is_null()).then_some(node);
    // SAFETY: see the module.
    std::iter::successors(present(next.cast_mut().cast()), move |&node| present(unsafe { (*node).p_next }))
}

unsafe fn position<T: vk::TaggedStructure>(next: *const c_void) -> Option<*mut T> {
    // SAFETY: see the module.
    unsafe { chain(next).find(|&node| (*node).s_type == T::STRUCTURE_TYPE).map(<*mut _>::cast) }
}

pub unsafe fn find<'a, T: vk::TaggedStructure>(next: *const c_void) -> Option<&'a T> {
    // SAFETY: see the module; the sType says that the node is a `T`.
    unsafe { position::<T>(next).map(|node| &*node) }
}

pub unsafe fn find_mut<'a, T: vk::TaggedStructure>(next: *const c_void) -> Option<&'a mut T> {
    // SAFETY: as in `find`.
    unsafe { position::<T>(next).map(|node| &mut *node) }
}

/// Unlinks the nodes whose type `keep` refuses. The nodes must be writable.
pub unsafe fn retain(next: &mut *const c_void, mut keep: impl FnMut(vk::StructureType) -> bool) {
    let mut link = (next as *mut *const c_void).cast::<*mut vk::BaseOutStructure>();
    // SAFETY: see the module.
    unsafe {
        while let Some(node) = (*link).as_mut() {
            if keep(node.s_type) {
                link = &mut node.p_next;
            } else {
                *link = node.p_next;
            }
        }
    }
}
