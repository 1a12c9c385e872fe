//! What is known of records and objects, and is the same in the survey and in every lap.

/// A record's place among all that [`Records::read`](vklap_format::trace::Records::read) yields, from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordNumber(pub u64);

impl RecordNumber {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// One object of a trace. Unlike a handle, it is never used again for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    /// The call that made it.
    pub call: RecordNumber,
    /// Its index among that call's outputs.
    pub element: u32,
}

/// What a lap would otherwise have to walk through a block to learn.
#[derive(Clone, Copy, Debug, Default)]
pub struct BlockFacts {
    pub calls: u64,
    /// It has a label, executes secondaries, or begins rendering that may be suspended.
    pub has_structure: bool,
}
