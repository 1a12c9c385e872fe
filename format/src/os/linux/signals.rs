//! Requests to stop, noted so that work can be put in order first.

use std::{
    ffi::c_int,
    mem, ptr,
    sync::atomic::{AtomicI32, Ordering::Relaxed},
};

/// Those by which a user, a terminal or a scheduler asks a process to end.
pub const STOP_SIGNALS: [c_int; 5] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGXCPU];

static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// Gives what was there before. A signal that is ignored stays so, as `nohup` wants it.
///
/// # Safety
/// `handler` must be safe to run at any moment.
pub(super) unsafe fn handle(signal: c_int, handler: extern "C" fn(c_int)) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the caller vouches for the handler.
    unsafe {
        let (mut action, mut before): (libc::sigaction, libc::sigaction) = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler as usize, libc::SA_RESTART | libc::SA_NODEFER);
        libc::sigaction(signal, ptr::null(), &mut before);
        if before.sa_sigaction != libc::SIG_IGN {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
        before
    }
}

/// Until it is dropped, one of [`STOP_SIGNALS`] only shows in [`caught_signal`].
pub struct Catching([(c_int, libc::sigaction); STOP_SIGNALS.len()]);

impl Catching {
    pub fn start() -> Self {
        extern "C" fn note(signal: c_int) {
            CAUGHT.store(signal, Relaxed);
        }
        CAUGHT.store(0, Relaxed);
        // SAFETY: the handler only stores to an atomic.
        Self(STOP_SIGNALS.map(|signal| (signal, unsafe { handle(signal, note) })))
    }
}

impl Drop for Catching {
    fn drop(&mut self) {
        // SAFETY: puts back what was there.
        self.0.iter().for_each(|(signal, before)| _ = unsafe { libc::sigaction(*signal, before, ptr::null_mut()) });
    }
}

/// The last one since a [`Catching`] started.
pub fn caught_signal() -> Option<u8> {
    Some(CAUGHT.load(Relaxed) as u8).filter(|&signal| signal != 0)
}

/// Has a write past the limit on a file's size fail, as it does on a full disk. Programs that this process starts
/// would inherit an ignored signal, so it gets a handler instead.
pub fn survive_size_limit() {
    extern "C" fn go_on(_: c_int) {}
    // SAFETY: the handler does nothing.
    unsafe { handle(libc::SIGXFSZ, go_on) };
}
