//! What the recording processes left behind, and which trace gets the name that was asked for.

use crate::{
    commands::{
        info::counted,
        protocol::{self, Event, Totals},
    },
    console,
    os::{
        launch::{Activity, Ended},
        processes,
    },
};
use std::{
    env,
    error::Error,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};
use vklap_format::{
    os::files::try_lock,
    schema::Command,
    trace::{self, Census, Trace, journal_path},
};

fn event_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_recording(events: &Path) -> bool {
    File::options().write(true).open(events).is_ok_and(|file| !try_lock(&file))
        || has_lost_its_lock(events).unwrap_or(false)
}

/// A process that closes all its descriptors gives up the lock. It is still recording if its trace is unfinished and it
/// has the layer loaded, which lies beside the folder of events.
fn has_lost_its_lock(events: &Path) -> Option<bool> {
    let (text, mut process) = (fs::read_to_string(events).ok()?, None);
    for event in text.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        match event {
            Event::Started { process_id, .. } => process = Some(process_id),
            Event::Finished(_) => return None,
            _ => {}
        }
    }
    Some(processes::has_mapped(process?, events.ancestors().nth(2)?.file_name()?.to_str()?))
}

pub fn activity(folder: &Path) -> Activity {
    // A file is empty until its process has the lock.
    let mut files = event_files(folder).filter(|file| file.metadata().is_ok_and(|file| file.len() > 0)).peekable();
    match files.peek() {
        None => Activity::NotStarted,
        Some(_) => {
            if files.any(|file| is_recording(&file)) {
                Activity::Recording
            } else {
                Activity::Done
            }
        }
    }
}

/// A process whose trace is finished with at least that many frames.
pub fn finished(folder: &Path, frames: u32) -> Option<u32> {
    event_files(folder).find_map(|file| {
        let (text, mut process) = (fs::read_to_string(file).ok()?, None);
        text.lines().find_map(|line| match serde_json::from_str(line).ok()? {
            Event::Started { process_id, .. } => process.replace(process_id).and(None),
            Event::Finished(totals) if totals.frames >= frames => process,
            _ => None,
        })
    })
}

pub struct ProcessTrace {
    path: PathBuf,
    process_id: u32,
    totals: Totals,
    is_complete: bool,
}

#[derive(Default)]
pub struct Run {
    pub traces: Vec<ProcessTrace>,
    pub hidden: Vec<String>,
    pub warnings: Vec<String>,
    pub failures: Vec<String>,
}

fn add_new(list: &mut Vec<String>, text: String) {
    if !list.contains(&text) {
        list.push(text);
    }
}

/// Puts in order the trace of a process that ended without finishing it. It is complete if nothing went wrong and
/// the process either `exited` by itself, as with `_exit`, or was done with Vulkan.
fn recover(path: &Path, may_be_complete: bool, exited: bool) -> Result<(Totals, bool), Box<dyn Error>> {
    // Where there is no room to move the journal in, it stays beside the trace and is read from there.
    let is_salvaged = trace::salvage(path).is_ok();
    let trace = Trace::open(path)?;
    let census = Census::take(&trace)?;
    let count = |wanted: &dyn Fn(Command) -> bool| -> u64 {
        census.commands().filter(|(spelling, _)| wanted(spelling.command())).map(|(_, count)| count).sum()
    };
    let is_done = exited || count(&|it| it == Command::CreateInstance) == count(&|it| it == Command::DestroyInstance);
    let is_complete = trace.is_complete()
        || (may_be_complete && is_salvaged && is_done && trace.file().reopen().and_then(|file| file.finish()).is_ok());
    let work = count(&|it| it.info().timed || it.is_submit());
    Ok((Totals { frames: census.frames(), calls: census.calls(), work }, is_complete))
}

/// Moves a trace together with its journal.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)?;
    let _ = fs::rename(journal_path(from), journal_path(to)).or_else(|_| fs::remove_file(journal_path(to)));
    Ok(())
}

fn shown(path: &Path) -> std::path::Display<'_> {
    env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path).display()
}

impl Run {
    pub fn gather(folder: &Path, ended: &Ended) -> Self {
        let mut run = Self::default();
        event_files(folder).for_each(|events| run.add(&events, ended));
        run.traces.sort_by_key(|trace| std::cmp::Reverse((trace.totals.work, trace.totals.calls)));
        run
    }

    fn add(&mut self, events: &Path, ended: &Ended) {
        let is_running = is_recording(events);
        let (mut started, mut finished, mut has_failed) = (None, None, false);
        for line in fs::read_to_string(events).unwrap_or_default().lines() {
            match serde_json::from_str(line) {
                Ok(Event::Started { process_id, trace }) => started = Some((process_id, PathBuf::from(trace))),
                Ok(Event::Hidden(names)) => names.into_iter().for_each(|name| add_new(&mut self.hidden, name)),
                Ok(Event::Warning(text)) => add_new(&mut self.warnings, text),
                Ok(Event::Finished(totals)) => finished = Some((totals, true)),
                Ok(Event::Failed(text)) => {
                    has_failed = true;
                    add_new(&mut self.failures, text);
                }
                Err(_) => {
                    has_failed = true;
                    add_new(&mut self.failures, "the temporary folder is full, so the trace may be cut short".into());
                }
            }
        }
        let Some((process_id, path)) = started else { return };
        if is_running {
            return self.failures.push(format!("process {process_id} is still recording to {}", shown(&path)));
        }
        match finished.map_or_else(|| recover(&path, !has_failed, ended.exited.contains(&process_id)), Ok) {
            Ok((totals, is_complete)) => self.traces.push(ProcessTrace { path, process_id, totals, is_complete }),
            Err(error) => self.failures.push(error.to_string()),
        }
    }

    /// Gives the name to the trace with the most work, unless that would replace an earlier trace with that of a
    /// failed run. Says where each trace is, and returns the first.
    pub fn name_traces(&mut self, destination: &Path, has_succeeded: bool) -> io::Result<PathBuf> {
        let is_ours = self.traces.iter().any(|trace| trace.path == destination);
        for other in self.traces[1..].iter_mut().filter(|other| other.path == destination) {
            other.path =
                protocol::trace_names(destination, other.process_id).find(|name| !name.exists()).unwrap_or_default();
            rename(destination, &other.path)?;
        }
        let main = &mut self.traces[0];
        let holds_a_trace = !is_ours && destination.metadata().is_ok_and(|earlier| earlier.len() > 0);
        let is_in_use = !is_ours && Trace::open(destination).is_ok_and(|other| is_being_written(&other));
        if is_in_use || (holds_a_trace && !(has_succeeded && main.is_complete)) {
            let reason = if is_in_use { "another process is recording to it" } else { "this run failed" };
            console::warn(format_args!("{} is left as it was, since {reason}", shown(destination)));
        } else if main.path != destination {
            rename(&main.path, destination)?;
            main.path = destination.into();
        }
        for ProcessTrace { path, totals, is_complete, .. } in &self.traces {
            let size = indicatif::HumanBytes(path.metadata()?.len());
            let (frames, calls) = (counted(totals.frames.into(), "frame"), counted(totals.calls, "call"));
            console::note(format_args!("recorded {}: {frames}, {calls}, {size}", shown(path)));
            if !is_complete {
                console::warn(format_args!("{} is incomplete; its whole frames can be replayed", shown(path)));
            }
        }
        Ok(self.traces[0].path.clone())
    }
}

fn is_being_written(trace: &Trace) -> bool {
    !trace.is_complete()
        && journal_path(trace.file().path()).exists()
        && processes::is_running(trace.origin().process_id)
}
