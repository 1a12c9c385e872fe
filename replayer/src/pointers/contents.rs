//! The bytes of an allocation that may be part of an address, and where each came from.

use crate::{
    spirv::Stripe,
    survey::{ConstantsHash, ObjectId, RecordNumber},
};
use rangemap::{RangeMap, RangeSet};
use std::{ops::Range, rc::Rc};
use vklap_format::CallNumber;

/// Data up to this size is kept whole, since the halves of an address may lie apart in it.
const SMALL: usize = 256;
const ADDRESS: usize = 8;

/// What gave some bytes to the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Giver {
    /// `copied` is when they first left that allocation.
    Host {
        memory: ObjectId,
        written: RecordNumber,
        copied: Option<RecordNumber>,
    },
    Command(CallNumber),
    Push(CallNumber),
    Constants(ConstantsHash),
    InlineBlock,
}

/// Four bytes, and their offset in what gave them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub value: u32,
    pub giver: Giver,
    pub offset: u64,
}

#[derive(Clone)]
struct Piece {
    giver: Giver,
    bytes: Rc<[u8]>,
    /// Where the first of `bytes` is: in the giver, and here. Both wrap.
    given_at: u64,
    start: u64,
}

impl PartialEq for Piece {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.bytes, &other.bytes) && (self.giver, self.start) == (other.giver, other.start)
    }
}

impl Eq for Piece {}

/// A part of a [`Contents`], on its way to another place.
pub struct Cutting(Vec<(Range<u64>, Piece)>);

#[derive(Default)]
pub struct Contents(RangeMap<u64, Piece>);

fn clip(part: &Range<u64>, to: &Range<u64>) -> Range<u64> {
    part.start.max(to.start)..part.end.min(to.end)
}

/// The parts of `bytes` that are worth keeping: what lies among `addresses`, and the ends, which a neighbour may complete.
fn kept_parts(bytes: &[u8], addresses: &RangeSet<u64>) -> Vec<Range<usize>> {
    if bytes.len() <= SMALL {
        return Vec::from_iter(std::iter::once(0..bytes.len()));
    }
    let bounds = addresses.first().zip(addresses.last()).map_or(0..0, |(first, last)| first.start..last.end);
    let values = bytes.array_windows().map(|window| u64::from_le_bytes(*window)).enumerate();
    let found = values.filter(|(_, value)| bounds.contains(value) && addresses.contains(value)).map(|(at, _)| at);
    let mut parts = Vec::from_iter(std::iter::once(0..ADDRESS));
    for at in found.chain([bytes.len() - ADDRESS]) {
        match parts.last_mut() {
            Some(last) if at <= last.end + SMALL => last.end = at + ADDRESS,
            _ => parts.push(at..at + ADDRESS),
        }
    }
    parts
}

impl Contents {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `given_at` is the offset of `bytes` in their giver. `addresses` are all that any buffer of the trace has.
    pub fn write(&mut self, offset: u64, bytes: &[u8], (giver, given_at): (Giver, u64), addresses: &RangeSet<u64>) {
        let range = offset..offset + bytes.len() as u64;
        self.clear(range.clone());
        let add = |pieces: &mut RangeMap<_, _>, start: u64, bytes: &[u8]| {
            let piece = Piece {
                giver,
                bytes: bytes.into(),
                given_at: given_at.wrapping_add(start.wrapping_sub(offset)),
                start,
            };
            pieces.extend((!bytes.is_empty()).then_some((start..start + bytes.len() as u64, piece)));
        };
        for part in kept_parts(bytes, addresses) {
            add(&mut self.0, offset + part.start as u64, &bytes[part]);
        }
        // A trace leaves out what the host wrote over equal bytes, such as the zeros at the top of an address.
        if matches!(giver, Giver::Host { .. }) && !range.is_empty() {
            for side in [offset.saturating_sub(ADDRESS as u64)..offset, range.end..range.end + ADDRESS as u64] {
                for gap in self.0.gaps(&side).collect::<Vec<_>>() {
                    add(&mut self.0, gap.start, &[0; ADDRESS][..(gap.end - gap.start) as usize]);
                }
            }
        }
    }

