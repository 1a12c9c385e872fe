//! The C library's allocator.

use crate::exit::Exit;
use std::alloc::{GlobalAlloc, Layout, System};

/// Where Rust would abort for lack of memory, this ends with a message and leaves no draft.
struct Explaining;

#[global_allocator]
static ALLOCATOR: Explaining = Explaining;

#[inline(always)]
fn or_end(block: *mut u8) -> *mut u8 {
    const STANDARD_ERROR: libc::c_int = 2;
    const SAID: &[u8] = b"vklap: there is not enough memory for this input. Allow more, or use fewer frames or laps.\n";
    if block.is_null() {
        // SAFETY: the bytes are static. Rust's own standard error takes a lock, which this thread may hold.
        unsafe { libc::write(STANDARD_ERROR, SAID.as_ptr().cast(), SAID.len() as _) };
        vklap_format::os::end_at_once(Exit::Input.code());
    }
    block
}

// SAFETY: each call is the system allocator's, under the same promises.
unsafe impl GlobalAlloc for Explaining {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        or_end(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        or_end(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        or_end(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Fresh pages cost a quarter of the time that it takes to unpack a trace. In a replay on lavapipe they can double a
/// frame's time, and whether a frame needs any would depend on how the lap before it was measured.
pub fn keep_freed_pages() {
    #[cfg(all(unix, target_env = "gnu"))]
    // SAFETY: the calls only tune the allocator.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
    }
}

/// Each thread would keep the large blocks that it has freed. On 16 cores that is a third of a report's memory, and sharing
/// them costs no time.
pub fn share_freed_pages() {
    #[cfg(all(unix, target_env = "gnu"))]
    // SAFETY: the call only tunes the allocator.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
    }
}
