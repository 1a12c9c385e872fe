//! The envelope of traces and results: a file header, checksummed chunks, an end mark.
//!
//! The chunks' contents, uncompressed and joined, are the file's *stream*. A file that stops before its end mark
//! is incomplete but usable; one that fails a checksum is damaged.

mod mapping;
mod read;
mod replacing;
mod write;

pub use read::{Chunk, ChunkFile, kind_of};
pub use replacing::{Contents, check_replaceable};
pub use write::{ChunkWriter, frame_plain};

use twox_hash::XxHash3_64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Trace,
    Results,
}

impl FileKind {
    /// The newest format version that this build reads and writes.
    pub const fn version(self) -> u32 {
        match self {
            Self::Trace => 1,
            Self::Results => 2,
        }
    }

    const fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Trace => b"VKLAPTRC",
            Self::Results => b"VKLAPRES",
        }
    }
}

/// A random number that seeds a file's checksums, so that no other file's chunk passes as one of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(pub u64);

impl FileId {
    fn checksum(self, bytes: &[u8]) -> u64 {
        XxHash3_64::oneshot_with_seed(self.0, bytes)
    }
}

/// Magic, version (4), id (8), checksum (4).
const FILE_HEADER_BYTES: usize = 24;
/// Mark (3), coding (1), stored size (4), plain size (4), stream offset (8), checksums of contents (8) and header (4).
#[doc(hidden)]
pub const CHUNK_HEADER_BYTES: usize = 32;
const CHUNK_MARK: &[u8; 3] = b"\xC7nk";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Coding {
    Plain = 0,
    Zstd = 1,
    End = 2,
}

#[derive(Clone, Copy, Debug)]
struct ChunkHeader {
    coding: Coding,
    stored_size: u32,
    plain_size: u32,
    stream_offset: u64,
    checksum: u64,
}

impl ChunkHeader {
    fn to_bytes(self, id: FileId) -> [u8; CHUNK_HEADER_BYTES] {
        let mut bytes = [0; CHUNK_HEADER_BYTES];
        bytes[..3].copy_from_slice(CHUNK_MARK);
        bytes[3] = self.coding as u8;
        bytes[4..8].copy_from_slice(&self.stored_size.to_le_bytes());
        bytes[8..12].copy_from_slice(&self.plain_size.to_le_bytes());
        bytes[12..20].copy_from_slice(&self.stream_offset.to_le_bytes());
        bytes[20..28].copy_from_slice(&self.checksum.to_le_bytes());
        seal(&mut bytes, id);
        bytes
    }

    fn from_bytes(bytes: &[u8; CHUNK_HEADER_BYTES], id: FileId) -> Option<Self> {
        let coding = *[Coding::Plain, Coding::Zstd, Coding::End].get(usize::from(bytes[3]))?;
        is_sealed(bytes, id).then(|| Self {
            coding,
            stored_size: u32::from_le_bytes(array_at(bytes, 4)),
            plain_size: u32::from_le_bytes(array_at(bytes, 8)),
            stream_offset: u64::from_le_bytes(array_at(bytes, 12)),
            checksum: u64::from_le_bytes(array_at(bytes, 20)),
        })
    }
}

/// Sets a header's last four bytes to the checksum of the others.
fn seal(header: &mut [u8], id: FileId) {
    let (body, sum) = header.split_at_mut(header.len() - 4);
    sum.copy_from_slice(&id.checksum(body).to_le_bytes()[..4]);
}

fn is_sealed(header: &[u8], id: FileId) -> bool {
    let (body, sum) = header.split_at(header.len() - 4);
    *sum == id.checksum(body).to_le_bytes()[..4]
}

fn array_at<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|i| bytes[at + i])
}
