//! The C library's allocator.

/// Lets each chunk of a trace be unpacked into the pages of an earlier one. Fresh pages cost a quarter of the time.
pub fn keep_freed_pages() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the calls only tune the allocator.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }
}