    pub fn clear(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.0.remove(range);
        }
    }

    /// What a copy at `now` takes from `range` to `to`.
    pub fn cut(&self, range: &Range<u64>, to: u64, now: RecordNumber) -> Cutting {
        let moved = |at: u64| at.wrapping_sub(range.start).wrapping_add(to);
        let cut = |(part, piece): (&Range<u64>, &Piece)| {
            let (part, mut piece) = (clip(part, range), Piece { start: moved(piece.start), ..piece.clone() });
            if let Giver::Host { copied, .. } = &mut piece.giver {
                copied.get_or_insert(now);
            }
            (moved(part.start)..moved(part.end), piece)
        };
        Cutting(self.0.overlapping(range).map(cut).filter(|(part, _)| !part.is_empty()).collect())
    }

    /// Returns how many pieces that took.
    pub fn paste(&mut self, cutting: Cutting) -> usize {
        let count = cutting.0.len();
        self.0.extend(cutting.0);
        count
    }

    pub fn word(&self, offset: u64) -> Option<Word> {
        let (mut bytes, mut at, end) = ([0; 4], offset, offset.checked_add(4)?);
        let mut word = None;
        while at < end {
            let (part, piece) = self.0.get_key_value(&at)?;
            let (from, length) = (at.wrapping_sub(piece.start), (part.end.min(end) - at) as usize);
            bytes[(at - offset) as usize..][..length].copy_from_slice(&piece.bytes[from as usize..][..length]);
            let given_at = piece.given_at.wrapping_add(from).wrapping_sub(at - offset);
            // Of two writes of the host, the later completes the word.
            let written = |giver| if let Giver::Host { written, .. } = giver { Some(written) } else { None };
            if word.is_none_or(|(giver, _)| written(giver) < written(piece.giver)) {
                word = Some((piece.giver, given_at));
            }
            at += length as u64;
        }
        word.map(|(giver, offset)| Word { value: u32::from_le_bytes(bytes), giver, offset })
    }

    /// Those offsets of `stripe` that have a byte.
    pub fn offsets(&self, stripe: Stripe) -> impl Iterator<Item = u64> {
        let parts = self.0.overlapping(stripe.first..stripe.last.saturating_add(1));
        parts.filter_map(move |(part, _)| stripe.within(part.clone())).flat_map(Stripe::offsets)
    }
}

/// What `find` gives for each of `offsets`, which are those of low halves, in order. Of two that overlap, one at a multiple
/// of eight is taken, or else the first.
pub fn apart<T>(offsets: impl Iterator<Item = u64>, mut find: impl FnMut(u64) -> Option<T>) -> Vec<(u64, T)> {
    let mut found: Vec<(u64, T)> = Vec::new();
    for (offset, one) in offsets.filter_map(|offset| Some((offset, find(offset)?))) {
        match found.last_mut().filter(|(last, _)| offset < last + ADDRESS as u64) {
            Some(last) if offset.is_multiple_of(ADDRESS as u64) => *last = (offset, one),
            Some(_) => {}
            None => found.push((offset, one)),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_found_with_its_origin_however_it_is_cut_and_copied() {
        const ADDRESS: u64 = 0x7f12_3456_789a;
        let (mut random, addresses) =
            (fastrand::Rng::with_seed(5), RangeSet::from_iter(std::iter::once(ADDRESS..ADDRESS + 1)));
        let host = |written| Giver::Host {
            memory: ObjectId { call: RecordNumber(0), element: 0 },
            written: RecordNumber(written),
            copied: None,
        };
        for _ in 0..300 {
            let mut bytes: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(3000).collect();
            let (at, to) = (random.usize(..2990), random.u64(..100));
            bytes[at..at + 8].copy_from_slice(&ADDRESS.to_le_bytes());
            let cut = if random.bool() { at + random.usize(..8) } else { random.usize(..3000) };
            let (mut source, mut target) = (Contents::default(), Contents::default());
            source.write(0, &bytes[..cut], (host(1), 0), &addresses);
            source.write(cut as u64, &bytes[cut..], (host(2), cut as u64), &addresses);
            target.paste(source.cut(&(at as u64 / 2..3000), to, RecordNumber(3)));
            let place = to + (at - at / 2) as u64;
            let [low, high] = [0, 4].map(|half| target.word(place + half).unwrap());
            assert_eq!(u64::from(high.value) << 32 | u64::from(low.value), ADDRESS);
            assert_eq!((low.offset, high.offset), (at as u64, at as u64 + 4));
            assert!(target.offsets(Stripe::EVERY_WORD).count() < 300, "little else is kept");
        }
    }
}
