//! Finds the earlier bytes that a record repeats, in bounded memory.
//!
//! A repeat may reach back to any chunk, and a chunk can only be unpacked whole. So the chunks last used stay
//! unpacked, and one that has to go leaves behind the pieces that were taken from it.

use crate::{ReadError, container::ChunkFile};
use rustc_hash::FxHashSet;
use std::{
    collections::{BTreeMap, VecDeque},
    ops::Range,
};

const CHUNKS_BYTES: usize = 32 << 20;
const PIECES_BYTES: usize = 32 << 20;
/// About what it takes to keep a piece, beside its bytes.
const PIECE_OVERHEAD: usize = 96;

/// A part of the stream.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Piece {
    pub offset: u64,
    pub len: u32,
}

impl Piece {
    /// Where it lies in the chunk that starts at `chunk_offset`, which is not after it.
    pub fn within(self, chunk_offset: u64) -> Range<usize> {
        let start = (self.offset - chunk_offset) as usize;
        start..start.saturating_add(self.len as usize)
    }

    fn weight(self) -> usize {
        self.len as usize + PIECE_OVERHEAD
    }
}

#[derive(Default)]
pub(super) struct Repeats {
    /// The last used first.
    chunks: VecDeque<Unpacked>,
    chunks_bytes: usize,
    pieces: Pieces,
}

impl Repeats {
    /// The bytes of a piece that starts in chunk `index`; none if it does not end there too.
    pub fn get(&mut self, file: &ChunkFile, index: usize, piece: Piece) -> Result<Option<&[u8]>, ReadError> {
        if self.pieces.get(piece).is_some() {
            return Ok(self.pieces.get(piece));
        }
        let kept = self.chunks.iter().position(|chunk| chunk.index == index).and_then(|at| self.chunks.remove(at));
        let chunk = match kept {
            Some(chunk) => chunk,
            None => self.unpack(file, index)?,
        };
        self.chunks.push_front(chunk);
        Ok(self.chunks[0].take(piece))
    }

    fn unpack(&mut self, file: &ChunkFile, index: usize) -> Result<Unpacked, ReadError> {
        while let Some(oldest) = self.chunks.pop_back_if(|_| self.chunks_bytes > CHUNKS_BYTES) {
            self.chunks_bytes -= oldest.bytes.len();
            oldest.leave_pieces(&mut self.pieces);
        }
        let chunk = &file.chunks()[index];
        let (offset, bytes) = (chunk.stream_range().start, file.read(chunk)?);
        self.chunks_bytes += bytes.len();
        Ok(Unpacked { index, offset, bytes, taken: FxHashSet::default(), taken_weight: 0 })
    }
}

struct Unpacked {
    index: usize,
    offset: u64,
    bytes: Vec<u8>,
    taken: FxHashSet<Piece>,
    taken_weight: usize,
}

impl Unpacked {
    /// Unpacking such a chunk again wastes little, and its pieces would crowd out those that save more.
    fn is_mostly_taken(&self) -> bool {
        self.taken_weight > self.bytes.len() / 2
    }

    fn take(&mut self, piece: Piece) -> Option<&[u8]> {
        let bytes = self.bytes.get(piece.within(self.offset))?;
        if !self.is_mostly_taken() && self.taken.insert(piece) {
            self.taken_weight += piece.weight();
        }
        Some(bytes)
    }

    fn leave_pieces(self, pieces: &mut Pieces) {
        if !self.is_mostly_taken() {
            self.taken.iter().for_each(|&piece| pieces.insert(piece, &self.bytes[piece.within(self.offset)]));
        }
    }
}

/// Pieces in the order of their hashes. A new one displaces its neighbours, which is to choose at random: frames
/// repeat their uploads in a cycle, where the piece that has been unused for longest is the next to be needed.
#[derive(Default)]
struct Pieces {
    kept: BTreeMap<(u64, Piece), Box<[u8]>>,
    weight: usize,
}

impl Pieces {
    fn key(piece: Piece) -> (u64, Piece) {
        (twox_hash::XxHash3_64::oneshot(&piece.offset.to_le_bytes()), piece)
    }

    fn get(&self, piece: Piece) -> Option<&[u8]> {
        self.kept.get(&Self::key(piece)).map(|bytes| &**bytes)
    }

    /// Adds a piece that is not kept yet.
    fn insert(&mut self, piece: Piece, bytes: &[u8]) {
        let key = Self::key(piece);
        while self.weight + piece.weight() > PIECES_BYTES {
            let Some((&next, _)) = self.kept.range(key..).next().or(self.kept.first_key_value()) else { return };
            self.kept.remove(&next);
            self.weight -= next.1.weight();
        }
        self.kept.insert(key, bytes.into());
        self.weight += piece.weight();
    }
}
