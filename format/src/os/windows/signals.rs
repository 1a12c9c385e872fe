//! Requests to stop, noted so that work can be put in order first. They go by the numbers of Linux's signals.

use std::{
    sync::{
        Once, OnceLock,
        atomic::{AtomicU8, AtomicU32, Ordering::Relaxed},
    },
    thread,
};
use windows_sys::{
    Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler},
    core::BOOL,
};

const HANG_UP: u8 = 1;
const INTERRUPT: u8 = 2;
const QUIT: u8 = 3;

static CAUGHT: AtomicU8 = AtomicU8::new(0);
static CATCHERS: AtomicU32 = AtomicU32::new(0);
static UNCAUGHT: OnceLock<fn(u8) -> !> = OnceLock::new();

/// The system runs it on a thread of its own.
extern "system" fn on_event(event: u32) -> BOOL {
    let signal = match event {
        CTRL_C_EVENT => INTERRUPT,
        CTRL_BREAK_EVENT => QUIT,
        _ => HANG_UP,
    };
    if CATCHERS.load(Relaxed) == 0 {
        return UNCAUGHT.get().map_or(0, |end| end(signal));
    }
    CAUGHT.store(signal, Relaxed);
    if signal == HANG_UP {
        // A closed console ends its processes once their handlers return, or else after a few seconds.
        loop {
            thread::park();
        }
    }
    1
}

fn listen() {
    static LISTENING: Once = Once::new();
    // SAFETY: the handler may run at any moment.
    LISTENING.call_once(|| _ = unsafe { SetConsoleCtrlHandler(Some(on_event), 1) });
}

/// `end` gets the requests that no [`Catching`] does.
pub(super) fn end_uncaught_with(end: fn(u8) -> !) {
    UNCAUGHT.get_or_init(|| end);
    listen();
}

/// Until it is dropped, Ctrl-C, Ctrl-Break and closing the console only show in [`caught_signal`].
pub struct Catching(());

impl Catching {
    pub fn start() -> Self {
        CAUGHT.store(0, Relaxed);
        CATCHERS.fetch_add(1, Relaxed);
        listen();
        Self(())
    }
}

impl Drop for Catching {
    fn drop(&mut self) {
        CATCHERS.fetch_sub(1, Relaxed);
    }
}

/// The last one since a [`Catching`] started.
pub fn caught_signal() -> Option<u8> {
    Some(CAUGHT.load(Relaxed)).filter(|&signal| signal != 0)
}

/// Windows has no limit on a file's size.
pub fn survive_size_limit() {}
