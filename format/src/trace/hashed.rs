//! The part of writing a record that needs no writer.

use super::{Note, Record};
use std::{ops::Range, slice};

/// Bulk data is looked up in pieces of this size, so that a large upload that changed in part is still shared.
const PIECE_BYTES: usize = 64 << 10;
const LEAST_PIECE_BYTES: usize = 512;

/// A record whose bulk data has been hashed, ready for [`TraceWriter::append`](super::TraceWriter::append).
#[non_exhaustive]
pub struct HashedRecord<'a> {
    pub(super) tag: u8,
    pub(super) head: Vec<u8>,
    pub(super) tail: &'a [u8],
    /// Ascending parts of `tail`, with their hashes.
    pub(super) pieces: Vec<(Range<usize>, u128)>,
}

impl<'a> HashedRecord<'a> {
    /// Written and expected bytes count as bulk data.
    pub fn new(record: &Record<'a>) -> Self {
        let bulk = match record {
            Record::MemoryWrite(write) => 0..write.bytes.len(),
            Record::Note(Note::Expected(expected)) => 0..expected.bytes.len(),
            _ => 0..0,
        };
        Self::with_bulk(record, slice::from_ref(&bulk))
    }

    /// The payload has bulk data in these ascending ranges, as [`EncodeHooks::bulk`](crate::codec::EncodeHooks::bulk)
    /// reports them.
    pub fn with_bulk(record: &Record<'a>, bulk: &[Range<usize>]) -> Self {
        let mut head = Vec::with_capacity(32);
        let (tag, tail) = record.write_head(&mut head);
        let pieces = bulk
            .iter()
            .flat_map(|range| range.clone().step_by(PIECE_BYTES).map(|at| at..range.end.min(at + PIECE_BYTES)))
            .filter(|piece| piece.len() >= LEAST_PIECE_BYTES)
            .map(|piece| (piece.clone(), twox_hash::XxHash3_128::oneshot(&tail[piece])));
        Self { tag, head, tail, pieces: pieces.collect() }
    }
}
