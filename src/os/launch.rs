//! Runs the program on Linux, and waits for it and for the recording processes that outlive it.

use super::descendants;
use crate::console;
use std::{
    collections::HashSet,
    ffi::{CString, c_int, c_void},
    fs::File,
    io,
    mem::MaybeUninit,
    os::{
        fd::AsRawFd,
        unix::{ffi::OsStrExt, process::ExitStatusExt},
    },
    path::Path,
    process::{Command, ExitStatus},
    ptr,
    sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

/// How long a process that a launcher left behind may take to start using Vulkan.
const START_PATIENCE: Duration = Duration::from_secs(10);
/// How long a process gets to end when it is asked to.
const QUIT_PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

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

pub fn allows_libraries(folder: &Path) -> bool {
    let (path, mut system) = (CString::new(folder.as_os_str().as_bytes()).unwrap_or_default(), MaybeUninit::uninit());
    // SAFETY: the call fills `system` when it succeeds. When it fails, so does unpacking, with a better message.
    unsafe {
        libc::statvfs(path.as_ptr(), system.as_mut_ptr()) != 0 || system.assume_init().f_flag & libc::ST_NOEXEC == 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    NotStarted,
    Recording,
    Done,
}

#[derive(Default)]
pub struct Ended {
    /// The program's exit code, or 128 + the signal that killed it.
    pub status: u8,
    /// The processes that are known to have ended of their own accord.
    pub exited: HashSet<u32>,
}

impl Ended {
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

    /// False when there is no child left.
    fn reap_all(&mut self) -> bool {
        loop {
            match self.reap(libc::WNOHANG) {
                Ok(Some(_)) => {}
                other => return other.is_ok(),
            }
        }
    }
}

fn adopt_orphans(on: bool) {
    // SAFETY: the call takes numbers only.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, libc::c_ulong::from(on)) };
}

/// What [`run`] asks about the recording.
pub struct Watch<'a> {
    pub activity: &'a dyn Fn() -> Activity,
    /// If the program is to be ended: the process whose trace has all its frames, once there is one.
    pub finished: Option<&'a dyn Fn() -> Option<u32>>,
    /// Grows by a byte for each mark.
    pub marks: File,
}

pub fn run(mut command: Command, _signals: &Signals, watch: Watch) -> io::Result<Ended> {
    adopt_orphans(true);
    // SAFETY: no handler is installed. While the signal is ignored, children's statuses are thrown away.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    MARKS.store(watch.marks.as_raw_fd(), Relaxed);
    let ended = command.spawn().and_then(|program| wait(program.id(), &watch));
    MARKS.store(-1, Relaxed);
    adopt_orphans(false);
    ended
}

/// Ends all that was started. The process that was `recorded` goes first, so that a script around it can clean up.
fn quit(mut ended: Ended, recorded: u32) -> Ended {
    PROGRAM.store(0, Relaxed);
    for (signal, only) in [(libc::SIGTERM, Some(recorded)), (libc::SIGTERM, None), (libc::SIGKILL, None)] {
        descendants::signal(signal, |process| only.is_none_or(|only| only == process));
        let since = Instant::now();
        while ended.reap_all() && since.elapsed() < QUIT_PATIENCE {
            thread::sleep(POLL);
        }
    }
    Ended { status: 0, ..ended }
}

fn wait(program: u32, watch: &Watch) -> io::Result<Ended> {
    PROGRAM.store(program as i32, Relaxed);
    let (mut ended, finished) = (Ended::default(), || watch.finished.and_then(|finished| finished()));
    let status = loop {
        if let Some(recorded) = finished() {
            return Ok(quit(ended, recorded));
        }
        match ended.reap(if watch.finished.is_some() { libc::WNOHANG } else { 0 })? {
            Some((child, status)) if child == program => break status,
            Some(_) => {}
            None => thread::sleep(POLL),
        }
    };
    PROGRAM.store(0, Relaxed);
    ended.status = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8;

    let (since, mut has_said) = (Instant::now(), false);
    // Processes that got the same signal as the program are given a moment to follow it.
    while !(INTERRUPTED.load(Relaxed) && since.elapsed() > Duration::from_secs(1)) {
        let (activity, has_children) = ((watch.activity)(), ended.reap_all());
        if let Some(recorded) = finished() {
            return Ok(quit(ended, recorded));
        }
        let may_start = has_children && status.success() && since.elapsed() < START_PATIENCE;
        if activity == Activity::Done || (activity == Activity::NotStarted && !may_start) {
            break;
        }
        if since.elapsed() > Duration::from_secs(1) && !std::mem::replace(&mut has_said, true) {
            console::note("waiting for the processes that the program started; Ctrl-C stops waiting");
        }
        thread::sleep(POLL);
    }
    Ok(ended)
}
