//! The trace of this process. Its lock orders all records but those that are `waiting`.
//!
//! A thread hashes its record before it takes the lock, and waits for the compressor after it has let go.

use super::{
    files,
    messages::Messages,
    protocol::Event,
    settings::Settings,
    stream::{Marking, Stream},
    waiting::{Drainer, Waiting},
};
use crate::{
    os::{disk, process, signals::without_signals},
    panics::{self, lock},
};
use rustc_hash::FxHashSet;
use std::{
    io,
    ops::Range,
    ptr,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicBool, AtomicPtr, Ordering::*},
    },
    thread::{self, Thread},
    time::{Duration, Instant},
};
use vklap_format::{
    Malformed, Nanos,
    os::past_standard_streams,
    schema::Spelling,
    trace::{BlockHeader, BlockWriter, Call, HashedRecord, Note, Record},
};

/// `exit` may be called by a signal handler that interrupted the holder of the lock.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(5);

/// Leaked, and replaced in a forked child.
static CURRENT: AtomicPtr<OnceLock<Session>> = AtomicPtr::new(ptr::null_mut());

pub struct Session {
    pub settings: Settings,
    began: Instant,
    stream: Mutex<Option<Stream>>,
    waiting: Waiting,
    /// Started when first needed.
    helper: OnceLock<Option<Thread>>,
    is_stopped: AtomicBool,
    /// In a forked child, which must leave its parent's trace and locks alone.
    is_inherited: AtomicBool,
    limits_file_size: bool,
    warnings: Mutex<FxHashSet<String>>,
    messages: Messages,
}

