//! The program and all that it starts.

use super::processes;
use std::{
    collections::HashSet,
    ffi::{c_int, c_void},
    fs::File,
    io,
    os::{fd::AsRawFd, unix::process::ExitStatusExt},
    process::{Command, ExitStatus},
    ptr,
    sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

/// How long a process gets to end when it is asked to.
const QUIT_PATIENCE: Duration = Duration::from_secs(2);

static PROGRAM: AtomicI32 = AtomicI32::new(0);
/// The file that takes the user's marks, or -1.
static MARKS: AtomicI32 = AtomicI32::new(-1);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// While it lives, signals that ask for an end go to the program, so that its trace is still put in order.
/// `SIGUSR1` marks a frame.
pub struct Signals(Vec<(c_int, libc::sigaction)>);

extern "C" fn pass_on(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    if signal == libc::SIGXFSZ {
        return;
    }
    if signal == libc::SIGUSR1 {
        const SAID: &[u8] = b"vklap: this frame is marked; --frames mark finds it\n";
        // SAFETY: `write` may be called in a handler, and the bytes are static.
        unsafe {
            if libc::write(MARKS.load(Relaxed), SAID.as_ptr().cast(), 1) == 1 {
                libc::write(libc::STDERR_FILENO, SAID.as_ptr().cast(), SAID.len());
            }
        }
        return;
    }
    INTERRUPTED.store(true, Relaxed);
    let program = PROGRAM.load(Relaxed);
    // SAFETY: the system passes a valid `info`, and `kill` may be called in a handler.
    unsafe {
        // What the terminal sends reaches the program by itself.
        if program != 0 && (*info).si_code != libc::SI_KERNEL {
            libc::kill(program, signal);
        }
    }
}

impl Signals {
    pub fn catch() -> Self {
        // SAFETY: zeros are a valid `sigaction`, and the handler is safe to run at any moment.
        let catch = |signal| unsafe {
            let (mut action, mut before): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
            (action.sa_sigaction, action.sa_flags) =
                (pass_on as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
            libc::sigaction(signal, ptr::null(), &mut before);
            // The program inherits that a signal is ignored, as it would without vklap.
            if before.sa_sigaction != libc::SIG_IGN {
                libc::sigaction(signal, &action, ptr::null_mut());
            }
            (signal, before)
        };
        Self([libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGXFSZ, libc::SIGUSR1].map(catch).into())
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        for (signal, before) in &self.0 {
            // SAFETY: this is the action that was there before.
            unsafe { libc::sigaction(*signal, before, ptr::null_mut()) };
        }
    }
}

fn adopt_orphans(on: bool) {
    // SAFETY: the call takes numbers only.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, libc::c_ulong::from(on)) };
}

pub struct Family {
    program: u32,
    exited: HashSet<u32>,
}

impl Family {
    /// `marks` stays open for as long as the value lives.
    pub fn start(mut command: Command, marks: &File) -> io::Result<Self> {
        adopt_orphans(true);
        // SAFETY: no handler is installed. While the signal is ignored, children's statuses are thrown away.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
        MARKS.store(marks.as_raw_fd(), Relaxed);
        let mut family = Self { program: 0, exited: HashSet::new() };
        family.program = command.spawn()?.id();
        PROGRAM.store(family.program as i32, Relaxed);
        Ok(family)
    }

    /// The next child that has ended; none if all are still running and `options` say not to wait.
    fn reap(&mut self, options: c_int) -> io::Result<Option<(u32, ExitStatus)>> {
        let mut status = 0;
        // SAFETY: `status` outlives the call.
        let child = u32::try_from(unsafe { libc::waitpid(-1, &mut status, options) })
            .map_err(|_| io::Error::last_os_error())?;
        let status = ExitStatus::from_raw(status);
        if child != 0 && status.code().is_some() {
            self.exited.insert(child);
        }
        Ok((child != 0).then_some((child, status)))
    }

    /// None if the program may still be running, after at most `patience`.
    pub fn program_status(&mut self, patience: Option<Duration>) -> io::Result<Option<u8>> {
        match self.reap(patience.map_or(0, |_| libc::WNOHANG))? {
            Some((child, status)) if child == self.program => {
                PROGRAM.store(0, Relaxed);
                return Ok(Some(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8));
            }
            Some(_) => {}
            None => thread::sleep(patience.unwrap_or_default()),
        }
        Ok(None)
    }

    pub fn has_members(&mut self) -> bool {
        loop {
            match self.reap(libc::WNOHANG) {
                Ok(Some(_)) => {}
                other => return other.is_ok(),
            }
        }
    }

    pub fn is_interrupted(&self) -> bool {
        INTERRUPTED.load(Relaxed)
    }

    /// Ends all that was started. The process that was `recorded` goes first, so that a script around it can clean up.
    pub fn quit(&mut self, recorded: u32) {
        PROGRAM.store(0, Relaxed);
        for (signal, only) in [(libc::SIGTERM, Some(recorded)), (libc::SIGTERM, None), (libc::SIGKILL, None)] {
            processes::signal_descendants(signal, |process| only.is_none_or(|only| only == process));
            let since = Instant::now();
            while self.has_members() && since.elapsed() < QUIT_PATIENCE {
                thread::sleep(QUIT_PATIENCE / 200);
            }
        }
    }

    /// The processes that are known to have ended of their own accord.
    pub fn exited(&self) -> HashSet<u32> {
        self.exited.clone()
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        MARKS.store(-1, Relaxed);
        adopt_orphans(false);
    }
}
