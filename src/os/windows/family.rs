//! The program and all that it starts.

use super::processes;
use crate::console;
use std::{
    collections::HashSet,
    fs::File,
    io::{self, Write},
    os::windows::io::{AsRawHandle, OwnedHandle},
    process::{Child, Command},
    ptr, thread,
    time::{Duration, Instant},
};
use vklap_format::os::{
    Catching, caught_signal,
    handles::{own, wide},
    jobs::Job,
};
use windows_sys::Win32::{
    Foundation::{ERROR_ELEVATION_REQUIRED, WAIT_OBJECT_0},
    System::Threading::{CreateEventW, WaitForSingleObject},
};

/// How long a process gets to end when it is asked to.
const QUIT_PATIENCE: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(10);
/// Stands for a status that does not fit vklap's own.
const OTHER_STATUS: u8 = 255;

/// While it lives, Ctrl-C ends the program alone, so that its trace is still put in order.
pub struct Signals {
    _catching: Catching,
}

impl Signals {
    pub fn catch() -> Self {
        Self { _catching: Catching::start() }
    }
}

pub struct Family {
    program: Child,
    job: Job,
    /// The event that the user sets to mark a frame, and the file that takes the marks.
    marking: (OwnedHandle, File),
    interrupted: Option<Instant>,
}

fn explain(error: io::Error) -> io::Error {
    match error.raw_os_error() == Some(ERROR_ELEVATION_REQUIRED as i32) {
        true => io::Error::other("it runs only as administrator, so start vklap as administrator too"),
        false => error,
    }
}

impl Family {
    pub fn start(mut command: Command, marks: &File) -> io::Result<Self> {
        let name = wide(format!("vklap-mark-{}", std::process::id()));
        // SAFETY: the name ends with a zero, and the handle is new.
        let marking = (unsafe { own(CreateEventW(ptr::null(), 0, 0, name.as_ptr())) }?, marks.try_clone()?);
        let job = Job::of_descendants()?;
        Ok(Self { program: command.spawn().map_err(explain)?, job, marking, interrupted: None })
    }

    fn pass_marks_on(&mut self) {
        let (event, file) = &mut self.marking;
        // SAFETY: the call takes a handle and a number.
        if unsafe { WaitForSingleObject(event.as_raw_handle(), 0) } == WAIT_OBJECT_0 && file.write_all(b"v").is_ok() {
            console::note("this frame is marked; --frames mark finds it");
        }
    }

    /// None if the program may still be running, after at most `patience`.
    pub fn program_status(&mut self, patience: Option<Duration>) -> io::Result<Option<u8>> {
        self.pass_marks_on();
        // Ctrl-C reaches only the programs that use the console.
        if self.is_interrupted() && self.interrupted.get_or_insert_with(Instant::now).elapsed() > QUIT_PATIENCE {
            self.end_all();
        }
        // SAFETY: the call takes a handle and a number.
        unsafe { WaitForSingleObject(self.program.as_raw_handle(), patience.unwrap_or(TICK).as_millis() as u32) };
        let Some(code) = self.program.try_wait()?.and_then(|status| status.code()) else { return Ok(None) };
        Ok(Some(match (u8::try_from(code), caught_signal()) {
            (Ok(0), _) => 0,
            (_, Some(signal)) => 128 + signal,
            (Ok(status), None) => status,
            (Err(_), None) => {
                console::warn(format_args!("the program ended with status {code:#X}"));
                OTHER_STATUS
            }
        }))
    }

    pub fn has_members(&mut self) -> bool {
        self.pass_marks_on();
        !self.job.others().is_empty()
    }

    pub fn is_interrupted(&self) -> bool {
        caught_signal().is_some()
    }

    fn end_all(&self) {
        self.job.others().into_iter().for_each(|process| processes::end(process, QUIT_PATIENCE));
    }

    /// Ends all that was started. The process that was `recorded` goes first, so that a script around it can clean up.
    pub fn quit(&mut self, recorded: u32) {
        if self.job.others().contains(&recorded) {
            processes::end(recorded, QUIT_PATIENCE);
        }
        let since = Instant::now();
        while self.has_members() && since.elapsed() < QUIT_PATIENCE {
            thread::sleep(TICK);
        }
        self.end_all();
    }

    /// None need be known, since a process that ends of its own accord always lets the recorder finish.
    pub fn exited(&self) -> HashSet<u32> {
        HashSet::new()
    }
}
