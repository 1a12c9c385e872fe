//! The trace of this process. Its lock is the one ticket that orders all calls but `vkCmd*`.

use crate::{
    lock, process,
    protocol::{self, Event, Totals},
    settings::Settings,
};
use rustc_hash::FxHashSet;
use std::{
    env,
    fs::{self, File},
    io::{self, Write},
    ops::Range,
    path::{self, Path, PathBuf},
    ptr,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering::*},
    },
    thread,
    time::{Duration, Instant, SystemTime},
};
use vklap_format::{
    Nanos,
    trace::{Checkpoint, Note, Origin, Record, TraceWriter},
};

/// With `--stop-after`, how many submissions a program that could present gets to open its window in.
const SUBMISSIONS_BEFORE_A_WINDOW: u32 = 1000;
/// `exit` may be called by a signal handler that interrupted the holder of the lock.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(5);

/// With less room than this on the disk, the journal would take what the trace needs.
const ROOM_FOR_A_JOURNAL: u64 = 64 << 20;
const BYTES_BETWEEN_ROOM_CHECKS: u64 = 4 << 20;

/// Leaked, and replaced in a forked child.
static CURRENT: AtomicPtr<OnceLock<Session>> = AtomicPtr::new(ptr::null_mut());

/// How sure it is that the program marks its frames, rather than each submission being one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Marking {
    #[default]
    Impossible,
    Possible,
    Expected,
}

struct Stream {
    writer: TraceWriter,
    calls: u64,
    marks: u32,
    submissions: u32,
    marking: Marking,
    /// The size of the stream at which to look at the disk again.
    next_room_check: u64,
    /// Where `--stop-after` ends the trace if it turns out to have no marks.
    provisional_end: Option<(Checkpoint, Totals)>,
}

pub struct Session {
    pub settings: Settings,
    began: Instant,
    stream: Mutex<Option<Stream>>,
    is_stopped: AtomicBool,
    /// In a forked child, which must leave its parent's trace and locks alone.
    is_inherited: AtomicBool,
    limits_file_size: bool,
    work: AtomicU64,
    warnings: Mutex<FxHashSet<String>>,
    events: Mutex<Option<File>>,
}

/// Creates the first of the names that no file has, so that no other process or earlier run loses its trace.
fn create_new(output: &Path) -> io::Result<(File, PathBuf)> {
    let attempts = protocol::trace_names(output, std::process::id()).map(|path| Ok((File::create_new(&path)?, path)));
    let is_taken =
        |attempt: &io::Result<_>| attempt.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists);
    attempts.take(1000).find(|attempt| !is_taken(attempt)).unwrap_or(Err(io::ErrorKind::AlreadyExists.into()))
}

fn open_writer(output: Option<&Path>) -> io::Result<(TraceWriter, PathBuf)> {
    let program = env::current_exe().ok().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let origin = Origin {
        tool_version: env!("CARGO_PKG_VERSION").into(),
        program: program.unwrap_or_else(|| "program".into()),
        process_id: std::process::id(),
        started_unix: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs()),
    };
    let default = PathBuf::from(format!("{}.vklap", origin.program));
    let (file, path) = create_new(&path::absolute(output.unwrap_or(&default))?)?;
    let writer = TraceWriter::new(file, &path, &origin).inspect_err(|_| drop(fs::remove_file(&path)))?;
    Ok((writer, path))
}

impl Stream {
    fn new(writer: TraceWriter) -> Self {
        let marking = Marking::default();
        Self { writer, calls: 0, marks: 0, submissions: 0, marking, next_room_check: 0, provisional_end: None }
    }

    fn check_room(&mut self) -> io::Result<()> {
        if self.writer.stream_size() >= self.next_room_check {
            self.next_room_check = self.writer.stream_size() + BYTES_BETWEEN_ROOM_CHECKS;
            if process::room_beside(self.writer.file()).is_some_and(|room| room < ROOM_FOR_A_JOURNAL) {
                self.next_room_check = u64::MAX;
                return self.writer.drop_journal();
            }
        }
        Ok(())
    }

