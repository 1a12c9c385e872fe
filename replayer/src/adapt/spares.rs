//! The resources that a lap makes and that last to its end. They are pinned too, and the next lap takes them over.

use super::handles::DeviceIndex;
use crate::survey::ObjectId;
use rustc_hash::{FxHashMap, FxHashSet};
use vklap_format::schema::HandleKind;

#[derive(Clone, Copy)]
pub struct Spare {
    pub owner: DeviceIndex,
    pub kind: HandleKind,
    /// A live handle or a stand-in.
    pub handle: u64,
}

#[derive(Default)]
pub struct Spares {
    pub wanted: FxHashSet<ObjectId>,
    pub made: FxHashMap<ObjectId, Spare>,
    /// The buffers and images among them that are bound already, a buffer with its mirror.
    pub bound: FxHashMap<(HandleKind, u64), usize>,
}
