//! Commits while the compressor is behind. It writes to a pipe, and so gets only as far as the test reads.

use std::{
    fs::{self, File},
    io::{self, PipeReader, Read},
    os::fd::OwnedFd,
    path::PathBuf,
    thread,
};
use tempfile::TempDir;
use vklap_format::trace::{Backlog, HashedRecord, MemoryWrite, Origin, Record, Trace, TraceWriter};

const MIB: usize = 1 << 20;

struct Stalled {
    writer: TraceWriter,
    disk: PipeReader,
    path: PathBuf,
    random: fastrand::Rng,
    _folder: TempDir,
}

impl Stalled {
    fn new() -> Self {
        let (folder, (disk, pipe)) = (TempDir::new().unwrap(), io::pipe().unwrap());
        let path = folder.path().join("t.vklap");
        let writer = TraceWriter::new(File::from(OwnedFd::from(pipe)), &path, &Origin::default()).unwrap();
        Self { writer, disk, path, random: fastrand::Rng::with_seed(1), _folder: folder }
    }

    /// Appends noise. True if a commit is due.
    fn upload(&mut self, len: usize) -> bool {
        let (mut bytes, (device, memory)) = (vec![0; len], Default::default());
        self.random.fill(&mut bytes);
        let write = Record::MemoryWrite(MemoryWrite { device, memory, offset: 0, bytes: &bytes });
        self.writer.append(&HashedRecord::new(&write))
    }

    fn try_commit(&mut self) -> Option<Backlog> {
        self.writer.try_commit(self.writer.stream_size()).unwrap()
    }

    /// The sizes of the uploads that would be left if the process died now, in the midst of its first chunk.
    fn survivors(&mut self) -> Vec<usize> {
        let mut torn = vec![0; MIB / 4];
        self.disk.read_exact(&mut torn).unwrap();
        fs::write(&self.path, torn).unwrap();
        let trace = Trace::open(&self.path).unwrap();
        let (mut records, mut sizes) = (trace.records(), Vec::new());
        while let Some(Record::MemoryWrite(write)) = records.read().unwrap() {
            sizes.push(write.bytes.len());
        }
        sizes
    }
}

#[test]
fn a_full_journal_holds_up_commits_but_not_small_records_and_is_not_overwritten() {
    let mut stalled = Stalled::new();
    let mut committed = Vec::new();
    let backlog = loop {
        assert!(stalled.upload(MIB) && committed.len() < 32);
        match stalled.try_commit() {
            Some(backlog) => break backlog,
            None => committed.push(MIB),
        }
    };
    assert!(!stalled.upload(100));
    assert!(stalled.upload(MIB / 4), "a large record must wait, or memory would grow");
    assert!(committed.len() > 1);
    assert_eq!(stalled.survivors(), committed);

    let mut disk = stalled.disk.try_clone().unwrap();
    thread::spawn(move || io::copy(&mut disk, &mut io::sink()));
    backlog.wait();
    assert!(stalled.try_commit().is_none());
}

#[test]
fn what_follows_a_record_too_large_for_the_journal_is_not_committed_before_it() {
    let mut stalled = Stalled::new();
    stalled.upload(10);
    assert!(stalled.try_commit().is_none());
    stalled.upload(16 * MIB);
    assert!(stalled.try_commit().is_some());
    stalled.upload(20);
    assert!(stalled.try_commit().is_some());
    assert_eq!(stalled.survivors(), [10]);
}

#[test]
fn a_compressor_that_fails_ends_every_wait_and_its_error_is_reported() {
    let mut stalled = Stalled::new();
    let backlogs = [(); 2].map(|()| {
        stalled.upload(4 * MIB);
        stalled.try_commit().unwrap()
    });
    drop(stalled.disk);
    backlogs.into_iter().for_each(Backlog::wait);
    assert_eq!(stalled.writer.commit().unwrap_err().kind(), io::ErrorKind::BrokenPipe);
}