    fn totals(&self, work: &AtomicU64) -> Totals {
        let frames = if self.marks > 0 { self.marks } else { self.submissions };
        Totals { frames, calls: self.calls, work: work.load(Relaxed) + u64::from(self.submissions) }
    }
}

impl Session {
    /// This process's session, which starts with the first call.
    pub fn get() -> &'static Self {
        if CURRENT.load(Acquire).is_null() {
            let _ = CURRENT.compare_exchange(ptr::null_mut(), Box::into_raw(Box::default()), AcqRel, Acquire);
        }
        // SAFETY: the pointer is to a leaked box, and becomes null only in a child that has no other thread.
        unsafe { &*CURRENT.load(Acquire) }.get_or_init(|| process::without_signals(Self::start))
    }

    fn started() -> Option<&'static Self> {
        // SAFETY: the pointer is null or to a leaked box.
        unsafe { CURRENT.load(Acquire).as_ref() }?.get()
    }

    fn start() -> Self {
        process::settle_in();
        let events =
            env::var_os(protocol::EVENTS).and_then(|folder| create_new(&Path::new(&folder).join("events")).ok());
        let session = Self {
            settings: Settings::read(),
            began: Instant::now(),
            stream: Mutex::new(None),
            is_stopped: AtomicBool::new(false),
            is_inherited: AtomicBool::new(false),
            limits_file_size: process::limits_file_size(),
            work: AtomicU64::new(0),
            warnings: Mutex::default(),
            // `vklap record` takes the lock only for a moment, to see whether it is free.
            events: Mutex::new(events.map(|(file, _)| file).inspect(|file| while !protocol::try_lock(file) {})),
        };
        match open_writer(session.settings.output.as_deref()) {
            Ok((writer, path)) => {
                *lock(&session.stream) = Some(Stream::new(writer));
                session.tell(&Event::Started { process_id: std::process::id(), trace: path.into() });
            }
            Err(error) => session.fail(&format!("no trace can be created: {error}")),
        }
        session.settings.complaints.iter().for_each(|complaint| session.warn(complaint));
        session
    }

    /// Called in a forked child.
    pub fn disown() {
        if let Some(parents) = Self::started() {
            parents.is_inherited.store(true, Relaxed);
            parents.is_stopped.store(true, Relaxed);
        }
        CURRENT.store(ptr::null_mut(), Release);
    }

    pub fn is_inherited(&self) -> bool {
        self.is_inherited.load(Relaxed)
    }

    /// Whether the trace has ended. The program runs on, and its mapped memory must keep working.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    pub fn wants_digests(&self) -> bool {
        self.settings.digests && !self.is_stopped()
    }

    pub fn now(&self) -> Nanos {
        self.began.elapsed().into()
    }

    pub fn add_work(&self, timed_commands: u64) {
        self.work.fetch_add(timed_commands, Relaxed);
    }

    /// Tells `vklap record`, or where there is none the user.
    fn tell(&self, event: &Event) {
        let _ = process::without_signals(|| match (&mut *lock(&self.events), event) {
            (Some(file), _) => file.write_all((serde_json::to_string(event)? + "\n").as_bytes()),
            (None, Event::Started { trace, .. }) => writeln!(io::stderr(), "vklap: recording to {trace:?}"),
            (None, Event::Warning(text) | Event::Failed(text)) => writeln!(io::stderr(), "vklap: warning: {text}"),
            (None, Event::Hidden(_) | Event::Finished(_)) => Ok(()),
        });
    }

    /// Ends the trace where it is, without its end mark.
    pub fn fail(&self, reason: &str) {
        if !self.is_stopped.swap(true, Relaxed) {
            self.tell(&Event::Failed(reason.into()));
        }
    }

    fn with_stream(&self, work: impl FnOnce(&mut Option<Stream>) -> io::Result<()>) {
        if self.is_stopped() {
            return;
        }
        let mut stream = lock(&self.stream);
        if self.is_stopped() {
            return;
        }
        let work = || stream.as_mut().map_or(Ok(()), Stream::check_room).and_then(|()| work(&mut stream));
        let result = if self.limits_file_size { process::without_signals(work) } else { work() };
        if let Err(error) = result {
            self.fail(&format!("the trace could not be written in full: {error}"));
        }
    }

    fn with_writer(&self, work: impl FnOnce(&mut Stream) -> io::Result<()>) {
        self.with_stream(|stream| stream.as_mut().map_or(Ok(()), work));
    }

    pub fn write(&self, record: &Record) {
        self.with_writer(|stream| stream.writer.write(record));
    }

    pub fn write_block(&self, block: &Record, calls: u64) {
        self.with_writer(|stream| {
            stream.calls += calls;
            stream.writer.write(block)
        });
    }

    /// With `commits`, the trace up to this call survives a crash.
    pub fn write_call(&self, call: vklap_format::trace::Call, bulk: &[Range<usize>], commits: bool) {
        let (is_submit, is_mark) = (call.header.spelling.command().is_submit(), call.header.ends_frame);
        let last_frame = self.settings.stop_after.map(u32::from);
        self.with_stream(|slot| {
            let Some(stream) = slot else { return Ok(()) };
            // A frame that is one submission lasts until the next, so that its wait and its output are kept.
            if is_submit
                && !is_mark
                && stream.marks == 0
                && let Some(beyond) = last_frame.and_then(|last| stream.submissions.checked_sub(last))
            {
                if beyond == 0 {
                    stream.provisional_end = Some((stream.writer.checkpoint()?, stream.totals(&self.work)));
                }
                if stream.marking == Marking::Impossible
                    || (stream.marking == Marking::Possible && beyond >= SUBMISSIONS_BEFORE_A_WINDOW)
                {
                    return self.finish(slot);
                }
            }
            stream.writer.write_with_bulk(&Record::Call(call), bulk)?;
            stream.calls += 1;
            stream.submissions += u32::from(is_submit);
            stream.marks += u32::from(is_mark);
            match is_mark && Some(stream.marks) == last_frame {
                true => self.finish(slot),
                false if commits => stream.writer.commit(),
                false => Ok(()),
            }
        });
    }

    pub fn commit(&self) {
        self.with_writer(|stream| stream.writer.commit());
    }

    pub fn expect_marks(&self, marking: Marking) {
        self.with_writer(|stream| {
            stream.marking = stream.marking.max(marking);
            Ok(())
        });
    }

    /// Notes, once, a way in which the trace may be unfaithful.
    pub fn warn(&self, warning: &str) {
        let mut warnings = lock(&self.warnings);
        if !self.is_stopped() && !warnings.contains(warning) {
            warnings.insert(warning.into());
            self.write(&Record::Note(Note::Warning(warning.into())));
            self.tell(&Event::Warning(warning.into()));
        }
    }

    pub fn note_setting(&self, name: &str, value: &str) {
        self.write(&Record::Note(Note::Setting { name: name.into(), value: value.into() }));
    }

    pub fn note_hidden(&self, names: Vec<String>) {
        if !names.is_empty() && !self.is_stopped() {
            self.write(&Record::Note(Note::Hidden(names.clone())));
            self.tell(&Event::Hidden(names));
        }
    }

    fn finish(&self, slot: &mut Option<Stream>) -> io::Result<()> {
        let Some(stream) = slot.take() else { return Ok(()) };
        let mut totals = stream.totals(&self.work);
        match stream.provisional_end.filter(|_| stream.marks == 0) {
            Some((end, totals_then)) => stream.writer.finish_at(end).map(|()| totals = totals_then)?,
            None => stream.writer.finish()?,
        }
        self.is_stopped.store(true, Relaxed);
        self.tell(&Event::Finished(totals));
        *lock(&self.events) = None;
        Ok(())
    }

    pub fn finish_at_exit() {
        let Some(session) = Self::started() else { return };
        let asked = Instant::now();
        while session.stream.try_lock().is_err() {
            if session.is_stopped() || asked.elapsed() > PATIENCE_AT_EXIT {
                return;
            }
            thread::yield_now();
        }
        session.with_stream(|slot| session.finish(slot));
    }
}
