//! Gathers records into chunks, journals them on request, and compresses on a thread of its own.

use super::{
    Origin, Record,
    journal::{Journal, SLOTS, journal_path},
    record::{RECORD_HEADER_BYTES, tag},
};
use crate::{
    container::{ChunkWriter, FileKind},
    packed,
    schema::Spelling,
};
use std::{
    fs::{self, File},
    io::{self, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
    sync::mpsc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

const CHUNK_TARGET: usize = 1 << 20;
/// A chunk goes to the trace at the first commit after this long, however small.
const CHUNK_AGE: Duration = Duration::from_millis(250);
/// Bulk data is looked up in pieces of this size, so that a large upload that changed in part is still shared.
const PIECE_BYTES: usize = 64 << 10;
const LEAST_PIECE_BYTES: usize = 512;
const REMEMBERED_PIECES: usize = 1 << 17;

/// After any error the writer is of no more use, and what was committed before stays readable.
pub struct TraceWriter {
    path: PathBuf,
    /// Shares its position with the compressor's.
    file: File,
    journal: Option<Journal>,
    chunk: Vec<u8>,
    chunk_offset: u64,
    chunk_began: Instant,
    committed: usize,
    head: Vec<u8>,
    /// Pieces already in the stream as hash and offset, each in the one slot that its hash gives it.
    pieces: Vec<(u128, u64)>,
    to_compressor: mpsc::Sender<Vec<u8>>,
    /// Each chunk's buffer comes back once it is in the trace.
    from_compressor: mpsc::Receiver<io::Result<Vec<u8>>>,
    in_flight: usize,
    compressor: JoinHandle<ChunkWriter<File>>,
}

/// A place between two chunks, at which the trace can be made to end.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    file_size: u64,
    stream_offset: u64,
}

fn stopped() -> io::Error {
    io::Error::other("the trace's compressor has stopped")
}

impl TraceWriter {
    /// Starts a trace in `file`, which is empty and was opened at `path`.
    pub fn new(file: File, path: &Path, origin: &Origin) -> io::Result<Self> {
        let mut chunks = ChunkWriter::new(file.try_clone()?, FileKind::Trace)?;
        let mut opening = vec![tag::OPENING, 0, 0, 0, 0];
        packed::append(&mut opening, &(origin, Spelling::all().map(Spelling::name).collect::<Vec<_>>()));
        close_record(&mut opening, 0, tag::OPENING);
        chunks.append(&opening)?;

        let journal = Some(Journal::create(path, chunks.id())?);
        let (to_compressor, inbox) = mpsc::channel::<Vec<u8>>();
        let (outbox, from_compressor) = mpsc::channel();
        let compressor = thread::Builder::new().name("vklap-compress".into()).spawn(move || {
            for chunk in inbox {
                let written = chunks.append(&chunk).map(|()| chunk);
                let failed = written.is_err();
                if outbox.send(written).is_err() || failed {
                    break;
                }
            }
            chunks
        })?;
        Ok(Self {
            path: path.into(),
            file,
            journal,
            chunk: Vec::new(),
            chunk_offset: opening.len() as u64,
            chunk_began: Instant::now(),
            committed: 0,
            head: Vec::new(),
            pieces: vec![(0, 0); REMEMBERED_PIECES],
            to_compressor,
            from_compressor,
            in_flight: 0,
            compressor,
        })
    }

    /// Appends a record. Written and expected bytes that are already in the trace are not stored again.
    pub fn write(&mut self, record: &Record) -> io::Result<()> {
        match *record {
            Record::MemoryWrite(write) => {
                write.bytes.chunks(CHUNK_TARGET).zip((write.offset..).step_by(CHUNK_TARGET)).try_for_each(
                    |(bytes, offset)| {
                        let part = Record::MemoryWrite(super::MemoryWrite { offset, bytes, ..write });
                        self.write_with_bulk(&part, std::slice::from_ref(&(0..bytes.len())))
                    },
                )
            }
            Record::Note(super::Note::Expected(expected)) => {
                self.write_with_bulk(record, std::slice::from_ref(&(0..expected.bytes.len())))
            }
            _ => self.write_with_bulk(record, &[]),
        }
    }

    /// Appends a record whose payload has bulk data in the given ascending ranges, as
    /// [`EncodeHooks::bulk`](crate::codec::EncodeHooks::bulk) reports them.
    pub fn write_with_bulk(&mut self, record: &Record, bulk: &[Range<usize>]) -> io::Result<()> {
        self.head.clear();
        let (mut tag, tail) = record.write_head(&mut self.head);
        let pieces = bulk
            .iter()
            .flat_map(|range| range.clone().step_by(PIECE_BYTES).map(|at| at..range.end.min(at + PIECE_BYTES)));
        let pieces: Vec<_> = (pieces.filter(|piece| piece.len() >= LEAST_PIECE_BYTES))
            .map(|piece| {
                let hash = xxhash_rust::xxh3::xxh3_128(&tail[piece.clone()]);
                let (known, offset) = self.pieces[hash as usize % REMEMBERED_PIECES];
                (piece, hash, (known == hash).then_some(offset))
            })
            .collect();

        let start = self.chunk.len();
        self.chunk.extend([0; RECORD_HEADER_BYTES]);
        let repeats = || pieces.iter().filter_map(|(piece, _, offset)| Some((piece, (*offset)?)));
        if repeats().next().is_some() {
            self.chunk.extend((repeats().count() as u32).to_le_bytes());
            let mut cut = 0;
            for (piece, offset) in repeats() {
                self.chunk.extend(((self.head.len() + piece.start - cut) as u32).to_le_bytes());
                self.chunk.extend(offset.to_le_bytes());
                self.chunk.extend((piece.len() as u32).to_le_bytes());
                cut += piece.len();
            }
            self.chunk.push(std::mem::replace(&mut tag, tag::SPLICED));
        }
        self.chunk.extend_from_slice(&self.head);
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
        if self.chunk.len() >= CHUNK_TARGET { self.commit() } else { Ok(()) }
    }

    /// Makes all records so far survive the death of this process.
    pub fn commit(&mut self) -> io::Result<()> {
        if self.committed == self.chunk.len() {
            return Ok(());
        }
        // The trace may have room for compressed records where the journal has none for plain ones.
        let (offset, fresh) = (self.chunk_offset + self.committed as u64, &self.chunk[self.committed..]);
        let journalled = self.journal.as_mut().is_some_and(|journal| journal.append(offset, fresh).unwrap_or(false));
        self.committed = self.chunk.len();
        if !journalled {
            self.hand_off(0)
        } else if self.chunk.len() >= CHUNK_TARGET || self.chunk_began.elapsed() > CHUNK_AGE {
            self.hand_off(SLOTS - 1)
        } else {
            Ok(())
        }
    }

    /// Sends the chunk to the compressor, and waits until at most `most_in_flight` chunks are not yet in the trace.
    fn hand_off(&mut self, most_in_flight: usize) -> io::Result<()> {
        self.chunk_offset += self.chunk.len() as u64;
        if !self.chunk.is_empty() {
            // A compressor that has stopped left its reason in the other channel.
            let _ = self.to_compressor.send(std::mem::take(&mut self.chunk));
            self.in_flight += 1;
        }
        let mut back = self.from_compressor.try_recv().ok();
        while back.is_some() || self.in_flight > most_in_flight {
            self.chunk = back.take().or_else(|| self.from_compressor.recv().ok()).ok_or_else(stopped)??;
            self.in_flight -= 1;
        }
        self.chunk.clear();
        self.chunk.shrink_to(4 * CHUNK_TARGET);
        (self.committed, self.chunk_began) = (0, Instant::now());
        self.journal.as_mut().map_or(Ok(()), Journal::next_slot)
    }

    /// The bytes of all records so far, before compression.
    pub fn stream_size(&self) -> u64 {
        self.chunk_offset + self.chunk.len() as u64
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Leaves the journal's room on the disk to the trace. From now on each commit waits for the compressor.
    pub fn drop_journal(&mut self) -> io::Result<()> {
        self.hand_off(0)?;
        self.journal.take().map_or(Ok(()), |_| fs::remove_file(journal_path(&self.path)))
    }

    /// Waits until all records so far are in the trace itself.
    pub fn checkpoint(&mut self) -> io::Result<Checkpoint> {
        self.hand_off(0)?;
        Ok(Checkpoint { file_size: self.file.stream_position()?, stream_offset: self.chunk_offset })
    }

    /// Writes the end mark and removes the journal.
    pub fn finish(mut self) -> io::Result<()> {
        let end = self.checkpoint()?;
        self.finish_at(end)
    }

    /// The same, without the records after `end`.
    pub fn finish_at(mut self, end: Checkpoint) -> io::Result<()> {
        drop(self.to_compressor);
        let id = self.compressor.join().map_err(|_| stopped())?.id();
        // First, since the end mark may need its space. Someone else may have removed it.
        let _ = fs::remove_file(journal_path(&self.path));
        self.file.set_len(end.file_size)?;
        self.file.seek(SeekFrom::Start(end.file_size))?;
        ChunkWriter::resume(self.file, id, end.stream_offset)?.finish().map(drop)
    }
}

/// Fills in the header of the record that runs from `start` to the end.
fn close_record(chunk: &mut [u8], start: usize, tag: u8) {
    let len = (chunk.len() - start - RECORD_HEADER_BYTES) as u32;
    chunk[start] = tag;
    chunk[start + 1..start + RECORD_HEADER_BYTES].copy_from_slice(&len.to_le_bytes());
}
