//! From an address that a shader follows to the bytes that must be mended, and when.

use super::contents::{Giver, Word};
use crate::survey::{Half, Mend, Mends, ObjectId, RecordNumber};
use std::{collections::BTreeSet, ops::Range};

/// A buffer whose address the program has asked for, or an acceleration structure, which has no bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub address: u64,
    pub memory: ObjectId,
    pub bytes: Range<u64>,
    pub asked: RecordNumber,
}

/// Two words that together lie in a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub low: Word,
    pub high: Word,
    pub target: Target,
}

impl Address {
    pub fn value(&self) -> u64 {
        u64::from(self.high.value) << 32 | u64::from(self.low.value)
    }

    /// Where it leads in the target's allocation.
    pub fn offset(&self) -> u64 {
        self.target.bytes.start + (self.value() - self.target.address)
    }

    /// Whether two everyday integers could be taken for it.
    pub fn is_like_a_number(&self) -> bool {
        self.high.value < 1 << 8
    }
}

/// The ways in which what is found may be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// It reached the device before its buffer's memory was allocated.
    Outlived,
    /// One half serves two addresses.
    SharedHalf,
}

#[derive(Default)]
pub struct Ledger {
    pub mends: Mends,
    pub doubts: BTreeSet<Doubt>,
}

impl Ledger {
    pub fn add(&mut self, found: &Address) {
        let (Address { low, high, target }, address) = (found, found.value());
        let written =
            |word: &Word| if let Giver::Host { written, .. } = word.giver { written } else { RecordNumber(0) };
        self.mends.of_structures.extend(target.bytes.is_empty().then_some(address));
        let whole_at = written(low).max(written(high));
        let is_joined = low.giver == high.giver && low.offset.wrapping_add(4) == high.offset;
        let halves: &[_] = if is_joined { &[(low, Half::Both)] } else { &[(low, Half::Low), (high, Half::High)] };
        for &(word, half) in halves {
            let mend = Mend { offset: word.offset, half, address };
            match word.giver {
                Giver::Host { memory, written, copied } => {
                    let last_chance = copied.unwrap_or(RecordNumber(u64::MAX));
                    let in_time = [whole_at, target.asked].into_iter().filter(|&record| record <= last_chance);
                    let record = in_time.fold(written, RecordNumber::max);
                    self.doubts.extend((last_chance < target.memory.call).then_some(Doubt::Outlived));
                    self.note_rival(
                        mend,
                        self.mends
                            .in_memory
                            .range((record, memory, first_at(mend))..)
                            .next()
                            .filter(|it| (it.0, it.1) == (record, memory))
                            .map(|it| it.2),
                    );
                    self.mends.in_memory.insert((record, memory, mend));
                    self.mends.in_buffers.insert(address);
                }
                Giver::Command(call) => {
                    self.note_rival(
                        mend,
                        self.mends
                            .in_commands
                            .range((call, first_at(mend))..)
                            .next()
                            .filter(|it| it.0 == call)
                            .map(|it| it.1),
                    );
                    self.mends.in_commands.insert((call, mend));
                    self.mends.in_buffers.insert(address);
                }
                // The half that was pushed earlier is pushed again with the later.
                Giver::Push(_) => {
                    let call = |word: &Word| if let Giver::Push(call) = word.giver { Some(call) } else { None };
                    self.mends.in_commands.extend(call(low).max(call(high)).map(|call| (call, mend)));
                }
                Giver::Constants(hash) => _ = self.mends.in_constants.insert((hash, mend)),
                Giver::InlineBlock => _ = self.mends.in_inline_blocks.insert(address),
            }
        }
    }

    /// `first` is what is mended at the same time, from the same place on.
    fn note_rival(&mut self, mend: Mend, first: Option<Mend>) {
        let is_rival = |other: Mend| other.range().start < mend.range().end && other.address != mend.address;
        let is_shared = mend.half != Half::Both && first.is_some_and(is_rival);
        self.doubts.extend(is_shared.then_some(Doubt::SharedHalf));
    }
}

/// The least that overlaps `mend` as a part of the same address would.
fn first_at(mend: Mend) -> Mend {
    Mend { offset: mend.offset, ..Mend::default() }
}

impl Doubt {
    pub fn text(self) -> &'static str {
        match self {
            Self::Outlived => "a device address was copied to the device for a buffer that another has since replaced",
            Self::SharedHalf => "half of a device address was copied to the device once, and serves several addresses",
        }
    }
}
