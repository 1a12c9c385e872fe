//! Turns a request to stop into an error, so that the laps measured so far are kept and no stray file is left.

use crate::error::{Error, ErrorKind};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

static RECEIVED: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: libc::c_int) {
    RECEIVED.store(signal, Relaxed);
}

/// Catches the signals until it is dropped.
pub struct Catching([(libc::c_int, libc::sighandler_t); 2]);

impl Catching {
    pub fn start() -> Self {
        RECEIVED.store(0, Relaxed);
        Self([libc::SIGINT, libc::SIGTERM].map(|signal| {
            // SAFETY: the handler only stores to an atomic. A signal that the caller ignores stays ignored.
            unsafe {
                let earlier = libc::signal(signal, note as *const () as libc::sighandler_t);
                if earlier == libc::SIG_IGN {
                    libc::signal(signal, earlier);
                }
                (signal, earlier)
            }
        }))
    }
}

impl Drop for Catching {
    fn drop(&mut self) {
        // SAFETY: puts back what was there.
        self.0.iter().for_each(|&(signal, earlier)| _ = unsafe { libc::signal(signal, earlier) });
    }
}

pub fn check() -> Result<(), Error> {
    match RECEIVED.load(Relaxed) {
        0 => Ok(()),
        signal => Err(Error::new(ErrorKind::Interrupted(signal as u8), "the replay was interrupted")),
    }
}
