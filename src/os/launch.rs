//! Runs the program, and waits for it and for the recording processes that outlive it.

use super::system::family::Family;
pub use super::system::family::Signals;
use crate::console;
use std::{
    collections::HashSet,
    fs::File,
    io,
    process::Command,
    thread,
    time::{Duration, Instant},
};

/// How long a process that a launcher left behind may take to start using Vulkan.
const START_PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    NotStarted,
    Recording,
    Done,
}

pub struct Ended {
    /// The program's exit code, or 128 + the signal that killed it.
    pub status: u8,
    /// The processes that are known to have ended of their own accord.
    pub exited: HashSet<u32>,
}

/// What [`run`] asks about the recording.
pub struct Watch<'a> {
    pub activity: &'a dyn Fn() -> Activity,
    /// If the program is to be ended: the process whose trace has all its frames, once there is one.
    pub finished: Option<&'a dyn Fn() -> Option<u32>>,
    /// Grows by a byte for each mark.
    pub marks: File,
}

pub fn run(command: Command, _signals: &Signals, watch: Watch) -> io::Result<Ended> {
    let mut family = Family::start(command, &watch.marks)?;
    let status = wait(&mut family, &watch)?;
    Ok(Ended { status, exited: family.exited() })
}

fn wait(family: &mut Family, watch: &Watch) -> io::Result<u8> {
    let has_quit =
        |family: &mut Family| watch.finished.and_then(|finished| finished()).map(|it| family.quit(it)).is_some();
    let status = loop {
        if has_quit(family) {
            return Ok(0);
        }
        if let Some(status) = family.program_status(watch.finished.map(|_| POLL))? {
            break status;
        }
    };

    let (since, mut has_said) = (Instant::now(), false);
    // Processes that got the same signal as the program are given a moment to follow it.
    while !(family.is_interrupted() && since.elapsed() > Duration::from_secs(1)) {
        let (activity, has_members) = ((watch.activity)(), family.has_members());
        if has_quit(family) {
            return Ok(0);
        }
        let may_start = has_members && status == 0 && since.elapsed() < START_PATIENCE;
        if activity == Activity::Done || (activity == Activity::NotStarted && !may_start) {
            break;
        }
        if since.elapsed() > Duration::from_secs(1) && !std::mem::replace(&mut has_said, true) {
            console::note("waiting for the processes that the program started; Ctrl-C stops waiting");
        }
        thread::sleep(POLL);
    }
    Ok(status)
}
