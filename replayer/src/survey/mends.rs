//! Which bytes of a trace are device addresses, and so must be mended for a device whose buffers lie elsewhere.

use super::ids::{ObjectId, RecordNumber};
use rangemap::RangeSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::BTreeSet, ops::Range};
use vklap_format::{CallNumber, results::Adjustment};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Half {
    #[default]
    Both,
    Low,
    High,
}

/// Bytes that hold a recorded address, or half of one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mend {
    pub offset: u64,
    pub half: Half,
    pub address: u64,
}

impl Mend {
    /// Its bytes, if its address were `address`.
    pub fn bytes(self, address: u64) -> impl ExactSizeIterator<Item = u8> {
        let (skipped, taken) = match self.half {
            Half::Both => (0, 8),
            Half::Low => (0, 4),
            Half::High => (4, 4),
        };
        address.to_le_bytes().into_iter().skip(skipped).take(taken)
    }

    pub fn range(self) -> Range<u64> {
        self.offset..self.offset + self.bytes(0).len() as u64
    }
}

/// The data of a stage's specialization constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConstantsHash(u64);

impl ConstantsHash {
    pub fn of(data: &[u8]) -> Self {
        Self(twox_hash::XxHash3_64::oneshot(data))
    }
}

#[derive(Default)]
pub struct Mends {
    /// In mapped memory, with each record: a write, or the question for the address of a buffer that has taken the
    /// place of another.
    pub in_memory: BTreeSet<(RecordNumber, ObjectId, Mend)>,
    /// In the data of `vkCmd*` calls. For push constants the offset is among all of them, and may be outside the call's.
    pub in_commands: BTreeSet<(CallNumber, Mend)>,
    pub in_constants: BTreeSet<(ConstantsHash, Mend)>,
    pub in_inline_blocks: FxHashSet<u64>,
    /// The addresses that buffers are given by the host.
    pub in_buffers: FxHashSet<u64>,
    /// Those of all these that are of acceleration structures.
    pub of_structures: FxHashSet<u64>,
    /// Where shaders may store addresses.
    pub stored_by_shaders: FxHashMap<ObjectId, RangeSet<u64>>,
    /// Why all that lies within a buffer's addresses is taken for one, if it is.
    pub by_value: Option<String>,
    /// Each way in which the addresses may not all be right.
    pub doubts: Vec<String>,
    /// The one of those that says which shaders have no address to follow.
    pub lost: Option<String>,
}

impl Mends {
    /// For a replay that relocates.
    pub fn warnings(&self) -> impl Iterator<Item = Adjustment> {
        self.doubts
            .iter()
            .map(|doubt| Adjustment { topic: "addresses".into(), text: format!("Output may differ: {doubt}.") })
    }

    pub fn of_record(&self, record: RecordNumber) -> impl Iterator<Item = (ObjectId, Mend)> {
        let first = (record, ObjectId { call: RecordNumber(0), element: 0 }, Mend::default());
        self.in_memory
            .range(first..)
            .take_while(move |found| found.0 == record)
            .map(|&(_, memory, mend)| (memory, mend))
    }

    pub fn of_command(&self, call: CallNumber) -> impl Iterator<Item = Mend> {
        with_key(&self.in_commands, call)
    }

    pub fn of_constants(&self, data: &[u8]) -> impl Iterator<Item = Mend> + use<'_> {
        with_key(&self.in_constants, ConstantsHash::of(data))
    }

    /// Whether a value in a buffer, which lies among the recorded addresses, is one.
    pub fn is_address(&self, memory: ObjectId, offset: u64, value: u64) -> bool {
        self.by_value.is_some()
            || self.in_buffers.contains(&value)
            || self.stored_by_shaders.get(&memory).is_some_and(|stored| stored.contains(&offset))
    }
}

fn with_key<K: Copy + Ord>(all: &BTreeSet<(K, Mend)>, key: K) -> impl Iterator<Item = Mend> {
    all.range((key, Mend::default())..).take_while(move |found| found.0 == key).map(|found| found.1)
}
