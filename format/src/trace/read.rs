//! Streams a trace's records in bounded memory.

use super::{
    BlockCalls, CommandTable, Origin, Record, journal_path,
    record::{Cursor, RECORD_HEADER_BYTES, tag},
    repeats::{Piece, Repeats},
};
use crate::{
    Malformed, ReadError,
    container::{ChunkFile, FileId, FileKind},
    limits, packed,
};
use bytes::Bytes;
use std::{
    collections::VecDeque,
    io,
    ops::RangeInclusive,
    path::Path,
    sync::{Arc, mpsc},
};

/// It is one for each thread, within these.
const CHUNKS_AHEAD: RangeInclusive<usize> = 4..=16;
/// No chunk is unpacked ahead that ends further on than this.
const BYTES_AHEAD: u64 = 256 << 20;

/// An open trace. Clones share the file.
#[derive(Clone)]
pub struct Trace(Arc<Opened>);

struct Opened {
    file: Arc<ChunkFile>,
    origin: Origin,
    commands: CommandTable,
}

/// The tag and body of the record at the start of `bytes`.
fn split_record(bytes: &[u8]) -> Result<(u8, &[u8]), Malformed> {
    let mut cursor = Cursor(bytes);
    let (tag, len) = (cursor.u8()?, cursor.u32()?);
    Ok((tag, cursor.bytes(len as usize)?))
}

impl Trace {
    /// Checks the file's structure; each chunk's contents are checked as they are read.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let mut file = ChunkFile::open(path, FileKind::Trace)?;
        if !file.is_complete() {
            file.extend_from(&journal_path(path));
        }
        Self::of(Arc::new(file))
    }

    /// From a file that is open already.
    #[doc(hidden)]
    pub fn of(file: Arc<ChunkFile>) -> Result<Self, ReadError> {
        let first = file.chunks().first().ok_or_else(|| file.ends_too_early())?;
        if first.plain_size() > limits::OPENING_BYTES {
            return Err(file.damage(first, Malformed::new("its opening is past the limit of 1 MiB")));
        }
        let opening = match split_record(&file.read(first)?) {
            Ok((tag::OPENING, mut body)) => packed::take(&mut body),
            _ => Err(Malformed::new("it does not start by naming its commands")),
        };
        let (origin, names) = opening.map_err(|reason| file.damage(first, reason))?;
        Ok(Self(Arc::new(Opened { file, origin, commands: CommandTable::new(names) })))
    }

    /// The same open file, with every call that this vklap knows.
    #[cfg(released)]
    pub fn to_current(&self) -> Result<crate::current::trace::Trace, ReadError> {
        crate::current::trace::Trace::of(self.0.file.clone())
    }

    pub fn file(&self) -> &ChunkFile {
        &self.0.file
    }

    /// False for a trace that a crash, a full disk or a cut left without its end mark.
    pub fn is_complete(&self) -> bool {
        self.file().is_complete()
    }

    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }

    /// What the command numbers in this trace's blocks stand for.
    pub fn commands(&self) -> &CommandTable {
        &self.0.commands
    }

    pub fn block_calls<'a>(&'a self, block: &'a [u8]) -> BlockCalls<'a> {
        BlockCalls::new(block, &self.0.commands)
    }

    pub fn records(&self) -> Records {
        let (trace, ahead, repeats) = (self.clone(), VecDeque::new(), Repeats::default());
        Records { trace, ahead, repeats, index: 0, chunk: Bytes::new(), position: 0, joined: Vec::new() }
    }

    /// The records after `position`. Fails if the position was taken from another trace.
    pub fn records_from(&self, position: Position) -> Result<Records, ReadError> {
        let file = self.file();
        let index = file.chunks().partition_point(|chunk| chunk.stream_range().end < position.offset);
        let Some(chunk) = file.chunks().get(index).filter(|_| position.file == file.id()) else {
            let cause = io::Error::new(io::ErrorKind::InvalidInput, "the position to read from is not in this trace");
            return Err(file.error(cause.into()));
        };
        let (mut records, range) = (Records { index, ..self.records() }, chunk.stream_range());
        if position.offset < range.end {
            (records.chunk, records.position) = (file.read(chunk)?.into(), (position.offset - range.start) as usize);
        }
        Ok(records)
    }
}

/// A place between two records of one trace, for [`Trace::records_from`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    file: FileId,
    /// In the stream.
    offset: u64,
}

pub struct Records {
    trace: Trace,
    /// The chunks after the current one, being unpacked by rayon.
    ahead: VecDeque<mpsc::Receiver<Result<Vec<u8>, ReadError>>>,
    /// Of the current chunk. The first holds only the opening.
    index: usize,
    chunk: Bytes,
    position: usize,
    /// The body of the last spliced record.
    joined: Vec<u8>,
    repeats: Repeats,
}

