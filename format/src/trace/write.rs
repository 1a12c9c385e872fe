//! Gathers records into chunks, journals them on request, and hands them to the compressor.

use super::{
    MemoryWrite, Origin, Record,
    compressor::{Backlog, Compressor},
    hashed::HashedRecord,
    journal::{Journal, journal_path, salvage},
    record::{RECORD_HEADER_BYTES, tag},
};
use crate::{
    container::{ChunkFile, ChunkWriter, FileKind},
    os::KeptFile,
    packed,
    schema::Spelling,
};
use std::{
    fs::{self, File},
    io::{self, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

const CHUNK_TARGET: usize = 1 << 20;
/// A chunk goes to the trace at the first commit after this long, however small.
const CHUNK_AGE: Duration = Duration::from_millis(250);
/// While a full chunk waits for the journal, a commit falls due once in this many bytes, so most small records pass.
const OVERFLOW_STEP: usize = 64 << 10;
const REMEMBERED_PIECES: usize = 1 << 17;

/// After any error the writer is of no more use, and what was committed before stays readable.
///
/// Threads that share one behind a lock use [`append`](Self::append) and [`try_commit`](Self::try_commit), which leave
/// the hashing and the waiting to be done outside it.
pub struct TraceWriter {
    path: PathBuf,
    /// The compressor has its own, and only appends.
    file: KeptFile,
    journal: Option<Journal>,
    chunk: Vec<u8>,
    chunk_offset: u64,
    chunk_began: Instant,
    committed: usize,
    /// The end of the last chunk that is not whole in the journal. No later entry can be read until it is in the trace.
    unjournalled_end: u64,
    /// Pieces already in the stream as hash and offset, each in the one slot that its hash gives it.
    pieces: Vec<(u128, u64)>,
    compressor: Compressor,
}

/// A place between two chunks, at which the trace can be made to end.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    file_size: u64,
    stream_offset: u64,
}

impl TraceWriter {
    /// Starts a trace in `file`, which is empty and was opened at `path`.
    pub fn new(file: File, path: &Path, origin: &Origin) -> io::Result<Self> {
        let mut chunks = ChunkWriter::new(KeptFile::new(&file, path)?, FileKind::Trace)?;
        let mut opening = vec![tag::OPENING, 0, 0, 0, 0];
        packed::append(&mut opening, &(origin, Spelling::all().map(Spelling::name).collect::<Vec<_>>()));
        close_record(&mut opening, 0, tag::OPENING);
        chunks.append(&opening)?;

        let journal = Some(Journal::create(path, chunks.id())?);
        Ok(Self {
            path: path.into(),
            file: KeptFile::new(&file, path)?,
            journal,
            chunk: Vec::new(),
            chunk_offset: opening.len() as u64,
            chunk_began: Instant::now(),
            committed: 0,
            unjournalled_end: 0,
            pieces: vec![(0, 0); REMEMBERED_PIECES],
            compressor: Compressor::start(chunks)?,
        })
    }

    /// Appends a record. Written and expected bytes that are already in the trace are not stored again.
    pub fn write(&mut self, record: &Record) -> io::Result<()> {
        let Record::MemoryWrite(write) = *record else { return self.write_hashed(&HashedRecord::new(record)) };
        write.bytes.chunks(CHUNK_TARGET).zip((write.offset..).step_by(CHUNK_TARGET)).try_for_each(|(bytes, offset)| {
            self.write_hashed(&HashedRecord::new(&Record::MemoryWrite(MemoryWrite { offset, bytes, ..write })))
        })
    }

    /// Appends a record whose payload has bulk data in the given ascending ranges, as
    /// [`EncodeHooks::bulk`](crate::codec::EncodeHooks::bulk) reports them.
    pub fn write_with_bulk(&mut self, record: &Record, bulk: &[Range<usize>]) -> io::Result<()> {
        self.write_hashed(&HashedRecord::with_bulk(record, bulk))
    }

    fn write_hashed(&mut self, record: &HashedRecord) -> io::Result<()> {
        if self.append(record) { self.commit() } else { Ok(()) }
    }

    /// Appends a record, and neither writes nor waits. True if a commit is due, without which memory grows.
    #[must_use]
    pub fn append(&mut self, record: &HashedRecord) -> bool {
        let (mut tag, head, tail) = (record.tag, &record.head, record.tail);
        let find = |(piece, hash): &(Range<usize>, u128)| {
            let (known, offset) = self.pieces[*hash as usize % REMEMBERED_PIECES];
            (piece.clone(), *hash, (known == *hash).then_some(offset))
        };
        let pieces: Vec<_> = record.pieces.iter().map(find).collect();

        let start = self.chunk.len();
        self.chunk.extend([0; RECORD_HEADER_BYTES]);
        let repeats = || pieces.iter().filter_map(|(piece, _, offset)| Some((piece, (*offset)?)));
        if repeats().next().is_some() {
            self.chunk.extend((repeats().count() as u32).to_le_bytes());
            let mut cut = 0;
            for (piece, offset) in repeats() {
                self.chunk.extend(((head.len() + piece.start - cut) as u32).to_le_bytes());
                self.chunk.extend(offset.to_le_bytes());
                self.chunk.extend((piece.len() as u32).to_le_bytes());
                cut += piece.len();
            }
            self.chunk.push(std::mem::replace(&mut tag, tag::SPLICED));
        }
        self.chunk.extend_from_slice(head);
        let mut copied = 0;
        for (piece, hash, offset) in &pieces {
            self.chunk.extend_from_slice(&tail[copied..piece.start]);
            copied = if offset.is_some() { piece.end } else { piece.start };
            if offset.is_none() {
                self.pieces[*hash as usize % REMEMBERED_PIECES] = (*hash, self.chunk_offset + self.chunk.len() as u64);
            }
        }
        self.chunk.extend_from_slice(&tail[copied..]);
        close_record(&mut self.chunk, start, tag);
        self.chunk.len() >= CHUNK_TARGET && self.chunk.len() / OVERFLOW_STEP > start / OVERFLOW_STEP
    }

    /// Makes all records so far survive the death of this process.
    pub fn commit(&mut self) -> io::Result<()> {
        while let Some(backlog) = self.try_commit(self.stream_size())? {
            backlog.wait();
        }
        Ok(())
    }

    /// Makes the records before `end`, an earlier [`stream_size`](Self::stream_size), survive the death of this
    /// process. If that needs the compressor, it returns what to wait for before trying again.
    pub fn try_commit(&mut self, end: u64) -> io::Result<Option<Backlog>> {
        let (offset, fresh) = (self.chunk_offset + self.committed as u64, &self.chunk[self.committed..]);
        if offset < end && !fresh.is_empty() {
            let journal = self.journal.as_mut().filter(|journal| journal.has_room(fresh.len()));
            if let Some(journal) = &journal
                && let Some(backlog) = self.compressor.backlog(journal.replaces_up_to())?
            {
                return Ok(Some(backlog));
            }
            // The trace may have room for compressed records where the journal has none for plain ones.
            let is_journalled = journal.is_some_and(|journal| journal.append(offset, fresh).is_ok());
            self.committed = self.chunk.len();
            if !is_journalled {
                self.unjournalled_end = self.stream_size();
            }
            if !is_journalled || self.chunk.len() >= CHUNK_TARGET || self.chunk_began.elapsed() > CHUNK_AGE {
                self.hand_off()?;
            }
        }
        self.compressor.backlog(end.min(self.unjournalled_end))
    }

    /// Sends the chunk to the compressor, and begins the next.
    fn hand_off(&mut self) -> io::Result<()> {
        let (start, end) = (self.chunk_offset, self.stream_size());
        self.chunk = self.compressor.send(start, std::mem::take(&mut self.chunk));
        self.chunk.clear();
        self.chunk.shrink_to(4 * CHUNK_TARGET);
        (self.chunk_offset, self.committed, self.chunk_began) = (end, 0, Instant::now());
        self.journal
            .as_mut()
            .map_or(Ok(()), |journal| journal.next_slot(end, self.compressor.unfinished().unwrap_or(end)))
    }

    /// Waits until all records so far are in the trace itself.
    fn drain(&mut self) -> io::Result<()> {
        if !self.chunk.is_empty() {
            self.hand_off()?;
        }
        while let Some(backlog) = self.compressor.backlog(self.chunk_offset)? {
            backlog.wait();
        }
        Ok(())
    }

    /// The bytes of all records so far, before compression.
    pub fn stream_size(&self) -> u64 {
        self.chunk_offset + self.chunk.len() as u64
    }

    pub fn file(&self) -> &File {
        self.file.unchecked()
    }

    /// Leaves the journal's room on the disk to the trace. From now on each commit waits for the compressor.
    pub fn drop_journal(&mut self) -> io::Result<()> {
        self.drain()?;
        self.journal.take().map_or(Ok(()), |_| fs::remove_file(journal_path(&self.path)))
    }

    /// Waits until all records so far are in the trace itself.
    pub fn checkpoint(&mut self) -> io::Result<Checkpoint> {
        self.drain()?;
        Ok(Checkpoint { file_size: self.file.get()?.metadata()?.len(), stream_offset: self.chunk_offset })
    }

    /// Writes the end mark and removes the journal.
    pub fn finish(mut self) -> io::Result<()> {
        let end = self.checkpoint()?;
        self.finish_at(end)
    }

    /// The same, without the records after `end`.
    pub fn finish_at(mut self, end: Checkpoint) -> io::Result<()> {
        let id = self.compressor.finish()?;
        // First, since the end mark may need its space. Someone else may have removed it.
        let _ = fs::remove_file(journal_path(&self.path));
        self.file.get()?.set_len(end.file_size)?;
        self.file.seek(SeekFrom::Start(end.file_size))?;
        ChunkWriter::resume(self.file, id, end.stream_offset)?.finish().map(drop)
    }

    /// Either of those, in a process whose other threads were ended wherever they were, as Windows does on exit. What
    /// the compressor had yet to do is taken from the journal.
    #[doc(hidden)]
    pub fn finish_alone(mut self, end: Option<Checkpoint>) -> io::Result<()> {
        // Its thread may have had a lock.
        std::mem::forget(self.compressor);
        drop(self.journal);
        salvage(&self.path)?;
        end.map_or(Ok(()), |end| self.file.get()?.set_len(end.file_size))?;
        let stored = ChunkFile::open(&self.path, FileKind::Trace).map_err(io::Error::other)?;
        let mut chunks = stored.reopen()?;
        if end.is_none() {
            let known = chunks.stream_size().checked_sub(self.chunk_offset);
            match known.and_then(|known| self.chunk.get(known as usize..)) {
                None => return Err(io::Error::other("the program exited while a thread was in a call")),
                Some([]) => {}
                Some(rest) => chunks.append(rest)?,
            }
        }
        chunks.finish().map(drop)
    }
}

/// Fills in the header of the record that runs from `start` to the end.
fn close_record(chunk: &mut [u8], start: usize, tag: u8) {
    let len = (chunk.len() - start - RECORD_HEADER_BYTES) as u32;
    chunk[start] = tag;
    chunk[start + 1..start + RECORD_HEADER_BYTES].copy_from_slice(&len.to_le_bytes());
}
