//! The C library's allocator.

/// Fresh pages cost a quarter of the time that it takes to unpack a trace. In a replay on lavapipe they can double a
/// frame's time, and whether a frame needs any would depend on how the lap before it was measured.
pub fn keep_freed_pages() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the calls only tune the allocator.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
    }
}