impl Session {
    /// This process's session, which starts with the first call.
    pub fn get() -> &'static Self {
        if CURRENT.load(Acquire).is_null() {
            let _ = CURRENT.compare_exchange(ptr::null_mut(), Box::into_raw(Box::default()), AcqRel, Acquire);
        }
        // SAFETY: the pointer is to a leaked box, and becomes null only in a child that has no other thread.
        unsafe { &*CURRENT.load(Acquire) }.get_or_init(|| without_signals(|| past_standard_streams(Self::start)))
    }

    fn started() -> Option<&'static Self> {
        // SAFETY: the pointer is null or to a leaked box.
        unsafe { CURRENT.load(Acquire).as_ref() }?.get()
    }

    fn new(settings: Settings, messages: Messages) -> Self {
        Self {
            settings,
            began: Instant::now(),
            stream: Mutex::new(None),
            waiting: Waiting::default(),
            helper: OnceLock::new(),
            is_stopped: AtomicBool::new(false),
            is_inherited: AtomicBool::new(false),
            limits_file_size: disk::limits_file_size(),
            warnings: Mutex::default(),
            messages,
        }
    }

    fn start() -> Self {
        let messages = panics::catch(Messages::open).unwrap_or_default();
        let begun = panics::catch(|| {
            process::install(process::Hooks { after_fork: Self::disown, at_exit: Self::finish_at_exit });
            let settings = Settings::read();
            (files::create_trace(settings.output.as_deref()), settings)
        });
        let (trace, settings) =
            begun.unwrap_or_else(|| (Err(io::Error::other("the recorder has a bug")), Settings::default()));
        let session = Self::new(settings, messages);
        match trace {
            Ok((writer, path)) => {
                *lock(&session.stream) = Some(Stream::new(writer, session.settings.stop_after));
                session.messages.tell(&Event::Started { process_id: std::process::id(), trace: path.into() });
            }
            Err(error) => session.fail(&format!("no trace can be created: {error}")),
        }
        session.guard(|| session.settings.complaints.iter().for_each(|complaint| _ = session.warn(complaint)));
        session
    }

    /// Called in a forked child.
    fn disown() {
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

    /// Ends the trace where it is, without its end mark.
    pub fn fail(&self, reason: &str) {
        if !self.is_stopped.swap(true, Relaxed) {
            self.messages.tell(&Event::Failed(reason.into()));
        }
    }

    #[cold]
    pub fn refuse_call(&self, spelling: Spelling, reason: &Malformed) {
        self.fail(&format!("a call of {} cannot be recorded: {reason}", spelling.name()));
    }

    #[cold]
    pub fn fail_after_panic(&self) {
        self.fail("the recorder has a bug, so the trace is incomplete");
    }

    /// A panic in `work` ends the trace, not the program.
    pub fn guard<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let result = panics::catch(work);
        if result.is_none() {
            self.fail_after_panic();
        }
        result
    }

    /// None if the trace has ended, or ends now because `work` fails.
    fn with_stream<T>(&self, work: impl FnOnce(&mut Stream) -> io::Result<T>) -> Option<T> {
        if self.is_stopped() {
            return None;
        }
        let mut slot = lock(&self.stream);
        if self.is_stopped() {
            return None;
        }
        let work = || {
            let Some(stream) = slot.as_mut() else { return Ok(None) };
            let result = stream.check_room().and_then(|()| work(stream))?;
            match slot.take_if(|stream| stream.is_over()) {
                Some(stream) => self.finish(stream, false).map(|()| None),
                None => Ok(Some(result)),
            }
        };
        self.writing(work)?
    }

    /// None if `work` fails, which ends the trace.
    fn writing<T>(&self, work: impl FnOnce() -> io::Result<T>) -> Option<T> {
        let result = if self.limits_file_size { without_signals(work) } else { work() };
        result.inspect_err(|error| self.fail(&format!("the trace could not be written in full: {error}"))).ok()
    }

    /// Runs `append` under the lock. If that says so, commits the trace up to there.
    fn append(&self, append: impl FnOnce(&mut Stream) -> io::Result<bool>) {
        let mut end = 0;
        let mut waiting = self.with_stream(|stream| {
            let commits = self.waiting.drain(stream)? | append(stream)?;
            end = stream.writer.stream_size();
            if commits { stream.writer.try_commit(end) } else { Ok(None) }
        });
        while let Some(Some(backlog)) = waiting {
            backlog.wait();
            waiting = self.with_stream(|stream| stream.writer.try_commit(end));
        }
    }

    pub fn write(&self, record: &Record) {
        if !self.is_stopped() {
            let record = HashedRecord::new(record);
            self.append(|stream| Ok(stream.writer.append(&record)));
        }
    }

    /// Leaves `block` empty.
    pub fn write_block(&'static self, header: BlockHeader, calls: u64, block: &mut BlockWriter) {
        if self.is_stopped() { block.clear() } else { self.drain_by(self.waiting.add_block(header, calls, block)) }
    }

    /// With `commits`, the trace up to this call survives a crash. `work` counts the timed commands that it submits.
    pub fn write_call(&self, call: Call, bulk: &[Range<usize>], commits: bool, work: u64) {
        if !self.is_stopped() {
            let record = HashedRecord::with_bulk(&Record::Call(call), bulk);
            self.append(|stream| Ok(stream.append_call(&call.header, &record, work)? || commits));
        }
    }

    /// For one that has no bulk data, submits nothing and need not survive a crash by itself.
    pub fn write_frequent_call(&'static self, call: Call) {
        if !self.is_stopped() {
            self.drain_by(self.waiting.add_call(call));
        }
    }

    fn drain_by(&'static self, drainer: Drainer) {
        match drainer {
            Drainer::NextRecord => {}
            Drainer::Helper => self.helper.get_or_init(|| self.start_helper()).iter().for_each(Thread::unpark),
            Drainer::Caller => self.append(|_| Ok(false)),
        }
    }

    /// It journals a frame while the program still records it, which leaves the submission little to write. Nothing
    /// depends on it: what it has not done, the next record does.
    fn start_helper(&'static self) -> Option<Thread> {
        let help = move || {
            while !self.is_stopped() {
                self.guard(|| self.commit());
                thread::park();
            }
        };
        let started = without_signals(|| thread::Builder::new().name("vklap-journal".into()).spawn(help));
        started.ok().map(|helper| helper.thread().clone())
    }

    pub fn commit(&self) {
        self.append(|_| Ok(true));
    }

    pub fn expect_marks(&self, marking: Marking) {
        self.with_stream(|stream| {
            stream.expect_marks(marking);
            Ok(())
        });
    }

    /// Notes, once, a way in which the trace may be unfaithful. True the first time.
    pub fn warn(&self, warning: &str) -> bool {
        let mut warnings = lock(&self.warnings);
        let is_new = !self.is_stopped() && !warnings.contains(warning);
        if is_new {
            warnings.insert(warning.into());
            self.write(&Record::Note(Note::Warning(warning.into())));
            self.messages.tell(&Event::Warning(warning.into()));
        }
        is_new
    }

    pub fn note_setting(&self, name: &str, value: &str) {
        self.write(&Record::Note(Note::Setting { name: name.into(), value: value.into() }));
    }

    pub fn note_hidden(&self, names: Vec<String>) {
        if !names.is_empty() && !self.is_stopped() {
            self.write(&Record::Note(Note::Hidden(names.clone())));
            self.messages.tell(&Event::Hidden(names));
        }
    }

    fn finish(&self, stream: Stream, is_alone: bool) -> io::Result<()> {
        let totals = stream.finish(is_alone)?;
        self.is_stopped.store(true, Relaxed);
        self.messages.tell(&Event::Finished(totals));
        self.messages.close();
        Ok(())
    }

    fn finish_at_exit() {
        let Some(session) = Self::started() else { return };
        let asked = Instant::now();
        while session.stream.try_lock().is_err() || session.waiting.is_held() {
            if process::EXITS_ALONE || session.is_stopped() || asked.elapsed() > PATIENCE_AT_EXIT {
                return;
            }
            thread::yield_now();
        }
        let mut slot = lock(&session.stream);
        if let Some(mut stream) = slot.take_if(|_| !session.is_stopped()) {
            let drained = session.waiting.drain(&mut stream);
            session.writing(|| drained.and_then(|_| session.finish(stream, process::EXITS_ALONE)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{fs::File, io::Read, os::fd::OwnedFd, sync::mpsc};
    use vklap_format::trace::{BlockCall, CallHeader, MemoryWrite, Origin, Trace, TraceWriter};

    /// It turns a hang into a failure.
    const PATIENCE: Duration = Duration::from_secs(30);

    fn new_session() -> &'static Session {
        Box::leak(Box::new(Session::new(Settings::default(), Messages::default())))
    }

    #[test]
    fn frequent_calls_and_blocks_keep_their_order_across_threads_and_among_other_records() {
        let folder = tempfile::tempdir().unwrap();
        let (path, session) = (folder.path().join("t.vklap"), new_session());
        let writer = TraceWriter::new(File::create(&path).unwrap(), &path, &Origin::default()).unwrap();
        *lock(&session.stream) = Some(Stream::new(writer, None));
        let (spelling, turn) = (Spelling::named("vkUpdateDescriptorSets").unwrap(), Mutex::new(0u64));
        // Some are copied, and some handed over.
        let (update, block_repeats) = (Spelling::named("vkCmdUpdateBuffer").unwrap(), |turn| turn as usize % 250 + 1);
        let write = || {
            let mut turn = lock(&turn);
            let header =
                CallHeader { spelling, thread: process::thread(), start: Nanos(0), outcome: None, ends_frame: false };
            let call = Call { header, payload: &[turn.to_le_bytes(); 64].concat() };
            match *turn % 3000 {
                0 => session.write_call(call, &[], false, 0),
                some if some % 10 == 0 => {
                    let (mut block, (command_buffer, first_index)) = (BlockWriter::default(), Default::default());
                    let payload = &call.payload.repeat(block_repeats(*turn));
                    block.copy(BlockCall { spelling: update, payload, cpu_time: None });
                    let header = BlockHeader { command_buffer, fill: *turn as u32, first_index, thread: header.thread };
                    session.write_block(header, 1, &mut block);
                    assert!(block.bytes().is_empty());
                }
                _ => session.write_frequent_call(call),
            }
            *turn += 1;
            drop(turn);
            thread::yield_now();
        };
        thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| (0..2000).for_each(|_| write())))));
        session.commit();

        let (trace, mut turns) = (Trace::open(&path).unwrap(), Vec::new());
        let mut records = trace.records();
        while let Some(record) = records.read().unwrap() {
            turns.push(match record {
                Record::Call(call) => call.target(),
                Record::Block(BlockHeader { fill, .. }, block) => {
                    let payloads = Vec::from_iter(trace.block_calls(block).map(|call| call.unwrap().payload));
                    assert!(payloads == [u64::from(fill).to_le_bytes().repeat(64 * block_repeats(fill.into()))]);
                    fill.into()
                }
                _ => panic!("no other record was written"),
            });
        }
        assert!(turns.into_iter().eq(0..8000));
    }

    #[test]
    fn other_threads_record_while_one_waits_for_the_compressor() {
        // The compressor writes to a pipe, and so gets only as far as the test reads.
        let (folder, (mut disk, pipe)) = (tempfile::tempdir().unwrap(), io::pipe().unwrap());
        let file = File::from(OwnedFd::from(pipe));
        let writer = TraceWriter::new(file, &folder.path().join("t.vklap"), &Origin::default()).unwrap();
        let session = new_session();
        *lock(&session.stream) = Some(Stream::new(writer, None));

        // More than the journal holds.
        let mut noise = vec![0; 32 << 20];
        fastrand::Rng::with_seed(1).fill(&mut noise);
        let uploader = thread::spawn(move || {
            let (device, memory) = Default::default();
            session.write(&Record::MemoryWrite(MemoryWrite { device, memory, offset: 0, bytes: &noise }));
            session.commit();
        });
        disk.read_exact(&mut vec![0; 256 << 10]).unwrap();

        let (done, is_done) = mpsc::channel();
        thread::spawn(move || {
            session.note_setting("tracking", "compare");
            done.send(())
        });
        is_done.recv_timeout(PATIENCE).expect("a small record waits for the compressor");
        assert!(!uploader.is_finished() && !session.is_stopped());
        thread::spawn(move || io::copy(&mut disk, &mut io::sink()));
        uploader.join().unwrap();
        assert!(!session.is_stopped());
    }
}
