//! Living in somebody else's process on Linux: threads, signals, fork, unloading and exit.

use crate::session::Session;
use std::{cell::Cell, mem::MaybeUninit, os::fd::AsRawFd, ptr, sync::Once};
use vklap_format::ThreadId;

thread_local!(static THREAD: Cell<u32> = const { Cell::new(0) });

pub fn thread() -> ThreadId {
    if THREAD.get() == 0 {
        // SAFETY: the call has no arguments and cannot fail.
        THREAD.set(unsafe { libc::gettid() } as u32);
    }
    ThreadId(THREAD.get())
}

/// Keeps the layer loaded after the last instance, since the program may make another, and follows forks.
pub fn settle_in() {
    static DONE: Once = Once::new();
    extern "C" fn in_child() {
        THREAD.set(0);
        Session::disown();
    }
    // SAFETY: `dladdr` fills `own` when it succeeds, and the handler only stores to atomics and its own thread.
    DONE.call_once(|| unsafe {
        let mut own = MaybeUninit::uninit();
        if libc::dladdr(in_child as *const _, own.as_mut_ptr()) != 0 {
            libc::dlopen(own.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
        libc::pthread_atfork(None, None, Some(in_child));
    });
}

/// Runs after the program's `atexit` handlers and static destructors, which may still call Vulkan.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        let _ = std::panic::catch_unwind(Session::finish_at_exit);
    }
    at_exit
};

/// Runs `work` with every signal blocked. A thread that it starts takes none of the program's signals, and a write
/// past the limit on file size fails instead of killing the program.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    let (mut set, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read.
    unsafe {
        libc::sigfillset(set.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, set.as_ptr(), before.as_mut_ptr());
    }
    let result = work();
    // SAFETY: as above.
    unsafe {
        if limits_file_size() {
            libc::sigemptyset(set.as_mut_ptr());
            libc::sigaddset(set.as_mut_ptr(), libc::SIGXFSZ);
            libc::sigtimedwait(set.as_ptr(), ptr::null_mut(), &libc::timespec { tv_sec: 0, tv_nsec: 0 });
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
    }
    result
}

/// The size past which writing a file raises `SIGXFSZ`.
pub fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: `limit` outlives the call.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}

pub fn limits_file_size() -> bool {
    file_size_limit() != libc::RLIM_INFINITY
}

/// The free bytes on the file system that holds `file`, if it says.
pub fn room_beside(file: &std::fs::File) -> Option<u64> {
    let mut system = MaybeUninit::uninit();
    // SAFETY: the call fills `system` when it succeeds.
    let system = unsafe { (libc::fstatvfs(file.as_raw_fd(), system.as_mut_ptr()) == 0).then(|| system.assume_init())? };
    (system.f_blocks > 0).then(|| system.f_bavail.saturating_mul(system.f_frsize))
}

/// Whether these bytes can be read, found out without touching them.
pub fn is_readable(start: *const u8, len: usize) -> bool {
    let mut copy = vec![0u8; len];
    let to = libc::iovec { iov_base: copy.as_mut_ptr().cast(), iov_len: len };
    let from = libc::iovec { iov_base: start.cast_mut().cast(), iov_len: len };
    // SAFETY: the kernel checks the source, and `copy` has room.
    unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) == len as isize }
}
