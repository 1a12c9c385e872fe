//! Appends chunks to a file.

use super::*;
use crate::limits;
use std::io::{self, Write};

const ZSTD_LEVEL: i32 = 1;

pub struct ChunkWriter<W> {
    out: W,
    id: FileId,
    stream_offset: u64,
    compressor: zstd::bulk::Compressor<'static>,
    compressed: Vec<u8>,
}

impl<W: Write> ChunkWriter<W> {
    /// Writes the header of a file of format 1.
    pub fn new(out: W, kind: FileKind) -> io::Result<Self> {
        Self::of_version(out, kind, 1)
    }

    pub(crate) fn of_version(mut out: W, kind: FileKind, version: u32) -> io::Result<Self> {
        use std::hash::BuildHasher;
        let id = FileId(std::hash::RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now())));
        let mut header = [0; FILE_HEADER_BYTES];
        header[..8].copy_from_slice(kind.magic());
        header[8..12].copy_from_slice(&version.to_le_bytes());
        header[12..20].copy_from_slice(&id.0.to_le_bytes());
        seal(&mut header, id);
        out.write_all(&header)?;
        Self::resume(out, id, 0)
    }

    /// Goes on with a file whose chunks so far hold `stream_offset` bytes.
    pub fn resume(out: W, id: FileId, stream_offset: u64) -> io::Result<Self> {
        let compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
        Ok(Self { out, id, stream_offset, compressor, compressed: Vec::new() })
    }

    pub fn id(&self) -> FileId {
        self.id
    }

    /// Appends `plain` as one chunk, compressed where that makes it smaller.
    pub fn append(&mut self, plain: &[u8]) -> io::Result<()> {
        self.append_within(plain, u64::MAX)
    }

    /// How many bytes the chunks so far hold.
    #[doc(hidden)]
    pub fn stream_size(&self) -> u64 {
        self.stream_offset
    }

    /// The same, but uncompressed if it would shrink more than `ratio` times.
    pub(crate) fn append_within(&mut self, plain: &[u8], ratio: u64) -> io::Result<()> {
        if plain.len() > limits::CHUNK_BYTES {
            return Err(io::Error::other(format!("a chunk is past the limit of {} bytes", limits::CHUNK_BYTES)));
        }
        self.compressed.clear();
        self.compressed.reserve(zstd::zstd_safe::compress_bound(plain.len()));
        self.compressor.compress_to_buffer(plain, &mut self.compressed)?;
        let sizes = (plain.len() as u64).div_ceil(ratio)..plain.len() as u64;
        let (coding, stored) = if sizes.contains(&(self.compressed.len() as u64)) {
            (Coding::Zstd, &*self.compressed)
        } else {
            (Coding::Plain, plain)
        };
        self.out.write_all(&frame(self.id, coding, self.stream_offset, stored, plain.len()))?;
        self.out.write_all(stored)?;
        self.stream_offset += plain.len() as u64;
        Ok(())
    }

    /// Writes the end mark, without which the file reads as incomplete.
    pub fn finish(mut self) -> io::Result<W> {
        self.out.write_all(&frame(self.id, Coding::End, self.stream_offset, &[], 0))?;
        self.out.flush()?;
        Ok(self.out)
    }
}

/// The header that makes `plain` an uncompressed chunk at `stream_offset`.
pub fn frame_plain(id: FileId, stream_offset: u64, plain: &[u8]) -> [u8; CHUNK_HEADER_BYTES] {
    frame(id, Coding::Plain, stream_offset, plain, plain.len())
}

fn frame(id: FileId, coding: Coding, stream_offset: u64, stored: &[u8], plain_size: usize) -> [u8; CHUNK_HEADER_BYTES] {
    let (stored_size, plain_size) = (stored.len() as u32, plain_size as u32);
    ChunkHeader { coding, stored_size, plain_size, stream_offset, checksum: id.checksum(stored) }.to_bytes(id)
}