impl Records {
    /// The next record, or none at the end.
    pub fn read(&mut self) -> Result<Option<Record<'_>>, ReadError> {
        Ok(self.read_with_chunk()?.map(|(record, _)| record))
    }

    /// The same, with the chunk that the record's bytes lie in unless it is spliced. They can then be kept without a copy.
    #[doc(hidden)]
    #[inline]
    pub fn read_with_chunk(&mut self) -> Result<Option<(Record<'_>, Option<&Bytes>)>, ReadError> {
        while self.position == self.chunk.len() {
            if !self.next_chunk()? {
                return Ok(None);
            }
        }
        let (mut tag, body) = split_record(&self.chunk[self.position..]).map_err(|reason| self.damage(reason))?;
        let range = self.position + RECORD_HEADER_BYTES..self.position + RECORD_HEADER_BYTES + body.len();
        self.position = range.end;
        let (body, chunk) = if tag == tag::SPLICED {
            tag = self.join(range)?;
            (&self.joined[..], None)
        } else {
            (&self.chunk[range], Some(&self.chunk))
        };
        let record = Record::parse(tag, body, &self.trace.0.commands).map_err(|reason| self.damage(reason))?;
        Ok(Some((record, chunk)))
    }

    /// The place before the next record.
    pub fn position(&self) -> Position {
        let (file, unread) = (self.trace.file(), self.chunk.len() - self.position);
        Position { file: file.id(), offset: file.chunks()[self.index].stream_range().end - unread as u64 }
    }

    /// Places a fault that was found in the last record.
    pub fn damage(&self, reason: Malformed) -> ReadError {
        let file = self.trace.file();
        file.damage(&file.chunks()[self.index], reason)
    }

    /// Chunks done and chunks in all.
    pub fn progress(&self) -> (usize, usize) {
        (self.index, self.trace.file().chunks().len())
    }

    fn next_chunk(&mut self) -> Result<bool, ReadError> {
        let chunks = self.trace.file().chunks();
        let reach = chunks[self.index].stream_range().end + BYTES_AHEAD;
        let ahead = rayon::current_num_threads().clamp(*CHUNKS_AHEAD.start(), *CHUNKS_AHEAD.end());
        let indices = self.index + 1 + self.ahead.len()..chunks.len().min(self.index + 2 + ahead);
        for index in indices.take_while(|&index| index == self.index + 1 || chunks[index].stream_range().end <= reach) {
            let (trace, (sender, receiver)) = (self.trace.clone(), mpsc::sync_channel(1));
            let unpack = move || drop(sender.send(trace.file().read(&trace.file().chunks()[index])));
            // A reader that is itself a rayon job must not block on the pool.
            if rayon::current_thread_index().is_some() {
                unpack()
            } else {
                rayon::spawn_fifo(unpack)
            }
            self.ahead.push_back(receiver);
        }
        let Some(next) = self.ahead.pop_front() else { return Ok(false) };
        self.index += 1;
        (self.chunk, self.position) = (next.recv().expect("every job sends its result")?.into(), 0);
        Ok(true)
    }

    /// Rebuilds a spliced record's body in `joined`, and returns its tag.
    fn join(&mut self, range: std::ops::Range<usize>) -> Result<u8, ReadError> {
        let file = self.trace.file();
        let damage = |reason| file.damage(&file.chunks()[self.index], reason);
        let mut rest = Cursor(&self.chunk[range]);
        let mut parts = Cursor(rest.u32().and_then(|count| rest.bytes(count as usize * 16)).map_err(damage)?);
        let (tag, mut taken) = (rest.u8().map_err(damage)?, 0);
        self.joined.clear();
        while let (Ok(position), Ok(offset), Ok(len)) = (parts.u32(), parts.u64(), parts.u32()) {
            self.joined.extend_from_slice(rest.bytes(position.wrapping_sub(taken) as usize).map_err(damage)?);
            taken = position;
            let index = file.chunks()[..self.index].partition_point(|chunk| chunk.stream_range().end <= offset);
            let piece = Piece { offset, len };
            let part = if index == self.index {
                self.chunk.get(piece.within(file.chunks()[index].stream_range().start))
            } else {
                self.repeats.get(file, index, piece)?
            };
            let part = part.filter(|part| self.joined.len() + part.len() <= limits::CHUNK_BYTES);
            self.joined.extend_from_slice(part.ok_or_else(|| damage(Malformed::new("a repeat is out of bounds")))?);
        }
        self.joined.extend_from_slice(rest.0);
        Ok(tag)
    }
}
