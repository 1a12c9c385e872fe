//! The file beside a trace that holds, uncompressed, what is committed but not yet in the trace.
//!
//! It is a row of slots, one for each chunk that can be on its way to the compressor. Its entries are ordinary
//! chunks that name their place in the stream, so the reader needs no knowledge of the slots.

use crate::{
    container::{self, ChunkFile, FileId, FileKind},
    os::KeptFile,
};
use std::{
    fs::{self, File},
    io::{self, IoSlice, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

const SLOTS: usize = 8;
const SLOT_BYTES: u64 = 3 << 20;

pub fn journal_path(trace: &Path) -> PathBuf {
    trace.with_added_extension("journal")
}

pub(super) struct Journal {
    file: KeptFile,
    id: FileId,
    slot: usize,
    used: u64,
    /// Where in the stream the last chunk of each slot ends.
    ends: [u64; SLOTS],
}

impl Journal {
    pub fn create(trace: &Path, id: FileId) -> io::Result<Self> {
        let path = journal_path(trace);
        Ok(Self { file: KeptFile::new(&File::create(&path)?, &path)?, id, slot: 0, used: 0, ends: [0; SLOTS] })
    }

    /// Whether the current slot has room for an entry of this many bytes.
    pub fn has_room(&self, len: usize) -> bool {
        self.used + (container::CHUNK_HEADER_BYTES + len) as u64 <= SLOT_BYTES
    }

    /// How much of the stream must be in the trace before the current slot is written.
    pub fn replaces_up_to(&self) -> u64 {
        self.ends[self.slot]
    }

    /// Adds an entry to the current slot, which has room for it.
    pub fn append(&mut self, stream_offset: u64, bytes: &[u8]) -> io::Result<()> {
        let header = container::frame_plain(self.id, stream_offset, bytes);
        let mut parts = &mut [IoSlice::new(&header), IoSlice::new(bytes)][..];
        while !parts.is_empty() {
            match self.file.write_vectored(parts) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => IoSlice::advance_slices(&mut parts, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.used += (header.len() + bytes.len()) as u64;
        Ok(())
    }

    /// Ends the current slot's chunk at `chunk_end`. Moves on to the first slot whose chunk is `written` to the trace,
    /// since a slot's first use takes several times as long as a later one, or else to the oldest.
    pub fn next_slot(&mut self, chunk_end: u64, written: u64) -> io::Result<()> {
        self.ends[self.slot] = chunk_end;
        (self.slot, self.used) = ((0..SLOTS).min_by_key(|&slot| self.ends[slot].max(written)).unwrap_or(0), 0);
        self.file.seek(SeekFrom::Start(self.slot as u64 * SLOT_BYTES)).map(drop)
    }
}

/// After a crash, moves what the journal holds into the trace and removes it. The trace stays incomplete.
pub fn salvage(trace: &Path) -> io::Result<()> {
    let journal = journal_path(trace);
    if !journal.exists() {
        return Ok(());
    }
    let open = || ChunkFile::open(trace, FileKind::Trace).map_err(io::Error::other);
    let mut rest = Vec::new();
    if !open()?.is_complete() {
        let mut file = open()?;
        file.extend_from(&journal);
        for chunk in file.chunks().iter().filter(|chunk| chunk.is_in_journal()) {
            rest.push((chunk.stream_range().start, file.read(chunk).map_err(io::Error::other)?));
        }
    }
    let append_rest = || {
        let file = open()?;
        let end = file.chunks().last().map_or(0, |last| last.stream_range().end);
        let mut writer = file.reopen()?;
        rest.iter().filter(|(offset, _)| *offset >= end).try_for_each(|(_, bytes)| writer.append(bytes))
    };
    match if rest.is_empty() { Ok(()) } else { append_rest() } {
        // The journal takes at least the room that its contents need.
        Err(error) if error.kind() == io::ErrorKind::StorageFull => {
            fs::remove_file(journal).and_then(|()| append_rest())
        }
        appended => appended.and_then(|()| fs::remove_file(journal)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_used_again_as_soon_as_its_chunk_is_written_and_else_the_oldest_is_waited_for() {
        let folder = tempfile::tempdir().unwrap();
        let mut journal = Journal::create(&folder.path().join("t.vklap"), FileId(1)).unwrap();
        let mut next = |chunk_end, written| {
            journal.next_slot(chunk_end, written).unwrap();
            (journal.slot, journal.replaces_up_to())
        };
        assert_eq!([next(10, 1), next(20, 10), next(30, 10)], [(1, 0), (0, 10), (2, 0)]);
        let behind = [40, 50, 60, 70, 80, 90, 100].map(|chunk_end| next(chunk_end, 10));
        assert_eq!(behind[4..], [(7, 0), (1, 20), (0, 30)]);
    }
}
