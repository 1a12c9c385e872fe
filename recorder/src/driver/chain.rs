//! Changes a `pNext` chain of the program's, which may be read-only, by copying its start.

use ash::vk;
use std::{alloc::Layout, ffi::c_void};
use vklap_format::{
    codec::{Arena, pointers},
    schema::StructId,
};

type Node = *mut vk::BaseOutStructure<'static>;

fn size_of_node(stype: vk::StructureType) -> Option<usize> {
    /// `VkLayerDeviceCreateInfo`: a head, a function, and one pointer.
    const LOADER_NODE_BYTES: usize = 32;
    match stype {
        vk::StructureType::LOADER_DEVICE_CREATE_INFO => Some(LOADER_NODE_BYTES),
        _ => StructId::of(stype).map(|id| id.info().size.into()),
    }
}

/// Makes `first` lead through copies up to the node of this type, and returns the link to that node. None if there is
/// no such node, or one of unknown size comes before it.
unsafe fn link_to(first: &mut *const c_void, stype: vk::StructureType, arena: &Arena) -> Option<*mut Node> {
    // SAFETY: the caller vouches for the chain, and each copy has its node's size.
    unsafe {
        let before = pointers::chain(*first).position(|node| (*node).s_type == stype)?;
        let mut link = std::ptr::from_mut(first).cast::<Node>();
        for _ in 0..before {
            let size = size_of_node((**link).s_type)?;
            let copy = arena.alloc_layout(Layout::from_size_align(size, 8).ok()?).as_ptr();
            copy.copy_from_nonoverlapping((*link).cast(), size);
            *link = copy.cast();
            link = &raw mut (**link).p_next;
        }
        Some(link)
    }
}

/// Takes out the `T`. Behind an unknown struct it stays, and a driver that does not know it skips it.
///
/// # Safety
/// The chain is valid, and is not used after `arena` is dropped.
pub unsafe fn remove<T: vk::TaggedStructure>(first: &mut *const c_void, arena: &Arena) {
    // SAFETY: as for this function. The link is `first`, or in a copy.
    unsafe {
        if let Some(link) = link_to(first, T::STRUCTURE_TYPE, arena) {
            *link = (**link).p_next;
        }
    }
}

/// The `T`, as a copy that can be changed.
///
/// # Safety
/// As for [`remove`].
#[allow(clippy::mut_from_ref, reason = "the copy is new in the arena")]
pub unsafe fn edit<'a, T: vk::TaggedStructure + Copy>(
    first: &mut *const c_void,
    arena: &'a Arena,
) -> Option<&'a mut T> {
    // SAFETY: as for this function. The link is `first`, or in a copy.
    unsafe {
        let link = link_to(first, T::STRUCTURE_TYPE, arena)?;
        *link = std::ptr::from_mut(arena.alloc(*(*link).cast::<T>())).cast();
        Some(&mut *(*link).cast())
    }
}
